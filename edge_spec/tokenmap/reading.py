"""From text to contexts. Builder and drafter share these rules, which are part of the format.

A symbol stands for a word, whatever its case and however the tokenizer cut it, or for a slot: any
number, any match of a pattern, any name from a list. The word being written counts as far as it
has come. Commas and quotes are passed over.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from edge_spec.text.words import UNSPACED
from edge_spec.tokenmap.rows import MASKS, ORDER, length_of

START, NUMBER, MARK, WILDCARD = 1, 2, 3, 4
FIRST_PATTERN, MAX_PATTERNS = 16, 48
FIRST_LIST, MAX_LISTS = 64, 224
FIRST_OPENING = FIRST_LIST + MAX_LISTS  # the context of the first token of a list's names
_FIRST_WORD = FIRST_OPENING + MAX_LISTS
_CACHED_CHUNKS = 1024
PATTERN_SPAN = 3  # a pattern's match may hold this many chunks

_UNSPACED_BYTES = re.compile(rb"[\xe3-\xe9]|\xe0[\xb8-\xbb]")
_MARKS = ".?!。？！"
_SKIPPED = ',;:"“”„«»()\\[\\]¿¡、，；：「」'
_WORD = re.compile(
    rf"(?P<number>\d+(?:[.,:]\d+)*)|(?P<mark>[{_MARKS}]+$)|[{_SKIPPED}]"
    rf"|(?P<word>-$|[%°$€£{UNSPACED}]|[^\s\d\-%°$€£{_MARKS}{_SKIPPED}{UNSPACED}]+)"
)
_LETTER_TO_DIGIT = re.compile(r"(?<=[^\W\d])[- ]?(?=\d)")

Word = str | int  # folded text, or the symbol of a slot


@dataclass
class Slots:
    """What a map folds together. Lists and patterns are known by position, so they only grow."""

    number_words: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    patterns: Sequence[str] = ()
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Place(NamedTuple):
    """Where a text has come to. A chunk begins at a space or at an unspaced character."""

    before: int = START  # the context up to `pending`
    pending: tuple[Word, ...] = ()  # words that may yet turn out to begin a name
    chunk: bytes = b""
    earlier: tuple["Place", ...] = ()  # the last chunks, which a pattern may yet take in


class Reader:
    def __init__(self, slots: Slots) -> None:
        self._folded: dict[str, Word] = dict.fromkeys(slots.number_words, NUMBER)
        self._folded.update(slots.aliases)
        self._patterns = [re.compile(pattern) for pattern in slots.patterns]
        self.names: dict[tuple[Word, ...], int] = {}
        for index, values in enumerate(slots.names.values()):
            for words in map(self.words, values):
                if any(isinstance(word, str) for word in words):  # "101" stays a number
                    self.names.setdefault(words, FIRST_LIST + index)
        self._beginnings = {name[:n] for name in self.names for n in range(1, len(name) + 1)}
        self._in_names = {(word,) for name in self.names for word in name} | {()}
        self._chunk_words = lru_cache(_CACHED_CHUNKS)(lambda chunk: self.words(_text(chunk)))
        self._open_end = lru_cache(_CACHED_CHUNKS)(self._read_open_end)

    def step(self, place: Place, piece: bytes) -> Place:
        """The place after one more token, whose text is `piece`."""
        before, pending, chunk, earlier = place
        if chunk and (piece[:1] == b" " or _UNSPACED_BYTES.match(piece)):
            if self._patterns:
                earlier = (*earlier, Place(before, pending, chunk))[1 - PATTERN_SPAN :]
            if pending or self._chunk_words(chunk)[-1:] in self._in_names:
                before, pending = self._add(before, pending, self._chunk_words(chunk))
            else:  # the same, from the cache
                before = self.view(place)[0]
            chunk = b""
        chunk += piece
        for index, start in enumerate(earlier):
            joined = b"".join(part.chunk for part in earlier[index:]) + chunk
            if self._pattern(_text(joined)):
                return Place(start.before, start.pending, joined, earlier[:index])
        return Place(before, pending, chunk, earlier)

    def context(self, place: Place) -> int:
        return self.view(place)[0]

    def view(self, place: Place) -> tuple[int, int, bool]:
        """The context, how many of its symbols follow `place.before`, and if a name is open."""
        own, count, inside_name = self._open_end(place.pending, place.chunk)
        before = place.before
        if count and before & 0xFFFF == NUMBER and own >> 16 * (count - 1) == NUMBER:
            before >>= 16
        return (before << 16 * count | own) & MASKS[ORDER], count, inside_name

    def _read_open_end(self, pending: tuple[Word, ...], chunk: bytes) -> tuple[int, int, bool]:
        context, pending = self._add(0, pending, self._chunk_words(chunk))
        inside_name = bool(pending) and pending not in self.names
        while pending:
            context, pending = self._settle(context, pending)
        return context, length_of(context), inside_name

    def words(self, text: str) -> tuple[Word, ...]:
        if self._patterns and (slot := self._pattern(text)):
            return (slot, MARK) if text[-1] in _MARKS else (slot,)
        words: list[Word] = []
        for number, mark, written in _WORD.findall(text.casefold().replace("’", "'")):
            word = NUMBER if number else MARK if mark else self._folded.get(written, written)
            if word and not (word == NUMBER and words and words[-1] == NUMBER):
                words.append(word)
        return tuple(words)

    def _pattern(self, text: str) -> int:
        """The slot of the pattern that `text` matches, or 0. AB-12, AB12 and AB 12 are alike."""
        text = text.strip().rstrip(_MARKS + ",;:")
        spellings = {text, *(_LETTER_TO_DIGIT.sub(joint, text) for joint in ("-", "", " "))}
        for index, pattern in enumerate(self._patterns):
            if text and any(map(pattern.fullmatch, spellings)):
                return FIRST_PATTERN + index
        return 0

    def _add(
        self, context: int, pending: tuple[Word, ...], words: Sequence[Word]
    ) -> tuple[int, tuple[Word, ...]]:
        for word in words:
            if word == NUMBER and pending[-1:] == (NUMBER,):
                continue
            pending += (word,)
            while pending and pending not in self._beginnings:
                context, pending = self._settle(context, pending)
        return context, pending

    def _settle(self, context: int, pending: tuple[Word, ...]) -> tuple[int, tuple[Word, ...]]:
        """Move the longest name that `pending` begins with, or else one word, into the context."""
        for length in range(len(pending), 0, -1):
            if slot := self.names.get(pending[:length]):
                return extended(context, slot), pending[length:]
        return extended(context, symbol_of(pending[0])), pending[1:]


def symbol_of(word: Word) -> int:
    if isinstance(word, int):
        return word
    checksum = zlib.crc32(word.encode(errors="surrogateescape"))
    return _FIRST_WORD + checksum % (0x10000 - _FIRST_WORD)


def extended(context: int, symbol: int) -> int:
    """The context after one more symbol. A run of numbers, or of unknown words, is one slot."""
    if symbol in (NUMBER, WILDCARD) and context & 0xFFFF == symbol:
        return context
    return (context << 16 | symbol) & MASKS[ORDER]


def _text(chunk: bytes) -> str:
    return chunk.decode(errors="surrogateescape")  # a token can end inside a character
