"""Sentences that lack a value, and the replies that supply it.

A slot is missing where it has been left out, or has a number outside its range. It is written as
"…". The word on either side of it may be left out too, as in "set a timer [for … minutes]".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from random import Random
from typing import Any, NamedTuple

from edge_spec.grammar.checks import example
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.context import Conditions
from edge_spec.grammar.expressions import (
    EMPTY,
    SPACE,
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Shared,
    Term,
    Value,
)
from edge_spec.grammar.network import Network
from edge_spec.grammar.number_sets import MOST_PLACES, RangeDefinition
from edge_spec.grammar.parsing import MISSING, Meaning
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.ranges import Range
from edge_spec.grammar.readers import Entry, Wildcard
from edge_spec.results import Intent
from edge_spec.text.spoken import Speech

_LIBERTY, _LARGEST, _LAST_ORDINAL = 10, 99_999, 100


@dataclass(frozen=True, eq=False)
class MissingSlot:
    names: tuple[str, ...]  # any of which would fill it
    filling: Expression
    before: Expression = EMPTY  # the words that a reply may repeat
    after: Expression = EMPTY

    def reply(self, slot: str) -> Expression:
        """`slot` gets the filling as the templates spell it."""
        before, after = (Choice(each, EMPTY) for each in (self.before, self.after))
        return Series(before, SPACE, Value(self.filling, slot, Entry(None)), SPACE, after)


class Incomplete(NamedTuple):
    """One way to read a text."""

    said: str  # its own words, with a mark for each missing slot
    meaning: Meaning  # its text is the whole sentence, with those marks
    known: Intent
    slots: list[MissingSlot]

    @classmethod
    def of(cls, meaning: Meaning) -> "Incomplete":
        pieces, name, slots = meaning.pieces, meaning.intent.name, meaning.intent.slots
        said = "".join(p.written for p in pieces if p.spelled or p.slot == MISSING)
        known = Intent(name, {slot: value for slot, value in slots.items() if slot != MISSING})
        lacking = [piece.entry.value for piece in pieces if piece.slot == MISSING]
        return cls(" ".join(said.split()), meaning, known, lacking)


def incomplete(network: Network, text: str) -> list[Incomplete]:
    """The best ways to read a text as a sentence with missing slots, if they agree on the rest."""
    meanings = loosened(network).parse(text, spoken=True)
    found = [Incomplete.of(each) for each in meanings if _has_words(each)]
    is_clear = all(each.slots and each.known == found[0].known for each in found)
    if not is_clear:
        return []
    return list({each.slots[0].names: each for each in reversed(found)}.values())[::-1]


def replaceable(network: Network, meaning: Meaning) -> Iterator[tuple[str, MissingSlot]]:
    """For each value of a command: its text with that one missing, and what may take its place."""
    own = [each.expression for each in network.sentences if each.intent == meaning.intent.name]
    pieces = meaning.pieces
    for at, piece in enumerate(pieces):
        fillings = dict.fromkeys(part for each in own for part in _fillings(each, piece.slot))
        if piece.written and piece.slot in meaning.intent.slots and fillings:
            before, after = (
                "".join(each.written for each in side).split()
                for side in (pieces[:at], pieces[at + 1 :])
            )
            frame = " ".join([*before, MISSING, *after])
            around = [_word(own, network.speech) for own in (before[-1:], after[:1])]
            # A slot that is required knows all the forms of its neighbours, such as "minute[s]".
            for known in (each.slots[0] for each in incomplete(network, frame)[:1]):
                around = [Choice(around[0], known.before), Choice(around[1], known.after)]
            yield frame, MissingSlot((piece.slot,), Choice(*fillings), *around)


def _word(words: list[str], speech: Speech) -> Expression:
    return Term(Phrases([(words[0], Entry(words[0]))], speech), None) if words else EMPTY


def _fillings(whole: Expression, slot: str | None) -> Iterator[Expression]:
    """No wildcard, since any words at all would then be a correction."""
    parts = [whole]
    seen = set(parts)
    for part in parts:  # it grows
        if isinstance(part, Term | Value) and slot and part.slot == slot:
            yield from [part] * (not isinstance(getattr(part, "reader", None), Wildcard))
        new = [each for each in getattr(part, "items", ()) if each not in seen]
        seen.update(new)
        parts += new


def _has_words(meaning: Meaning) -> bool:
    said = [piece for piece in meaning.pieces if piece.reader]
    return any(not piece.slot for piece in said) and not isinstance(said[0].reader, Wildcard)


def loosened(network: Network) -> Network:
    """It is kept for as long as the grammar's automaton is."""
    start = network.start()
    notes = start.notes if start else {}
    if loosened not in notes:
        notes[loosened] = _loosened(network)
    return notes[loosened]


def _loosened(network: Network) -> Network:
    """Home Assistant's sentences with wildcards would then fit any speech, so they are left out."""
    loose = _Loosener(network.speech)
    kept = (s for s in network.sentences if not (s.built_in and loose.has_wildcard(s.expression)))
    sentences = [replace(each, expression=loose.of(each.expression)) for each in kept]
    return network.with_sentences(sentences)


