"""Ranges that can hold an hour or a minute also read the ways to say and write a time.

"7:30" is two numbers anyway. "730" and "7.30" are one, so there the minute begins inside it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from edge_spec.grammar.number_sets import RangeDefinition
from edge_spec.grammar.ranges import Range
from edge_spec.grammar.readers import Cursor, Entry, Move, SortedKeys
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import NUMBER

JOINED, ON_THE_HOUR = 1, 2  # as an entry's `liberty`
_ZERO_MINUTES = f"{NUMBER}00"
_HOURS_ON_A_DIAL = 12


class _InForm(NamedTuple):
    prefix: str
    hour: Entry | None = None  # that has been read before it


def range_reader(definition: RangeDefinition, speech: Speech) -> Range:
    first, last = definition.first, definition.last
    is_whole = not (first % 1 or definition.step % 1 or definition.fractions)
    if first >= 0 and is_whole and not definition.ordinal and definition.multiplier == 1:
        if first <= 1 and last in (11, 12, 23, 24) and definition.step == 1:
            return Hour(definition, speech)
        if first <= 15 and 45 <= last <= 60:
            return Minute(definition, speech)
    return Range(definition, speech)


def is_time(hour: str, minute: str, minutes: int) -> bool:
    """Whether two plain numbers, each as it was written with the marks after it, are a time.

    Nobody says "ten six" for 10:06. Whisper writes "10-6" and "10-12" for "ten to six" and "ten
    to twelve", and "10/15" is a date or a fraction.
    """
    if "/" in hour:
        return False
    has_dash = re.search(r"\d\s*[-−–—]", hour)
    return bool(re.match(r"0\d", minute)) or minutes > (_HOURS_ON_A_DIAL if has_dash else 9)


class Hour(Range):
    """It may go on with ":00" or "o'clock"."""

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if not isinstance(cursor, _InForm):
            yield from super().moves(cursor)
            if not (read := super().entries(cursor)):
                return
            cursor = _InForm("", read[0]._replace(liberty=ON_THE_HOUR))
        yield from _moves(self._endings, cursor)

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        if isinstance(cursor, _InForm):
            return [cursor.hour] if cursor.hour and cursor.prefix in self._endings else ()
        return super().entries(cursor)

    def only_pads(self, cursor: Cursor) -> bool:
        return isinstance(cursor, _InForm) or super().only_pads(cursor)

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        return (*super().words(cursor), *["o'clock"] * (self._speech.family == "en"))

    @cached_property
    def _endings(self) -> SortedKeys:
        return SortedKeys(sorted(_on_the_hour(self._speech)))


class Minute(Range):
    """It also reads "oh five", "o'clock", and the end of "730", "7.30" or "7h30"."""

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if not isinstance(cursor, _InForm):
            yield from super().moves(cursor)
        if cursor is None or isinstance(cursor, _InForm):
            yield from _moves(self._keys, cursor or _InForm(""))

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        if isinstance(cursor, _InForm):
            return [self._forms[cursor.prefix]] if cursor.prefix in self._forms else ()
        return super().entries(cursor)

    def only_pads(self, cursor: Cursor) -> bool:
        return not isinstance(cursor, _InForm) and super().only_pads(cursor)

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        return (*super().words(cursor), *["oh", "o'clock"] * (self._speech.family == "en"))

    @cached_property
    def _forms(self) -> dict[str, Entry]:
        speech, forms = self._speech, dict[str, Entry]()
        zeros = [*speech.number(0), *speech.noughts]
        for minute in self._numbers.steps:
            keys = [f"{mark}{minute:02}" for mark in ("", ".", ",", f"h{NUMBER}")]
            if not minute:
                keys += _on_the_hour(speech)
            elif minute < 10:
                said = [f"{NUMBER}{minute}", *speech.number(minute)]
                keys += [zero + each for zero in zeros for each in said]
            forms |= dict.fromkeys(keys, self._entry(1, minute)._replace(liberty=JOINED))
        return forms

    @cached_property
    def _keys(self) -> SortedKeys:
        return SortedKeys(sorted(self._forms))


def _on_the_hour(speech: Speech) -> set[str]:
    return {_ZERO_MINUTES, *speech.synonyms(_ZERO_MINUTES)}


def _moves(keys: SortedKeys, cursor: _InForm) -> Iterator[Move]:
    for symbol in keys.branches(cursor.prefix):
        yield symbol, cursor._replace(prefix=cursor.prefix + symbol)
