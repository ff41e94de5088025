"""The two places where rows live: arrays in RAM, and memory-mapped LMDB."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from edge_spec.tokenmap.unpacking import Environment

HOT_BYTES_PER_ROW = 12  # beside the row itself: its context and where it ends


class HotTier:
    """A copy of the most frequent rows. If `budget` bytes are too few, the rarest are left out."""

    def __init__(self, contexts: bytes, ends: bytes, rows: bytes, budget: float | None) -> None:
        keys, stops = np.frombuffer(contexts, "<u8"), np.frombuffer(ends, "<u4")
        if budget is not None and len(keys) * HOT_BYTES_PER_ROW + len(rows) > budget:
            data, sizes = np.frombuffer(rows, np.uint8), np.diff(stops, prepend=0)
            frequent_first = np.argsort(~data[stops - sizes], kind="stable")
            keep = np.zeros(len(keys), bool)
            keep[frequent_first] = np.cumsum(sizes[frequent_first] + HOT_BYTES_PER_ROW) <= budget
            keys, stops = keys[keep], np.cumsum(sizes[keep])
            rows = data[np.repeat(keep, sizes)].tobytes()
        # bisect on a memoryview costs less than one call into numpy.
        self._contexts = keys.astype(np.uint64).data
        self._ends = stops.astype(np.uint32).data
        self._rows = rows
        self.size = len(keys) * HOT_BYTES_PER_ROW + len(rows)

    def get(self, context: int) -> bytes | None:
        index = bisect_left(self._contexts, context)
        if index == len(self._contexts) or self._contexts[index] != context:
            return None
        return self._row(index)

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        return ((context, self._row(index)) for index, context in enumerate(self._contexts))

    def _row(self, index: int) -> bytes:
        return self._rows[self._ends[index - 1] if index else 0 : self._ends[index]]


class WarmTier:
    """Every row, in a memory-mapped copy of the map's LMDB section. See unpacking.py."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def get(self, context: int) -> bytes | None:
        return self._environment.snapshot.get(context.to_bytes(8, "big"))

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        rows = self._environment.snapshot.cursor()
        return ((int.from_bytes(key, "big"), row) for key, row in rows)

    def close(self) -> None:
        """The file is unmapped when the last map that shares it lets go."""
        self.__dict__.pop("_environment", None)