def reply_sentence(intent: str, expression: Expression, **slots: Any) -> Sentence:
    """It comes before any sentence of the grammar that has the same words."""
    none: frozenset[str] = frozenset()
    return Sentence(intent, "", expression, slots, Conditions({}), none, none, none, False, -1)


class _AnyNumber(Range):
    def _entry(self, sign: int, whole: int, fraction: str = "") -> Entry:
        return Entry(MISSING)


class _Loosener:
    """Equal parts are one object, so each is worked on once."""

    def __init__(self, speech: Speech) -> None:
        self._shared = Shared()
        numbers = RangeDefinition(-_LARGEST, _LARGEST, float(f"1e-{MOST_PLACES}"))
        self._any_cardinal = Term(_AnyNumber(numbers, speech), "@number")
        ordinals = RangeDefinition(0, _LAST_ORDINAL, ordinal=True)
        self._any_ordinal = Term(_AnyNumber(ordinals, speech), "@number")
        self.of, self._slots = cache(self._of), cache(self._slots_in)
        self._needs, self.has_wildcard = cache(self._needs_a_slot), cache(self._has_wildcard)
        self._optional, self._slotted = cache(self._made_optional), cache(self._or_missing)

    def _any_number(self, part: Expression) -> Expression:
        is_ordinal = isinstance(part, Term) and getattr(part.reader, "is_ordinal", False)
        return Choice(self._any_cardinal, self._any_ordinal) if is_ordinal else self._any_cardinal

    def _of(self, part: Expression) -> Expression:
        if not self._slots(part) or isinstance(part, Value):
            return part
        if isinstance(part, Term):
            if not _is_number(part):
                return part
            return Choice(part, self._missing(part, self._any_number(part)))
        if isinstance(part, Choice):
            return Choice(*map(self.of, part.items))
        if isinstance(part, Permutation):
            return Permutation(*(self._series([item]) for item in part.items))
        return self._series(list(self._words(part)))

    def _words(self, part: Expression) -> Iterator[Expression]:
        """A word with an optional ending is one."""
        runs = groupby(_flattened(part), lambda each: not (each is SPACE or self._slots(each)))
        for is_word, items in ((is_word, list(run)) for is_word, run in runs):
            yield from [self._shared.group(Series, items)] if is_word else items

    def _series(self, items: Sequence[Expression]) -> Expression:
        made, said = list(map(self.of, items)), [n for n, i in enumerate(items) if not i.nullable]
        for place, index in enumerate(said):
            if self._needs(items[index]):
                around: list[Expression] = [EMPTY, EMPTY]
                for side, other in enumerate((place - 1, place + 1)):
                    # The first word tells what kind of command it is.
                    if 0 < other < len(said) and not self._slots(word := items[said[other]]):
                        first, last = sorted([index, said[other]])
                        between = items[first + side : last + side]  # with the word
                        around[side] = self._shared.group(Series, between)
                        made[said[other]] = self._optional(word)
                made[index] = self._slotted(items[index], *around)
        return Series(*made)

    def _or_missing(self, part: Expression, before: Expression, after: Expression) -> Expression:
        if not _is_number(part):
            return Choice(self.of(part), self._missing(part, Blank(MISSING), before, after))
        return Choice(
            part, self._missing(part, Choice(Blank(MISSING), self._any_number(part)), before, after)
        )

    def _missing(self, part: Expression, inner: Expression, *around: Expression) -> Expression:
        filling = Choice(part, self._any_number(part)) if _is_number(part) else self.of(part)
        missing = MissingSlot(tuple(dict.fromkeys(self._slots(part))), filling, *around)
        return Value(inner, MISSING, Entry(None, missing, liberty=_LIBERTY))

    def _made_optional(self, word: Expression) -> Expression:
        """It is written even if it is not said."""
        return Choice(word, Blank(max((example(word, Random(n)) for n in range(4)), key=len)))

    def _slots_in(self, part: Expression) -> list[str]:
        if isinstance(part, Term | Value):
            return [part.slot] if part.slot and part.slot[0] != "@" else []
        slots = (slot for item in getattr(part, "items", ()) for slot in self._slots(item))
        return list(dict.fromkeys(slots))

    def _needs_a_slot(self, part: Expression) -> bool:
        if not hasattr(part, "items"):
            return bool(self._slots(part))
        return (all if isinstance(part, Choice) else any)(map(self._needs, part.items))

    def _has_wildcard(self, part: Expression) -> bool:
        is_own = isinstance(part, Term) and isinstance(part.reader, Wildcard)
        return is_own or any(map(self.has_wildcard, getattr(part, "items", ())))


def _is_number(part: Expression) -> bool:
    return isinstance(part, Term) and isinstance(part.reader, Range)


def _flattened(part: Expression) -> Iterator[Expression]:
    if isinstance(part, Series):
        for item in part.items:
            yield from _flattened(item)
    else:
        yield part
