"""YAML as people type it. A name is its text: "no" is Norwegian, and 007 is not 7."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from edge_spec.errors import EdgeSpecError

MOST_CHARACTERS, MOST_VALUES = 32_000_000, 2_000_000
_TAG = "tag:yaml.org,2002:"
_LISTS_OF_TEXT = ("values", "sentences", "skip_words")
# YAML 1.1 also reads 0101 as 65, 12:30 as 750 and 1_0 as 10.
_DECIMAL = re.compile(r"[-+]?(0|[1-9]\d*)?(\.\d*([eE][-+]\d+)?)?")


class _Loader(yaml.SafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        name = tag.removeprefix(_TAG)
        is_text = (
            name in ("timestamp", "value")
            or (name == "bool" and value.lower() not in ("true", "false"))
            or (name in ("int", "float") and not _DECIMAL.fullmatch(value))
        )
        return f"{_TAG}str" if is_text else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), dict[str, Any]()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is repeated", key.start_mark)
            seen[key.value] = value
            listed = key.value in _LISTS_OF_TEXT and isinstance(value, yaml.SequenceNode)
            for text in (key, *(value.value if listed else [value] * (key.value == "in"))):
                _as_text(text)
        # `in: 1.10, out: 1.10` names a thing, and 1.1 would be another.
        said, out = (seen.get(name) for name in ("in", "out"))
        if said and out and said.value == out.value and re.fullmatch(r"\d+\.\d+0", str(out.value)):
            _as_text(out)
        return node


def _as_text(node: yaml.Node) -> None:
    if isinstance(node, yaml.ScalarNode) and node.value:
        node.tag = f"{_TAG}str"


def read_yaml(file: Path, encoding: str) -> Any:
    try:
        with file.open(encoding=encoding) as opened:
            text = opened.read(MOST_CHARACTERS + 1)
        if len(text) > MOST_CHARACTERS or max(map(text.count, "\n,")) > MOST_VALUES:
            raise _too_large(file)
        return yaml.load(unicodedata.normalize("NFC", text), _Loader) or {}
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise EdgeSpecError(
            f"{file} is not {encoding} text. Give YAML that is saved as UTF-8. "
            "Only `tokenmap` takes another --encoding."
        ) from error
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise EdgeSpecError(f"{file} is not valid YAML ({cause}). Correct the file.") from error


def check_size(file: Path, document: object) -> None:
    """A few lines of YAML aliases can stand for billions of values, or for a cycle."""
    waiting, seen = [document], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict | list):
            seen += len(node)
            waiting.extend(node.values() if isinstance(node, dict) else node)
        if seen > MOST_VALUES:
            raise _too_large(file)


def _too_large(file: Path) -> EdgeSpecError:
    return EdgeSpecError(
        f"{file} holds over {MOST_VALUES:,} values or {MOST_CHARACTERS:,} characters. "
        "Shorten it, or give long lists to Grammar.with_lists."
    )
