"""What both servers share: one recognizer, the queue in front of it, and the limits."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, TypeVar

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.audio.splitting import WINDOW
from edge_spec.errors import EdgeSpecError
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript, joined
from edge_spec.search.verdict import REJECT
from edge_spec.serve.grammars import Grammars

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    upload_bytes: int
    audio_seconds: float
    idle_seconds: float
    queue: int


@dataclass(frozen=True)
class Policy:
    early: bool = True  # whether unfinished commands may be recognised
    grammars: Grammars | None = None
    task: str = "transcribe"
    ends_commands: bool = False  # whether a Wyoming command ends with its speech
    pause_ms: float | None = None  # for that


class Refusal(EdgeSpecError):
    """A request that the server will not take. `status` is HTTP's."""

    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param


class Service:
    """Used from the event loop only. Recognition runs on one other thread."""

    def __init__(
        self, recognizer: Recognizer, model: str, limits: Limits, policy: Policy | None = None
    ) -> None:
        self.recognizer, self.model, self.limits = recognizer, model, limits
        self.policy = policy or Policy()
        self.grammars = self.policy.grammars
        self.stopping = False
        self.in_hand = 0  # requests that have begun to arrive and are not yet answered
        self.last_ms = 0.0  # what the last command took
        self._queued = 0
        self._worker = ThreadPoolExecutor(1, "recognition")

    @property
    def idle(self) -> bool:
        return not self._queued

    def check_room(self) -> None:
        if self._queued >= self.limits.queue:
            raise Refusal(
                429,
                "queue_full",
                f"The queue is full (--max-queue {self.limits.queue}). Try again in a moment.",
            )

    def check_length(self, samples: int) -> None:
        if samples > self.limits.audio_seconds * SAMPLE_RATE:
            raise Refusal(
                413,
                "audio_too_long",
                f"The audio is longer than {self.limits.audio_seconds:g} s. "
                "Split it, or raise the server's --max-seconds.",
            )

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        """Taken once the audio is complete, so that slow senders cannot fill the queue."""
        self.check_room()
        self._queued += 1
        try:
            yield
        finally:
            self._queued -= 1

    async def transcribe(
        self,
        audio: np.ndarray | IO[bytes],
        draft: list[int] | None = None,
        judged: bool = True,
        **options: Any,
    ) -> Transcript:
        """Long audio goes to the back of the line after each segment, and so holds nobody up."""
        if self.grammars:
            options["language"] = options.get("language") or self.grammars.language
        if isinstance(audio, np.ndarray) and len(audio) <= WINDOW:
            result = await self._work(lambda: self._recognize(audio, draft, judged, options))
            self.last_ms = result.stats.total_ms
            return result
        segments = self.recognizer.transcribe_segments(audio, **options)
        parts = []
        while part := await self._work(lambda: next(segments, None)):
            parts.append(part)
        result = joined(parts, options.get("language"))
        return (
            replace(result, verdict=REJECT, verdict_reason="too_long") if self.grammars else result
        )

    def report(self, result: Transcript) -> None:
        """Log a finished request. What was said stays out of the log, unless for debugging."""
        if result.verdict:
            best = result.alternatives[:1]
            meaning = "".join(f", {each.intent.name} {each.probability:.2f}" for each in best)
            _log.info("%s (%s)%s", result.verdict, result.verdict_reason, meaning)
        _log.debug("%r in %.0f ms", result.text, result.stats.total_ms)

    def _recognize(
        self, audio: np.ndarray, draft: list[int] | None, judged: bool, options: dict[str, Any]
    ) -> Transcript:
        transcribe = partial(self.recognizer.transcribe, audio, draft=draft, **options)
        if not self.grammars or not judged:
            return transcribe()
        language = options["language"] or transcribe(learn=False).language or "en"
        grammar = self.grammars.get("en" if self.policy.task == "translate" else language)
        return transcribe(language=language, grammar=grammar)

    async def _work(self, function: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, function)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)
