"""One Wyoming command, recognised while its audio is still arriving."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from wyoming.audio import AudioChunk

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.errors import EdgeSpecError
from edge_spec.results import Transcript
from edge_spec.serve.service import Service
from edge_spec.stream.endpointing import ClientEndpointer
from edge_spec.stream.machine import Attempt, Final, Stream

_SLOWEST_PARTIAL_MS = 250  # a slower one could still be running when the final text is wanted
_SETTLE_SECONDS = 0.003  # audio that comes in a burst is not worth starting on
_PIECE_SECONDS = 0.25


class Command:
    """Drives the streaming state machine from the event loop."""

    def __init__(
        self, service: Service, language: str | None, on_text: Callable[[str], None]
    ) -> None:
        self._service, self._language, self._on_text = service, language, on_text
        self._stream = Stream(ClientEndpointer(), exact=service.recognizer.mode == "exact")
        self._format: tuple[int, int, int] | None = None
        self._resampler = Resampler(SAMPLE_RATE)
        self._timer: asyncio.TimerHandle | None = None
        self._early: tuple[Attempt, asyncio.Task[None]] | None = None

    async def add(self, chunk: AudioChunk) -> None:
        self._stop_timer()
        if self._format != (chunk.rate, chunk.width, chunk.channels):
            self._format = (chunk.rate, chunk.width, chunk.channels)
            self._stream.feed(self._resampler.flush())
            self._resampler = Resampler(*self._format)
        frames = len(chunk.audio) // (chunk.width * chunk.channels)
        self._service.check_length(self._stream.received + frames * SAMPLE_RATE // chunk.rate)
        piece = int(_PIECE_SECONDS * chunk.rate * chunk.width * chunk.channels)
        for start in range(0, len(chunk.audio), piece):
            self._stream.feed(self._resampler.feed(chunk.audio[start : start + piece]))
            await self._advance()
            await asyncio.sleep(0)  # the other clients' turn
        if self._service.early:
            self._timer = asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._start_early)

    async def finish(self) -> Transcript:
        self._stop_timer()
        self._stream.feed(self._resampler.flush())
        self._stream.end()
        transcript = await self._advance()
        assert transcript  # a client's command is whatever it has sent
        return transcript

    def abandon(self) -> None:
        self._stop_timer()
        if self._early:
            self._early[1].cancel()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    async def _advance(self) -> Transcript | None:
        """The command's result, if it has ended."""
        while step := self._stream.advance():
            if isinstance(step, Final):
                return step.transcript
            if self._early:
                (attempt, task), self._early = self._early, None
                if attempt != step:
                    task.cancel()
                await asyncio.wait([task])  # for its result, or for its place in the queue
            else:
                await self._recognize(step)
        return None

    def _start_early(self) -> None:
        if not self._service.idle or (self._early and not self._early[1].done()):
            return
        quick = self._service.last_ms < _SLOWEST_PARTIAL_MS
        if attempt := self._stream.optional(partials=quick, early=True):
            self._early = attempt, asyncio.create_task(self._recognize_early(attempt))

    async def _recognize_early(self, attempt: Attempt) -> None:
        # A fault will happen again in the final recognition, which reports it.
        with suppress(EdgeSpecError):
            self._on_text((await self._recognize(attempt)).text)

    async def _recognize(self, attempt: Attempt) -> Transcript:
        stream = self._stream
        with self._service.place_in_queue():
            transcript = await self._service.transcribe(
                stream.samples(attempt), stream.draft(attempt), language=self._language
            )
        stream.resolve(attempt, transcript)
        return transcript
