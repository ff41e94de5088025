"""The kinds of list: how a file defines each, and the readers that it becomes.

A new kind is a field of `ListDefinition`, and a `Reader` that its `readers` method returns.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import convert, field
from msgspec.structs import astuple

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.clock import range_reader
from edge_spec.grammar.codes import Code
from edge_spec.grammar.context import Conditions
from edge_spec.grammar.number_sets import RangeDefinition
from edge_spec.grammar.phrases import Form, Phrases
from edge_spec.grammar.readers import DICTATION, WILDCARD, Entry, Reader
from edge_spec.grammar.templates import is_template, parse
from edge_spec.grammar.validation import Section, Validator
from edge_spec.grammar.yaml_files import YamlFile
from edge_spec.text.spoken import Speech, speech

Spoken = Annotated[str, lambda text: is_template(text) and parse(text)]


class ValueDefinition(Section):
    takes_own_keys = False
    said: Spoken = field(name="in")
    out: Any = None
    context: dict[str, Any] = {}
    metadata: object = None


class ListDefinition(Section):
    """A list takes the values of every kind that it has."""

    values: list[Spoken | ValueDefinition] | None = None
    range: RangeDefinition | None = None
    code: str | None = None
    wildcard: bool | None = None
    dictation: bool | None = None

    def readers(self, speech: Speech) -> Iterator[Reader]:
        """For all but `values`, whose reader depends on the sentence's conditions."""
        if self.range:
            yield range_reader(self.range, speech)
        if self.code is not None:
            yield Code(self.code, speech)
        if self.wildcard or self.dictation:
            yield DICTATION if self.dictation else WILDCARD

    def __post_init__(self) -> None:
        if all(kind is None for kind in astuple(self)):
            raise EdgeSpecError(f"A list needs one of: {', '.join(self.__struct_fields__)}.")
        list(self.readers(speech("en")))  # a reader refuses now, while the line is known


class SlotList:
    """Its readers are made on first use, and kept while it stands."""

    is_new_range = False  # from `with_lists`. Its limits also hold where a block has its own list

    def __init__(self, speech: Speech, readers: Iterable[Reader] = ()) -> None:
        self._speech, self._readers = speech, list(readers)
        self._forms: list[Form] = []
        self.templates: list[Form] = []
        self._phrases: dict[tuple[int, ...], Phrases] = {}
        self._contexts: dict[str, Mapping[str, Any]] = {}  # the few that differ

    @classmethod
    def defined(cls, definition: ListDefinition, speech: Speech) -> "SlotList":
        made = cls(speech, definition.readers(speech))
        for value in definition.values or ():
            if isinstance(value, str):
                made._add(value, value, value, None, is_template(value))
                continue
            text, out = value.said, value.out
            # Brackets that offer no choice are part of a name, as in "Lamp (left)".
            out = text if out is None and not re.search(r"[|;{<\[]", text) else out
            made._add(text, text, out, value.context, is_template(text))
        return made

    def with_names(self, name: str, values: object) -> "SlotList":
        """A list that also has these literal names or this range: see `Grammar.with_lists`."""
        made = SlotList(self._speech, self._readers)
        if isinstance(values, Mapping) and isinstance(values.get("range"), Mapping):
            made._readers.append(_range(name, values, self._speech))
            made.is_new_range, values = True, ()
        made._forms, made.templates = list(self._forms), self.templates
        made._contexts = dict(self._contexts)
        for text, written, out, context in _names(name, values):
            made._add(unicodedata.normalize("NFC", text), written, out, context, False)
        return made

    @property
    def is_dictation(self) -> bool:
        return DICTATION in self._readers

    @property
    def context_keys(self) -> set[str]:
        return {key for context in self._contexts.values() for key in context}

    def readers(self, conditions: Conditions) -> Sequence[Reader]:
        """Of the plain values that a block's conditions allow, and of the list's other kinds."""
        barred = tuple(id(each) for each in self._contexts.values() if not conditions.allow(each))
        if barred not in self._phrases:
            forms = [form for form in self._forms if id(form[1].context) not in barred]
            self._phrases[barred] = Phrases(forms, self._speech)
        phrases = self._phrases[barred]
        return [phrases, *self._readers] if phrases.forms else self._readers

    def phrases(self) -> Iterable[Phrases]:
        return self._phrases.values()

    def _add(self, text: str, written: str, out: Any, context: Any, as_template: bool) -> None:
        context = self._contexts.setdefault(repr(context), dict(context)) if context else None
        if as_template:
            self.templates.append((text, Entry(None, out, context)))
        else:
            self._forms.append((text, Entry(written, written if out is None else out, context)))


def _range(name: str, given: Mapping[str, Any], speech: Speech) -> Reader:
    if len(given) > 1:
        raise EdgeSpecError(f"The list '{name}' has a range, so it can have no other key.")
    validator = Validator(Path(f"The list '{name}'"), YamlFile(given))
    limits = validator.read(given, ListDefinition)["range"]
    return range_reader(convert(limits, RangeDefinition, strict=False), speech)


def _names(name: str, values: object) -> Iterator[tuple[str, str, Any, Any]]:
    """Each spoken form, with its written form, value and context."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise EdgeSpecError(f"The list '{name}' must be a list of names, not {values!r:.60}.")
    if isinstance(values, Mapping):
        for written, others in values.items():
            several = isinstance(others, list | tuple | set)
            for text in (written, *(others if several else [others] if others else [])):
                yield _text(name, text), _text(name, written), None, None
        return
    for value in values:
        if not isinstance(value, Mapping):
            yield (text := _text(name, value)), text, value, None
        elif isinstance(value.get("context") or {}, Mapping):
            text = _text(name, value.get("in"))
            yield text, text, value.get("out"), value.get("context")
        else:
            raise EdgeSpecError(f"In the list '{name}', a context must be a dict: {value!r:.80}")


def _text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise EdgeSpecError(
            f"The list '{name}' holds {value!r:.60}. Give text, or a dict with 'in' and 'out'."
        )
    return str(value)
