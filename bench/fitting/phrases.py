"""Short phrases with their words, from real speech and from synthetic voices.

The `train` and `dev` splits have no speaker in common, and no text file.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import STEP, decibels, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import Clip, find_clips
from edge_spec.options import Options
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.text.letters import LETTERS, SPACE, in_letters
from edge_spec.whisper.folding import ROWS_PER_SECOND
from tokenmap_builder.ctc.loss import aligned_frames

_MOST_WORDS, _PAUSE_DECIBELS = 9, 22
_DIGITS = re.compile(r"((zero|one|two|three|four|five|six|seven|eight|nine)\b ?){3,}")


class Phrase(NamedTuple):
    samples: np.ndarray
    text: str  # in lower case, without punctuation
    source: str
    language: str = "en"


class Recorded:
    """Endless draws from the recordings of one split."""

    def __init__(self, data: Path, split: str, random: Random) -> None:
        self._random, self._pipeline = random, Pipeline(Options("base", threads=1))
        assert self._pipeline.letters
        self._head = self._pipeline.letters.head
        speech = find_clips(data / "speech" / f"{split}.jsonl")
        self.read = [clip for clip in speech if clip.row["source"] == "librispeech"]
        learners = [clip for clip in speech if clip.row["source"] != "librispeech"]
        self.learners = self._whole([c for c in learners if not _DIGITS.fullmatch(c.row["text"])])
        self.digits = self._whole([c for c in learners if _DIGITS.fullmatch(c.row["text"])])
        self.words = self._whole(find_clips(data / "words" / f"{split}.jsonl"))
        self.readers = (each for clip in self._endless(self.read) for each in self._cuts(clip))
        self.single_digits = (
            phrase._replace(samples=phrase.samples[start:end], text=word, source="cut digits")
            for phrase in self.digits
            for word, (start, end) in zip(
                phrase.text.split(), pairwise(self.boundaries(phrase)), strict=True
            )
            if random.random() < 0.5
        )

    def boundaries(self, phrase: Phrase) -> list[int]:
        """In samples: the start, the quietest moment between each two words, and the end."""
        label, frames = self._aligned(phrase)
        powers = step_powers(phrase.samples)
        steps = (frames // STEP).clip(0, len(powers) - 1)
        gaps = (sorted(steps[[at - 1, at + 1]]) for at in np.flatnonzero(label == SPACE))
        quietest = [int(a + powers[a : b + 1].argmin()) * STEP for a, b in gaps]
        return [0, *quietest, len(phrase.samples)]

    def _aligned(self, phrase: Phrase) -> tuple[np.ndarray, np.ndarray]:
        engine = self._pipeline.engine
        label = np.array([LETTERS.index(each) for each in in_letters(phrase.text, "en")])
        with engine.working():
            rows = engine.encode(phrase.samples, fold=True).audio_rows
            log_probs = self._head.log_probs(rows)[:, : len(LETTERS)]
        return label, aligned_frames(log_probs, label) * (SAMPLE_RATE // ROWS_PER_SECOND)

    def _cuts(self, clip: Clip) -> list[Phrase]:
        """A few words of a read sentence, between pauses, so that they sound whole."""
        whole = Phrase(read_samples(clip.path), clip.row["text"], "readers")
        words, bounds = whole.text.split(), self.boundaries(whole)
        levels = decibels(step_powers(whole.samples))
        is_quiet = levels < np.percentile(levels, 90) - _PAUSE_DECIBELS
        around = [is_quiet[max(at // STEP - 4, 0) : at // STEP + 5] for at in bounds[1:-1]]
        pauses = [0, *(n for n, quiet in enumerate(around, 1) if quiet.sum() >= 5), len(words)]
        return [
            whole._replace(samples=whole.samples[bounds[a] : bounds[b]], text=" ".join(words[a:b]))
            for a, b in pairwise(pauses)
            if b - a <= _MOST_WORDS and bounds[b] - bounds[a] > SAMPLE_RATE / 3
        ]

    def _whole(self, clips: list[Clip]) -> Iterator[Phrase]:
        for clip in self._endless(clips):
            source = "learners" if "source" in clip.row else "words"
            yield Phrase(read_samples(clip.path), clip.row["text"], source)

    def _endless(self, clips: list[Clip]) -> Iterator[Clip]:
        while True:
            yield from self._random.sample(clips, len(clips))
