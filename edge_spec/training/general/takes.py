"""What a head learns from: a few words in some room, as the encoder's rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.text.letters import in_letters
from edge_spec.training import augmentation
from edge_spec.training.augmentation import Surroundings
from edge_spec.training.general.transcripts import Transcript

_CLEAN_SHARE, _TIGHT_SHARE, _UNMERGED_SHARE = 0.22, 0.12, 0.15
_WHISPERED_SHARE, _CLIPPED_SHARE, _LOSSY_SHARE, _SOUND_ALONE_SHARE = 0.04, 0.05, 0.04, 0.02
_ONE_WORD, _TAKES_OF_A_WORD = 1.2 * SAMPLE_RATE, 3
_SHORT_SHARE, _SHORT, _LONG = 0.35, (1, 4), (5, 16)  # words in a take


class Take(NamedTuple):
    rows: np.ndarray  # float16 [n, width]
    language: str
    letters: str
    phonemes: str | None  # None if they are not known


class Studio:
    """It records clips anew. `talk` is speech to make babble of."""

    def __init__(
        self,
        pipeline: Pipeline,
        around: Surroundings,
        talk: Sequence[np.ndarray],
        seed: int,
        is_early: bool = False,
    ) -> None:
        self._pipeline, self._around, self._talk, self._is_early = pipeline, around, talk, is_early
        self._random = np.random.default_rng(seed)

    def plain(self, transcript: Transcript) -> Iterator[Take]:
        """The whole clip as it is, with each word's usual pronunciation."""
        return self._take(transcript.samples, transcript, slice(None))

    def varied(self, transcript: Transcript) -> Iterator[Take]:
        """All its words, a few at a time, as commands are short."""
        samples, random, cuts = transcript.samples, self._random, transcript.cuts
        for _ in range(_TAKES_OF_A_WORD if len(samples) < _ONE_WORD else 1):
            start = 0
            while start < len(transcript.words):
                count = int(random.integers(*_SHORT if random.random() < _SHORT_SHARE else _LONG))
                end = min(start + count, len(transcript.words))
                sound = self._heard(samples[cuts[start] : cuts[end]])
                yield from self._take(sound, transcript, slice(start, end))
                start = end
        if self._around.sounds and random.random() < _SOUND_ALONE_SHARE:
            yield from self._take(self._around.sound(2 * SAMPLE_RATE, random), transcript, slice(0))

    def _heard(self, speech: np.ndarray) -> np.ndarray:
        random = self._random
        if len(speech) < SAMPLE_RATE // 10:  # a word that is swallowed
            return speech[:0]
        speech = augmentation.at_pace(speech, random)[0]
        if random.random() < _WHISPERED_SHARE:
            speech = augmentation.whispered(speech, random)
        if random.random() > _TIGHT_SHARE:
            speech = np.pad(speech, random.integers(SAMPLE_RATE // 3, size=2))
        if random.random() > _CLEAN_SHARE:
            speech = augmentation.in_a_room(speech, random, self._talk, self._around)
        if random.random() < _CLIPPED_SHARE:
            speech = augmentation.clipped(speech, random)
        if random.random() < _LOSSY_SHARE:
            speech = augmentation.with_lost_blocks(speech, random)
        return speech.astype(np.float32)

    def _take(self, samples: np.ndarray, transcript: Transcript, words: slice) -> Iterator[Take]:
        if len(samples) < SAMPLE_RATE // 10:
            return
        engine, language = self._pipeline.engine, transcript.language
        engine.merge = self._random.random() > _UNMERGED_SHARE  # type: ignore[attr-defined]
        with engine.working():
            trimmed = self._pipeline.analysis(samples).trimmed
            rows = engine.encode(trimmed, True, lambda _: self._is_early).audio_rows
        letters = in_letters(" ".join(transcript.words[words]), language)
        phonemes = "".join(own[0] for own in transcript.sounds[words])
        if len(rows) > 1:
            own = phonemes if transcript.sounds else None
            yield Take(rows.astype(np.float16), language, letters, own)
