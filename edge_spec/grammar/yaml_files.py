"""YAML as people type it. No type is guessed here, since "no" may be Norwegian and 007 a name."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from edge_spec.errors import EdgeSpecError

MOST_CHARACTERS, MOST_VALUES = 32_000_000, 2_000_000
_FULL_LINE = 60  # characters; nobody wraps a shorter line on purpose
_NOT_A_COMMENT = re.compile(r"[ \t]#[^\s#].*|[ \t]+#\d.*| # \d+$", re.MULTILINE)


class Unquoted(str):
    """A scalar whose type is for the schema to decide."""

    doubt = ""  # why, as text, it may not be what its author meant


class YamlFile(NamedTuple):
    content: Any
    root: yaml.Node | None = None

    def line(self, path: Sequence[str | int]) -> int | None:
        """Of the value that these keys and indexes lead to."""
        found = node = self.root
        for step in path:
            if isinstance(node, yaml.MappingNode):
                pairs = (pair for pair in reversed(node.value) if pair[0].value == step)
                found, node = next(pairs, (found, None))
            elif isinstance(node, yaml.SequenceNode):
                found = node = node.value[step]
        return found.start_mark.line + 1 if found else None


class _Loader(yaml.SafeLoader):
    """It refuses what is valid YAML, but seldom what was meant."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is yaml.ScalarNode and implicit[0] and value not in ("", "<<"):
            return "!unquoted"
        return super().resolve(kind, value, implicit)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), dict[str, Any]()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            if key.value in seen:
                raise _fault(key, f"'{key.value}' is repeated. Join the two, or remove one.")
            if value.value == "" and ":" not in _text(key.end_mark, value.end_mark):
                raise _fault(
                    key,
                    f"'{key.value}' stands alone in braces, where a comma ends a value and a colon "
                    "needs a space after it. Put text or a template in quotes, and write numbers "
                    "as 1000 or 0.5.",
                )
            seen[key.value] = value
        # `in: 1.10, out: 1.10` names a thing, and 1.1 would be another.
        said, out = (seen.get(name) for name in ("in", "out"))
        if said and out and said.value == out.value and re.fullmatch(r"\d+\.\d+0", str(out.value)):
            out.tag = self.DEFAULT_SCALAR_TAG
        return node

    def compose_sequence_node(self, anchor: Any) -> yaml.SequenceNode:
        node = super().compose_sequence_node(anchor)
        for item in node.value:
            if item.value == "" and (lost := _comment(item)):
                raise _fault(item, f"YAML takes '{lost}' for a comment. Put the name in quotes.")
        pairs = list(pairwise(node.value)) if node.flow_style else []
        is_spaced = any(_text(a.end_mark, b.start_mark) != "," for a, b in pairs)
        for first, second in pairs:
            both = _text(first.start_mark, second.end_mark)
            is_number = re.match(
                r"\d,\d", both[first.end_mark.index - first.start_mark.index - 1 :]
            )
            if is_number and (is_spaced or second.value.startswith("000")):
                raise _fault(
                    first, f"The comma in '{both}' makes two values. Add quotes, or a space."
                )
        return node

    def construct_unquoted(self, node: Any) -> Unquoted:
        text = Unquoted(node.value)
        first, *others = _text(node.start_mark, node.end_mark).split("\n")
        if lost := _comment(node):
            text.doubt = f"YAML takes '{lost}' after '{text}' for a comment. Put the text in "
            text.doubt += "quotes, or begin the comment with two spaces and '# '."
        elif others and (node.start_mark.column + len(first) < _FULL_LINE or " - " in text):
            text.doubt = f"YAML joins this line and the next into '{text:.80}'. Check the dashes, "
            text.doubt += "commas and indentation, or put the text in quotes."
        elif text[:1] in "“„‘«" and text[-1:] in "”“’»":
            text.doubt = f"The curly quotes of {text:.80} are no quotes to YAML. Use straight ones."
        return text


_Loader.add_constructor("!unquoted", _Loader.construct_unquoted)


def _text(start: Any, end: Any) -> str:
    return start.buffer[start.pointer : end.pointer]


def _comment(node: Any) -> str:
    """A comment that looks like the rest of the value, as in "Room #2"."""
    found = _NOT_A_COMMENT.match(node.end_mark.buffer, node.end_mark.pointer)
    return found[0].strip() if found else ""


def _fault(node: yaml.Node, cause: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem_mark=node.start_mark, note=cause)


def read_yaml(file: Path, encoding: str) -> YamlFile:
    try:
        with file.open(encoding=encoding) as opened:
            text = opened.read(MOST_CHARACTERS + 1)
        if len(text) > MOST_CHARACTERS or max(map(text.count, "\n,")) > MOST_VALUES:
            raise _too_large(file)
        loader = _Loader(unicodedata.normalize("NFC", text))
        root = loader.get_single_node()
        return YamlFile((root and loader.construct_document(root)) or {}, root)
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise EdgeSpecError(
            f"{file} is not {encoding} text. Give YAML that is saved as UTF-8. "
            "Only `tokenmap` takes another --encoding."
        ) from error
    except (yaml.YAMLError, RecursionError, ValueError, LookupError, AttributeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{file}, line {mark.line + 1}" if mark else file
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        advice = "Indent with spaces, and put a template in quotes."
        note = getattr(error, "note", None) or f"This is not valid YAML ({cause}). {advice}"
        raise EdgeSpecError(f"{place}: {note}") from error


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
