"""A rough idea of how a text sounds, to tell a misspelling of some words from other words."""

import re
from functools import lru_cache
from itertools import islice, product

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from edge_spec.text.lexicon import has_phonemes, lexicon
from edge_spec.text.spoken import Speech

# Letters that differ only in voicing or in spelling, and all vowels, count as one.
_ALIKE = str.maketrans("eiouybdgcqjvwzxm", "aaaaaptkkkkffssn", "h#.,-'`")
_WEAK, _MOST_WAYS = str.maketrans({"ɪ": "ə", "ɚ": "əɹ", "ɔ": "ɑ"}), 64  # which speakers mix
_NUMBER = re.compile(r"#(-?\d+(?:[.,]\d+)*)")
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


def sound_alike(text: str, other: str, speech: Speech) -> bool:
    """Whether two spellings are one sound: "Jon" and "John" are, "Mario" and "Maria" are not."""
    if not has_phonemes(speech.language):
        return sounds(speech.alphabet.key(text), speech) == sounds(
            speech.alphabet.key(other), speech
        )
    own = lexicon(speech.language)

    def ways(words: str) -> set[str]:
        each = product(*map(own.connected, filter(None, own.of_words(words.split()))))
        return {
            _REPEATED.sub("", "".join(way).translate(_WEAK)) for way in islice(each, _MOST_WAYS)
        }

    return not ways(text).isdisjoint(ways(other))


def begins_like(said: str, heard: str) -> bool:
    """Whether `heard` could be a mishearing of the start of `said`, broken off inside a word."""
    distance = min(Levenshtein.distance(said[:n], heard) for n in range(len(said) + 1))
    return distance <= _BROKEN_WORD + _MISHEARD_SHARE * len(heard)


@lru_cache(1024)
def _said(number: str, speech: Speech) -> str:
    whole, fraction = speech.numeral(number.lstrip("-")) or (re.sub(r"\D", "", number), "")
    sign = "-" * number.startswith("-")
    if len(sign + whole) > _LONGEST_NUMBER:
        said = "".join(_said(digit, speech) for digit in whole)
    else:
        said = [*speech.number(int(sign + whole)), whole][0]
    return said + speech.alphabet.key([*speech.decimals(fraction), fraction][0])
