"""The public face: it checks the settings, builds a pipeline, and lets callers take turns."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE, read_blocks
from edge_spec.errors import EdgeSpecError
from edge_spec.options import Caution, Options, PathLike
from edge_spec.pipeline.recording import transcribe_stretches
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.result import silent
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.results import Stats, Transcript, joined

if TYPE_CHECKING:
    from edge_spec.grammar.grammar import Grammar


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
    ) -> None:
        given = locals()
        pipeline = Pipeline(Options(**{each.name: given[each.name] for each in fields(Options)}))
        self.mode, self.engine = mode, "native" if engine == "auto" else engine
        self.threads, self.kernels = pipeline.threads, pipeline.kernels
        self._pipeline: Pipeline | None = pipeline
        self._tokenizer, self._request = pipeline.tokenizer, pipeline.request
        self._turn = threading.Lock()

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
    ) -> Transcript:
        """Transcribe a path, a binary file object, or an array at `sample_rate`.

        `draft` is the tokens of an earlier result for nearly the same audio. It saves passes.
        `learn=False` keeps this call out of learning, as for half a sentence.
        `grammar` stands in for the recognizer's own, and False for none.
        """
        request = self._request.changed(self._tokenizer, language, task, prompt, draft, grammar)
        parts = self._stretches(audio, sample_rate, replace(request, learn=learn))
        empty = silent(request.language, Stats(), "empty_audio", request.grammar is not None)
        return joined(list(parts) or [empty], request.language)

    def transcribe_segments(
        self,
        audio: Any,
        sample_rate: int = SAMPLE_RATE,
        *,
        language: str | None = None,
        prompt: str | None = None,
        task: str | None = None,
        grammar: "Grammar | Literal[False] | None" = None,
    ) -> Iterator[Transcript]:
        """A result for each stretch of up to 30 s as it is read, so memory stays bounded."""
        request = self._request.changed(self._tokenizer, language, task, prompt, None, grammar)
        return self._stretches(audio, sample_rate, request)

    def close(self) -> None:
        """Release the threads, the weights and the map."""
        with self._turn:
            if self._pipeline:
                self._pipeline.close()
            self._pipeline = None

    def __enter__(self) -> "Recognizer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stretches(self, audio: Any, sample_rate: int, request: Request) -> Iterator[Transcript]:
        yield from transcribe_stretches(self._recognize, read_blocks(audio, sample_rate), request)

    def _recognize(self, samples: np.ndarray, request: Request, offset: int) -> Transcript:
        with self._turn:
            if self._pipeline is None:
                raise EdgeSpecError("This recognizer is closed. Make a new one.")
            return self._pipeline.recognize(samples, request, offset).transcript
