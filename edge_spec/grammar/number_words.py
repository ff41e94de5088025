"""The words in which a range's numbers are said, a part at a time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from edge_spec.grammar.number_sets import NumberSet
from edge_spec.grammar.readers import SortedKeys
from edge_spec.text.numbers import LINKS, ordinals, spellings
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import NUMBER

# The stages of a number. Those from 0 up are the powers of 1,000.
SIGN = -1
DIGITS, ENDING = -2, -3  # "21" and "st"
HUNDREDS, PAIR = -4, -5  # "nineteen" and "sixty-seven"
NOUGHT, POINT, DECIMAL = -6, -7, -8  # "oh", "point" and each digit after it
DECIMALS, HALF = -9, -10  # "twenty-five" after a point, and "and a half"

_HALVES = {
    "en": "and a half|a half|half",
    "de": "einhalb|und ein halb",
    "es": "y medio|y media",
    "fr": "et demi|et demie",
    "it": "e mezzo|e mezza",
    "nl": "en een half",
    "pt": "e meio|e meia",
}
_FEW = 2000  # numbers; a longer range is not looked through


class Words(NamedTuple):
    keys: SortedKeys
    amounts: dict[str, int]


def stages(numbers: NumberSet, speech: Speech, is_ordinal: bool) -> dict[int, Words]:
    largest, tables = numbers.largest, dict[int, dict[str, int]]()
    for power in range((len(str(largest)) + 2) // 3):
        scale = 1000**power
        counts = set(range(min(largest // scale + 1, 1000)))
        if len(numbers.wholes) <= _FEW:
            counts = {abs(number) // scale % 1000 for number in numbers.wholes}
        amounts = [count * scale for count in counts if count or not power]
        tables[power] = _said(amounts, speech)
        if is_ordinal:
            tables[power] |= {key: each for each in amounts for key in speech.ordinal(each)}
    if largest > 1000:
        link = LINKS.get(speech.family, "")
        tables[0] |= {link + key: amount for key, amount in tables[0].items()}
    if numbers.is_signed:
        tables[SIGN] = dict.fromkeys(speech.signs, -1) | dict.fromkeys(speech.keys("+"), 1)
    if is_ordinal:
        tables[ENDING] = dict.fromkeys(speech.ordinal_endings, 0)
    if speech.family == "en" and largest >= 100:
        tables |= _pairs(numbers, speech)
    if numbers.places:
        tables |= _fractions(numbers, speech)
    return {stage: Words(SortedKeys(sorted(table)), table) for stage, table in tables.items()}


def vocabulary(numbers: NumberSet, speech: Speech, is_ordinal: bool) -> tuple[str, ...]:
    """Its whole words. A language that writes a number as one has it in parts."""
    largest, is_english = max(numbers.largest, _most_decimals(numbers)), speech.family == "en"
    rounds = [n * 10**power for power in range(2, 12) for n in range(1, 10)]
    parts = [n for n in (*range(100), *rounds) if n <= largest]
    texts = [text for n in parts for text in spellings(n, speech.language)]
    if is_ordinal:
        texts += [text for n in parts for text in ordinals(n, speech.language)]
    if numbers.places:
        texts += [*speech.points, _HALVES.get(speech.family, "")]
    if numbers.is_signed:
        texts += [*speech.signs, *speech.keys("+")]
    if largest >= 100:
        texts += [LINKS.get(speech.family, ""), "a" * is_english]
    if numbers.places or largest >= 100:
        texts += speech.noughts[:2]
    return tuple(sorted({word for text in texts for word in re.findall(r"\w+", text)}))


def _said(amounts: Iterable[int], speech: Speech) -> dict[str, int]:
    return {key: amount for amount in amounts for key in speech.number(amount)}


def _pairs(numbers: NumberSet, speech: Speech) -> dict[int, dict[str, int]]:
    """As in "three fifty", "nineteen oh five" and "fifteen hundred"."""
    hundreds = [
        count
        for count in range(1, 100)
        if any(numbers.has_whole_in(sign, 100 * count, 100 * count + 99) for sign in (1, -1))
    ]
    rests = {"hundred": 0}
    for key, rest in _said(range(1, 100), speech).items():
        starts = ("hundred", "hundredand", *(speech.noughts if rest < 10 else [""]))
        rests |= {start + key: rest for start in starts}
    return {HUNDREDS: _said(hundreds, speech), PAIR: rests}


def _fractions(numbers: NumberSet, speech: Speech) -> dict[int, dict[str, int]]:
    key, noughts = speech.alphabet.key, dict.fromkeys(speech.noughts, 0)
    figures = {f"{start}{digit}": digit for digit in range(10) for start in (NUMBER, "")}
    return {
        NOUGHT: noughts,
        POINT: dict.fromkeys(map(key, speech.points), 0),
        DECIMAL: _said(range(10), speech) | noughts | figures,
        DECIMALS: _said(range(10, _most_decimals(numbers) + 1), speech),
        HALF: {key(half): 5 for half in _HALVES.get(speech.family, "").split("|") if half},
    }


def _most_decimals(numbers: NumberSet) -> int:
    """More than three are said one by one."""
    return int(10 ** min(numbers.places, 3)) - 1
