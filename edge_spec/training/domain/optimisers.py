"""Moves weights along a gradient, in place. A domain's head needs no torch."""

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
