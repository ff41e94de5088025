"""Power over time: what splitting, trimming and the search for speech all start from."""

from functools import cached_property

import numpy as np

from edge_spec.audio.vad import FRAME

STEP = 160  # samples: 10 ms


class Loudness:
    """A stretch's samples, and their power at each grain. Each is measured once, if at all."""

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples

    @cached_property
    def steps(self) -> np.ndarray:
        return step_powers(self.samples)

    @cached_property
    def frames(self) -> np.ndarray:
        return step_powers(self.samples, FRAME)

    def slope(self, first_step: int) -> np.ndarray:
        """It shows a soft hiss, such as "f" or "s", that hum or rumble would cover."""
        return step_powers(np.diff(self.samples[first_step * STEP :]))


def step_powers(samples: np.ndarray, step: int = STEP) -> np.ndarray:
    """The variance of each whole step. A microphone's constant offset is no sound."""
    steps = samples[: len(samples) // step * step].reshape(-1, step)
    centred = steps - steps[:, :1]
    means = np.einsum("ij->i", centred) / step
    return np.maximum(np.einsum("ij,ij->i", centred, centred) / step - means * means, 0)


def decibels(powers: np.ndarray) -> np.ndarray:
    return 10 * np.log10(powers + 1e-20)


def extended(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """`values` with the first and the last repeated."""
    return values.take(np.arange(-before, len(values) + after), mode="clip")


def smoothed(values: np.ndarray, width: int) -> np.ndarray:
    """The mean of the `width` values around each one."""
    padded = extended(values, width // 2, (width - 1) // 2)
    return np.convolve(padded, np.full(width, 1 / width), mode="valid")
