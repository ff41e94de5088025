"""One Wyoming command, recognised while its audio is still arriving."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from wyoming import asr
from wyoming.audio import AudioChunk

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.errors import EdgeSpecError
from edge_spec.pipeline.result import silent
from edge_spec.results import Stats, Transcript
from edge_spec.serve.calls import Claim, Start
from edge_spec.serve.seams import OPENING
from edge_spec.serve.service import Service
from edge_spec.stream.endpointing import TAIL, ClientEndpointer, Endpointer
from edge_spec.stream.lost_words import has_command, with_lost_start
from edge_spec.stream.machine import Attempt, Final, Stream
from edge_spec.stream.pauses import Pauses

_SLOWEST_PARTIAL_MS = 250  # a slower one could still be running when the final text is wanted
_SETTLE_SECONDS = 0.003  # audio that comes in a burst is not worth starting on
_PIECE_SECONDS = 0.25
_SILENCE_SECONDS = 10  # if nobody has spoken by now, nobody will
_INSIDE_SPEECH = 0.3  # an onset
_PATIENCE = {"aggressive": 0.6, "relaxed": 1.8}  # times the usual pause, by vad_sensitivity


class Command:
    """Drives the streaming state machine from the event loop."""

    def __init__(
        self,
        service: Service,
        request: asr.Transcribe,
        claim: Claim,
        on_text: Callable[[str], None],
    ) -> None:
        self._service, self._on_text, policy = service, on_text, service.policy
        # The end of a prompt counts most, and names come before terms.
        hints = [*(request.transcript_terms or ()), *(request.transcript_names or ())]
        language = None if request.language in ("", "auto") else request.language
        self._options: dict[str, Any] = {"language": language, "prompt": ", ".join(hints) or None}
        self._options["paraphrases"] = False  # open speech is for Home Assistant's own agent
        endpointer = Endpointer(TAIL) if policy.ends_commands else ClientEndpointer()
        self._stream = Stream(endpointer, exact=service.recognizer.mode == "exact")
        self._stream.judged = judged = service.grammars is not None
        if policy.ends_commands:
            patience = _PATIENCE.get(getattr(request.vad_sensitivity, "value", ""), 1.0)
            self._stream.expect(
                Pauses.of(policy.pause_ms, judged, policy.at_once, patience), judged
            )
        self._format: tuple[int, int, int] | None = None
        self._resampler = Resampler(SAMPLE_RATE)
        self._claim, self._opening = claim, np.zeros(0, np.float32)
        self._start: Start | None = None  # known once the opening has come
        self._timer: asyncio.TimerHandle | None = None
        self._early: tuple[Attempt, asyncio.Task[None]] | None = None

    async def add(self, chunk: AudioChunk) -> Transcript | None:
        """The result, if the server ends commands and this one has ended."""
        self._stop_timer()
        if self._format != (chunk.rate, chunk.width, chunk.channels):
            self._format = (chunk.rate, chunk.width, chunk.channels)
            await self._feed(self._resampler.flush())
            self._resampler = Resampler(*self._format)
        frames = len(chunk.audio) // (chunk.width * chunk.channels)
        self._service.check_length(self._stream.received + frames * SAMPLE_RATE // chunk.rate)
        piece = int(_PIECE_SECONDS * chunk.rate * chunk.width * chunk.channels)
        for start in range(0, len(chunk.audio), piece):
            await self._feed(self._resampler.feed(chunk.audio[start : start + piece]))
            if result := await self._advance():
                return result
            await asyncio.sleep(0)  # the other clients' turn
        waited = self._stream.received > _SILENCE_SECONDS * SAMPLE_RATE
        if self._service.policy.ends_commands and waited and not self._stream.endpointer.current:
            return await self.finish()
        self._timer = asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self._start_early)
        return None

    async def finish(self) -> Transcript:
        self._stop_timer()
        await self._feed(self._resampler.flush(), is_last=True)
        self._stream.end()
        nothing = silent(self._options["language"], Stats(), judged=self._stream.judged)
        return await self._advance() or nothing

    def abandon(self) -> None:
        self._stop_timer()
        if self._early:
            self._early[1].cancel()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    async def _feed(self, samples: np.ndarray, is_last: bool = False) -> None:
        if self._start is None:
            self._opening = np.concatenate([self._opening, samples])
            if len(self._opening) < OPENING and not is_last:
                return
            self._start = await self._claim.start(self._opening)
            samples = np.concatenate([self._start.sound, self._opening])
        self._stream.feed(samples)

    def _accounted_for(self, final: Final) -> Transcript:
        """Home Assistant would act on what is left of "don't unlock the door"."""
        result, start = final.transcript, self._start
        if not result.text or not start or start.call:
            return result
        if any(words not in final.samples.tobytes() for words in start.lost):
            return with_lost_start(replace(result, parts=[]))
        # Without a grammar, only a call shows that this is a command, and no dictation.
        is_command = has_command(result) or (self._claim.calls and not result.verdict)
        if is_command and Analysis(final.samples).onset > _INSIDE_SPEECH:
            return with_lost_start(replace(result, parts=[]))
        return result

    async def _advance(self) -> Transcript | None:
        """The command's result, if it has ended."""
        while step := self._stream.advance():
            if isinstance(step, Final):
                # A cough before the command does not end the request.
                if step.transcript.text or not self._service.policy.ends_commands:
                    if doubtful := self._service.policy.doubtful:
                        await asyncio.to_thread(doubtful.keep, step.samples, step.transcript)
                    return self._accounted_for(step)
            elif self._early:
                (attempt, task), self._early = self._early, None
                if attempt != step:
                    task.cancel()
                await asyncio.wait([task])  # for its result, or for its place in the queue
            elif isinstance(step, Attempt):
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
            self._on_text((await self._recognize(attempt)).free_text)

    async def _recognize(self, attempt: Attempt) -> Transcript:
        stream, start = self._stream, self._start
        samples, given = stream.samples(attempt), dict[str, str]()
        runs_on = stream.judged and not (attempt.speaking or attempt.span.start)
        if runs_on and start and start.call and len(start.sound):
            samples, given = start.call.lead.before(samples)
        with self._service.place_in_queue():
            transcript = await self._service.transcribe(
                samples,
                stream.draft(attempt),
                not attempt.speaking,
                learn=False,  # until it is known to be final
                **self._options | given,
            )
        stream.resolve(attempt, transcript)
        return transcript
