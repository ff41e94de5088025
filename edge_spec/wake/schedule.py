"""When to look for a wake phrase, and in which audio. Counts frames only."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from edge_spec.audio.vad import FRAME, FRAME_SECONDS, HOLD, START
from edge_spec.wake.phrase import Phrase

_HOP = 12  # frames between two glances, while speech goes on
_SOONEST, _AGAIN = 7, 4  # frames: to a glance at a pause, and to one at a phrase that was not over
_PAUSE, _DROP = 4, 30  # frames that are this many times weaker than the speech before them
_LEAD_IN = 10  # frames before the first speech


class Excerpt(NamedTuple):
    """Samples to look at."""

    start: int
    end: int


class Schedule:
    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self.phrases = phrases
        self.window = round(max(each.seconds for each in phrases) / FRAME_SECONDS) + _HOP
        self._powers: deque[float] = deque(maxlen=_HOP)
        self._first = self._glanced = self._spoken = 0  # the speech's start, and the latest of each
        self._due: int | None = None
        self._free_from = 0

    def step(self, position: int, probability: float, power: float) -> Excerpt | None:
        """Take the frame before `position`. Returns the audio to look at, if it is time."""
        self._powers.append(power)
        if probability >= (HOLD if self.is_stirring(position) else START):
            if not self.is_stirring(position):
                self._first = position
            self._spoken = position
            self._due = self._due or position + _HOP - 1
        if self._due is None or not (position >= self._due or self._has_paused(position)):
            return None
        self._glanced, self._due = position, None
        start = max(position - self.window, self._first - _LEAD_IN, self._free_from)
        return Excerpt(start * FRAME, position * FRAME)

    @property
    def is_looking(self) -> bool:
        return self._due is not None

    def is_stirring(self, position: int) -> bool:
        """Whether there has been speech of late."""
        return bool(self._spoken) and position - self._spoken <= self.window

    def look_again(self) -> None:
        self._due = self._glanced + _AGAIN

    def forget(self, position: int) -> None:
        """No phrase begins before this frame."""
        self._free_from = max(self._free_from, position)

    def _has_paused(self, position: int) -> bool:
        powers = list(self._powers)
        is_rested = position - max(self._glanced, self._first) >= _SOONEST
        return is_rested and max(powers[-_PAUSE:]) * _DROP < max(powers)
