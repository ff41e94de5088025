"""The reader of a range of numbers, in digits or in words. Its size costs nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from edge_spec.grammar import number_words
from edge_spec.grammar.number_sets import NumberSet, RangeDefinition
from edge_spec.grammar.number_words import (
    DECIMAL,
    DECIMALS,
    DIGITS,
    ENDING,
    HALF,
    HUNDREDS,
    NOUGHT,
    PAIR,
    POINT,
    SIGN,
)
from edge_spec.grammar.readers import Cursor, Entry, Move, Reader
from edge_spec.text.numbers import ordinals, spellings, with_ending
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import NUMBER

_MOST_SAMPLES = 200  # any number fills a map's slot, so more add nothing
_IN_PAIRS = 3  # a liberty, beyond those of clock.py: "one thirty" is a time or two numbers first
_UNFINISHED = (SIGN, HUNDREDS, NOUGHT, POINT)
_LAST_MARK = re.compile(r"(.*)[.,](\d*)")


class _Place(NamedTuple):
    """Words are read a part at a time: [minus] [... million] [... thousand] [...] [point ...]."""

    stage: int
    prefix: str = ""
    sign: int = 1  # this and the rest come from the earlier parts
    whole: int = 0
    fraction: str = ""
    in_pairs: bool = False


class Range(Reader):
    start = None

    def __init__(self, definition: RangeDefinition, speech: Speech) -> None:
        self._numbers, self._speech = NumberSet(definition), speech
        self._multiplier, self._in_digits = float(definition.multiplier), definition.digits
        self.is_ordinal = definition.ordinal

    def prepare(self) -> None:
        self._words.keys()

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if cursor is None:
            places = self._first_parts(1) + [_Place(SIGN)] * self._numbers.is_signed
        else:
            places = [cursor, *self._next_parts(cursor)]
        for place in places:
            stage, prefix = place[:2]
            if stage == DIGITS and not prefix:
                yield NUMBER, _Place(DIGITS, NUMBER + "-" * (place.sign < 0))
                continue
            if stage == DIGITS:
                following = [each for each in "0123456789.,-" if self._may_begin(prefix + each)]
            else:
                following = list(self._words[stage].keys.branches(prefix))
            for symbol in following:
                yield symbol, _Place(stage, prefix + symbol, *place[2:])

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        read = cursor and cursor.stage not in _UNFINISHED and self._read(cursor)
        if not read or not self._numbers.has(read.sign, read.whole, read.fraction):
            return ()
        if read.in_pairs and self._numbers.is_decimal and not read.fraction:
            return ()  # "four twenty-five" may be 4.25
        entry = self._entry(read.sign, read.whole, read.fraction.rstrip("0"))
        return [entry._replace(liberty=_IN_PAIRS) if read.in_pairs else entry]

    def only_pads(self, cursor: Cursor) -> bool:
        """As in "3.0" where there are no fractions, "3.50" where there are tenths, and "3rd"."""
        places = self._numbers.places
        if cursor.stage != DIGITS:
            return cursor.stage == ENDING or 0 < places <= len(cursor.fraction)
        marked = _LAST_MARK.fullmatch(cursor.prefix)
        if not marked or self._may_be_thousands(cursor.prefix.lstrip("#-")):
            return False
        return not places or len(marked[2]) > places

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        return self._said

    def example(self, choice: float) -> str:
        steps = self._numbers.steps
        return self._in_figures(*self._numbers.parts(steps[int(choice * len(steps))]))

    def samples(self) -> Sequence[str]:
        numbers = self._numbers
        steps = numbers.steps[:: -(-len(numbers.steps) // _MOST_SAMPLES)]
        texts = [self._in_figures(*numbers.parts(each)) for each in steps]
        return [*texts, *(f"{text}.{tenth}" for text in texts[::10] for tenth in numbers.tenths)]

    def _entry(self, sign: int, whole: int, fraction: str = "") -> Entry:
        value = round(sign * float(f"{whole}.{fraction}") * self._multiplier, 10)
        is_whole = value.is_integer() and not self._numbers.is_decimal
        words = "" if self._in_digits else self._in_words(sign, whole, fraction)
        written = words or self._in_figures(sign, whole, fraction)
        return Entry(written, int(value) if is_whole else value)

    def _in_figures(self, sign: int, whole: int, fraction: str) -> str:
        if self.is_ordinal and self._speech.family == "en":
            return with_ending(whole)
        mark = self._speech.decimal_mark if self._numbers.is_decimal else "."
        return f"{'-' * (sign < 0)}{whole}{mark * bool(fraction)}{fraction}"

    def _in_words(self, sign: int, whole: int, fraction: str) -> str:
        """Nothing if the language lacks a part."""
        speech = self._speech
        parts = [(ordinals if self.is_ordinal else spellings)(whole, speech.language)]
        parts = [speech.signs] * (sign < 0) + parts + [speech.decimals(fraction)] * bool(fraction)
        return " ".join(forms[0] for forms in parts) if all(parts) else ""

    def _read(self, place: _Place) -> _Place | None:
        """With its last part counted in, if that part ends here."""
        stage, prefix = place[:2]
        if stage == DIGITS:
            read = self._speech.numeral(prefix.lstrip("#-"))
            return read and _Place(stage, "", -1 if "-" in prefix else 1, int(read[0]), read[1])
        amount = self._words[stage].amounts.get(prefix)
        if amount is None:
            return None
        if stage == SIGN:
            return place._replace(sign=amount)
        if stage in (DECIMAL, DECIMALS, HALF):
            return place._replace(fraction=f"{place.fraction}{amount}")
        if stage == PAIR:
            place = place._replace(in_pairs=not prefix.startswith("hundred"))
        return place._replace(whole=place.whole + amount * (100 if stage == HUNDREDS else 1))

    def _first_parts(self, sign: int) -> list[_Place]:
        firsts = (n for n in self._words if n >= 0 or n in (HUNDREDS, NOUGHT, POINT, HALF))
        return [_Place(stage, sign=sign) for stage in (DIGITS, *firsts)]

    def _next_parts(self, place: _Place) -> list[_Place]:
        if not (read := self._read(place)):
            return []
        stage = read.stage
        if stage == SIGN:
            return self._first_parts(read.sign)
        stages = [PAIR] if stage == HUNDREDS else list(range(stage))
        if self._numbers.may_have(read.sign, read.whole, read.fraction):
            if stage in (POINT, DECIMAL):
                # After another digit, French "quatre vingt" would be both 80 and 420.
                stages = [DECIMAL] if read.fraction.strip("0") else [DECIMAL, DECIMALS]
            elif stage == NOUGHT:
                stages = [POINT]
            elif stage not in (HUNDREDS, ENDING) and not read.fraction:
                stages += [POINT, HALF, *[ENDING] * (stage == DIGITS)]
        return [_Place(stage, "", *read[2:]) for stage in stages if stage in self._words]

    def _may_begin(self, numeral: str) -> bool:
        numbers, sign = self._numbers, -1 if numeral.startswith("#-") else 1
        digits = numeral[1 + (sign < 0) :]
        if not digits:
            return numbers.is_signed
        if "-" in digits or len(digits) > 30:
            return False
        if marked := _LAST_MARK.fullmatch(digits):
            read = self._speech.numeral(digits.removesuffix(marked[2]) + "0")
            if read and read[1] and numbers.may_have(sign, int(read[0]), marked[2]):
                return True
            if not self._may_be_thousands(digits):
                return False
        if digits[0] == "0":  # as in "05"
            least, most = (0, 9) if digits == "0" else (int(digits),) * 2
            return len(digits) < 3 and numbers.has_whole_in(sign, least, most)
        start = int(re.sub("[.,]", "", digits))
        scales = (10**n for n in range(len(str(numbers.largest))))
        return any(numbers.has_whole_in(sign, start * n, (start + 1) * n - 1) for n in scales)

    def _may_be_thousands(self, digits: str) -> bool:
        marked = _LAST_MARK.fullmatch(digits)
        read = marked and self._speech.numeral(digits + "0" * (3 - len(marked[2])))
        return bool(read and not read[1] and int(read[0]) <= self._numbers.largest)

    @cached_property
    def _words(self) -> dict[int, number_words.Words]:
        return number_words.stages(self._numbers, self._speech, self.is_ordinal)

    @cached_property
    def _said(self) -> tuple[str, ...]:
        return number_words.vocabulary(self._numbers, self._speech, self.is_ordinal)
