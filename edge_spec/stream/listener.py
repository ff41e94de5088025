"""The streaming interface: audio blocks in, partial and final results out."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.audio.vad import FRAME
from edge_spec.options import ListenOptions
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript
from edge_spec.stream.endpointing import TAIL, Endpointer, Span
from edge_spec.stream.machine import FRAME_SECONDS, Attempt, Final, Stream

if TYPE_CHECKING:
    from edge_spec.intents import IntentMatcher

Block = bytes | bytearray | memoryview | np.ndarray

_IDLE_BATCH = TAIL * FRAME  # between commands the detector runs this seldom, which saves CPU


@dataclass(frozen=True)
class Heard:
    """A partial or final result. Times are in seconds from the start of the stream."""

    final: bool
    transcript: Transcript
    start: float  # of the speech
    end: float
    latency_ms: float  # from the end of the speech to this result

    @property
    def text(self) -> str:
        return self.transcript.text


class Listener:
    """Finds and transcribes the commands in one stream. docs/live.md lists the settings."""

    def __init__(
        self,
        recognizer: Recognizer,
        sample_rate: int = SAMPLE_RATE,
        channels: int = 1,
        *,
        intents: "IntentMatcher | None" = None,
        pause_ms: float = ListenOptions.pause_ms,
        partials: bool = True,
        early: bool = True,
    ) -> None:
        ListenOptions(pause_ms)
        self._recognizer, self._intents = recognizer, intents
        self._partials, self._early = partials, early
        self._resampler = Resampler(sample_rate, channels=channels)
        endpointer = Endpointer(math.ceil(pause_ms / 1e3 / FRAME_SECONDS))
        self._stream = Stream(endpointer, exact=recognizer.mode == "exact")
        self._unread = np.zeros(0, np.float32)  # what the stream has not yet been given
        self.level = 0.0  # the latest audio's RMS, where full scale is 1

    @property
    def in_command(self) -> bool:
        """Whether speech has begun and its pause is not yet confirmed."""
        return self._stream.endpointer.current is not None

    def listen(self, blocks: Iterable[Block]) -> Iterator[Heard]:
        """The results for a whole stream, each as soon as it is known."""
        for block in blocks:
            yield from self.feed(block)
        yield from self.flush()

    def feed(self, block: Block) -> list[Heard]:
        """Take an array or 16-bit PCM of any length, and return the results that it brings."""
        arrived = time.perf_counter()
        self._take(self._resampler.feed(block))
        if not self.in_command and len(self._unread) < _IDLE_BATCH:
            return []
        results = self._advance(arrived)
        # Only now, so that no work is spent on a pause that the same block has already ended.
        if attempt := self._stream.optional(self._partials, self._early):
            shown = self._stream.latest[1].text if self._stream.latest else ""
            transcript = self._recognize(attempt)
            if self._partials and transcript.text not in ("", shown):
                results.append(self._heard(False, attempt.span, transcript, arrived))
        return results

    def flush(self) -> list[Heard]:
        """End the command in hand without waiting for a pause, as at the end of the stream."""
        arrived = time.perf_counter()
        self._take(self._resampler.flush())
        self._stream.end()
        return self._advance(arrived)

    def _take(self, samples: np.ndarray) -> None:
        self._unread = np.concatenate([self._unread, samples])

    def _advance(self, arrived: float) -> list[Heard]:
        samples, self._unread = self._unread, self._unread[:0]
        if len(samples):
            self.level = float(samples.std())
            self._stream.feed(samples)
        results = []
        while step := self._stream.advance():
            if not isinstance(step, Final):
                self._recognize(step)
            elif step.transcript.text:
                results.append(self._heard(True, *step, arrived))
        return results

    def _recognize(self, attempt: Attempt) -> Transcript:
        stream, whole = self._stream, not attempt.speaking
        transcript = self._recognizer.transcribe(
            stream.samples(attempt), draft=stream.draft(attempt), learn=whole
        )
        offset = attempt.span.start * FRAME_SECONDS
        segments = [
            replace(segment, start=segment.start + offset, end=segment.end + offset)
            for segment in transcript.segments
        ]
        intent = self._intents.match(transcript.text) if self._intents and whole else None
        transcript = replace(transcript, segments=segments, intent=intent)
        stream.resolve(attempt, transcript)
        return transcript

    def _heard(self, final: bool, span: Span, transcript: Transcript, arrived: float) -> Heard:
        start, end = span.speech_start * FRAME_SECONDS, span.speech_end * FRAME_SECONDS
        received = self._stream.received / SAMPLE_RATE
        latency = received - end + time.perf_counter() - arrived
        # A partial carries no intent, so that nobody acts on half a sentence.
        transcript = transcript if final else replace(transcript, intent=None)
        return Heard(final, transcript, start, end, 1e3 * latency)


def warm_up(recognizer: Recognizer) -> Transcript:
    """Page the weights in, so that the first command is as quick as the others."""
    with (files("edge_spec") / "example" / "kitchen.flac").open("rb") as clip:
        return recognizer.transcribe(clip, learn=False)
