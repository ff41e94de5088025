"""Finds a grammar's files, picks those of one language, and merges them into one document."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar import examples
from edge_spec.grammar.schema import Document, Merged
from edge_spec.grammar.validation import Validator
from edge_spec.grammar.yaml_files import YamlFile, check_size, read_yaml
from edge_spec.text.languages import closest, family, normal_tag

Source = str | os.PathLike[str] | Mapping[str, Any]
HOME_ASSISTANT = "home-assistant"
HOME_LISTS = ("name", "area", "floor")
DELAYED_COMMAND = "conversation_command"  # a slot whose words Home Assistant runs later
SUFFIXES = (".yaml", ".yml")
_CONTENT = ("intents", "data", "lists", "expansion_rules", "skip_words", "reply_words")
_LAYOUT_FOLDERS = ("sentences", "custom_sentences", "lists", "rules")
# For `name_domains: default`, where no intents.yaml says what that is.
_DEFAULT_DOMAINS = ["light", "switch", "fan", "media_player", "input_boolean", "climate"]


class _Part(NamedTuple):
    file: Path  # for a dict, a name that errors can use
    tag: str | None
    source: YamlFile


def load_document(
    sources: Sequence[Source],
    language: str | None,
    encoding: str = "utf-8",
    skip_foreign: bool = False,
) -> Merged:
    """The templates, rules and lists of one language, merged in order.

    `skip_foreign` allows that no source is in `language`.
    """
    merged = merged_document(sources, language, encoding, skip_foreign)
    return msgspec.convert(merged, Merged, strict=False)


def merged_document(
    sources: Sequence[Source],
    language: str | None,
    encoding: str = "utf-8",
    skip_foreign: bool = False,
) -> dict[str, Any]:
    read = [
        None if each == HOME_ASSISTANT else _parts(each, language, encoding) for each in sources
    ]
    tags = {part.tag for parts in read for part in parts or () if part.tag}
    found = sorted(set(map(family, tags)))
    if language is None and len(found) > 1:
        raise EdgeSpecError(
            f"The templates are in several languages ({', '.join(found)}). Give --language."
        )
    if language and tags and not closest(language, tags) and not skip_foreign:
        raise EdgeSpecError(
            f"The templates are in {', '.join(found)}, not '{language}'. Correct --language."
        )
    wanted = language or min(tags, key=lambda tag: (len(tag), tag), default="")
    # Each source gives one regional variant: de-CH has other words than de, not more of them.
    best = closest(wanted, tags)
    merged: dict[str, Any] = {"language": wanted, "intents": {}, "warnings": []}
    merged["languages"] = sorted(tags)
    for parts in read:
        if parts is None:
            merged["language"] = wanted or "en"
            _merge(merged, _home_assistant(merged["language"], skip_foreign))
            continue
        chosen = closest(wanted, {part.tag for part in parts if part.tag})
        if chosen and "-" in normal_tag(chosen) and normal_tag(chosen) != normal_tag(best):
            chosen = None
        for file, tag, source in parts:
            if tag in (None, chosen):
                _add(merged, file, source)
    return merged


def _add(merged: dict[str, Any], file: Path, source: YamlFile) -> None:
    validator = Validator(file, source)
    try:
        document = validator.read(source.content, Document)
    except RecursionError as error:
        raise EdgeSpecError(f"{file} nests too deep. Flatten it.") from error
    document.pop("language", None)
    if "data" in document:
        _merge(document, {"intents": {file.absolute().parent.name: {"data": document.pop("data")}}})
    for name, body in document.get("lists", {}).items():
        # Home Assistant would drop the wildcard, and to keep it unasked would accept any words.
        if merged.get("lists", {}).get(name, {}).get("wildcard") and "wildcard" not in body:
            cause = (
                f"An earlier source makes '{name}' a wildcard. Add 'wildcard: false' to allow only "
                "what is listed here, or 'wildcard: true' to allow any words as well."
            )
            raise EdgeSpecError(validator.told(("lists", name), cause))
    _merge(merged, {**document, "warnings": validator.warnings})


def _merge(old: dict[str, Any], new: Mapping[str, Any]) -> None:
    """As Home Assistant merges: lists grow, and a later rule or number replaces an earlier one."""
    for key, value in new.items():
        if isinstance(old.get(key), dict):
            _merge(old[key], value)
        else:
            old[key] = old[key] + value if isinstance(old.get(key), list) else value


def _home_assistant(language: str, optional: bool) -> dict[str, Any]:
    import home_assistant_intents as package

    tag = closest(language, package.get_languages())
    if tag is None and optional:
        return {}
    if tag is None:
        raise EdgeSpecError(
            f"Home Assistant has no templates in '{language}'. "
            f"It has: {', '.join(package.get_languages())}."
        )
    document: Any = package.get_intents(tag)
    for block in (each for intent in document["intents"].values() for each in intent["data"]):
        block["built_in"] = True
        if domains := block.get("requires_context", {}).get("domain"):
            block["name_domains"] = domains
    return {key: document[key] for key in _CONTENT if document.get(key)}


def _parts(source: Source, language: str | None, encoding: str) -> list[_Part]:
    if isinstance(source, Mapping):
        return [_part(Path("The dict of templates"), YamlFile(source))]
    if not isinstance(source, str | os.PathLike):
        raise EdgeSpecError(f"Templates come from a file, a folder or a dict, not {source!r:.60}.")
    path, parts = Path(source).expanduser(), []
    if path.suffix.lower() in examples.SUFFIXES and not path.is_dir():
        return [_part(path, YamlFile(examples.read_examples(path, encoding)))]
    schema_file = path / "intents.yaml"
    is_checkout = schema_file.is_file() and (path / "sentences").is_dir()
    schema = read_yaml(schema_file, encoding).content if is_checkout else {}
    for file in _files(path, is_checkout and "intents" not in schema):
        tag = _folder_language(file, 1) or _folder_language(file, 2)
        if language and tag and file != path and not closest(language, [tag]):
            parts.append(_Part(file, tag, YamlFile({})))  # a checkout has sixty languages
            continue
        parts.append(_part(file, read_yaml(file, encoding)))
        _resolve_domains(file, parts[-1].source.content, schema)
    return parts


def _files(path: Path, is_checkout: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for folder in ([path / name for name in _LAYOUT_FOLDERS] if is_checkout else [path])
        for file in folder.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    if not files:
        raise EdgeSpecError(f"{path} holds no .yaml file. Give a folder of sentence templates.")
    return files


def _resolve_domains(file: Path, document: Mapping[str, Any], schema: Any) -> None:
    """A word in `name_domains` names a group in the checkout's intents.yaml."""
    groups = schema
    for key in (file.parent.name, "slot_combinations", file.stem, "name_domain_groups"):
        groups = (groups.get(key) if isinstance(groups, dict) else None) or {}
    for block in document["data"] if isinstance(document.get("data"), list) else ():
        if isinstance(block, dict) and isinstance(name := block.get("name_domains"), str):
            unlisted = _DEFAULT_DOMAINS if name == "default" else [name]
            block["name_domains"] = groups.get(name, unlisted)


def _part(file: Path, source: YamlFile) -> _Part:
    document = source.content
    check_size(file, document)
    validator = Validator(file, source)
    if not isinstance(document, Mapping) or (
        document and not document.keys() & {*_CONTENT, "language", "settings"}
    ):
        cause = "The file holds no templates. It needs 'intents:', 'lists:' or 'expansion_rules:'."
        raise EdgeSpecError(validator.told((), cause))
    tag = validator.read({"language": document.get("language")}, Document).get("language")
    return _Part(file, tag or _folder_language(file, 2 if "data" in document else 1), source)


def _folder_language(file: Path, levels: int) -> str | None:
    *_, layout, tag = "", "", *file.absolute().parts[:-levels]
    return tag if layout in _LAYOUT_FOLDERS and re.fullmatch(r"[a-z]{2,3}([-_]\w+)?", tag) else None
