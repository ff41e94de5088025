"""Wyoming's wake word service, for one client's audio."""

from collections.abc import AsyncIterator, Sequence

import numpy as np
from wyoming import info, wake
from wyoming.audio import AudioChunk

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.serve.calls import Call, Calls
from edge_spec.serve.service import Refusal, Service
from edge_spec.stream.endpointing import TAIL, Endpointer
from edge_spec.stream.lost_words import Lead
from edge_spec.stream.machine import Stream
from edge_spec.wake.phrase import Phrase
from edge_spec.wake.schedule import Excerpt, Schedule

_SILENCE = np.zeros(SAMPLE_RATE // 2, np.float32)


def name_of(phrase: Phrase) -> str:
    return phrase.words.replace(" ", "_")


def describe(phrases: Sequence[Phrase], release: str) -> list[info.WakeProgram]:
    by = info.Attribution("edge-spec", "")
    models = [info.WakeModel(name_of(p), by, True, p.text, None, ["en"], p.text) for p in phrases]
    program = info.WakeProgram("edge-spec", by, True, "Wake phrases from text", release, models)
    return [program] if phrases else []


class Detector:
    """It never wakes for a command, so no words are written down."""

    def __init__(
        self, service: Service, request: wake.Detect, calls: Calls, address: object
    ) -> None:
        offered = service.policy.wake
        phrases = [each for each in offered if name_of(each) in (request.names or ())] or offered
        if not offered or (request.names and phrases is offered):
            message = "The server has no such wake phrase. Start it with --wake PHRASE."
            raise Refusal(404, "unknown_wake_word", message)
        self._service, self._phrases, self.has_detected = service, phrases, False
        self._sleep = Schedule(phrases)
        self._stream = Stream(Endpointer(TAIL), False, self._sleep)
        self._format: tuple[int, int, int] | None = None
        self._resampler = Resampler(SAMPLE_RATE)
        self._calls, self._address = calls, address
        self._call: Call | None = None
        self._resumes = 0  # the sample from which it looks again

    async def add(self, chunk: AudioChunk) -> AsyncIterator[wake.Detection]:
        if self._format != (chunk.rate, chunk.width, chunk.channels):
            self._format = chunk.rate, chunk.width, chunk.channels
            self._resampler = Resampler(*self._format)
        self._service.check_length(round(chunk.seconds * SAMPLE_RATE))
        samples = self._resampler.feed(chunk.audio)
        if self._call:
            self._call.add(samples)
        async for name in self._hear(samples, self._stream.received + len(samples)):
            yield wake.Detection(name, chunk.timestamp)

    async def stop(self) -> AsyncIterator[wake.Detection]:
        """The phrase may end the audio."""
        async for name in self._hear(_SILENCE, self._stream.received):
            yield wake.Detection(name)
        self.close()

    def close(self) -> None:
        if self._call:
            self._call.end()
        self._call = None

    async def _hear(self, samples: np.ndarray, last: int) -> AsyncIterator[str]:
        """`last` is where the client's own audio ends."""
        stream = self._stream
        stream.feed(samples)
        while isinstance(step := stream.advance(), Excerpt):
            if step.end < self._resumes:  # the request for the last call waits for this audio
                self._sleep.look_again()
                continue
            found = await self._service.look_for(self._phrases, stream.samples(step))
            if found and stream.sighted(step, found):
                stream.gate.rest()
                start, end = step.start + found.start, step.start + found.end
                phrase = next(each for each in self._phrases if each.text == found.phrase)
                lead = Lead(phrase.text, stream.samples(Excerpt(start, end)))
                self.close()
                self._call = Call(self._address, lead, stream.samples(Excerpt(end, last)))
                self._resumes = end + SAMPLE_RATE
                self._calls.add(self._call)
                self.has_detected = True
                yield name_of(phrase)
