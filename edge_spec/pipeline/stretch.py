"""From at most 30 s of samples to a result. The parts are wired together here."""

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.ctc import CtcHead
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.engines.native import NativeEngine
from edge_spec.engines.protocol import Encoded, Engine
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels import cpu
from edge_spec.kernels.proving import proven_library
from edge_spec.kernels.team import Team
from edge_spec.options import Options
from edge_spec.pipeline import decoding, result
from edge_spec.pipeline.decoding import Mode, Task
from edge_spec.pipeline.limits import is_suspect, token_limit
from edge_spec.pipeline.request import Request
from edge_spec.results import Stats, Transcript
from edge_spec.search.filters import Filter, SuppressAtStart
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.search.window import PORTABLE_ROW_COST, WindowPolicy
from edge_spec.whisper.tokenizer import load_tokenizer

if TYPE_CHECKING:
    from edge_spec.pipeline.understanding import Understanding


class Recognition(NamedTuple):
    transcript: Transcript
    encoded: Encoded | None = None  # None if there was no speech to encode


class Pipeline:
    """One caller at a time. Parts that only some settings need are imported by those alone."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.threads = min(options.threads or cpu.default_threads(), cpu.usable_cpus())
        library = None if options.engine == "reference" else proven_library(options.kernels)
        self.kernels = library.path if library else None
        self.folder = model_folder(options.model)
        self.tokenizer = tokenizer = load_tokenizer(str(self.folder))
        self.request = Request().changed(tokenizer, options.language, options.task, options.prompt)
        self.maps = self._open_maps(self.folder)
        self._window = self._window_policy()
        self._head: CtcHead | None = None
        self._filters: list[Filter] = []
        self.engine: Engine
        if library:
            team = Team(library, self.threads)
            self.engine = native = NativeEngine(
                self.folder, tokenizer, team, options.engine, options.merge
            )
            self._filters.append(SuppressAtStart(native.not_first))
            if options.ctc_head is not None:
                self._head = CtcHead(options.ctc_head, self.folder, tokenizer, team)
        else:
            from edge_spec.engines.reference import ReferenceEngine

            self.engine = ReferenceEngine(self.folder, tokenizer, self.threads)
        self._mode = self._choose_mode()
        if options.grammar is not None:
            grammar = self._understanding.prepare(options.grammar, options.language)
            self.request = self.request.changed(tokenizer, grammar=grammar)

    def recognize(self, samples: np.ndarray, request: Request, offset: int = 0) -> Recognition:
        """`offset` is the first sample's index in its recording."""
        began, stats = time.perf_counter(), Stats()
        token_map = self.maps.current() if self.maps else None
        language, grammar = request.spoken_language(self.tokenizer), request.grammar
        understanding = self._understanding if grammar else None
        language = language or (token_map.language if token_map else None)
        language = language or (self._head.language if self._head else None)
        audio = Analysis(samples, trim=self.options.engine in ("auto", "native"))
        if not audio.has_speech:
            stats.total_ms = _ms_since(began)
            reason = "no_speech" if len(samples) else "empty_audio"
            return Recognition(result.silent(language, stats, reason, judged=bool(grammar)))

        with self.engine.working():
            for fold in (self.options.fold, False):
                encoded, session = self._encode(audio.trimmed, fold, stats)
                clock = time.perf_counter()
                language = language or self.engine.detect_language(session)
                in_language = replace(request, language=language)
                task = self._task(audio, encoded, session, in_language, token_map)
                decoded = understanding(task, request) if understanding else self._mode(task)
                best = decoded.best
                stats.decode_ms += _ms_since(clock)
                stats.passes += session.passes
                stats.drafted += best.drafted
                stats.accepted += sum(best.runs)
                text = self.tokenizer.decode(best.tokens).strip()
                if not (encoded.folded and is_suspect(best, text, audio)):
                    break
                stats.full_window_retries += 1

        if self.maps and request.learn:
            self.maps.learn(text, best.tokens, sum(best.runs))
        start, end = ((offset + bound) / SAMPLE_RATE for bound in audio.bounds)
        transcript = result.spoken(decoded, text, language, (start, end), stats)
        stats.first_token_ms = 1e3 * (best.first_token_at - began)
        stats.total_ms = _ms_since(began)
        return Recognition(transcript, encoded)

    def search_options(self, request: Request, seconds: float) -> SearchOptions:
        language = request.language or "en"
        opening = self.tokenizer.opening(language, request.task, request.prompt)
        limit = token_limit(seconds, language, len(opening))
        return SearchOptions(opening, self.tokenizer.end, limit, self._filters, self._window)

    def close(self) -> None:
        if self.maps:
            self.maps.close()

    @cached_property
    def _understanding(self) -> "Understanding":
        from edge_spec.pipeline.understanding import Understanding

        if not self.kernels:
            raise EdgeSpecError(
                "The reference engine cannot search a grammar. Leave the grammar out, "
                "or choose the native or ctranslate2 engine."
            )
        return Understanding(self.tokenizer, self._mode, self.options.caution)

    def _encode(self, samples: np.ndarray, fold: bool, stats: Stats) -> tuple[Encoded, Any]:
        began = time.perf_counter()
        encoded = self.engine.encode(samples, fold)
        clock = time.perf_counter()
        session = self.engine.open(encoded)
        stats.projection_ms += _ms_since(clock) if self.kernels else 0
        stats.encode_ms += _ms_since(began)
        return encoded, session

    def _task(
        self, audio: Analysis, encoded: Encoded, session: Any, request: Request, token_map: Any
    ) -> Task:
        options = self.search_options(request, encoded.seconds)
        drafter: Drafter | None = token_map
        if request.drafter:
            drafter = request.drafter(audio.trimmed, options.opening)
        head, path = self._head, None
        # A head writes what was said, in its own language.
        if head and request.task == "transcribe" and head.language in (request.language, None):
            path = head.best_path(encoded.audio_rows)
            drafter = path.drafter(drafter)
        if request.draft:
            drafter = SequenceDrafter(request.draft, drafter)
        written = request.language if request.task == "transcribe" else None
        return Task(session, options, drafter, token_map, path, written or "en")

    def _open_maps(self, folder: Path) -> Any:
        options = self.options
        if options.token_map is None:
            return None
        from edge_spec.drafting.map_source import MapSource

        limits = options.memory_budget_mb, options.learn
        language = self.request.language
        return MapSource(options.token_map, self.tokenizer, str(folder), language, *limits)

    def _window_policy(self) -> WindowPolicy:
        policy = WindowPolicy()
        if self.options.window is not None:
            policy = replace(policy, schedule=tuple(self.options.window), start=0)
        return replace(policy, row_cost=PORTABLE_ROW_COST) if self.kernels == "portable" else policy

    def _choose_mode(self) -> Mode:
        options = self.options
        if options.mode == "guided":
            from edge_spec.pipeline.guided import GuidedMode

            return GuidedMode(self.maps.current(), self.tokenizer, options.strength)
        if options.mode == "fast":
            from edge_spec.pipeline.fast import FastMode, guard_with

            thresholds = options.entropy_threshold, options.likelihood_threshold
            return FastMode(
                guard_with(self.tokenizer), *thresholds, adaptive=options.learn is not None
            )
        return decoding.exact if self.kernels else decoding.reference


def _ms_since(moment: float) -> float:
    return 1e3 * (time.perf_counter() - moment)
