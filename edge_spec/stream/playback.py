"""When the device plays sound of its own, in frames of the stream."""

import math
import threading
import time

from edge_spec.audio.vad import FRAME_SECONDS
from edge_spec.stream.endpointing import Span

# In frames.
_ECHO = 10
_LEAD, MARGIN = 24, 16  # of silence that a voice may have before its words, and after them
_PROMPTLY, _LONGEST_PROMPT = 63, 625  # how soon a question is spoken, and for how long at most
_REMEMBERED = 16  # sounds


class Playback:
    """Any thread may begin a sound. Sounds that overlap or touch are one."""

    def __init__(self) -> None:
        self._times: list[tuple[int, float]] = []  # from and until. Replaced, and never changed
        self._lock, self._open = threading.Lock(), 0
        self._queued = self._began = 0.0

    def begin(self, position: int) -> None:
        with self._lock:
            self._open += 1
            if self._open > 1:
                return
            times, start = self._times[-_REMEMBERED:], position
            self._queued, self._began = position, time.monotonic()
            if times and position <= times[-1][1] + _ECHO:
                start, until = times.pop()
                self._queued = max(position, until)
            self._times = [*times, (start, math.inf)]

    def end(self, position: int) -> None:
        with self._lock:
            self._open -= 1
            if not self._open:
                # If the caller was busy playing, that audio still waits in the microphone's queue.
                until = self._queued + (time.monotonic() - self._began) / FRAME_SECONDS
                self._times = [*self._times[:-1], (self._times[-1][0], max(position, until))]

    def is_on(self, position: int) -> bool:
        return any(start <= position < until for start, until in self._times)

    def is_audible(self, position: int) -> bool:
        return any(start <= position < until + _ECHO for start, until in self._times)

    def overlaps(self, span: Span) -> bool:
        """Whether the device's own voice may be in it."""
        return bool(self._during(span))

    def frames(self, span: Span) -> bool:
        """Whether it begins or ends with a sound, as the device's own words do."""
        return any(
            start - 1 <= span.speech_start < start + _LEAD
            or (span.speech_start < until and span.speech_end > until - MARGIN)
            for start, until in self._during(span)
        )

    def is_followed_by(self, span: Span) -> bool:
        """Whether it has speech that is too late to be the device's, or an echo of that."""
        until = max(until for _, until in self._during(span))
        return span.speech_start >= until or span.speech_end > until + 2 * _ECHO

    def end_of_prompt(self, position: int) -> float:
        """When the device has had its say on a question or a call at this frame."""
        ends = (until for start, until in self._times if start <= position + _PROMPTLY)
        return min(max([position, *ends]), position + _LONGEST_PROMPT)

    def _during(self, span: Span) -> list[tuple[int, float]]:
        first, last = span.speech_start, span.speech_end
        return [(at, until) for at, until in self._times if last > at and first < until + _ECHO]
