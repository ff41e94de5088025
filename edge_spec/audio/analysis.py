"""All that is known of a stretch of audio before the model hears it."""

from functools import cached_property

import numpy as np

from edge_spec.audio import speech, trimming
from edge_spec.audio.loudness import Loudness
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.vad import FRAME, at_usual_level

_LEAD_IN = 8 * FRAME  # that the detector needs before a word
_LOWEST_PEAK = 0.03  # -30 dBFS; Whisper takes much quieter speech for silence
_GAP_IN_A_WORD = 5  # frames


class Analysis:
    """Each answer is worked out when it is first asked for."""

    def __init__(self, samples: np.ndarray, trim: bool = True, lift: bool = True) -> None:
        self.loudness, self._trim, self._lift = Loudness(samples), trim, lift

    @cached_property
    def is_voiced(self) -> bool:
        return speech.is_voiced(self.loudness)

    @cached_property
    def has_speech(self) -> bool:
        if speech.has_speech(self.loudness):
            return True
        return self._as_word is not None and speech.has_voice(Loudness(self._as_word))

    @cached_property
    def swells(self) -> bool:
        return speech.swells(self.loudness)

    @cached_property
    def may_be_word(self) -> bool:
        """Whether it is a short sound, cut out closely, that the detector does not rule out."""
        return self._as_word is not None and _may_be_speech(self._as_word)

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
        if self._lift and 0 < (peak := np.ptp(samples) / 2 if len(samples) else 0) < _LOWEST_PEAK:
            samples = (samples - samples.mean()) * np.float32(_LOWEST_PEAK / peak)
        return np.pad(samples, self._margins) if any(self._margins) else samples

    @cached_property
    def onset(self) -> float:
        """From 0 to 1: how far inside speech the sound begins."""
        return trimming.onset(self.loudness.samples[slice(*self.bounds)], not self.bounds[0])

    def seconds_at(self, time: float) -> float:
        """From a time in `trimmed` to one in the stretch."""
        start, end = self.bounds
        return min(max(start - self._margins[0] + time * SAMPLE_RATE, start), end) / SAMPLE_RATE

    @cached_property
    def speech_runs(self) -> list[tuple[float, float]]:
        """In seconds of `trimmed`."""
        return self.speech_between(0, len(self.trimmed) / SAMPLE_RATE, shortest_gap=1)

    @property
    def seconds_of_speech(self) -> float:
        return sum(end - start for start, end in self.speech_runs)

    def speech_between(
        self, start: float, end: float, shortest_gap: int = _GAP_IN_A_WORD
    ) -> list[tuple[float, float]]:
        """Where the detector hears speech in this part of `trimmed`."""
        first = max(int(start * SAMPLE_RATE) - _LEAD_IN, 0)
        sound = self.trimmed[first : int(end * SAMPLE_RATE)]
        spoken = speech.spoken_frames(at_usual_level(sound)) if len(sound) else sound
        found = [
            ((first + begin * FRAME) / SAMPLE_RATE, (first + stop * FRAME) / SAMPLE_RATE)
            for begin, stop in trimming.runs(spoken, shortest_gap)
        ]
        return [(max(begin, start), stop) for begin, stop in found if stop > start]

    @cached_property
    def _margins(self) -> tuple[int, int]:
        samples = self.loudness.samples[slice(*self.bounds)]
        return trimming.margins(samples) if self._trim else (0, 0)

    @cached_property
    def _as_word(self) -> np.ndarray | None:
        margins = trimming.margins(self.loudness.samples)
        return np.pad(self.loudness.samples, margins) if any(margins) else None


def _may_be_speech(sound: np.ndarray) -> bool:
    return bool(speech.spoken_frames(np.pad(at_usual_level(sound), 2 * FRAME)).any())
