"""The reader of a range of numbers, in digits or in words. Its size costs nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

from msgspec import Meta, field

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.readers import Cursor, Entry, Move, Reader, SortedKeys
from edge_spec.grammar.validation import Section
from edge_spec.text.numbers import spellings
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import NUMBER

_TENTHS = {"": (), "halves": (5,), "tenths": range(1, 10)}
_HALVES = {
    "en": "and a half|a half|half",
    "de": "einhalb|und ein halb",
    "es": "y medio|y media",
    "fr": "et demi|et demie",
    "it": "e mezzo|e mezza",
    "nl": "en een half",
    "pt": "e meio|e meia",
}
_LINKS = {"en": "and", "de": "und", "pt": "e", "nl": "en", "da": "og", "no": "og"}
_LARGEST = 10**12 - 1
_MOST_SAMPLES = 200  # any number fills a map's slot, so more add nothing
_FEW = 2000  # numbers; a longer range is not looked through
# Three digits after a point or a comma are thousands, since a fraction has one.
_NUMERAL = re.compile(r"#(-?)(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:\.(\d)0?)?")
_FRACTION, _SIGN, _DIGITS = -1, -2, -3  # stages; the others are powers of 1,000
_STEP = "a whole number from 1. For 0.5 write 'fractions: halves', and for 0.1 'fractions: tenths'"


class RangeDefinition(Section):
    takes_own_keys = False
    first: int = field(name="from")
    last: int = field(name="to")
    step: Annotated[int, Meta(ge=1, description=_STEP)] = 1
    fractions: Annotated[str, Meta(pattern="^(halves|tenths)$", description="halves or tenths")] = (
        ""
    )
    multiplier: Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)] = 1.0
    digits: bool = True
    type: object = None
    words: object = None
    words_language: object = None


class _Place(NamedTuple):
    """Words are read a part at a time: [minus] [... million] [... thousand] [...] [point ...]."""

    stage: int
    prefix: str = ""
    whole: int = 0  # the sum of the earlier parts
    sign: int = 1


class _Words(NamedTuple):
    keys: SortedKeys
    amounts: dict[str, int]


class Range(Reader):
    start = None

    def __init__(self, definition: RangeDefinition, speech: Speech) -> None:
        first, last, step = definition.first, definition.last, definition.step
        if first > last or step < 1 or max(-first, last) > _LARGEST:
            raise EdgeSpecError(
                f"The range from {first} to {last} in steps of {step} is empty, or has numbers "
                "of over 12 digits. Correct it."
            )
        self._numbers, self._speech = range(first, last + 1, step), speech
        self._tenths = _TENTHS[definition.fractions]
        self._multiplier, self._in_digits = float(definition.multiplier), definition.digits

    def prepare(self) -> None:
        self._words.keys()

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if cursor is None:
            yield NUMBER, _Place(_DIGITS, NUMBER)
            places = [_Place(stage) for stage in self._words]
        else:
            places = [cursor, *self._next_parts(cursor)]
        for stage, prefix, whole, sign in places:
            if stage == _DIGITS and not prefix:  # "minus 5"
                yield NUMBER, _Place(_DIGITS, NUMBER + "-")
                continue
            if stage == _DIGITS:
                following = [each for each in "0123456789.-" if self._may_begin(prefix + each)]
            else:
                following = list(self._words[stage].keys.branches(prefix))
            for symbol in following:
                yield symbol, _Place(stage, prefix + symbol, whole, sign)

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        read = cursor and self._read(cursor)
        if not read:
            return ()
        sign, whole, tenth = read
        if sign * whole not in self._numbers or (tenth and tenth not in self._tenths):
            return ()
        number = sign * (whole + tenth / 10 if tenth else whole)
        if number < self._numbers.start or (sign < 0 and not number):
            return ()
        return [self._entry(number)]

    def only_pads(self, cursor: Cursor) -> bool:
        """As in "3.0", where there are no fractions, and no thousands to follow a point."""
        has_more = self._tenths or max(-self._numbers[0], self._numbers[-1]) >= 1000
        return cursor.stage == _DIGITS and "." in cursor.prefix and not has_more

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        return self._said

    def example(self, choice: float) -> str:
        return str(self._numbers[int(choice * len(self._numbers))])

    def samples(self) -> Sequence[str]:
        whole = self._numbers[:: -(-len(self._numbers) // _MOST_SAMPLES)]
        return [*map(str, whole), *(f"{n}.{tenth}" for n in whole[::10] for tenth in self._tenths)]

    def _entry(self, number: float) -> Entry:
        words = [] if self._in_digits else spellings(number, self._speech.language)
        value = round(number * self._multiplier, 10)
        return Entry([*words, str(number)][0], int(value) if value.is_integer() else value)

    def _read(self, place: _Place) -> tuple[int, int, int] | None:
        """The sign, whole part and tenths, if a number ends here."""
        stage, prefix, whole, sign = place
        if stage == _DIGITS:
            match = _NUMERAL.fullmatch(prefix)
            if not match:
                return None
            return -1 if match[1] else 1, int(match[2].replace(".", "")), int(match[3] or 0)
        amount = self._words[stage].amounts.get(prefix)
        if amount is None or stage == _SIGN:
            return None
        return (sign, whole, amount) if stage == _FRACTION else (sign, whole + amount, 0)

    def _next_parts(self, place: _Place) -> list[_Place]:
        if place.stage == _SIGN and place.prefix in self._words[_SIGN].amounts:
            words = [_Place(stage, sign=-1) for stage in self._words if stage != _SIGN]
            return [*words, _Place(_DIGITS)]
        read = self._read(place)
        if not read or place.stage == _FRACTION or read[2]:
            return []
        stages = range(_FRACTION, max(place.stage, 0))
        return [_Place(stage, "", read[1], read[0]) for stage in stages if stage in self._words]

    def _may_begin(self, numeral: str) -> bool:
        negative = numeral.startswith("#-")
        first, last = self._numbers[0], self._numbers[-1]
        low, high = (-last, -first) if negative else (first, last)
        digits = numeral[1 + negative :]
        if not digits:
            return high > 0
        if "-" in digits or digits[0] == "." or ".." in digits or len(digits) > 18:
            return False
        if "." in digits:
            whole, _, fraction = numeral.rpartition(".")
            if re.fullmatch(r"(\d0?)?", fraction):
                ends = [f"{whole}.{fraction or tenth}" for tenth in (0, *self._tenths)]
                if any(self.entries(_Place(_DIGITS, end)) for end in ends):
                    return True
            if high < 1000 or not re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})*\.\d{0,3}", digits):
                return False
        if digits == "0":  # as in "05"
            return low <= 9 and high >= 0
        if digits[0] == "0":
            return len(digits) < 3 and low <= int(digits) <= high
        start, scales = int(digits.replace(".", "")), (10**n for n in range(len(str(high))))
        return any(start * scale <= high and (start + 1) * scale > low for scale in scales)

    @cached_property
    def _words(self) -> dict[int, _Words]:
        speech, numbers = self._speech, self._numbers
        largest = max(-numbers[0], numbers[-1])
        stages: dict[int, dict[str, int]] = {}
        for power in range((len(str(largest)) + 2) // 3):
            scale = 1000**power
            counts = set(range(min(largest // scale + 1, 1000)))
            if len(numbers) <= _FEW:
                counts = {abs(number) // scale % 1000 for number in numbers}
            amounts = [count * scale for count in counts if count or not power]
            stages[power] = {key: amount for amount in amounts for key in speech.number(amount)}
        if largest > 1000:
            link = _LINKS.get(speech.family, "")
            stages[0] |= {link + key: amount for key, amount in stages[0].items()}
        if self._tenths:
            stages[_FRACTION] = self._fractions()
        if numbers[0] < 0:
            stages[_SIGN] = dict.fromkeys(speech.signs, -1)
        return {stage: _Words(SortedKeys(sorted(table)), table) for stage, table in stages.items()}

    @cached_property
    def _said(self) -> tuple[str, ...]:
        """The words of its numbers. A language that writes them as one has them in parts."""
        first, last, language = self._numbers[0], self._numbers[-1], self._speech.language
        largest = max(-first, last)
        rounds = [n * 10**power for power in range(2, 12) for n in range(1, 10)]
        numbers: list[float] = [n for n in (*range(100), *rounds) if n <= largest]
        texts = [text for n in numbers for text in spellings(n, language)]
        if self._tenths:
            texts += [*spellings(2.2, language), _HALVES.get(self._speech.family, "")]
        texts += self._speech.signs * (first < 0)
        if largest >= 100:
            texts += [_LINKS.get(self._speech.family, ""), "a" * (self._speech.family == "en")]
        return tuple(sorted({word for text in texts for word in re.findall(r"\w+", text)}))

    def _fractions(self) -> dict[str, int]:
        speech = self._speech
        halves = filter(None, _HALVES.get(speech.family, "").split("|"))
        table = dict.fromkeys(map(speech.alphabet.key, halves), 5)
        for tenth in self._tenths:
            for key in speech.number(2 + tenth / 10):
                for two in filter(key.startswith, speech.number(2)):
                    said = key[len(two) :]
                    table[said] = tenth
                    for digit in filter(said.endswith, speech.number(tenth)):
                        table[f"{said.removesuffix(digit)}{NUMBER}{tenth}"] = tenth
        return table
