"""What one more row adds to a decoder pass on this CPU, from the times of recent passes."""

from collections import deque
from statistics import median

_FEW, _MANY, _MOST = 2, 4, 17  # rows; a longer pass has several texts in it
_KEPT, _ENOUGH = 32, 8  # passes of each kind
_DRAFTING = 0.02  # what Python spends on a node, as a share of a pass
# Drafts are cached by their cost, so it has few levels. They are relative to the usual cost.
_LEVELS = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8)


class RowCost:
    """Costs are shares of a pass of one row."""

    def __init__(self, path: str) -> None:
        # The portable kernels wait for arithmetic, and the others for memory.
        self.usual = 0.3 if path == "portable" else 0.08
        self._short: deque[tuple[int, float]] = deque(maxlen=_KEPT)
        self._long: deque[tuple[int, float]] = deque(maxlen=_KEPT)

    def note(self, rows: int, seconds: float) -> None:
        if rows <= _FEW:
            self._short.append((rows, seconds))
        elif _MANY <= rows <= _MOST:
            self._long.append((rows, seconds))

    @property
    def measured(self) -> float:
        """From medians, so that a pass that was interrupted counts for nothing."""
        if min(len(self._short), len(self._long)) < _ENOUGH:
            return self.usual
        few, short = map(median, zip(*self._short, strict=True))
        cost = median((seconds / short - 1) / (rows - few) for rows, seconds in self._long)
        return min((self.usual * each for each in _LEVELS), key=lambda c: abs(cost + _DRAFTING - c))
