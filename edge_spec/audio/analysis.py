"""All that is known of a stretch of audio before the model hears it."""

from functools import cached_property

import numpy as np

from edge_spec.audio import speech, trimming
from edge_spec.audio.loudness import Loudness
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.vad import FRAME, at_usual_level


class Analysis:
    """Each answer is worked out when it is first asked for."""

    def __init__(self, samples: np.ndarray, trim: bool = True) -> None:
        self.loudness, self._trim = Loudness(samples), trim

    @cached_property
    def has_speech(self) -> bool:
        if speech.has_speech(self.loudness):
            return True
        samples = self.loudness.samples
        padded = trimming.with_margins(samples)
        return len(padded) > len(samples) and speech.has_voice(Loudness(padded))

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The start and end, in samples, of what is worth encoding."""
        if not self._trim:
            return 0, len(self.loudness.samples)
        return trimming.speech_bounds(self.loudness, _may_be_speech)

    @cached_property
    def trimmed(self) -> np.ndarray:
        """What is encoded."""
        samples = self.loudness.samples[slice(*self.bounds)]
        return trimming.with_margins(samples) if self._trim else samples

    @cached_property
    def seconds_of_speech(self) -> float:
        return speech.speech_frames(at_usual_level(self.trimmed)) * FRAME / SAMPLE_RATE


def _may_be_speech(sound: np.ndarray) -> bool:
    return bool(speech.speech_frames(np.pad(at_usual_level(sound), 2 * FRAME)))
