"""Whisper's log-mel spectrogram, for the real audio only, as two matrix products."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_spec.audio.filterbank import FREQUENCIES, HOP, WINDOW
from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import GROUP, SQUARE, aligned, round_up
from edge_spec.kernels.program import Program, new_span
from edge_spec.kernels.team import Team

MOST_FRAMES = 3000
SAMPLES_PER_ROW = 2 * HOP  # of the encoder


class Spectrogram:
    def __init__(self, weights: Weights, team: Team) -> None:
        self.bins = weights["conv1.weights"].shape[1] // 3
        self._samples = aligned((MOST_FRAMES + 1) * HOP + WINDOW)
        self._power = aligned((MOST_FRAMES + 1, round_up(self.bins, GROUP)))
        self._frames = new_span()
        squares = aligned((MOST_FRAMES + 1, round_up(2 * len(FREQUENCIES), GROUP)))
        windows = sliding_window_view(self._samples, WINDOW)[::HOP]
        self.program = program = Program(team)
        program.multiply_floats(self._frames, windows, weights.floats("fourier"), squares, SQUARE)
        program.multiply_floats(self._frames, squares, weights.floats("filters"), self._power)

    def compute(self, samples: np.ndarray, out: np.ndarray) -> int:
        """Write [frames, bins] to the start of `out`, and return the number of frames."""
        frames, half = len(samples) // HOP, WINDOW // 2
        # As faster-whisper frames it: one hop of zeros is appended, and both ends are mirrored.
        padded = self._samples[: len(samples) + HOP + WINDOW]
        padded[half : half + len(samples)] = samples
        padded[half + len(samples) :] = 0
        padded[:half] = padded[2 * half : half : -1]
        padded[-half:] = padded[-half - 2 : -2 * half - 2 : -1]
        self._frames[1] = frames + 1
        self.program.run()

        levels = np.log10(np.maximum(self._power[: frames + 1, : self.bins], 1e-10))
        np.maximum(levels, levels.max() - 8, out=levels)
        np.add(levels[:frames] * 0.25, 1, out=out[:frames])
        return frames
