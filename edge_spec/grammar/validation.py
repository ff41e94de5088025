"""Reads a document by its schema. msgspec checks the types, and a fault is told with its line."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin

import msgspec

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.yaml_files import Unquoted, YamlFile

Steps = tuple[str | int, ...]
_ALIKE = 0.85  # a key that is this close to a known one is misspelt
_NULLS = ("~", "null", "Null", "NULL")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)((?<=\.\d)\d*[eE][-+]\d+)?")
_EXPECTED = {
    str: "text. Put it in quotes, and write a choice as (a|b)",
    bool: "true or false",
    int: "a whole number, such as 1000",
    float: "a number, such as 0.5",
    list: "a list, such as [Bed Light]",
    dict: "keys with values, such as {key: value}",
}


class Section(msgspec.Struct):
    """Part of a schema. In `Annotated`, a function checks a value, and a description says what a
    value must be. A field of type `object` is allowed and ignored."""

    takes_own_keys: ClassVar[bool] = True


class Validator:
    def __init__(self, name: Path, file: YamlFile) -> None:
        self._name, self._file = name, file
        self.warnings: list[str] = []

    def told(self, path: Steps, cause: object) -> str:
        line = self._file.line(path)
        place = f", line {line}" if line else "".join(f"[{step!r}]" for step in path)
        return f"{self._name}{place}: {cause}"

    def read(self, value: Any, annotation: Any, path: Steps = ()) -> Any:
        """The value as plain data that fits the annotation."""
        shape: Any = dict if isinstance(value, Mapping) else str
        shape = list if isinstance(value, list | tuple) else shape
        kind, annotation, checks = _member(annotation, shape)
        inner = get_args(kind)[-1] if get_args(kind) else Any
        if shape is dict and _fields(kind):
            value = self._section(value, kind, path)
        elif shape is dict and _shape(kind) in (dict, Any):
            keys = (k if kind is Any and not isinstance(k, str) else str(k) for k in value)
            entries = (self.read(value[key], inner, (*path, key)) for key in value)
            return dict(zip(keys, entries, strict=True))
        elif (shape is list and _shape(kind) is list) or (kind is Any and type(value) is list):
            items = ((at, item) for at, item in enumerate(value) if item is not None or kind is Any)
            return [self.read(item, inner, (*path, at)) for at, item in items]
        else:
            value = self._scalar(value, kind, path)
        try:
            msgspec.convert(value, annotation, strict=isinstance(value, str))
            for check in checks:
                check(value)
        except (msgspec.ValidationError, EdgeSpecError) as error:
            cause = _cause(error, value, kind, annotation, path)
            raise EdgeSpecError(self.told(path, cause)) from error
        return value

    def _section(self, given: Mapping[Any, Any], kind: Any, path: Steps) -> dict[str, Any]:
        fields, section = _fields(kind), {}
        for key, value in given.items():
            if key not in fields:
                self._unknown(str(key), kind, (*path, key))
            elif fields[key].type is not object:
                is_null = value is None or (isinstance(value, Unquoted) and value in _NULLS)
                if not is_null or key == "in":
                    section[str(key)] = self.read(value, fields[key].type, (*path, key))
                elif key == "values":
                    section["values"] = []
        return section

    def _unknown(self, key: str, kind: Any, path: Steps) -> None:
        cause = f"{key!r:.60} is no key here."
        known = [name for name, field in _fields(kind).items() if field.type is not object]
        if close := get_close_matches(key[:40].strip().lower(), known, 1, _ALIKE):
            raise EdgeSpecError(self.told(path, f"{cause} Did you mean '{close[0]}'?"))
        if not kind.takes_own_keys:
            choices = f"The keys are: {', '.join(known)}. Put text that has a colon in quotes."
            raise EdgeSpecError(self.told(path, f"{cause} {choices}"))
        if not key.startswith("x-"):
            self.warnings.append(self.told(path, f"{cause} It is ignored. Check its indentation."))

    def _scalar(self, value: Any, kind: Any, path: Steps) -> Any:
        if not isinstance(value, str):
            return str(value) if kind is str and type(value) in (int, float) else deepcopy(value)
        with suppress(KeyError, ValueError):
            if kind is bool or (path[-1:] == ("slot",) and "requires_context" in path):
                return _FLAGS[value.lower()]
            if kind in (int, float):
                return kind(value.removesuffix(".0"))
        if kind is Any and isinstance(value, Unquoted):
            value = _literal(value)
        if isinstance(value, Unquoted) and value.doubt and kind in (str, Any):
            raise EdgeSpecError(self.told(path, value.doubt))
        return str(value) if isinstance(value, Unquoted) else value


def _literal(text: Unquoted) -> Any:
    """Where any type will do. YAML 1.1 would read 0101 as 65, 12:30 as 750 and off as False."""
    if _NUMBER.fullmatch(text) and len(text) < 100:
        return float(text) if "." in text else int(text)
    return None if text in _NULLS else {"true": True, "false": False}.get(text.lower(), text)


def _cause(error: Exception, value: Any, kind: Any, annotation: Any, path: Steps) -> str:
    if isinstance(error, EdgeSpecError):
        return str(error)
    *_, key = "The file", *(f"'{step}'" for step in path if isinstance(step, str))
    key = f"An item of {key}" if path and isinstance(path[-1], int) else key
    if _fields(kind) and isinstance(value, dict):
        lacking = (name for name, f in _fields(kind).items() if f.required and name not in value)
        return f"{key} needs '{next(lacking, error)}'."
    described = (getattr(note, "description", None) for note in get_args(annotation)[1:])
    expected = next(filter(None, described), None) or _EXPECTED[_shape(kind)]
    return f"{key} is {value!r:.60}, but must be {expected}."


@cache
def _member(annotation: Any, shape: Any) -> tuple[Any, Any, list[Callable[[Any], object]]]:
    """The member of a union that has the given shape: bare, as annotated, and its checks."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = []
    for member in get_args(annotation) if is_union else [annotation]:
        kind, *notes = get_args(member) if get_origin(member) is Annotated else [member]
        members.append((kind, member, list(filter(callable, notes))))
    return next((each for each in members if _shape(each[0]) is shape), members[0])


@cache
def _shape(kind: Any) -> Any:
    return dict if _fields(kind) else get_origin(kind) or kind


@cache
def _fields(kind: Any) -> dict[str, msgspec.structs.FieldInfo]:
    is_section = Section in getattr(kind, "__mro__", ())
    return {f.encode_name: f for f in msgspec.structs.fields(kind)} if is_section else {}
