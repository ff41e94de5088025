"""Hands the audio that followed a wake phrase to the request that goes on from it.

Home Assistant sends audio to the wake word service until the detection reaches it. It then closes
that connection, and at once opens another for the rest. Neither names the satellite. So a request
goes on from a call only if no other could, and if the sound runs on from one into the other.
"""

import asyncio
import time
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.serve.seams import OPENING, is_seamless
from edge_spec.stream.lost_words import Lead

# Seconds from the end of a call's audio: to the request for it, and to any that may be its rest.
_HANDOVER, _NEAR = 0.5, 3.0
_LONGEST_WAIT, _POLL = 1.5, 0.02  # seconds, for audio that is still on its way
_MOST_KEPT = 10 * SAMPLE_RATE
_WORD, _SHORTEST_WORD = 100, 4  # a ratio of powers to the phrase's loudest, and steps of 10 ms


class Call:
    """A wake phrase that was detected, and the audio after it."""

    def __init__(self, address: object, lead: Lead, sound: np.ndarray) -> None:
        self.address, self.lead, self.sound = address, lead, sound
        self._least = float(step_powers(lead.samples).max(initial=0)) / _WORD
        self.latest = time.monotonic()  # of its detection, or else of its end
        self.has_ended = self.is_taken = False
        self.requests = 0  # that began in time to be its own

    @property
    def has_words(self) -> bool:
        is_loud = step_powers(self.sound) > self._least
        return bool(is_loud.sum() >= _SHORTEST_WORD or is_loud[-1:].any())

    @property
    def is_open(self) -> bool:
        """Whether its own request may yet begin."""
        return not self.has_ended or time.monotonic() < self.latest + _HANDOVER

    @property
    def is_near(self) -> bool:
        return not self.is_taken and time.monotonic() < self.latest + _NEAR

    def add(self, samples: np.ndarray) -> None:
        if self.is_near and not self.has_ended and len(self.sound) < _MOST_KEPT:
            self.sound = np.concatenate([self.sound, samples])

    def end(self) -> None:
        if self.is_near and not self.has_ended:
            self.has_ended, self.latest = True, time.monotonic()


class Start(NamedTuple):
    """How a request begins."""

    sound: np.ndarray  # to put before its audio
    call: Call | None = None  # that it is known to go on from
    lost: tuple[bytes, ...] = ()  # the samples of words that may belong before it


class Claim:
    """The calls that a request may go on from, as they were when it began."""

    def __init__(self, calls: list[Call], address: object) -> None:
        self.calls, self._began = calls, time.monotonic()
        self._timely = [call for call in calls if call.address == address and call.is_open]
        for call in self._timely:
            call.requests += 1

    async def start(self, opening: np.ndarray) -> Start:
        """`opening` is the request's first audio."""
        while any(call.is_open and self._may_matter(call) for call in self._timely):
            if time.monotonic() > self._began + _LONGEST_WAIT:
                break
            await asyncio.sleep(_POLL)
        if found := self._repeated(opening) or self._continued(opening):
            call, length = found
            call.is_taken = True
            return Start(call.sound[: length * call.has_words], call)
        lost = (call.sound.tobytes() for call in self.calls if call.has_words and not call.is_taken)
        return Start(opening[:0], lost=tuple(lost))

    def _may_matter(self, call: Call) -> bool:
        return call.has_words or not call.has_ended

    def _repeated(self, opening: np.ndarray) -> tuple[Call, int] | None:
        """A client that sends some of the audio again has shown whose it is."""
        first = opening[:OPENING]
        if len(np.unique(first)) > STEP // 10:  # any two silences are alike
            for call in self.calls:
                if (at := call.sound.tobytes().find(first.tobytes())) >= 0:
                    return call, at // first.itemsize
        return None

    def _continued(self, opening: np.ndarray) -> tuple[Call, int] | None:
        calls = [call for call in self._timely if is_seamless(call.sound, opening)]
        if len(calls) != 1 or calls[0].requests > 1 or calls[0].is_taken:
            return None
        (call,) = calls
        return None if call.is_open and self._may_matter(call) else (call, len(call.sound))


class Calls:
    """Those of all clients, for a few seconds."""

    def __init__(self) -> None:
        self._calls: list[Call] = []

    def add(self, call: Call) -> None:
        self._calls = [*self._near(), call]

    def claim(self, address: object) -> Claim:
        """For a request that begins now."""
        self._calls = self._near()
        return Claim(self._calls, address)

    def _near(self) -> list[Call]:
        return [call for call in self._calls if call.is_near]
