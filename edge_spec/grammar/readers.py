"""A reader is the small automaton of one word or one slot. Here is what all of them share."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from edge_spec.text.symbols import GAP

ANY = ""  # a move on every symbol but a gap
_LAST = "\U0010ffff"
Cursor = Any  # a hashable place in one reader
Move = tuple[str, Cursor]


class Entry(NamedTuple):
    """What a reader has read."""

    written: str | None  # as the templates spell it; None if as it was heard
    value: Any = None
    context: Mapping[str, Any] | None = None
    liberty: int = 0  # of two ways to read a text, the one that takes less wins: see clock.py


class Reader:
    """A cursor stays where it is at a gap, and also takes any move that it has on one."""

    start: Cursor

    def moves(self, cursor: Cursor) -> Iterable[Move]:
        """A lower-case symbol stands for its capital too."""
        raise NotImplementedError

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        """What has been read, if it may end here."""
        raise NotImplementedError

    def only_pads(self, cursor: Cursor) -> bool:
        """Whether all that it can read from here on is another way to write what it had."""
        return False

    def endings(self, cursor: Cursor, most: int) -> Sequence[str]:
        """The ways to finish, as they are written, if there are at most `most`."""
        return ()

    def forgotten(self, cursor: Cursor) -> Cursor:
        """A cursor that reads the same from here on, and may have lost the value so far."""
        return cursor

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        """The whole words that may be said next. Some of them may turn out not to fit."""
        return ()

    def example(self, choice: float) -> str:
        """A text that it reads, picked by a number from 0 up to 1."""
        raise NotImplementedError

    def samples(self) -> Sequence[str]:
        """The texts that a token map should learn. With none, the map has a wildcard here."""
        return ()

    def prepare(self) -> None:
        """Do now what the first command would otherwise wait for."""


class Wildcard(Reader):
    """One or more whole words."""

    start, _OPEN, INSIDE, _CLOSED = range(4)

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if cursor == self.start:
            yield GAP, self._OPEN
        if cursor in (self._OPEN, self.INSIDE):
            yield ANY, self.INSIDE
        if cursor == self.INSIDE:
            yield GAP, self._CLOSED

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        return [Entry(None)] if cursor == self._CLOSED else ()

    def example(self, choice: float) -> str:
        return "something"


WILDCARD, DICTATION = Wildcard(), Wildcard()  # no verdict vouches for the words of the latter


class SortedKeys(list[str]):
    """Sorted strings serve as a trie that costs nothing to build: a node is a prefix."""

    def span(self, prefix: str) -> range:
        return range(bisect_left(self, prefix), self.after(prefix))

    def after(self, prefix: str) -> int:
        """The index after the last string that has a prefix."""
        return bisect_left(self, prefix + _LAST)

    def branches(self, prefix: str) -> Iterator[str]:
        """The symbols that follow a prefix."""
        index = bisect_left(self, prefix + "\0")
        while index < len(self) and self[index].startswith(prefix):
            symbol = self[index][len(prefix)]
            yield symbol
            index = bisect_left(self, prefix + symbol + _LAST, index)
