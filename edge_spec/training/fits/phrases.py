"""Short phrases with their words, from real speech and from synthetic voices.

The `train` and `dev` splits have no speaker in common with each other, or with the heads.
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
from edge_spec.commands.posteriors import Posteriors
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.text.words import UNSPACED_LANGUAGES, split_words
from edge_spec.training.general.transcripts import cuts_of
from edge_spec.training.splits import LANGUAGES, for_fits

_MOST_WORDS, _PAUSE_DECIBELS = 9, 22
_DIGITS = re.compile(r"((zero|one|two|three|four|five|six|seven|eight|nine)\b ?){3,}")


class Phrase(NamedTuple):
    samples: np.ndarray
    text: str  # in lower case, without punctuation
    source: str
    language: str = "en"


def recorded_abroad(data: Path, split: str) -> list[tuple[Phrase, Path]]:
    """Short sentences in other languages, with no samples yet. The heads are too sure of the
    `train` files of their own languages."""
    left_out = {"en", *UNSPACED_LANGUAGES, *(LANGUAGES if split == "train" else ())}
    found = []
    for clip in find_clips(data / "languages" / f"{split}.jsonl"):
        words, language = split_words(clip.row["text"].lower()), clip.row["language"]
        if language not in left_out and 1 < len(words) <= _MOST_WORDS:
            found.append((Phrase(np.zeros(0), " ".join(words), "abroad", language), clip.path))
    return found


class Recorded:
    """Endless draws from the recordings of one split."""

    def __init__(self, data: Path, split: str, random: Random) -> None:
        self._random, self._pipeline = random, Pipeline(Options("base", threads=1))
        speech = for_fits(data, "speech", split)
        self.read = [clip for clip in speech if clip.row["source"] == "librispeech"]
        learners = [clip for clip in speech if clip.row["source"] != "librispeech"]
        self.learners = self._whole([c for c in learners if not _DIGITS.fullmatch(c.row["text"])])
        self.digits = self._whole([c for c in learners if _DIGITS.fullmatch(c.row["text"])])
        self.words = self._whole(for_fits(data, "words", split))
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
        engine, head = self._pipeline.engine, self._pipeline.letters
        assert head and (lexicon := head.lexicon("en"))
        with engine.working():
            logits = head.head.logits(engine.encode(phrase.samples, fold=True).audio_rows)
        behind = Posteriors.of_audio(logits, lexicon, head).behind
        path = head.aligner.align(behind, lexicon.of_sentence(phrase.text), lexicon.symbols)
        assert path, phrase.text
        return cuts_of(path, phrase.samples)

    def pauses(self, phrase: Phrase, bounds: list[int]) -> list[int]:
        """The words that follow one."""
        levels = decibels(step_powers(phrase.samples))
        is_quiet = levels < np.percentile(levels, 90) - _PAUSE_DECIBELS
        around = [is_quiet[max(at // STEP - 4, 0) : at // STEP + 5] for at in bounds[1:-1]]
        return [n for n, quiet in enumerate(around, 1) if quiet.sum() >= 5]

    def _cuts(self, clip: Clip) -> list[Phrase]:
        """A few words of a read sentence, between pauses, so that they sound whole."""
        whole = Phrase(read_samples(clip.path), clip.row["text"], "readers")
        words, bounds = whole.text.split(), self.boundaries(whole)
        pauses = [0, *self.pauses(whole, bounds), len(words)]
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
