"""Counts n-grams by sorting, in memory while they fit and on disk when they do not."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_spec.tokenmap.rows import MASKS, ORDER, OTHER

_RECORD = np.dtype([("context", "u8"), ("token", "u2"), ("count", "f4")])
IN_MEMORY = 3_000_000  # records
PARTITIONS = 128


class Counts(NamedTuple):
    contexts: np.ndarray
    tokens: np.ndarray
    counts: np.ndarray

    def take(self, which: np.ndarray) -> "Counts":
        return Counts(self.contexts[which], self.tokens[which], self.counts[which])

    def row_starts(self) -> np.ndarray:
        """Where each context begins, given that equal contexts are together."""
        return np.flatnonzero(_changes(self.contexts))

    def row_totals(self) -> np.ndarray:
        """For each entry, the total count of its context."""
        row = np.cumsum(_changes(self.contexts)) - 1
        return np.bincount(row, self.counts).astype(np.float32)[row]

    def keeping(self, keep: np.ndarray) -> "Counts":
        """Without the other entries. Their counts stay in a surviving row, as OTHER."""
        row = np.cumsum(_changes(self.contexts)) - 1
        survives = np.bincount(row, keep)[row] > 0
        tokens = np.where(keep, self.tokens, OTHER).astype(np.uint16)
        return summed([self._replace(tokens=tokens).take(survives)])


EMPTY = Counts(np.zeros(0, np.uint64), np.zeros(0, np.uint16), np.zeros(0, np.float32))


def _changes(values: np.ndarray) -> np.ndarray:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def summed(parts: Sequence[Counts]) -> Counts:
    """One entry for each context and token, in that order."""
    contexts, tokens, counts = (
        np.concatenate(arrays) for arrays in zip(EMPTY, *parts, strict=True)
    )
    # The key has 80 bits. Two sorts of 64 bits, which numpy vectorises, beat one lexsort.
    order = np.argsort(contexts)
    key = np.cumsum(_changes(contexts[order])) << 16 | tokens[order]
    if len(key) < 1 << 23:  # there is room for the index in the key, and sort beats argsort
        within = np.sort(key << 23 | np.arange(len(key))) & (1 << 23) - 1
    else:
        within = np.argsort(key)
    order, changes = order[within], _changes(key[within])
    totals = np.bincount(np.cumsum(changes) - 1, counts[order]).astype(np.float32)
    return Counts(contexts[order[changes]], tokens[order[changes]], totals)


def _shortened(counts: Counts, length: int) -> Counts:
    """The entries whose context has at least `length` symbols, cut to that many."""
    long_enough = counts.take(counts.contexts > MASKS[length - 1]) if length else counts
    if length == ORDER:
        return long_enough
    return summed([long_enough._replace(contexts=long_enough.contexts & np.uint64(MASKS[length]))])


class _Spill:
    """Entries, divided by their two newest symbols. Its files have no name, so none outlives it."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._file = files.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._held: list[Counts] = []
        self._size = 0  # records in `_held`
        self._runs: list[np.ndarray] = []  # for each write, where its partitions begin

    def add(self, counts: Counts) -> None:
        self._held.append(counts)
        self._size += len(counts.tokens)
        if self._size > IN_MEMORY:
            self._held = [summed(self._held)]
            self._size = len(self._held[0].tokens)
            if self._size > IN_MEMORY // 2:
                self._write()

    def _write(self) -> None:
        counts, self._held = summed(self._held) if len(self._held) != 1 else self._held[0], []
        self._size = 0
        mixed = counts.contexts.astype(np.uint32) * np.uint32(0x9E3779B1)
        partition = ((mixed >> 16) * PARTITIONS >> 16).astype(np.uint8)
        records = np.rec.fromarrays(counts.take(np.argsort(partition, kind="stable")), _RECORD)
        ends = np.cumsum(np.bincount(partition, minlength=PARTITIONS))
        self._runs.append(self._file.tell() + np.append(0, ends) * _RECORD.itemsize)
        self._file.write(records.tobytes())

    def partitions(self) -> Iterator[Counts]:
        if not self._runs:
            yield summed(self._held)
            return
        self._write()
        for index in range(PARTITIONS):
            parts: list[Counts] = []
            for run in self._runs:
                self._file.seek(run[index])
                records = np.frombuffer(self._file.read(run[index + 1] - run[index]), _RECORD)
                parts.append(Counts(records["context"], records["token"], records["count"]))
                if sum(len(part.tokens) for part in parts[1:]) > IN_MEMORY:
                    parts = [summed(parts)]
            yield summed(parts)


class NgramCounter:
    """Takes the longest n-grams; the shorter ones are sums of those."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        self._long, self._pairs = _Spill(folder, files), _Spill(folder, files)
        # numpy sorts without the interpreter's lock, so one core can sort while another reads.
        self._threads = files.enter_context(ThreadPoolExecutor(2))
        self._adding = self._threads.submit(self._long.add, EMPTY)

    def add(self, counts: Counts) -> None:
        self._adding.result()
        self._adding = self._threads.submit(self._long.add, counts)

    def rows(self) -> Iterator[Counts]:
        """All 1- to 5-grams, in parts that each hold whole rows."""
        self._adding.result()
        parts = self._long.partitions()
        following = self._threads.submit(lambda: next(parts, None))
        while (part := following.result()) is not None:
            following = self._threads.submit(lambda: next(parts, None))
            pairs = self._threads.submit(_shortened, part, 1)
            for length in range(2, ORDER + 1):
                yield _shortened(part, length)
            self._pairs.add(pairs.result())
        singles = EMPTY
        for part in self._pairs.partitions():
            yield part
            singles = summed([singles, _shortened(part, 0)])
        yield singles
