"""A list's definition as readers. They are made on first use, and kept while it stands."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.codes import Code
from edge_spec.grammar.context import Conditions
from edge_spec.grammar.lexicon import Form, Lexicon
from edge_spec.grammar.ranges import Range
from edge_spec.grammar.readers import WILDCARD, Entry, Reader
from edge_spec.text.spoken import Speech

_SYNTAX = re.compile(r"[][(){}<>|]")  # as hassil tells a template from a name


class SlotList:
    def __init__(self, speech: Speech, reader: Reader | None = None) -> None:
        self._speech, self._reader = speech, reader
        self._forms: list[Form] = []
        self.templates: list[Form] = []
        self._lexicons: dict[tuple[int, ...], Lexicon] = {}
        self._contexts: dict[str, Mapping[str, Any]] = {}  # the few that differ

    @classmethod
    def defined(cls, body: Mapping[str, Any], speech: Speech) -> "SlotList":
        """From hassil's layout."""
        if "values" not in body:
            if "range" in body:
                return cls(speech, Range(body["range"], speech))
            return cls(speech, Code(body["code"], speech) if "code" in body else WILDCARD)
        made = cls(speech)
        for value in body["values"]:
            text, out, context = value, value, None
            if isinstance(value, Mapping):
                text, out, context = value["in"], value.get("out"), value.get("context")
                # Brackets that offer no choice are part of a name, as in "Lamp (left)".
                out = text if out is None and not re.search(r"[|;{<\[]", text) else out
            made._add(text, text, out, context, bool(_SYNTAX.search(text)))
        return made

    @classmethod
    def of_names(cls, name: str, values: object, speech: Speech) -> "SlotList":
        """From what `Grammar.with_lists` is given."""
        made = cls(speech)
        for text, written, out, context in _names(name, values):
            made._add(unicodedata.normalize("NFC", text), written, out, context, False)
        return made

    @property
    def context_keys(self) -> set[str]:
        return {key for context in self._contexts.values() for key in context}

    def reader(self, conditions: Conditions) -> Reader | None:
        """Of the plain values that a block's conditions allow. None if there are none."""
        if self._reader:
            return self._reader
        barred = tuple(id(each) for each in self._contexts.values() if not conditions.allow(each))
        if barred not in self._lexicons:
            forms = [form for form in self._forms if id(form[1].context) not in barred]
            self._lexicons[barred] = Lexicon(forms, self._speech)
        return self._lexicons[barred] if self._lexicons[barred].forms else None

    def lexicons(self) -> Iterable[Lexicon]:
        return self._lexicons.values()

    def _add(self, text: str, written: str, out: Any, context: Any, is_template: bool) -> None:
        context = self._contexts.setdefault(repr(context), dict(context)) if context else None
        if is_template:
            self.templates.append((text, Entry(None, out, context)))
        else:
            self._forms.append((text, Entry(written, written if out is None else out, context)))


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
