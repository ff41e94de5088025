"""Text as the symbols that a grammar reads, so that spelling never decides.

    "Küche: -2,5 °C."   ->   " Kuche #-2,5 °C "

Accents go, and all punctuation becomes one space, which marks where a word may end. A capital
stays, since it tells a spelled letter from a word. "#" opens each number, so "1 2" is not "12".
Inside a number, a point and a comma stay, since "4.225" is not "4,225".
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from edge_spec.text.languages import family
from edge_spec.text.scripts import converter
from edge_spec.text.words import UNSPACED_CHARACTER

GAP, NUMBER = " ", "#"
# This slash is the word "per", though it is no symbol: "mm/s" is not "mms", nor "m/s" "ms".
RATE = re.compile(r"(?<=[^\W\d_]|[²³%°]) ?/ ?(?:[cdkm]?[glms]|[dh]|sec|min|hr|[сч]|мин)\b")
_SPOKEN_SIGNS = "%°&+"
_LETTERS = {"ß": "ss", "œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
_MARKS = {"-": "-", "−": "-", "–": "-", ".": ".", ",": ",", "٫": ".", "º": "°", "ʼ": GAP}
# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other marks are letters.
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0670]")
_ONE_SCRIPT = {"zh": "zh-cn", "yue": "zh-cn", "sr": "sr-latn"}
_AFTER_LETTER, _AFTER_DIGIT, _IN_CODE = "a", "0", "A"
_NOT_A_WORD = re.compile(r"[^\w%°]+")


class Scanned(NamedTuple):
    """A whole text's symbols, with the gaps taken out."""

    text: str
    symbols: str
    offsets: list[int]  # in the text, of each symbol and of the end
    gaps: set[int]  # the symbols that have a gap before them, and the end


class Alphabet(dict[int, str]):
    """Each character's symbols, as a table for `str.translate` that fills itself."""

    def __init__(self, in_one_script: Callable[[str], str] | None) -> None:
        """Whisper writes a language that has two scripts in either."""
        self._word_key, self._in_one_script = lru_cache(1 << 14)(self._scan_word), in_one_script
        self._scan_character = lru_cache(1 << 12)(self.scan)

    def __missing__(self, code: int) -> str:
        character = chr(code)
        character = self._in_one_script(character) if self._in_one_script else character
        parts = character if character in _MARKS else unicodedata.normalize("NFKD", character)
        folded = "".join(map(_fold, _ACCENT.sub("", parts)))
        if UNSPACED_CHARACTER.match(character) or "⁄" in parts:  # "2½" is not 21
            folded = f"{GAP}{folded}{GAP}"
        self[code] = folded
        return folded

    def scan(self, text: str, before: str = GAP) -> tuple[str, str]:
        """The symbols of a piece of text, and the `before` of the next piece.

        That is the kind of the last symbol, and any marks after it. They are held back, since
        only a digit after them would show that they are a sign or a decimal point.
        """
        symbols = []
        for symbol in text.translate(self):
            kind, held = before[0], before[1:]
            if symbol in "-.,":
                before = before + symbol if len(held) < 3 else kind + "..."
            elif symbol.isdigit():
                symbols += [_before_digit(kind, held), symbol]
                before = _AFTER_DIGIT
            elif symbol == GAP:
                symbols.append("" if kind == GAP else GAP)
                before = GAP
            elif before in (_AFTER_DIGIT, _IN_CODE):  # "p1jv" is spelled, whatever its case
                symbols.append(symbol.upper() if symbol.isascii() else symbol)
                before = _IN_CODE
            else:
                symbols += [GAP if held and kind != GAP else "", symbol]
                before = _AFTER_LETTER
        return "".join(symbols), before

    def read(self, text: str) -> Scanned:
        kept, offsets, gaps, before = list[str](), [], {0}, GAP
        for offset, character in enumerate(text):
            held = len(before) - 1
            symbols, before = self._scan_character(character, before)
            for symbol in symbols:
                if symbol == GAP:
                    gaps.add(len(kept))
                else:
                    signed = held and any(mark in symbols for mark in "-.,")
                    kept.append(symbol)
                    offsets.append(offset - held * signed)
        return Scanned(text, "".join(kept), [*offsets, len(text)], gaps | {len(kept)})

    def key(self, text: str) -> str:
        """What is left of a text when neither case nor word breaks count."""
        return "".join(map(self._word_key, text.split(" ")))

    def _scan_word(self, word: str) -> str:
        return self.scan(word)[0].replace(GAP, "").lower()


@cache
def alphabet(language: str) -> Alphabet:
    return Alphabet(converter(_ONE_SCRIPT.get(family(language), "")))


def plain(text: str) -> str:
    """Without case or punctuation, but with its accents and word breaks."""
    return _NOT_A_WORD.sub(" ", unicodedata.normalize("NFC", text).casefold()).strip()


def _fold(character: str) -> str:
    if character in _MARKS:
        return _MARKS[character]
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category[0] in "LM" or category == "Sc" or character in _SPOKEN_SIGNS:
        return _LETTERS.get(character.lower(), character)
    return "" if category == "Cf" else GAP


def _before_digit(kind: str, held: str) -> str:
    if kind == _AFTER_DIGIT and held in ("", ".", ","):
        return held
    gap = "" if kind == GAP else GAP
    sign = "-" if kind == GAP and held in ("-", "-.") else ""
    return gap + NUMBER + sign + ("0." if held == sign + "." else "")
