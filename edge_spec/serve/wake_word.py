"""Wyoming's wake word service, for one client's audio."""

from collections.abc import AsyncIterator, Sequence

from wyoming import info, wake
from wyoming.audio import AudioChunk

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.serve.service import Refusal, Service
from edge_spec.stream.endpointing import TAIL, Endpointer
from edge_spec.stream.machine import Stream
from edge_spec.stream.sleep import Glance, Sleep
from edge_spec.understanding.wake import Phrase

SILENCE = AudioChunk(SAMPLE_RATE, 2, 1, bytes(SAMPLE_RATE))


def name_of(phrase: Phrase) -> str:
    return phrase.words.replace(" ", "_")


def describe(phrases: Sequence[Phrase], release: str) -> list[info.WakeProgram]:
    by = info.Attribution("edge-spec", "")
    models = [info.WakeModel(name_of(p), by, True, p.text, None, ["en"], p.text) for p in phrases]
    program = info.WakeProgram("edge-spec", by, True, "Wake phrases from text", release, models)
    return [program] if phrases else []


class Detector:
    """It never wakes for a command, so no words are written down."""

    def __init__(self, service: Service, request: wake.Detect) -> None:
        offered = service.policy.wake
        phrases = [each for each in offered if name_of(each) in (request.names or ())] or offered
        if not offered or (request.names and phrases is offered):
            message = "The server has no such wake phrase. Start it with --wake PHRASE."
            raise Refusal(404, "unknown_wake_word", message)
        self._service, self._phrases, self.has_detected = service, phrases, False
        self._stream = Stream(Endpointer(TAIL), False, Sleep(phrases))
        self._format: tuple[int, int, int] | None = None
        self._resampler = Resampler(SAMPLE_RATE)

    async def add(self, chunk: AudioChunk) -> AsyncIterator[wake.Detection]:
        if self._format != (chunk.rate, chunk.width, chunk.channels):
            self._format = chunk.rate, chunk.width, chunk.channels
            self._resampler = Resampler(*self._format)
        self._service.check_length(round(chunk.seconds * SAMPLE_RATE))
        stream = self._stream
        stream.feed(self._resampler.feed(chunk.audio))
        while isinstance(step := stream.advance(), Glance):
            found = await self._service.look_for(self._phrases, stream.samples(step))
            if found and stream.sighted(step, found):
                stream.attention.rest()
                self.has_detected = True
                name = next(name_of(each) for each in self._phrases if each.text == found.phrase)
                yield wake.Detection(name, chunk.timestamp)
