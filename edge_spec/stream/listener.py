"""The streaming interface: audio blocks in, partial and final results out."""

import gc
import time
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.audio.vad import FRAME, FRAME_SECONDS
from edge_spec.options import ListenOptions, PathLike
from edge_spec.pipeline.request import check_answering
from edge_spec.pipeline.result import silent
from edge_spec.recognizer import Recognizer
from edge_spec.results import Intent, Transcript
from edge_spec.stream.doubtful import Doubtful
from edge_spec.stream.endpointing import TAIL, Endpointer, Span
from edge_spec.stream.lost_words import has_command, with_lost_start
from edge_spec.stream.machine import SAMPLE_BYTES, Attempt, Final, Stream
from edge_spec.stream.pauses import Pauses
from edge_spec.wake.schedule import Excerpt, Schedule

if TYPE_CHECKING:
    from edge_spec.grammar.grammar import Grammar

Block = bytes | bytearray | memoryview | np.ndarray

# Between commands the detector waits for this many bytes, which saves CPU. A word is longer.
_IDLE_BATCH = 6 * FRAME * SAMPLE_BYTES


@dataclass(frozen=True)
class Heard:
    """A partial or final result. Times are in seconds from the start of the stream."""

    final: bool
    transcript: Transcript
    start: float  # of the speech
    end: float
    latency_ms: float  # from the end of the speech to this result
    expected: Intent | None = None  # what a partial result will be if the speaker says no more
    woke: str | None = None  # the wake phrase, if this result only tells of that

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
        pause_ms: float | None = ListenOptions.pause_ms,
        at_once: Sequence[str] | None = ListenOptions.at_once,
        wake: str | Sequence[str] | None = ListenOptions.wake,
        keep_doubtful: PathLike | None = ListenOptions.keep_doubtful,
        partials: bool = True,
        early: bool = True,
    ) -> None:
        self._options = ListenOptions(pause_ms, at_once, wake, keep_doubtful)
        self._doubtful = Doubtful(keep_doubtful) if keep_doubtful else None
        self._recognizer = recognizer
        self._partials, self._early = partials, early
        self._resampler = Resampler(sample_rate, channels=channels)
        phrases = self._options.wake_phrases
        self._sleep = Schedule(recognizer.wake_phrases(phrases)) if phrases else None
        self._stream = Stream(Endpointer(TAIL), recognizer.mode == "exact", self._sleep)
        self._answering: Transcript | None = None
        self._heard_as_reply_to: Transcript | None = None  # by the latest recognition
        self._has_checked_intents = False
        self.grammar = self._recognizer.grammar
        self._shown: tuple[str, Intent | None] = "", None  # by the latest partial result
        self._unread = bytearray()  # float32 samples that the stream has not yet been given
        self.level = 0.0  # the latest audio's RMS, where full scale is 1

    @property
    def grammar(self) -> "Grammar | None":
        """The recognizer's, until it is set. A change holds for all that is not yet final."""
        return self._grammar

    @grammar.setter
    def grammar(self, grammar: "Grammar | None") -> None:
        if grammar is not None and grammar is not self._recognizer.grammar:
            self._recognizer.transcribe(np.zeros(0, np.float32), grammar=grammar)  # checks it
        self._grammar, judged = grammar, grammar is not None
        pause_ms, at_once = self._options.pause_ms, self._options.at_once or ()
        if grammar is not None and at_once and not self._has_checked_intents:
            from edge_spec.pipeline.grammar_mode import check_intents

            check_intents("at_once", at_once, grammar)  # a later step of a dialogue may lack them
            self._has_checked_intents = True
        if grammar is not None:
            from edge_spec.commands.dictating import continued
            from edge_spec.grammar.grammar import network_of

            self._stream.continued = partial(continued, network=network_of(grammar))
        self._stream.expect(Pauses.of(pause_ms, judged, at_once), judged)

    @property
    def answering(self) -> Transcript | None:
        """The result that the next speech replies to. Any speech closes it, and it lapses."""
        return self._answering if self._stream.gate.awaits_reply else None

    @answering.setter
    def answering(self, result: Transcript | None) -> None:
        check_answering(result)
        self._answering, self.grammar = result, self._grammar  # what was heard so far is forgotten
        self._stream.gate.ask(None if result is None else self._position)

    @contextmanager
    def speaking(self) -> Iterator[None]:
        """While the device plays sound, only the wake phrase and `at_once` intents count."""
        playback = self._stream.gate.playback
        playback.begin(self._position)
        try:
            yield
        finally:
            playback.end(self._position)

    @property
    def _position(self) -> int:
        return (self._stream.received + len(self._unread) // SAMPLE_BYTES) // FRAME

    @property
    def in_command(self) -> bool:
        """Whether speech has begun and its pause is not yet confirmed."""
        return self._stream.endpointer.current is not None

    def listen(self, blocks: Iterable[Block]) -> Iterator[Heard]:
        """The results for a whole stream, each as soon as it is known."""
        for block in blocks:
            yield from self._feed(block)  # lazily, so that the caller can change the grammar
        yield from self._flush()

    def listen_async(
        self, blocks: Iterable[Block] | AsyncIterable[Block]
    ) -> AsyncGenerator[Heard, None]:
        """As `listen`, for `async for`. Reading and recognition run on another thread."""
        from edge_spec.stream.awaiting import results_of

        return results_of(blocks, self._feed, self._flush)

    def feed(self, block: Block) -> list[Heard]:
        """Take an array or 16-bit PCM of any length, and return the results that it brings."""
        return list(self._feed(block))

    def flush(self) -> list[Heard]:
        """End the command in hand without waiting for a pause, as at the end of the stream."""
        return list(self._flush())

    def _feed(self, block: Block) -> Iterator[Heard]:
        arrived = time.perf_counter()
        self._take(self._resampler.feed(block))
        if self._stream.gate.is_idle and len(self._unread) < _IDLE_BATCH:
            return
        yield from self._advance(arrived)
        # Only now, so that no work is spent on a pause that the same block has already ended.
        if attempt := self._stream.optional(self._partials, self._early):
            self._recognize(attempt)
        if (
            self._partials
            and self._stream.latest
            and not self._stream.gate.playback.overlaps(self._stream.latest[0].span)
        ):
            attempt, transcript = self._stream.latest
            span = self._stream.endpointer.current
            has_resumed = not span or span.speech_end != attempt.span.speech_end
            is_open = has_resumed or self._stream.follows_a_cut(attempt, transcript)
            shown = transcript.free_text, None if is_open else transcript.intent
            if transcript.free_text and shown != self._shown:
                self._shown = shown
                yield replace(
                    self._heard(False, attempt.span, transcript, arrived), expected=shown[1]
                )

    def _flush(self) -> Iterator[Heard]:
        arrived = time.perf_counter()
        self._take(self._resampler.flush())
        self._stream.end()
        yield from self._advance(arrived)

    def _take(self, samples: np.ndarray) -> None:
        self._unread += samples.tobytes()

    def _advance(self, arrived: float) -> Iterator[Heard]:
        samples, self._unread = np.frombuffer(self._unread, np.float32), bytearray()
        if len(samples):
            self.level = float(samples.std())
            self._stream.feed(samples)
        while step := self._stream.advance():
            if isinstance(step, Excerpt):
                yield from self._look(step, arrived)
            elif isinstance(step, Attempt):
                self._recognize(step)
            else:
                self._shown, result = ("", None), self._accounted_for(step)
                if result.text:
                    self._recognizer.learn(result)
                    if self._doubtful:
                        self._doubtful.keep(step.samples, result)
                    for part in result.parts or [result]:
                        yield self._heard(True, step.span, part, arrived)

    def _accounted_for(self, final: Final) -> Transcript:
        """What may be given of a result. A reply lacks no start, since the question has that."""
        result, asked = final.transcript, self._heard_as_reply_to
        if result.text and has_command(result):
            is_muted = self._stream.gate.playback.overlaps(final.span)
            if is_muted and asked and result.intent in [each.intent for each in asked.alternatives]:
                return replace(result, text="")  # the device's question names it
            self._stream.gate.ask(None)
            if final.follows_a_cut and not result.is_reply:
                return with_lost_start(result)
        elif final.follows_a_cut and self._grammar is None:
            return replace(result, text="")
        return result

    def _look(self, glance: Excerpt, arrived: float) -> Iterator[Heard]:
        assert self._sleep
        found = self._recognizer.look_for(self._sleep.phrases, self._stream.samples(glance))
        if found and (span := self._stream.sighted(glance, found)):
            yield replace(
                self._heard(False, span, silent(None, found.stats), arrived), woke=found.phrase
            )

    def _recognize(self, attempt: Attempt) -> None:
        stream, self._heard_as_reply_to = self._stream, self.answering
        grammar = None if attempt.speaking or stream.is_dictating else self._grammar
        samples, lead = stream.samples(attempt), stream.lead_of(attempt)
        given: Any
        heard, given = lead.before(samples) if lead else (samples, {})
        if grammar:
            given |= {"answering": self._heard_as_reply_to, "wake": self._options.wake_phrases}
        transcript = self._recognizer.transcribe(
            heard, draft=stream.draft(attempt), learn=False, grammar=grammar or False, **given
        )
        offset = attempt.span.start * FRAME_SECONDS - (len(heard) - len(samples)) / SAMPLE_RATE
        segments = [segment.shifted(offset) for segment in transcript.segments]
        stream.resolve(attempt, replace(transcript, segments=segments))

    def _heard(self, final: bool, span: Span, transcript: Transcript, arrived: float) -> Heard:
        start, end = span.speech_start * FRAME_SECONDS, span.speech_end * FRAME_SECONDS
        received = self._stream.received / SAMPLE_RATE
        latency = received - end + time.perf_counter() - arrived
        if not final:  # nobody is to act on half a sentence
            unjudged: Any = dict.fromkeys(["intent", "verdict", "verdict_reason", "can_go_on"])
            unjudged |= {"dictating": False, "missing": [], "parts": [], "explanation": None}
            transcript = replace(transcript, text=transcript.free_text, alternatives=[], **unjudged)
        return Heard(final, transcript, start, end, 1e3 * latency)


def warm_up(recognizer: Recognizer, grammar: "Grammar | None" = None) -> Transcript:
    """Page the weights in, so that the first command is as quick as the others. For a program's
    start: what it has loaded by then is never searched for garbage, which can take 100 ms."""
    with (files("edge_spec") / "example" / "kitchen.flac").open("rb") as clip:
        heard = recognizer.transcribe(clip, learn=False, grammar=grammar)
    gc.freeze()
    return heard
