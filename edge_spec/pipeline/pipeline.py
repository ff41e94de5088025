"""From at most 30 s of samples to a result. The parts are wired together here."""

import time
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.ctc import CtcHead
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.letters import LetterModel, Letters, head_of, size_of
from edge_spec.drafting.pieces import Pieces
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.engines.native import NativeEngine
from edge_spec.engines.protocol import Encoded, Engine
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels import cpu
from edge_spec.kernels.proving import proven_library
from edge_spec.kernels.team import Team
from edge_spec.options import Options
from edge_spec.pipeline import assembly, presence, result, searching
from edge_spec.pipeline.limits import is_suspect
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.segments import segments_of, with_words
from edge_spec.pipeline.task import Decoding, Task
from edge_spec.results import ACCEPT, Segment, Stats, Transcript
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.whisper.tokenizer import Tokenizer, load_tokenizer

if TYPE_CHECKING:
    from edge_spec.commands.verdict import Judgement
    from edge_spec.commands.voice import Voice
    from edge_spec.pipeline.judging import Judging


class Recognition(NamedTuple):
    transcript: Transcript
    encoded: Encoded | None = None  # None if there was no speech to encode
    breaks_off: bool = False  # the audio after the last segment should be heard again
    judgement: "Judgement | None" = None
    audio: Analysis | None = None


class _Heard(NamedTuple):
    decoding: Decoding
    segments: list[Segment]
    language: str | None
    languages: dict[str, float]  # if it was detected
    encoded: Encoded


