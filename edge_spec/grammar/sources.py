"""Sentence templates in hassil syntax, from `intents:` files or Home Assistant's folder layout."""

import copy
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import hassil
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError
from hassil.util import is_template, merge_dict

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.keys import DOCUMENT, misspelt
from edge_spec.grammar.yaml_files import check_size, read_yaml
from edge_spec.text.languages import closest, family, normal_tag

Source = str | os.PathLike[str] | Mapping[str, Any]
HOME_ASSISTANT = "home-assistant"
HOME_LISTS = ("name", "area", "floor")
SUFFIXES = (".yaml", ".yml")
MAX_TEMPLATE_CHARACTERS = 10_000
_LAYOUT_FOLDERS = ("sentences", "custom_sentences", "lists", "rules")
# For `name_domains: default`, where no intents.yaml says what that is.
_DEFAULT_DOMAINS = ["light", "switch", "fan", "media_player", "input_boolean", "climate"]
# What hassil raises when a document has the wrong shape.
_MALFORMED = (AssertionError, AttributeError, KeyError, TypeError, ValueError, OverflowError)


class _Part(NamedTuple):
    file: Path  # for a dict, a name that errors can use
    tag: str | None
    document: Mapping[str, Any]


def load_document(
    sources: Sequence[Source],
    language: str | None,
    encoding: str = "utf-8",
    skip_foreign: bool = False,
) -> dict[str, Any]:
    """The templates, rules and lists of one language, merged in order, as hassil takes them.

    Its language is "" if nothing names one, and its languages are all that the sources name.
    Its warnings name misspelt keys. `skip_foreign` allows that no source is in `language`.
    """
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
    merged: dict[str, Any] = {"language": wanted, "languages": found, "intents": {}, "warnings": []}
    for parts in read:
        if parts is None:
            merged["language"] = wanted or "en"
            merge_dict(merged, _home_assistant(merged["language"], skip_foreign))
            continue
        chosen = closest(wanted, {part.tag for part in parts if part.tag})
        if chosen and "-" in normal_tag(chosen) and normal_tag(chosen) != normal_tag(best):
            chosen = None
        for file, tag, document in parts:
            if tag not in (None, chosen):
                continue
            hints = misspelt(document)
            merged["warnings"] += [f"{file}: {hint}" for hint in hints]
            try:
                merge_dict(merged, _checked(file, document))
            except _MALFORMED as error:
                cause = f"{error} is missing" if isinstance(error, KeyError) else error
                remedy = " ".join(hints[:3]) or "Correct it."
                raise EdgeSpecError(
                    f"{file} is not laid out as hassil expects ({cause}). {remedy}"
                ) from error
    return merged


def for_hassil(document: Mapping[str, Any]) -> hassil.Intents:
    """hassil knows no codes, so to it they are wildcards."""

    def known(scope: Mapping[str, Any]) -> dict[str, Any]:
        lists = scope.get("lists", {}).items()
        return {**scope, "lists": {name: {"wildcard": "code" in b, **b} for name, b in lists}}

    intents = document.get("intents", {}).items()
    blocks = {name: {"data": list(map(known, intent["data"]))} for name, intent in intents}
    return hassil.Intents.from_dict({"language": "", **known(document), "intents": blocks})


def name_lists(document: Mapping[str, Any]) -> dict[str, list[str]]:
    """The lists that hold names: Home Assistant's three, and those written as plain strings."""
    lists = {}
    for name, body in document.get("lists", {}).items():
        values = body.get("values", [])
        if name in HOME_LISTS:
            values = [value["in"] if isinstance(value, dict) else value for value in values]
            values = [value for value in values if not is_template(value)]
        if values and all(isinstance(value, str) and not is_template(value) for value in values):
            lists[name] = values
    return lists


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
    for block in _blocks(document):
        block["built_in"] = True
        if domains := block.get("requires_context", {}).get("domain"):
            block["name_domains"] = domains
    return {key: document[key] for key in DOCUMENT if document.get(key)}


