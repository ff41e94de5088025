"""Two ways to move weights along a gradient, in place."""

import math

import numpy as np


class Adam:
    _MOMENTUM, _MEMORY = 0.9, 0.99

    def __init__(self, values: np.ndarray) -> None:
        self._values, self._count = values, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def take(self, gradient: np.ndarray, rate: float) -> None:
        """Move the values one step, using up `gradient` as scratch space."""
        self._count += 1
        # Both averages are kept as plain decaying sums, and `rate` makes up for it.
        rate *= (1 - self._MOMENTUM) / (1 - self._MOMENTUM**self._count)
        rate *= math.sqrt((1 - self._MEMORY**self._count) / (1 - self._MEMORY))
        self._mean *= self._MOMENTUM
        self._mean += gradient
        self._square *= self._MEMORY
        self._square += np.square(gradient, out=gradient)
        step = np.sqrt(self._square, out=gradient)
        step += 1e-6
        np.divide(self._mean, step, out=step)
        step *= rate
        self._values -= step


class Muon:
    """For a hidden matrix: momentum, with all its singular values brought near 1.

    The encoder's rows vary far more in some directions than in others. This learns from all of
    them at one pace, so it needs fewer steps than Adam.
    """

    _MOMENTUM = 0.9
    _NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # from Jordan et al., 2024

    def __init__(self, values: np.ndarray) -> None:
        self._values, self._mean = values, np.zeros_like(values)

    def take(self, gradient: np.ndarray, rate: float) -> None:
        self._mean *= self._MOMENTUM
        self._mean += gradient
        step = gradient + self._MOMENTUM * self._mean
        step /= np.linalg.norm(step) + 1e-12
        a, b, c = self._NEWTON_SCHULZ
        for _ in range(4):
            square = step @ step.T
            step = a * step + (b * square + c * (square @ square.T)) @ step
        self._values -= rate * step
