"""The public face: it checks the settings, builds a pipeline, and lets callers take turns."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE, read_blocks
from edge_spec.errors import EdgeSpecError
from edge_spec.options import Caution, ListenOptions, Options, PathLike
from edge_spec.pipeline.pipeline import Pipeline, Recognition
from edge_spec.pipeline.recording import (
    MOST_LANES,
    Stretch,
    stretches_of,
    transcribe_recording,
    transcribe_recordings,
)
from edge_spec.pipeline.request import Request, check_answering
from edge_spec.pipeline.result import silent
from edge_spec.results import ACCEPT, Stats, Transcript, joined

if TYPE_CHECKING:
    from edge_spec.grammar.grammar import Grammar
    from edge_spec.paraphrases.asking import Paraphraser
    from edge_spec.wake.detection import Detection
    from edge_spec.wake.phrase import Phrase

_log = logging.getLogger(__name__)


class Recognizer:
    """Transcribes voice commands. docs/reference.md lists the settings.

    It may be called from several threads; they take turns, a segment at a time.
    """

    def __init__(
        self,
        model: PathLike = Options.model,
        token_map: PathLike | Sequence[PathLike] | None = Options.token_map,
        ctc_head: PathLike | None = Options.ctc_head,
        language: str | None = Options.language,
        mode: str = Options.mode,
        engine: str = Options.engine,
        threads: int | None = Options.threads,
        *,
        prompt: str | None = Options.prompt,
        task: str = Options.task,
        fold: bool = Options.fold,
        kernels: str = Options.kernels,
        window: Sequence[int] | None = Options.window,
        memory_budget_mb: float | None = Options.memory_budget_mb,
        learn: PathLike | None = Options.learn,
        strength: float = Options.strength,
        entropy_threshold: float | None = Options.entropy_threshold,
        likelihood_threshold: float | None = Options.likelihood_threshold,
        grammar: "Grammar | PathLike | Sequence[PathLike] | None" = Options.grammar,
        caution: Caution = Options.caution,
        merge: bool = Options.merge,
        gate: bool = Options.gate,
        letters: bool | PathLike = Options.letters,
        second_model: PathLike | None = Options.second_model,
        voice: PathLike | None = Options.voice,
        paraphrases: bool | PathLike = Options.paraphrases,
        **decoding: Any,
    ) -> None:
        given = locals()
        pipeline = Pipeline(
            Options(**{each.name: given[each.name] for each in fields(Options)}), **decoding
        )
        self.mode, self.engine = mode, "native" if engine == "auto" else engine
        self.threads, self.kernels = pipeline.threads, pipeline.kernels
        self._pipeline: Pipeline | None = pipeline
        self._learns = learn is not None
        self._tokenizer, self._request = pipeline.tokenizer, pipeline.request
        self._pieces, self._turn, self._process = pipeline.pieces, threading.Lock(), os.getpid()
        self._paraphraser: Paraphraser | None = None
        if paraphrases:
            from edge_spec.paraphrases import asking

            try:
                file = None if paraphrases is True else paraphrases
                self._paraphraser = asking.Paraphraser(file, self.grammar)
            except EdgeSpecError:
                self.close()
                raise

    @property
    def grammar(self) -> "Grammar | None":
        """The one that it was made with."""
        return self._request.grammar

    @property
    def languages(self) -> list[str]:
        """The codes of the languages that the model knows."""
        return list(self._tokenizer.languages)

    def transcribe(
        self,
        audio: Any,
        sample_rate: int = SAMPLE_RATE,
        *,
        language: str | None = None,
        prompt: str | None = None,
        task: str | None = None,
        draft: Sequence[int] | None = None,
        learn: bool = True,
        grammar: "Grammar | Literal[False] | None" = None,
        answering: Transcript | None = None,
        wake: Sequence[str] = (),
        called: str | None = None,
        paraphrases: bool = True,
        **decoding: Any,
    ) -> Transcript:
        """Transcribe a path, a binary file object, or an array at `sample_rate`.

        `draft` is the tokens of an earlier result for nearly the same audio. It saves passes.
        `learn=False` keeps this call out of learning, as for half a sentence.
        `grammar` stands in for the recognizer's own, and False for none.
        `answering` is an earlier result that the speaker has been asked about.
        `wake` has phrases that may come before the command.
        `called` is a wake phrase that the audio is known to open with. The text leaves it out.
        `paraphrases=False` leaves the recognizer's out, with the wordings that it has kept.
        """
        request = self._asked(decoding, language, task, prompt, draft, grammar)
        check_answering(answering)
        phrases = ListenOptions(wake=wake or None).wake_phrases
        request = replace(request, learn=learn, answering=answering, wake=phrases, called=called)
        request = self._with_wordings(request) if paraphrases else request
        result = _whole(list(self._stretches(audio, sample_rate, request)), request)
        return self._reconsidered(result, request) if paraphrases else result

    def transcribe_segments(
        self,
        audio: Any,
        sample_rate: int = SAMPLE_RATE,
        *,
        language: str | None = None,
        prompt: str | None = None,
        task: str | None = None,
        learn: bool = True,
        grammar: "Grammar | Literal[False] | None" = None,
        paraphrases: bool = True,
        **decoding: Any,
    ) -> Iterator[Transcript]:
        """A result for each stretch of up to 30 s as it is read, so memory stays bounded."""
        request = self._asked(decoding, language, task, prompt, None, grammar)
        request = replace(self._with_wordings(request) if paraphrases else request, learn=learn)
        results = self._stretches(audio, sample_rate, request)
        return (self._reconsidered(each, request) for each in results) if paraphrases else results

    def transcribe_many(
        self,
        recordings: Iterable[Any],
        sample_rate: int = SAMPLE_RATE,
        *,
        language: str | None = None,
        prompt: str | None = None,
        task: str | None = None,
        batch_size: int = MOST_LANES,
        **decoding: Any,
    ) -> Iterator[Transcript]:
        """The result of `transcribe` for each, in order, with several in each decoder pass."""
        if isinstance(recordings, str | bytes | np.ndarray):
            raise EdgeSpecError(
                "transcribe_many takes a list of recordings. Put this one in a list."
            )
        request = self._asked({**decoding, "batch_size": batch_size}, language, task, prompt)
        request = self._with_wordings(request)
        each = (stretches_of(read_blocks(audio, sample_rate), request) for audio in recordings)
        results = transcribe_recordings(self._recognize, each, request)
        return (self._reconsidered(_whole(parts, request), request) for parts in results)

    def detect_language(
        self, audio: Any, sample_rate: int = SAMPLE_RATE, *, languages: Sequence[str] | None = None
    ) -> dict[str, float]:
        """Each language's probability in the first stretch with speech, likeliest first."""
        request = self._asked({"languages": languages} if languages else {})
        for _, samples in stretches_of(read_blocks(audio, sample_rate), request):
            with self._open() as pipeline:
                if chances := pipeline.languages_in(samples, request):
                    return chances
        return {}

    def learn(self, result: Transcript) -> None:
        """Learn a result of `transcribe(learn=False)` that has turned out to be final."""
        if self._learns:  # otherwise there is no turn to wait for
            with self._open() as pipeline:
                pipeline.learn(result)
        if self._paraphraser:
            self._paraphraser.keep(result)

    def look_for(self, phrases: Sequence["Phrase"], samples: np.ndarray) -> "Detection | None":
        """For a listener that is asleep. It gives no words, and learns none."""
        from edge_spec.wake.detection import detected

        with self._open() as pipeline:
            return detected(pipeline.for_waking, samples, phrases)

    def wake_phrases(self, texts: Sequence[str]) -> list["Phrase"]:
        """For `look_for`. It logs a warning for each that is unsafe."""
        from edge_spec.wake.phrase import phrase_of

        phrases = list(map(phrase_of, texts))
        for warning in (each for phrase in phrases for each in phrase.warnings(self._tokenizer)):
            _log.warning("%s", warning)
        if phrases:  # so that the first call waits for nothing
            self.look_for(phrases, np.zeros(SAMPLE_RATE, np.float32))
        return phrases

    def pieces(self, tokens: Iterable[int]) -> list[bytes]:
        """The UTF-8 bytes of each token. One character may take several tokens."""
        return [self._pieces[token] for token in tokens]

    def close(self) -> None:
        """Release the threads, the weights and the map."""
        if os.getpid() != self._process:
            self._turn = threading.Lock()  # another thread may have held it at the fork
        with self._turn:
            if self._pipeline:
                self._pipeline.close()
            self._pipeline = None

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _asked(self, decoding: dict[str, Any], *changes: Any) -> Request:
        return self._request.with_settings(self._tokenizer, decoding).changed(
            self._tokenizer, *changes
        )

    def _with_wordings(self, request: Request) -> Request:
        if not (self._paraphraser and request.grammar):
            return request
        with self._open():
            return replace(request, grammar=self._paraphraser.extended(request.grammar))

    def _reconsidered(self, result: Transcript, request: Request) -> Transcript:
        if not (self._paraphraser and request.grammar):
            return result
        with self._open():
            given = request.grammar, request.answering, request.wake
            result = self._paraphraser.reconsidered(result, *given)
        if request.learn:
            self._paraphraser.keep(result)
        return result

    def _stretches(self, audio: Any, sample_rate: int, request: Request) -> Iterator[Transcript]:
        stretches = stretches_of(read_blocks(audio, sample_rate), request)
        yield from transcribe_recording(self._recognize, stretches, request)

    def _recognize(self, stretches: Sequence[Stretch], request: Request) -> list[Recognition]:
        # The longest first, so that no lane is left to finish alone.
        order = sorted(range(len(stretches)), key=lambda index: -len(stretches[index].samples))
        with self._open() as pipeline:
            jobs = [
                partial(pipeline.recognize, samples, request, offset)
                for offset, samples in (stretches[index] for index in order)
            ]
            results = pipeline.engine.together(jobs, min(request.settings.batch_size, MOST_LANES))
        return [result for _, result in sorted(zip(order, results, strict=True))]

    @contextmanager
    def _open(self) -> Iterator[Pipeline]:
        if os.getpid() != self._process:
            self._check_fork()
        with self._turn:
            if self._pipeline is None:
                raise EdgeSpecError("This recognizer is closed. Make a new one.")
            yield self._pipeline

    def _check_fork(self) -> None:
        """Our kernels do without their threads. A call that the fork cut short has no way on."""
        if self._turn.locked():
            raise EdgeSpecError("This recognizer was in use at the fork. Make a new one after it.")
        self._process = os.getpid()


def _whole(parts: list[Transcript], request: Request) -> Transcript:
    first = next((n for n, each in enumerate(parts) if each.text), 0)
    if len(parts) > 1 and parts[first].dictating:
        from edge_spec.commands.dictating import whole_note
        from edge_spec.grammar.grammar import network_of

        parts = [*parts[:first], whole_note(parts[first:], network_of(request.grammar))]
    empty = silent(request.language, Stats(), "empty_audio", request.grammar is not None)
    return _explained(joined(parts or [empty], request.language))


def _explained(result: Transcript) -> Transcript:
    if result.verdict in (None, ACCEPT) or result.explanation:
        return result
    from edge_spec.commands.explaining import explained

    return explained(result)
