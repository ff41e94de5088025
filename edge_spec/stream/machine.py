"""The state machine from audio to commands, for the microphone and the servers alike.

It never recognises: it says what to recognise, and is told the result. So a caller may do that on
its own thread or await it. Which samples give a final text depends on the audio alone.
"""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import step_powers
from edge_spec.audio.vad import FRAME, SpeechDetector
from edge_spec.results import Transcript
from edge_spec.search.verdict import ACCEPT
from edge_spec.stream.endpointing import TAIL, Endpointer, Span
from edge_spec.stream.pauses import FRAME_SECONDS, QUICK, Pauses

_PARTIAL_SECONDS = 0.5
_PARTIAL_SHARE = 1 / 3  # of the time, at most, so that a slow model still keeps up
SAMPLE_BYTES = 4
# Frames of speech. A short command is recognised within the quick pause, so that starts at its
# first frame. Speech that has gone on for long is not recognised at every dip.
_SHORT_COMMAND, _LONG_COMMAND = 48, 300


class Attempt(NamedTuple):
    """Audio to recognise."""

    span: Span
    end: int  # in samples; at the end of a stream it may lie inside a frame
    speaking: bool  # the speech goes on, so this is half a command


class Final(NamedTuple):
    span: Span
    transcript: Transcript


class Stream:
    def __init__(self, endpointer: Endpointer, exact: bool) -> None:
        """`exact` says that a draft cannot change the recognizer's result."""
        self.endpointer, self._exact = endpointer, exact
        self._detector = SpeechDetector()
        self._audio = bytearray()  # float32 samples, from `_first` on
        self._first = self.received = 0  # in samples of the stream
        self._frames: deque[tuple[float, float]] = deque()  # rated, and not yet stepped through
        self._ending = False
        self._ended: Attempt | None = None
        self.latest: tuple[Attempt, Transcript] | None = None  # of the current command
        self._pauses = Pauses(endpointer.pause, endpointer.pause)
        self.judged = False  # whether whole commands are searched in a grammar

    def expect(self, pauses: Pauses, judged: bool) -> None:
        """From here on. What was recognised for another grammar no longer counts."""
        self._pauses, self.judged, self.latest = pauses, judged, None
        self.endpointer.pause, self.endpointer.commands_only = pauses.thinking, judged

    def feed(self, samples: np.ndarray) -> None:
        if not self._ended:
            unneeded = self.endpointer.needed_from * FRAME - self._first
            del self._audio[: unneeded * SAMPLE_BYTES]
            self._first += unneeded
        rated = self.received - self.received % FRAME
        self._audio += samples.tobytes()
        self.received += len(samples)
        powers = step_powers(self._slice(rated, self.received), FRAME)
        self._frames += zip(self._detector.feed(samples).tolist(), powers.tolist(), strict=True)

    def end(self) -> None:
        """End the command in hand with the audio so far, without waiting for a pause."""
        self._ending = True

    def advance(self) -> Attempt | Final | None:
        """The next finished command, or an attempt that must be resolved first. None: feed more."""
        while not self._ended:
            if attempt := self._checkpoint():
                if not self.latest or self.latest[0] != attempt:
                    return attempt
                if self.endpointer.quiet >= self._pauses.after(self.latest[1]):
                    self.endpointer.finish()
                    self._ended = attempt
                    break
            if not self._frames:
                break
            if span := self.endpointer.step(*self._frames.popleft()):
                self._ended = Attempt(span, span.end * FRAME, speaking=False)
        if not self._ended and self._ending:
            self._ending = False
            if span := self.endpointer.finish():
                cut_short = span.end < span.speech_end + TAIL
                self._ended = Attempt(span, self.received if cut_short else span.end * FRAME, False)
        if not self._ended or not self.latest or self.latest[0] != self._ended:
            return self._ended
        final = Final(self._ended.span, self.latest[1])
        self._ended = self.latest = None
        return final

    def optional(self, partials: bool, early: bool) -> Attempt | None:
        """What is worth recognising while the command is open: it may be the final, or draft it."""
        span, quiet = self.endpointer.current, self.endpointer.quiet
        if span is None or self._ended:
            return None
        attempt = Attempt(span, span.end * FRAME, speaking=not quiet)
        short = self._pauses.by_meaning and span.speech_end - span.speech_start <= _SHORT_COMMAND
        if quiet >= TAIL or (short and 0 < quiet < QUICK):
            attempt = self._paused(span)
            return attempt if early and not (self.latest and self.latest[0] == attempt) else None
        since, wait = span.speech_start, _PARTIAL_SECONDS
        if self.latest:
            since = self.latest[0].span.end
            wait = max(wait, self.latest[1].stats.total_ms / 1e3 / _PARTIAL_SHARE)
        due = partials and not quiet and (span.end - since) * FRAME_SECONDS >= wait
        return attempt if due else None

    def samples(self, attempt: Attempt) -> np.ndarray:
        return self._slice(attempt.span.start * FRAME, attempt.end)

    def draft(self, attempt: Attempt) -> list[int] | None:
        # Where a draft can change the words, half a word must not sway a final.
        # Drafts also decide which texts a grammar search gets to, so there they must not vary.
        harmless = attempt.speaking or (self._exact and not self.judged)
        return self.latest[1].tokens if self.latest and harmless else None

    def resolve(self, attempt: Attempt, transcript: Transcript) -> None:
        self.latest = attempt, transcript

    def _checkpoint(self) -> Attempt | None:
        """The audio whose meaning decides whether the pause so far ends the command."""
        span, quiet = self.endpointer.current, self.endpointer.quiet
        if not span or not self._pauses.by_meaning:
            return None
        quick = quiet == QUICK and span.speech_end - span.speech_start <= _LONG_COMMAND
        return self._paused(span) if quick or quiet == self._pauses.usual else None

    def _paused(self, span: Span) -> Attempt:
        """With one frame of the pause at first. If that was not accepted, with a whole tail."""
        first = Attempt(
            replace(span, end=span.speech_end + 1), (span.speech_end + 1) * FRAME, False
        )
        if self._pauses.by_meaning:
            accepted = self.latest and self.latest[0] == first and self.latest[1].verdict == ACCEPT
            if accepted or self.endpointer.quiet <= QUICK:
                return first
        return Attempt(span, span.end * FRAME, speaking=False)

    def _slice(self, start: int, end: int) -> np.ndarray:
        first, last = ((at - self._first) * SAMPLE_BYTES for at in (start, end))
        return np.frombuffer(self._audio[first:last], np.float32)
