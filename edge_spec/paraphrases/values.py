"""The words of a request, and the listed names, numbers and codes among them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from edge_spec.grammar.automaton import Automaton
from edge_spec.grammar.budget import Budget
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import Expression, Term, Value
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import Piece, meanings
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry, Wildcard
from edge_spec.text.symbols import GAP, NUMBER, Alphabet

Slot = Term | Value
_FEW = 4  # values; those of so short a list are part of the wording, as "on" and "off" are
_LARGEST = 99_999
_PUNCTUATION = re.compile(r"[.,;:!?¿¡…\"“”]+(?!\d)")


class Word(NamedTuple):
    symbols: str
    text: str  # as it was written, with what follows it

    @property
    def key(self) -> str:
        return self.symbols.lower()


class Said(NamedTuple):
    """A value. With no `slots`, it is a number that the grammar has no place for."""

    span: range  # of words
    is_number: bool
    slots: dict[Expression, Piece]  # each that can hold it, and what it reads


class Request(NamedTuple):
    words: list[Word]
    values: list[Said]
    skipped: set[int]  # the places of the grammar's skip words

    def keys(self, without: Iterable[Said] = ()) -> list[str]:
        gone = self.skipped.union(*(value.span for value in without))
        return [word.key for place, word in enumerate(self.words) if place not in gone]

    def around(self, value: Said) -> tuple[str, str]:
        """The keys of the words before and after it, which are empty at the ends."""
        keys = ["", *(word.key for word in self.words), ""]
        return keys[value.span.start], keys[value.span.stop + 1]

    @property
    def general(self) -> str:
        """With a stand-in for each value, so that which one it is does not sway the model."""
        texts = ["" if n in self.skipped else word.text for n, word in enumerate(self.words)]
        for value in self.values:
            names = (stand_in(part, piece.entry) for part, piece in value.slots.items())
            if name := next(filter(None, names), None):
                texts[value.span.start : value.span.stop] = [""] * len(value.span)
                texts[value.span.start] = f"{name} "
        return for_the_model("".join(texts))


class Finder:
    def __init__(self, network: Network) -> None:
        start, self._alphabet = network.start(), network.speech.alphabet
        skips = start and start.automaton.skips
        self._skip = Term(skips, None) if skips else None
        self._number = _any_number(network.language)
        slots = dict.fromkeys(p for each in network.sentences for p in slots_in(each.expression))
        parts = [*(p for p in slots if not is_free(p)), *filter(None, [self._skip])]
        self._sentences = (*(replace(self._number, expression=p) for p in parts), self._number)
        self._order = {each: place for place, each in enumerate(self._sentences)}
        self._automaton = Automaton(None)

    def read(self, text: str) -> Request:
        """The longest value wins, so "two hundred" is never 2."""
        request, start = Request(words_of(text, self._alphabet), [], set()), 0
        while start < len(request.words):
            span, found = self._longest(request.words, start)
            said = "".join(word.text for word in request.words[span.start : span.stop])
            slots = {part: piece for each in found for part, piece in self._pieces(each, said)}
            is_number = self._number in found or NUMBER in request.words[start].symbols
            if slots or is_number:
                request.values.append(Said(span, is_number, slots))
            elif any(each.expression is self._skip for each in found):
                request.skipped.update(span)
            start = span.stop
        return request

    def _longest(self, words: Sequence[Word], start: int) -> tuple[range, list[Sentence]]:
        state, stop, found = self._automaton.start(self._sentences), start + 1, set[Sentence]()
        for end, word in enumerate(words[start:], start + 1):
            if not (state := state and state.after(word.symbols + GAP)):
                break
            if state.ends:
                stop, found = end, state.ends
        return range(start, stop), sorted(found, key=self._order.__getitem__)

    def _pieces(self, sentence: Sentence, said: str) -> Iterator[tuple[Expression, Piece]]:
        if sentence is not self._number and sentence.expression is not self._skip:
            heard = self._alphabet.read(said)
            for meaning in meanings(heard, [sentence], self._automaton, True, Budget())[:1]:
                yield sentence.expression, meaning.pieces[-1]


def words_of(text: str, alphabet: Alphabet) -> list[Word]:
    heard = alphabet.read(text)
    return [
        Word(heard.symbols[start:end], text[heard.offsets[start] : heard.offsets[end]])
        for start, end in pairwise(sorted(heard.gaps))
    ]


def slots_in(part: Expression) -> list[Slot]:
    """A rule is one object wherever it is used, so each is looked through once."""
    found, waiting, seen = list[Slot](), [part], {part}
    for each in waiting:
        if isinstance(each, Term | Value):
            found += [each] if each.slot else []
        else:
            waiting += (new := [item for item in getattr(each, "items", ()) if item not in seen])
            seen.update(new)
    return found


def is_free(part: Expression) -> bool:
    """Nothing tells which of a request's words would be a wildcard's."""
    return isinstance(part, Term) and isinstance(part.reader, Wildcard)


def stand_in(part: Expression, entry: Entry) -> str | None:
    """The word for any value of this kind. None if the value's own words matter."""
    if not isinstance(part, Term):
        return None
    if not isinstance(part.reader, Phrases):
        return "something" if is_free(part) else "10"
    domain = (entry.context or {}).get("domain")
    if not domain and len(part.reader.forms) <= _FEW:
        return None
    return re.sub(r"[\W_]+", " ", str(domain or part.slot)).strip()


def for_the_model(text: str) -> str:
    return " ".join(_PUNCTUATION.sub(" ", text).lower().split())


@cache
def _any_number(language: str) -> Sentence:
    numbers = {"range": {"from": -_LARGEST, "to": _LARGEST, "fractions": "tenths"}}
    document = {"intents": {"Number": {"data": [{"sentences": ["{n}"]}]}}, "lists": {"n": numbers}}
    return network_of(Grammar(document, language=language)).sentences[0]
