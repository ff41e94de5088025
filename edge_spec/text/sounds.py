"""A rough idea of how a text sounds, to tell a misspelling of some words from other words."""

import re
from functools import lru_cache

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from edge_spec.text.spoken import Speech

# Letters that differ only in voicing or in spelling, and all vowels, count as one.
_ALIKE = str.maketrans("eiouybdgcqjvwzxm", "aaaaaptkkkkffssn", "h#.-'`")
_NUMBER = re.compile(r"#(-?\d+(?:\.\d)?)")
_REPEATED = re.compile(r"(.)(?=\1)")
_LONGEST_NUMBER = 3  # digits; a longer one is more often read out digit by digit
_BROKEN_WORD, _MISHEARD_SHARE = 2, 0.35  # sounds, and a share of them


def sounds(key: str, speech: Speech) -> str:
    """`key` is from `Alphabet.key`. Other scripts are read as their Latin transliteration."""
    spoken = _NUMBER.sub(lambda number: _said(number[1], speech), key)
    for sign in "%°":
        spoken = spoken.replace(sign, speech.keys(sign)[:2][-1]) if sign in spoken else spoken
    latin = spoken if spoken.isascii() else anyascii(spoken).lower()
    return _REPEATED.sub("", latin.translate(_ALIKE))


def begins_like(said: str, heard: str) -> bool:
    """Whether `heard` could be a mishearing of the start of `said`, broken off inside a word."""
    distance = min(Levenshtein.distance(said[:n], heard) for n in range(len(said) + 1))
    return distance <= _BROKEN_WORD + _MISHEARD_SHARE * len(heard)


@lru_cache(1024)
def _said(number: str, speech: Speech) -> str:
    if "." not in number and len(number) > _LONGEST_NUMBER:
        return "".join(_said(digit, speech) for digit in number.lstrip("-"))
    return [*speech.number(float(number) if "." in number else int(number)), number][0]
