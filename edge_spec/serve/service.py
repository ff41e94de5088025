"""What the servers share: one recognizer, the queue in front of it, and the limits."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, TypeVar

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.audio.splitting import WINDOW
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar
from edge_spec.recognizer import Recognizer
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Transcript, joined
from edge_spec.serve.grammars import Grammars
from edge_spec.serve.home_assistant import HomeAssistant
from edge_spec.serve.missing_names import missing_name
from edge_spec.serve.withholding import would_be_obeyed
from edge_spec.stream.doubtful import Doubtful
from edge_spec.text.languages import family
from edge_spec.text.scripts import converter
from edge_spec.wake.detection import Detection
from edge_spec.wake.phrase import Phrase

T = TypeVar("T")
Audio = np.ndarray | IO[bytes]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    upload_bytes: int
    audio_seconds: float
    idle_seconds: float
    queue: int


@dataclass(frozen=True)
class Policy:
    grammars: Grammars | None = None
    task: str = "transcribe"
    ends_commands: bool = False  # whether a Wyoming command ends with its speech
    pause_ms: float | None = None  # for that, and for the listening socket
    at_once: Sequence[str] = ()  # intents that end a command with no pause
    learns: bool = False
    home: HomeAssistant | None = None  # the source of the grammars' names
    wake: Sequence[Phrase] = ()
    doubtful: Doubtful | None = None  # for Wyoming's commands
    takes_phrases: bool = False  # whether a client's own wake phrase would load no other model


@dataclass(frozen=True)
class Access:
    """To HTTP."""

    api_key: str | None = None
    origins: Sequence[str] = ()  # of the web pages that may call it
    hosts: Sequence[str] = ()  # more names by which it may be called on loopback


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
        self.on_stop: set[Callable[[], None]] = set()
        self.in_hand = 0  # requests that have begun to arrive and are not yet answered
        self.last_ms = 0.0  # what the last command took
        self._queued = 0
        self._worker = ThreadPoolExecutor(1, "recognition")

    @property
    def idle(self) -> bool:
        return not self._queued

    @property
    def languages(self) -> list[str]:
        """Home Assistant asks for a regional variant only if it is offered."""
        codes, variants = (
            self.recognizer.languages,
            self.grammars.variants() if self.grammars else [],
        )
        return [*codes, *(tag for tag in variants if family(tag) in codes)]

    def stop(self) -> None:
        """Take nothing new."""
        self.stopping = True
        for tell in self.on_stop:
            tell()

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

    async def transcribe(self, audio: Audio, *arguments: Any, **options: Any) -> Transcript:
        """Takes what `parts` does."""
        return self.whole([part async for part in self.parts(audio, *arguments, **options)], audio)

    async def parts(
        self, audio: Audio, draft: list[int] | None = None, judged: bool = True, **options: Any
    ) -> AsyncIterator[Transcript]:
        """Long audio goes to the back of the line after each segment, and so holds nobody up."""
        if self.grammars:
            usual = None if options.get("languages") else self.grammars.language
            options["language"] = options.get("language") or usual
        if _is_short(audio):
            result = await self.work(lambda: self._recognize(audio, draft, judged, options))
            self.last_ms = result.stats.total_ms
            yield result
            return
        options["learn"] = options.get("learn", True) and not self.grammars
        segments = self.recognizer.transcribe_segments(audio, **options)
        while part := await self.work(lambda: next(segments, None)):
            yield part

    async def look_for(self, phrases: Sequence[Phrase], samples: np.ndarray) -> Detection | None:
        return await self.work(lambda: self.recognizer.look_for(phrases, samples))

    def whole(self, parts: Sequence[Transcript], audio: Audio) -> Transcript:
        result = joined(parts, None)
        if self.grammars and not _is_short(audio):
            return replace(result, verdict=REJECT, verdict_reason="too_long")
        return result

    async def concluded(self, result: Transcript, language: str | None) -> bool:
        """For a result that has turned out to be final. Whether a client may act on its text."""

        def is_harmless() -> bool:
            assert self.grammars
            grammar = self._grammar_for(result, language)
            return not (
                grammar and would_be_obeyed(result.text, grammar, self.grammars.has_built_ins)
            )

        if self.policy.learns and (result.verdict or not self.grammars):
            await self.work(lambda: self.recognizer.learn(result))
        if result.verdict != REJECT or not result.text:
            return result.verdict != CONFIRM
        if self.policy.home:  # it tells of no device that is exposed without being registered
            await self.policy.home.refresh()
        return await self.work(is_harmless)

    def report(self, result: Transcript) -> None:
        """Log a finished request. Speech that is no command is logged only for debugging."""
        if result.verdict:
            best = result.alternatives[:1]
            meaning = "".join(f", {each.intent.name} {each.probability:.2f}" for each in best)
            is_command = result.verdict == CONFIRM or result.missing
            why = f". {result.explanation}" if is_command else ""
            _log.info("%s (%s)%s%s", result.verdict, result.verdict_reason, meaning, why)
        _log.debug(
            "%r in %.0f ms. %s", result.text, result.stats.total_ms, result.explanation or ""
        )

    async def report_names(self, result: Transcript, language: str | None) -> None:
        """Log a rejected command that lacks only a name. Other speech stays out of the log."""

        def cause() -> str | None:
            grammar = self._grammar_for(result, language)
            assert self.grammars
            return missing_name(result.text, grammar, self.grammars.names) if grammar else None

        if result.verdict == REJECT and not result.missing and (found := await self.work(cause)):
            _log.info("Heard %r. %s", result.text, found)

    def stream_language(self, asked: str | None) -> str | None:
        """Checked. A stream keeps one grammar, so with grammars it cannot be left to detection."""
        language = asked or ((self.grammars.language or "en") if self.grammars else None)
        self.recognizer.transcribe(np.zeros(0, np.float32), language=language, learn=False)
        return language

    def grammar_in(self, language: str | None) -> Grammar | None:
        """Only for a function that is given to `work`."""
        return self._grammar(language, self.policy.task) if self.grammars else None

    def _grammar_for(self, result: Transcript, language: str | None) -> Grammar | None:
        assert self.grammars
        return self.grammar_in(language or self.grammars.language or result.language)

    def _recognize(
        self, audio: Audio, draft: list[int] | None, judged: bool, options: dict[str, Any]
    ) -> Transcript:
        transcribe = partial(self.recognizer.transcribe, audio, draft=draft, **options)
        if not self.grammars or not judged:
            return transcribe()
        language = options["language"] or transcribe(learn=False).language or "en"
        grammar = self._grammar(language, options.get("task", self.policy.task))
        if grammar is None:
            _log.info("No verdict: the grammar has no sentence in %.20r.", language)
            return transcribe(language=language, learn=False)
        result = transcribe(
            language=language, grammar=grammar, wake=[each.text for each in self.policy.wake]
        )
        convert = converter(grammar.language) if result.verdict != ACCEPT else None
        return replace(result, text=convert(result.text)) if convert else result

    def _grammar(self, spoken: str | None, task: str) -> Grammar | None:
        assert self.grammars
        return self.grammars.get("en" if task == "translate" else spoken or "en")

    async def work(self, function: Callable[[], T]) -> T:
        """On the thread that recognises, in the order of arrival."""
        return await asyncio.get_running_loop().run_in_executor(self._worker, function)

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)


def _is_short(audio: Audio) -> bool:
    return isinstance(audio, np.ndarray) and len(audio) <= WINDOW
