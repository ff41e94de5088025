"""From at most 30 s of samples to a result. The parts are wired together here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.ctc import CtcHead
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.letters import LetterModel, Letters, early_head_of, head_of, size_of
from edge_spec.drafting.pieces import Pieces
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.engines.native import NativeEngine
from edge_spec.engines.protocol import Encoded, Engine, IsEnough
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels import cpu
from edge_spec.kernels.proving import proven_library
from edge_spec.kernels.team import Team
from edge_spec.options import Options
from edge_spec.pipeline import assembly, presence, result, searching
from edge_spec.pipeline.limits import is_suspect
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.segments import segments_of, with_words, word_units
from edge_spec.pipeline.task import Decoding, Task
from edge_spec.results import ACCEPT, Segment, Stats, Transcript
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.tree import Tree
from edge_spec.whisper.tokenizer import load_tokenizer

if TYPE_CHECKING:
    from edge_spec.commands.interpreter import Interpreter
    from edge_spec.commands.verdict import Judgement, Scored
    from edge_spec.commands.voice import Voice
    from edge_spec.pipeline.grammar_mode import GrammarMode


class Recognition(NamedTuple):
    transcript: Transcript
    encoded: Encoded | None = None  # None if there was no speech, or the encoder stopped early
    breaks_off: bool = False  # the audio after the last segment should be heard again
    judgement: "Judgement | None" = None
    interpreter: "Interpreter | None" = None  # with what the judgement rests on


@dataclass
class _Heard:
    """The work on one stretch, as far as it has come."""

    audio: Analysis
    request: Request
    token_map: Any
    stats: Stats
    languages: dict[str, float] = field(default_factory=dict)  # if it was detected
    encoded: Encoded | None = None
    early: Letters | None = None
    interpreter: "Interpreter | None" = None
    decoding: Decoding | None = None  # None if it is no speech
    segments: list[Segment] = field(default_factory=list)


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
            grammar = self._grammar_mode.prepare(options.grammar, options.language)
            self.request = self.request.changed(tokenizer, grammar=grammar)

    def recognize(self, samples: np.ndarray, request: Request, offset: int = 0) -> Recognition:
        """`offset` is the first sample's index in its recording."""
        began, stats = time.perf_counter(), Stats()
        token_map = self.maps.current() if self.maps else None
        given = self._known_language(request, token_map)
        audio, request = self.analysis(samples), replace(request, language=given)
        self.check(request)
        heard = _Heard(audio, request, token_map, stats)
        with self.engine.working():  # the threads take as long to wake as this check takes
            if presence.is_worth_decoding(audio) or (self._has_phonemes(request) and audio.swells):
                self._hear(heard)
        if not heard.decoding:
            stats.total_ms = _ms_since(began)
            reason = "no_speech" if len(samples) else "empty_audio"
            silent = result.silent(given, stats, reason, judged=bool(request.grammar))
            return Recognition(silent, interpreter=heard.interpreter)

        best = heard.decoding.best
        segments = [segment.shifted(offset / SAMPLE_RATE) for segment in heard.segments]
        language = heard.request.language
        transcript = result.spoken(heard.decoding, self.tokenizer, language, segments, stats)
        if request.grammar:
            transcript = self._grammar_mode.settled(transcript, request)
            is_sentence = " " in transcript.text and not transcript.is_reply  # as in the fit
            if transcript.can_go_on and is_sentence and heard.interpreter:
                transcript = replace(transcript, chance_of_more=heard.interpreter.chance_of_more())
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
        grounds = heard.decoding.judgement, heard.interpreter
        return Recognition(transcript, heard.encoded, breaks_off, *grounds)

    def rescore(
        self, audio: Analysis, request: Request, earlier: Sequence["Scored"], stats: Stats
    ) -> "tuple[Judgement | None, Interpreter | None]":
        """As the second model, for a command that the first doubts."""
        if request.language not in self.tokenizer.languages:
            return None, None
        plain, encoded = request.plain, self.encode(audio, self.options.fold, stats)
        letters = self._letters(self.letters, encoded, plain, None)
        interpreter = self._grammar_mode.interpreter(plain, audio, encoded, letters, None)
        assert interpreter
        primer = self._grammar_mode.primer(plain, interpreter)
        session, clock = self._open(encoded, plain, primer, stats), time.perf_counter()
        tree = Tree(session, replace(self.search_options(plain, encoded.seconds), primer=primer))
        _, judgement = interpreter.by_decoder(tree, None, earlier)
        stats.decode_ms += _ms_since(clock)
        stats.passes += session.passes
        stats.second_opinions += 1
        return judgement if judgement.ranked or judgement.parts else None, interpreter

    def encode(
        self, audio: Analysis, fold: bool, stats: Stats, is_enough: IsEnough | None = None
    ) -> Encoded:
        began, decoding = time.perf_counter(), stats.decode_ms
        encoded = self.engine.encode(audio.trimmed, fold, is_enough)
        stats.encodes += 1
        stats.encode_ms += _ms_since(began) - (stats.decode_ms - decoding)
        return encoded

    def learn(self, result: Transcript) -> None:
        """With a grammar, what is not accepted is the talk in the room, which must not be kept."""
        if self.maps and result.verdict in (None, ACCEPT) and not result.is_reply:
            self.maps.learn(result.free_text, result.tokens)

    @cached_property
    def early_head(self) -> LetterModel | None:
        weights = self.letters and self._size and early_head_of(self._size)
        return (
            LetterModel(weights, self.tokenizer, self.letters.team)
            if self.letters and weights
            else None
        )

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
            session = self.engine.open(self.encode(audio, self.options.fold, Stats()))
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
    def _grammar_mode(self) -> "GrammarMode":
        from edge_spec.pipeline.grammar_mode import GrammarMode

        if not self.kernels:
            raise EdgeSpecError(
                "The reference engine cannot search a grammar. Leave the grammar out, "
                "or choose the native or ctranslate2 engine."
            )
        return GrammarMode(self.tokenizer, self._size, self.options.caution)

    @cached_property
    def _size(self) -> str | None:
        """Whose weights the verdict takes. They were fitted with the bundled heads."""
        return size_of(self.folder) if isinstance(self.options.letters, bool) else None

    def _known_language(self, request: Request, token_map: Any) -> str | None:
        if (language := request.spoken_language(self.tokenizer)) or request.settings.languages:
            return language
        return (token_map and token_map.language) or (self._head and self._head.language) or None

    def _hear(self, heard: _Heard) -> None:
        """Each stage is cheaper than the next, and may end the work."""
        audio, stats, token_map = heard.audio, heard.stats, heard.token_map
        is_faint = not presence.is_worth_decoding(audio)
        passes_early = partial(self._passes_early, heard) if heard.request.grammar else None
        for fold in (self.options.fold, False):
            encoded = self.encode(audio, fold, stats, passes_early)
            if heard.decoding:
                stats.early_exits += 1
                return
            heard.encoded, request, session = encoded, heard.request, None
            if not request.language:
                session, clock = self._open(encoded, request, (), stats), time.perf_counter()
                heard.languages = self.detect_language(session, request)
                heard.request = request = replace(request, language=next(iter(heard.languages)))
                stats.decode_ms += _ms_since(clock)
            letters = self._letters(self.letters, encoded, request, token_map, heard.early)
            if request.grammar and self._passes(heard, encoded, letters):
                return
            if is_faint and not (heard.interpreter and heard.interpreter.is_near):
                return
            primer = () if session else self._primer(request, heard.interpreter)
            session = session or self._open(encoded, request, primer, stats)
            clock = time.perf_counter()
            task = self._task(encoded, session, request, token_map, letters)
            first = self._decode(task, request, encoded.seconds, heard.interpreter, primer)
            best, no_speech_prob = first.best, self.engine.no_speech_prob(session)
            stats.decode_ms += _ms_since(clock)
            stats.drafted += best.drafted
            stats.accepted += sum(best.runs)
            text = self.tokenizer.decode(best.tokens).strip()
            is_understood = bool(first.judgement and first.judgement.is_understood)
            is_speech = presence.is_speech(audio, no_speech_prob, best.confidence, is_understood)
            if is_understood or not (
                is_speech and encoded.folded and is_suspect(best, text, audio)
            ):
                break
            stats.passes += session.passes
            stats.full_window_retries += 1

        clock, no_speech_prob = time.perf_counter(), no_speech_prob or 0.0
        decode = self.tokenizer.decode
        if is_speech and (last := searching.with_fallback(task, first, no_speech_prob, decode)):
            if request.called:
                last = replace(last, best=_after_the_phrase(last.best, request.called, self.pieces))
            facts: Any = {"no_speech_prob": no_speech_prob, "temperature": last.temperature}
            segments = [
                replace(each, **facts) for each in segments_of(last.best, self.tokenizer, audio)
            ]
            if request.settings.word_timestamps and segments:
                segments = self._with_words(segments, audio, encoded, task, request)
            heard.decoding, heard.segments = last, segments
        stats.decode_ms += _ms_since(clock)
        stats.passes += task.session.passes
        if heard.decoding and self._second and (judgement := heard.decoding.judgement):
            doubts = self._grammar_mode.doubts(judgement)
            again = self._second.rescore(audio, request, doubts, stats)[0] if doubts else None
            heard.decoding = replace(heard.decoding, judgement=again or judgement)

    def _passes_early(self, heard: _Heard, encoded: Encoded) -> bool:
        """The gate stays shut here for a voice, whose print needs the whole encoder."""
        heard.early = self._letters(self.early_head, encoded, heard.request, None)
        is_open = heard.early and self._has_gate(heard.request) and not self.voice
        return bool(is_open) and self._passes(heard, encoded, heard.early)

    def _passes(self, heard: _Heard, encoded: Encoded, letters: Letters | None) -> bool:
        """Whether a head is sure of a command."""
        mode, request, clock = self._grammar_mode, heard.request, time.perf_counter()
        if heard.interpreter and not self.voice:
            heard.interpreter = heard.interpreter.with_letters(letters)
        else:
            heard.interpreter = mode.interpreter(request, heard.audio, encoded, letters, self.voice)
        if heard.interpreter and self._has_gate(request):
            heard.decoding = mode.by_head(heard.interpreter)
        if heard.decoding:
            heard.segments = segments_of(heard.decoding.best, self.tokenizer, heard.audio)
        heard.stats.decode_ms += _ms_since(clock)
        return bool(heard.decoding)

    def _primer(self, request: Request, interpreter: "Interpreter | None") -> Sequence[int]:
        return self._grammar_mode.primer(request, interpreter) if request.grammar else ()

    def _has_phonemes(self, request: Request) -> bool:
        """With a grammar, such a head can hear a command that the detector misses."""
        spoken = self.letters.phoneme_languages if self.letters and request.grammar else ()
        return request.written_language in spoken

    def _has_gate(self, request: Request) -> bool:
        """Guided mode tells whether the decoder's own words are in its domain."""
        return self.options.gate and self.options.mode != "guided" and not request.needs_the_decoder

    def _decode(
        self,
        task: Task,
        request: Request,
        seconds: float,
        interpreter: "Interpreter | None",
        primer: Sequence[int],
    ) -> Decoding:
        mode = self._mode if request.writes_plainly else searching.exact
        if not request.grammar:
            return mode(task)
        plain = task.options if request.is_plain else self.search_options(request.plain, seconds)
        plain = replace(plain, primer=primer)
        return self._grammar_mode.by_decoder(task, request, interpreter, mode, plain)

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

    def _open(self, encoded: Encoded, request: Request, primer: Sequence[int], stats: Stats) -> Any:
        began = time.perf_counter()
        session = self.engine.open(encoded, request.settings.suppress_tokens, primer)
        stats.projection_ms += _ms_since(began) if self.kernels else 0
        stats.encode_ms += _ms_since(began)
        return session

    def _letters(
        self,
        head: LetterModel | None,
        encoded: Encoded,
        request: Request,
        token_map: Any,
        early: Letters | None = None,
    ) -> Letters | None:
        if not (head and head.lexicon(request.written_language)):
            return None
        return Letters(head, encoded.audio_rows, token_map, request.written_language, early)

    def _task(
        self,
        encoded: Encoded,
        session: Any,
        request: Request,
        token_map: Any,
        letters: Letters | None,
    ) -> Task:
        options, written = self.search_options(request, encoded.seconds), request.written_language
        drafter: Drafter | None = letters if letters and letters.are_used else token_map
        head, path = self._head, None
        if head and written and head.language in (written, None):
            path = head.best_path(encoded.audio_rows)
            drafter = path.drafter(token_map)
        if request.draft:
            drafter = SequenceDrafter(request.draft, drafter)
        drafter = searching.adapted(drafter, self.tokenizer, request.settings)
        settings = written or "en", request.settings
        return Task(session, options, drafter, token_map, path, *settings, letters)


def _after_the_phrase(text: Hypothesis, phrase: str, pieces: Pieces) -> Hypothesis:
    from edge_spec.commands.utterance import opening_words

    words = word_units(text.tokens, pieces, unspaced=False)
    _, count = opening_words(phrase, [each.text for each in words])
    first = words[count].first if count < len(words) else len(text.tokens)
    return replace(text, tokens=text.tokens[first:], log_probs=text.log_probs[first:] or [0.0])


def _ms_since(moment: float) -> float:
    return 1e3 * (time.perf_counter() - moment)
