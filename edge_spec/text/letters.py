"""Text as a general head writes it: the letters a to z, apostrophes and spaces."""

import re
from string import ascii_lowercase

from edge_spec.text.numbers import spellings
from edge_spec.text.spoken import speech
from edge_spec.text.symbols import alphabet

LETTERS = "_ '" + ascii_lowercase  # by class; the first is CTC's blank
BLANK, SPACE, APOSTROPHE, FIRST_LETTER = range(4)
_NUMBER, _SIGN = re.compile(r"\d{1,9}"), re.compile("[%°]")
_NOT_WRITTEN = re.compile(r"[^a-z']+|(?<![a-z])'|'(?![a-z])")


def in_letters(text: str, language: str) -> str:
    """With numbers and signs in words, and without accents. Other scripts are left out."""

    def spelled(number: re.Match[str]) -> str:
        return " ".join(["", *spellings(int(number[0]), language)[:1], ""])

    text = _SIGN.sub(lambda sign: f" {speech(language).keys(sign[0])[-1]} ", text)
    parts = _NUMBER.sub(spelled, text).replace("’", "'").split("'")
    folded = "'".join(part.translate(alphabet(language)) for part in parts).lower()
    return " ".join(_NOT_WRITTEN.sub(" ", folded).split())