class Pipeline:
    """One caller at a time. Parts that only some settings need are imported by those alone."""

    def __init__(self, options: Options, team: Team | None = None, /, **settings: Any) -> None:
        """`team` is the threads of another pipeline, to share."""
        self.options = options
        self.threads = min(options.threads or cpu.default_threads(), cpu.usable_cpus())
        library = None if options.engine == "reference" else proven_library(options.kernels)
        self.kernels = library.path if library else None
        self.folder = model_folder(options.model)
        self.tokenizer = tokenizer = load_tokenizer(str(self.folder))
        self.pieces = Pieces(tokenizer)
        request = Request().with_settings(tokenizer, settings)
        self.request = request.changed(tokenizer, options.language, options.task, options.prompt)
        self.check(self.request)
        self.maps = assembly.maps(options, tokenizer, self.folder, self.request.language)
        self._window = assembly.window(options)
        self._head: CtcHead | None = None
        self.letters: LetterModel | None = None
        self._not_first: list[int] = []
        self.engine: Engine
        if library:
            team = team or Team(library, self.threads)
            self.engine = native = NativeEngine(
                self.folder, tokenizer, team, options.engine, options.merge
            )
            self._not_first = native.settings.not_first
            if weights := head_of(self.folder, options.letters):
                self.letters = LetterModel(weights, tokenizer, team)
            if options.ctc_head is not None:
                self._head = CtcHead(options.ctc_head, self.folder, tokenizer, team)
        else:
            from edge_spec.engines.reference import ReferenceEngine

            self.engine = ReferenceEngine(self.folder, tokenizer, self.threads)
        self.voice: Voice | None = None
        if options.voice is not None:
            from edge_spec.commands.voice import read_voice

            self.voice = read_voice(options.voice, self.folder)
        self._mode = assembly.mode(options, tokenizer, self.maps, lambda: self._size)
        self._second = Pipeline(options.for_second_model(), team) if options.second_model else None
        if options.grammar is not None:
            grammar = self._judging.prepare(options.grammar, options.language)
            self._judging.check(grammar)
            self.request = self.request.changed(tokenizer, grammar=grammar)

    def recognize(self, samples: np.ndarray, request: Request, offset: int = 0) -> Recognition:
        """`offset` is the first sample's index in its recording."""
        began, stats = time.perf_counter(), Stats()
        token_map = self.maps.current() if self.maps else None
        given = self._known_language(request, token_map)
        audio, request = self.analysis(samples), replace(request, language=given)
        self.check(request)
        heard = None
        with self.engine.working():  # the threads take as long to wake as this check takes
            if presence.is_worth_decoding(audio):
                heard = self._hear(audio, request, token_map, stats)
        if heard is None:
            stats.total_ms = _ms_since(began)
            reason = "no_speech" if len(samples) else "empty_audio"
            return Recognition(result.silent(given, stats, reason, judged=bool(request.grammar)))

        best = heard.decoding.best
        text = self.tokenizer.decode(best.tokens).strip()
        segments = [segment.shifted(offset / SAMPLE_RATE) for segment in heard.segments]
        transcript = result.spoken(heard.decoding, text, heard.language, segments, stats)
        if request.learn:
            self.learn(transcript)
        stats.first_token_ms = 1e3 * (best.first_token_at - began)
        stats.total_ms = _ms_since(began)
        if chances := heard.languages:
            transcript = replace(
                transcript,
                language_probability=max(chances.values()),
                language_probabilities=chances,
            )
        # A last timestamp that opens a sentence is Whisper's way to ask for the rest again.
        breaks_off = len(best.tokens) > 2 and min(best.tokens[-2:]) >= self.tokenizer.first_time
        return Recognition(transcript, heard.encoded, breaks_off, heard.decoding.judgement, audio)

    def rescore(
        self,
        audio: Analysis,
        request: Request,
        earlier: "Judgement",
        tokenizer: Tokenizer,
        stats: Stats,
    ) -> "Judgement":
        """As the second model, for a command that the first doubts. `tokenizer` is the first's."""
        if request.language not in self.tokenizer.languages:
            return earlier
        plain = request.plain
        encoded, session = self._encode(audio.trimmed, self.options.fold, plain, stats)
        clock, task = time.perf_counter(), self._task(audio, encoded, session, plain, None)
        judgement = self._judging.rescore(task, plain, earlier, tokenizer)
        stats.decode_ms += _ms_since(clock)
        stats.passes += session.passes
        stats.second_opinions += 1
        return judgement

    def learn(self, result: Transcript) -> None:
        """With a grammar, what is not accepted is the talk in the room, which must not be kept."""
        if self.maps and result.verdict in (None, ACCEPT):
            self.maps.learn(result.free_text, result.tokens)

    @cached_property
    def for_waking(self) -> "Pipeline":
        """It runs all day, so a larger model leaves this to base, as does one with no head."""
        if (
            self.letters
            and self._size in ("tiny", "base")
            and self.options.engine in ("auto", "native")
        ):
            return self
        team = self.engine.team if isinstance(self.engine, NativeEngine) else None
        return Pipeline(Options("base", threads=self.threads, kernels=self.options.kernels), team)

    def prepare(self, grammar: Any) -> None:
        self._judging.prepare(grammar, None)

    def caution(self, intent: str) -> float:
        return self._judging.caution(intent)

    def analysis(self, samples: np.ndarray) -> Analysis:
        engine = self.options.engine
        return Analysis(samples, trim=engine in ("auto", "native"), lift=engine != "reference")

    def check(self, request: Request) -> None:
        settings = request.settings
        if not self.kernels and (
            settings.word_timestamps
            or not replace(request, prompt=(), settings=replace(settings, hotwords=None)).is_plain
        ):
            raise EdgeSpecError(
                "The reference engine only decodes greedily, with no timestamps or word times. "
                "Leave those settings out, or choose another engine."
            )

    def detect_language(self, session: Any, request: Request) -> dict[str, float]:
        """The probability of each language that the request allows, likeliest first."""
        chances = self.engine.language_probabilities(session)
        allowed = {code: chances[code] + 1e-30 for code in request.settings.languages or chances}
        total = sum(allowed.values())
        return {code: p / total for code, p in sorted(allowed.items(), key=lambda each: -each[1])}

    def languages_in(self, samples: np.ndarray, request: Request) -> dict[str, float]:
        """Empty without speech."""
        audio = self.analysis(samples)
        if not (audio.has_speech or audio.is_voiced):
            return {}
        if not self.tokenizer.multilingual:
            return {"en": 1.0}
        with self.engine.working():
            _, session = self._encode(audio.trimmed, self.options.fold, request, Stats())
            return self.detect_language(session, request)

    def search_options(self, request: Request, seconds: float) -> SearchOptions:
        options = searching.search_options(self.tokenizer, self._not_first, request, seconds)
        if not isinstance(self.engine, NativeEngine):
            return options
        row_cost = assembly.row_cost(self.options, self.engine.decoder.row_cost, request)
        return replace(options, window=replace(self._window, row_cost=row_cost))

    def close(self) -> None:
        if self.maps:
            self.maps.close()

    @cached_property
    def _judging(self) -> "Judging":
        from edge_spec.pipeline.judging import Judging

        if not self.kernels:
            raise EdgeSpecError(
                "The reference engine cannot search a grammar. Leave the grammar out, "
                "or choose the native or ctranslate2 engine."
            )
        return Judging(self.tokenizer, self._size, self.options.caution)

    @cached_property
    def _size(self) -> str | None:
        """Whose weights the verdict takes. They were fitted with the bundled heads."""
        return size_of(self.folder) if isinstance(self.options.letters, bool) else None

    def _known_language(self, request: Request, token_map: Any) -> str | None:
        if (language := request.spoken_language(self.tokenizer)) or request.settings.languages:
            return language
        return (token_map and token_map.language) or (self._head and self._head.language) or None

    def _hear(
        self, audio: Analysis, request: Request, token_map: Any, stats: Stats
    ) -> "_Heard | None":
        """None if it turns out not to be speech."""
        languages: dict[str, float] = {}
        for fold in (self.options.fold, False):
            encoded, session = self._encode(audio.trimmed, fold, request, stats)
            clock = time.perf_counter()
            if not request.language:
                languages = self.detect_language(session, request)
                request = replace(request, language=next(iter(languages)))
            task = self._task(audio, encoded, session, request, token_map)
            first = self._decode(task, request, encoded.seconds)
            best, no_speech_prob = first.best, self.engine.no_speech_prob(session)
            stats.decode_ms += _ms_since(clock)
            stats.drafted += best.drafted
            stats.accepted += sum(best.runs)
            text = self.tokenizer.decode(best.tokens).strip()
            is_speech = presence.is_speech(audio, no_speech_prob, best.confidence)
            if not (is_speech and encoded.folded and is_suspect(best, text, audio)):
                break
            stats.passes += session.passes
            stats.full_window_retries += 1

        clock, heard, no_speech_prob = time.perf_counter(), None, no_speech_prob or 0.0
        decode = self.tokenizer.decode
        if is_speech and (last := searching.with_fallback(task, first, no_speech_prob, decode)):
            facts: Any = {"no_speech_prob": no_speech_prob, "temperature": last.temperature}
            segments = [
                replace(each, **facts) for each in segments_of(last.best, self.tokenizer, audio)
            ]
            if request.settings.word_timestamps and segments:
                segments = self._with_words(segments, audio, encoded, task, request)
            heard = _Heard(last, segments, request.language, languages, encoded)
        stats.decode_ms += _ms_since(clock)
        stats.passes += session.passes
        judgement = heard and request.asks_twice and heard.decoding.judgement
        if heard and judgement and self._second and self._judging.is_doubtful(judgement):
            judgement = self._second.rescore(audio, request, judgement, self.tokenizer, stats)
            heard = heard._replace(decoding=replace(heard.decoding, judgement=judgement))
        return heard

    def _decode(self, task: Task, request: Request, seconds: float) -> Decoding:
        mode = self._mode if request.writes_plainly else searching.exact
        if not request.grammar:
            return mode(task)
        plain = partial(self.search_options, request.plain, seconds)
        return self._judging(task, request, mode, plain)

    def _with_words(
        self,
        segments: list[Segment],
        audio: Analysis,
        encoded: Encoded,
        task: Task,
        request: Request,
    ) -> list[Segment]:
        assert isinstance(self.engine, NativeEngine) and request.language
        opening = self.tokenizer.opening(request.language, request.task)
        text = [token for segment in segments for token in segment.tokens]
        times = self.engine.token_times(task.session, encoded, opening, text)
        return with_words(segments, times, self.pieces, task.language, audio)

    def _encode(
        self, samples: np.ndarray, fold: bool, request: Request, stats: Stats
    ) -> tuple[Encoded, Any]:
        began = time.perf_counter()
        encoded = self.engine.encode(samples, fold)
        clock = time.perf_counter()
        session = self.engine.open(encoded, request.settings.suppress_tokens)
        stats.projection_ms += _ms_since(clock) if self.kernels else 0
        stats.encode_ms += _ms_since(began)
        return encoded, session

    def _task(
        self, audio: Analysis, encoded: Encoded, session: Any, request: Request, token_map: Any
    ) -> Task:
        options = self.search_options(request, encoded.seconds)
        drafter: Drafter | None = token_map
        # A head writes what was said, in its own language.
        written = request.language if request.task == "transcribe" else None
        head, path, letters = self._head, None, None
        if self.letters and self.letters.lexicon(written):
            letters = Letters(self.letters, encoded.audio_rows, drafter, written)
            drafter = letters if letters.are_used else drafter
        if head and written and head.language in (written, None):
            path = head.best_path(encoded.audio_rows)
            drafter = path.drafter(token_map)
        if request.draft:
            drafter = SequenceDrafter(request.draft, drafter)
        drafter = searching.adapted(drafter, self.tokenizer, request.settings)
        settings = written or "en", request.settings
        return Task(
            session,
            options,
            drafter,
            token_map,
            path,
            *settings,
            letters,
            audio,
            encoded,
            self.voice,
        )


def _ms_since(moment: float) -> float:
    return 1e3 * (time.perf_counter() - moment)
