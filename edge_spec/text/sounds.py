"""A rough idea of how a text sounds, to tell a misspelling of some words from other words."""

import re
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from edge_spec.text.spoken import Speech
from edge_spec.text.words import UNSPACED_CHARACTER

# Letters that differ only in voicing or in spelling, and all vowels, count as one.
_ALIKE = str.maketrans("eiouybdgcqjvwzxm", "aaaaaptkkkkffssn", "h#.-")
_NUMBER = re.compile(r"#(-?\d+(?:\.\d)?)")
_REPEATED = re.compile(r"(.)(?=\1)")
_LONGEST_NUMBER = 3  # digits; a longer one is more often read out digit by digit
_SOUNDS_PER_SYLLABLE = 2
_BROKEN_WORD, _MISHEARD_SHARE = 2, 0.35  # sounds, and a share of them


def sounds(key: str, speech: Speech) -> str:
    """`key` is from `Alphabet.key`."""
    spoken = _NUMBER.sub(lambda number: _said(number[1], speech), key)
    for sign in "%°":
        spoken = spoken.replace(sign, speech.keys(sign)[:2][-1]) if sign in spoken else spoken
    rough = _REPEATED.sub("", spoken.translate(_ALIKE))
    return (
        rough if rough.isascii() else UNSPACED_CHARACTER.sub(r"\g<0>" * _SOUNDS_PER_SYLLABLE, rough)
    )


def difference(said: str, heard: str) -> tuple[int, int]:
    """How many sounds differ, and how many more were heard."""
    return Levenshtein.distance(said, heard), len(heard) - len(said)


def begins_like(said: str, heard: str) -> bool:
    """Whether `heard` could be a mishearing of the start of `said`, broken off inside a word."""
    distance = min(Levenshtein.distance(said[:n], heard) for n in range(len(said) + 1))
    return distance <= _BROKEN_WORD + _MISHEARD_SHARE * len(heard)


@lru_cache(1024)
def _said(number: str, speech: Speech) -> str:
    if "." not in number and len(number) > _LONGEST_NUMBER:
        return "".join(_said(digit, speech) for digit in number.lstrip("-"))
    return [*speech.number(float(number) if "." in number else int(number)), number][0]