def _parts(source: Source, language: str | None, encoding: str) -> list[_Part]:
    if isinstance(source, Mapping):
        name = Path("The dict of templates")
        _check_document(name, source)
        return [_Part(name, _language_of(name, source), copy.deepcopy(dict(source)))]
    if not isinstance(source, str | os.PathLike):
        raise EdgeSpecError(f"Templates come from a file, a folder or a dict, not {source!r:.60}.")
    path, parts = Path(source).expanduser(), []
    schema_file = path / "intents.yaml"
    is_checkout = schema_file.is_file() and (path / "sentences").is_dir()
    schema = read_yaml(schema_file, encoding) if is_checkout else {}
    for file in _files(path, is_checkout and "intents" not in schema):
        tag = _folder_language(file, 1) or _folder_language(file, 2)
        if language and tag and file != path and not closest(language, [tag]):
            parts.append(_Part(file, tag, {}))  # a checkout has sixty languages
            continue
        document = read_yaml(file, encoding)
        _check_document(file, document)
        _resolve_domains(file, document, schema)
        parts.append(_Part(file, _language_of(file, document), document))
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


def _check_document(file: Path, document: object) -> None:
    if not isinstance(document, Mapping) or (
        document and not document.keys() & {*DOCUMENT, "data", "language"}
    ):
        raise EdgeSpecError(
            f"{file} holds no templates. It needs 'intents:', 'lists:' or 'expansion_rules:'."
        )
    check_size(file, document)


def _language_of(file: Path, document: Mapping[str, Any]) -> str | None:
    if tag := str(document.get("language") or "").strip():
        if not re.fullmatch(r"[A-Za-z]+([-_]\w+)*", tag, re.ASCII):
            raise EdgeSpecError(
                f"{file}: the language '{tag:.30}' is not a code such as en or de-CH."
            )
        return tag
    return _folder_language(file, 2 if "data" in document else 1)


def _folder_language(file: Path, levels: int) -> str | None:
    *_, layout, tag = "", "", *file.absolute().parts[:-levels]
    return tag if layout in _LAYOUT_FOLDERS and re.fullmatch(r"[a-z]{2,3}([-_]\w+)?", tag) else None


def _blocks(document: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [block for intent in document.get("intents", {}).values() for block in intent["data"]]


def _checked(file: Path, document: Mapping[str, Any]) -> dict[str, Any]:
    """The document as an `intents:` file. It is parsed now, while a fault can name its file."""
    result = {key: document[key] for key in DOCUMENT if document.get(key)}
    if "data" in document:  # sentences/LANGUAGE/INTENT/*.yaml
        result["intents"] = {file.absolute().parent.name: {"data": document["data"]}}
    for scope in (result, *_blocks(result)):
        for key in ("slots", "requires_context", "excludes_context"):
            if not isinstance(scope.get(key) or {}, dict):
                raise TypeError(f"'{key}' must hold keys and values")
        if not isinstance(scope.get("skip_words", []), list):
            raise TypeError("'skip_words' must be a list")
        for name, body in scope.get("lists", {}).items():
            if "range" in body and not {"from", "to"} <= set(body["range"]):
                raise TypeError(f"the range of '{name}' needs 'from' and 'to'")
            if "values" in body:
                if not isinstance(body["values"] or [], list | tuple):
                    raise TypeError(f"the values of '{name}' must be a list, such as [Bed Light]")
                body["values"] = [_as_text(v) for v in body["values"] or [] if v is not None]
        for template in _templates(scope):
            _parse(file, template)
    for_hassil(result)
    return result


def _as_text(value: object) -> object:
    """hassil wants room 101 as text."""
    if not isinstance(value, dict):
        return str(value)
    if not isinstance(value.get("context") or {}, dict):
        raise TypeError("'context' must hold keys and values")
    return {**value, "in": str(value["in"])}


def _templates(scope: Mapping[str, Any]) -> Iterator[str]:
    if not isinstance(scope.get("sentences", []), list):
        raise TypeError("'sentences' must be a list")
    yield from scope.get("sentences", [])
    yield from scope.get("expansion_rules", {}).values()
    for body in scope.get("lists", {}).values():
        texts = (v["in"] if isinstance(v, dict) else v for v in body.get("values", []))
        yield from filter(is_template, texts)


def _parse(file: Path, template: object) -> None:
    if not isinstance(template, str):
        raise EdgeSpecError(f"{file}: the template {template!r:.60} is not text. Put it in quotes.")
    if len(template) > MAX_TEMPLATE_CHARACTERS:
        raise EdgeSpecError(
            f"{file}: the template '{template[:40]}...' is longer than "
            f"{MAX_TEMPLATE_CHARACTERS:,} characters. Move parts of it into rules or lists."
        )
    try:
        parse_sentence(template)
    except (ParseError, RecursionError, *_MALFORMED) as error:
        raise EdgeSpecError(
            f"{file}: cannot parse the template '{template[:200]}'. Check its brackets."
        ) from error
