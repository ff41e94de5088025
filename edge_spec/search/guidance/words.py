"""Text as words to compare, and how words sound."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from edge_spec.text.numbers import spellings
from edge_spec.text.words import UNSPACED

NUMBER = "#"  # the kind of every number
_WORD = re.compile(
    rf"\d+(?:[.,:]\d+)*|[%£$€{UNSPACED}](?<![\u3000-\u303f])|(?:[^\W\d_{UNSPACED}]|['’](?=\w))+"
)
_SPACE_IN_UNSPACED = re.compile(rf"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
_A_BEFORE_VOWEL = re.compile(r"\ba (?=(?!eu)[aei])")
_LARGEST_SPELLED = 100
Phrase = tuple[str, ...]  # the keys of consecutive words

# Spellings of one sound, or of sounds that are easily confused, become one letter. The rules are
# rough on purpose: they only decide what is worth asking the model about.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in [
        (r"c(?=[eiy])", "s"),
        (r"[^\w]|(?<=[aeiou])gh|(?<=[aeiou][^aeiou\W])e\b|\bk(?=n)", ""),
        (r"ph|v", "f"),
        (r"z|sh|t?ch|j", "s"),
        (r"x", "ks"),
        (r"[cqg]", "k"),
        (r"th|d", "t"),
        (r"b", "p"),
        (r"m", "n"),
        (r"(?<=[aeiou])[rw](?![aeiouy])|h", ""),
        (r"[aeiouy]+", "a"),
        (r"(.)\1+", r"\1"),
    ]
]


class Word(NamedTuple):
    key: str  # lower case; a number is in digits
    start: int  # in the text
    end: int

    @property
    def kind(self) -> str:
        """The key, with all numbers alike."""
        return NUMBER if self.key[0].isdigit() else self.key


class Language:
    def __init__(self, code: str) -> None:
        self._spelled = _spelled_numbers(code)
        self._keys = {words: digits for digits, words in self._spelled.items()}
        if code == "en":
            self._keys["an"] = "a"  # templates rarely get this right
        self.sound = lru_cache(4096)(self._sound)

    def words(self, text: str) -> list[Word]:
        words: list[Word] = []
        for match in _WORD.finditer(text):
            key, start = match[0].casefold().replace("’", "'"), match.start()
            if words and words[-1].key in self._spelled:  # "twenty five" is one number
                whole = f"{self._spelled[words[-1].key]} {key}"
                if whole in self._keys:
                    key, start = whole, words.pop().start
            words.append(Word(self._keys.get(key, key), start, match.end()))
        return words

    def joined(self, keys: Phrase) -> str:
        return _SPACE_IN_UNSPACED.sub("", " ".join(keys))

    def with_articles(self, text: str) -> str:
        return _A_BEFORE_VOWEL.sub("an ", text) if "an" in self._keys else text

    def _sound(self, keys: Phrase) -> str:
        text = " ".join(self._spelled.get(key, key) for key in keys)
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
        for spelling, sound in _SOUNDS:
            text = spelling.sub(sound, text)
        return text

    def likeness(self, one: Phrase, other: Phrase) -> float:
        """How alike two runs of words sound, from 0 to 1."""
        return Indel.normalized_similarity(self.sound(one), self.sound(other))

    def closeness(self, one: Phrase, other: Phrase) -> float:
        """Likeness of sound plus likeness of letters, from 0 to 2."""
        return self.likeness(one, other) + Indel.normalized_similarity("".join(one), "".join(other))


@cache
def _spelled_numbers(code: str) -> dict[str, str]:
    return {
        str(number): forms[0].replace("-", " ")
        for number in range(_LARGEST_SPELLED + 1)
        if (forms := spellings(number, code))
    }
