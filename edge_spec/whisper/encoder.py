"""Whisper's encoder on our kernels, over the rows that folding and merging keep."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import GELU, MOST_KEYS, aligned, key_memory
from edge_spec.kernels.program import KeyRange, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper import folding
from edge_spec.whisper.blocks import Blocks
from edge_spec.whisper.mel import MOST_FRAMES, Spectrogram
from edge_spec.whisper.merging import Merging


def _three_frames(frames: np.ndarray, stride: int) -> np.ndarray:
    """A view whose rows are three consecutive frames: a convolution's inputs, with no copy."""
    channels = frames.shape[1]
    return sliding_window_view(frames.reshape(-1), 3 * channels)[:: stride * channels]


class Encoder:
    def __init__(self, weights: Weights, padding: Weights | None, team: Team) -> None:
        """Without the stored `padding`, it encodes the full window only."""
        width = weights.width
        self.spectrogram = Spectrogram(weights, team)
        self._can_fold = padding is not None
        self._stretches = padding["stretches"] if padding else folding.stretches()
        self._frames, self._convolved, self._rows = new_span(), new_span(), new_span()
        self._mel = aligned((MOST_FRAMES + 2, self.spectrogram.bins))  # a zero frame at each end
        self._keys, self._early_steps = KeyRange(), 0
        self._merging = Merging(weights.layers, self._rows, self._keys)

        self.program = program = Program(team)
        blocks, rows = Blocks(program, weights, MOST_KEYS), self._rows
        smoothed = aligned((MOST_FRAMES + 1, width))  # after a zero frame
        projected, attended = aligned((MOST_KEYS, 3 * width)), aligned((MOST_KEYS, width))
        memory = key_memory(width)
        self._keys_and_values, self.output = projected[:, width:], attended
        self.residual = blocks.x  # the output before its layer norm

        mel = _three_frames(self._mel, 1)
        program.multiply_floats(self._frames, mel, weights.floats("conv1"), smoothed[1:], GELU)
        frames = _three_frames(smoothed, 2)
        program.linear(self._convolved, frames, blocks.int8, weights.int8("conv2"), attended, GELU)
        program.add(
            "embed_audio",
            rows,
            48,
            features=attended,
            feature_span=self._convolved,
            encodings=weights["positions"],
            width=width,
            out=blocks.x,
        )
        for layer in range(weights.layers):
            stored = padding[f"{layer}.self"] if padding else None
            blocks.enter(rows, f"{layer}.self", projected)
            program.store_keys(rows, self._keys_and_values, memory)
            program.attend_audio(rows, projected, stored, memory, self._keys, attended)
            blocks.leave(rows, f"{layer}.self", attended)
            self._merging.add_step(program, blocks.x)
            blocks.feed_forward(rows, layer)
            if layer + 1 == weights.layers * 2 // 3:
                program.plain_norm(rows, blocks.x, self.output)
                self._early_steps = len(program.steps)
        norm = weights["norm"]
        program.add("layer_norm", rows, 48, x=blocks.x, width=width, norm=norm, out=self.output)

    def encode(self, samples: np.ndarray, fold: bool, merge: bool) -> tuple[np.ndarray, np.ndarray]:
        """The window's first rows, or all of them, for up to 30 s of 16 kHz samples.

        With them come their sizes: see merging.py. Both are valid until the next call.
        """
        self.begin(samples, fold, merge)
        return self.finish()

    def begin(self, samples: np.ndarray, fold: bool, merge: bool) -> tuple[np.ndarray, np.ndarray]:
        """As `encode`, with two thirds of the layers: what an early head hears."""
        self.prepare(samples, fold and self._can_fold, merge)
        self.program.run(0, self._early_steps)
        return self.output[: self._rows[1]], self._merging.sizes

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        self.program.run(self._early_steps)
        return self.output[: self._rows[1]], self._merging.sizes

    def trace(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        """Encode the full window, pausing at each layer's keys and values, [rows, 2 * width]."""
        self.prepare(samples, fold=False, merge=False)
        for index, step in enumerate(self.program.steps):
            self.program.run(index, index + 1)
            if step.kernel == "store_keys":
                yield self._keys_and_values

    def prepare(self, samples: np.ndarray, fold: bool, merge: bool) -> None:
        """All that comes before the program."""
        frames = self.spectrogram.compute(samples, self._mel[1:])
        # The padding is zeros in the mel domain, as in faster-whisper. Two rows past the audio
        # the convolutions see nothing else, so that row serves for all the rest.
        convolved = min((frames + 1) // 2 + 2, folding.WINDOW_ROWS)
        self._mel[1 + frames : 2 + 2 * convolved] = 0
        rows = folding.rows_to_encode(frames // 2) if fold else folding.WINDOW_ROWS
        self._frames[1], self._convolved[1], self._rows[1] = 2 * convolved, convolved, rows
        self._keys.select(folding.padding_bias(self._stretches, rows), rows)
        self._merging.reset(merge)
