"""From recordings to what a letter head learns from: encoder rows as the engine makes them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import Clip
from edge_spec.options import Options
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.text.letters import LETTERS, SPACE, in_letters
from edge_spec.whisper.folding import ROWS_PER_SECOND
from tokenmap_builder.ctc.loss import frames_needed
from tokenmap_builder.ctc.rooms import at_pace, in_a_room

_LONGEST = 25 * SAMPLE_RATE  # so that a slower take still fits the window
_CLEAN_SHARE, _UNMERGED_SHARE = 0.35, 0.2
_ONE_WORD, _TAKES_OF_A_WORD = 1.2 * SAMPLE_RATE, 2
_VOICES_OF_BABBLE = 200
_WORDS_PER_CUT, _MOST_WORDS = 12, 5


class Example(NamedTuple):
    rows: np.ndarray  # float16 [n, width]
    label: np.ndarray  # classes
    clip: Clip
    language: str
    start: float  # in the clip, of the first row; in seconds
    pace: float


class Examples:
    def __init__(self, model: str, language: str | None, threads: int | None, seed: int) -> None:
        self.pipeline = Pipeline(Options(model, language=language, threads=threads))
        self._random, self._talk = np.random.default_rng(seed), list[np.ndarray]()

    def of_clip(self, clip: Clip) -> list[Example]:
        """None if the clip is too long, or has no letters. The model labels one without text."""
        samples, pipeline = read_samples(clip.path), self.pipeline
        if not 0 < len(samples) <= _LONGEST:
            return []
        language = clip.language and pipeline.tokenizer.language_code(clip.language)
        language, text = language or pipeline.request.language, clip.text
        if not text or not language:
            heard = pipeline.recognize(samples, Request(language)).transcript
            language, text = heard.language or "en", text or heard.text
        label = np.array([LETTERS.index(letter) for letter in in_letters(text, language)], np.int64)
        if len(self._talk) < _VOICES_OF_BABBLE and len(samples) > _ONE_WORD:
            self._talk.append(samples)
        count = _TAKES_OF_A_WORD if len(samples) < _ONE_WORD else 1
        return [e for _ in range(count) for e in self._take(samples, label, clip, language)]

    def cuts(self, whole: Example, frames: np.ndarray) -> Iterator[Example]:
        """A few words at a time, as commands are short. `frames` has the row of each letter."""
        spaces = np.flatnonzero(whole.label == SPACE).tolist()
        count = self._random.poisson(len(spaces) / _WORDS_PER_CUT) * (len(spaces) > _MOST_WORDS)
        samples = read_samples(whole.clip.path) if count else np.zeros(0, np.float32)
        powers = step_powers(samples)
        steps = (whole.start + frames / ROWS_PER_SECOND * whole.pace) * SAMPLE_RATE // STEP

        def quietest(space: int) -> int:
            first, last = sorted(steps[[space - 1, space + 1]].clip(0, len(powers) - 1).astype(int))
            return (first + int(powers[first : last + 1].argmin())) * STEP

        for _ in range(count):
            words = self._random.integers(1, _MOST_WORDS + 1)
            first = self._random.integers(len(spaces) - words)
            before, after = spaces[first], spaces[first + words]
            cut = samples[quietest(before) : quietest(after)]
            cut = np.pad(cut, self._random.integers(SAMPLE_RATE // 3, size=2))
            yield from self._take(cut, whole.label[before + 1 : after], whole.clip, whole.language)

    def _take(
        self, samples: np.ndarray, label: np.ndarray, clip: Clip, language: str
    ) -> Iterator[Example]:
        random, engine = self._random, self.pipeline.engine
        samples, pace = at_pace(samples, random)
        if not len(label) or len(samples) < STEP * len(label):
            return
        if random.random() > _CLEAN_SHARE:
            samples = in_a_room(samples, random, self._talk)
        audio = self.pipeline.analysis(samples)
        engine.merge = random.random() > _UNMERGED_SHARE  # type: ignore[attr-defined]
        with engine.working():
            rows = engine.encode(audio.trimmed, fold=True).audio_rows
        if frames_needed(label) < len(rows):
            start = audio.seconds_at(0) * pace
            yield Example(rows.astype(np.float16), label, clip, language, start, pace)
