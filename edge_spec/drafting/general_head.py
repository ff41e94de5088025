"""The general head: a small network that hears letters and phonemes in the frozen encoder's rows.

Rows are standardised and taken in pairs. A linear layer makes each pair a frame, residual blocks
mix each frame with its two neighbours, and the last layer scores the symbols of both rows.
"""

from typing import NamedTuple

import numpy as np

from edge_spec.drafting.ctc_file import LetterWeights, windows
from edge_spec.kernels.layout import ADD, GELU, LETTER_CLASSES, aligned
from edge_spec.kernels.program import Int8Matrix, Int8Rows, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.text.letters import LETTERS
from edge_spec.text.phonemes import PHONEMES
from edge_spec.whisper.folding import WINDOW_ROWS


class Logits(NamedTuple):
    """A row for every 20 ms. A head with letters alone has no columns of phonemes."""

    letters: np.ndarray
    phonemes: np.ndarray
    early: np.ndarray | None = None  # the phonemes of an early head

    def of_frames(self, frames: list[int]) -> "Logits":
        return Logits._make(None if each is None else each[frames] for each in self)


class GeneralHead:
    def __init__(self, weights: LetterWeights, team: Team) -> None:
        arrays = weights.arrays
        self._mean, self._gain = arrays["mean"], arrays["gain"]

        def matrix(name: str) -> Int8Matrix:
            return Int8Matrix.pack(*(arrays[f"{name}.{a}"] for a in ("weights", "scales", "bias")))

        frames, width = WINDOW_ROWS // 2, len(arrays["in.bias"])
        self._rows, self._span = aligned((WINDOW_ROWS, len(self._mean))), new_span()
        self._normed = aligned((frames + 2, width))  # a zero frame at each end
        self._logits = aligned((WINDOW_ROWS, len(arrays["out.bias"]) // 2))
        pairs, x, hidden = self._rows.reshape(frames, -1), *aligned((2, frames, width))
        int8, span = Int8Rows(frames, max(pairs.shape[1], 3 * width)), self._span

        self._program = program = Program(team)
        program.linear(span, pairs, int8, matrix("in"), x)
        for block in range(sum(name.endswith("mix.bias") for name in arrays)):
            program.plain_norm(span, x, self._normed[1:])
            around = windows(self._normed, 3, 1)
            program.linear(span, around, int8, matrix(f"{block}.mix"), hidden, GELU)
            program.linear(span, hidden, int8, matrix(f"{block}.back"), x, ADD)
        program.plain_norm(span, x, hidden)
        program.linear(span, hidden, int8, matrix("out"), self._logits.reshape(frames, -1))

    def logits(self, rows: np.ndarray) -> Logits:
        """For the audio's own encoder rows."""
        count, standard = len(rows), self._rows[: len(rows)]
        np.subtract(rows, self._mean, out=standard)
        standard *= self._gain
        self._span[1] = frames = -(-count // 2)
        self._rows[count : 2 * frames] = self._normed[frames + 1] = 0
        self._program.run()
        logits = self._logits[:count].copy()
        return Logits(logits[:, : len(LETTERS)], logits[:, LETTER_CLASSES:][:, : len(PHONEMES)])


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = np.maximum(logits - logits.max(axis=1, keepdims=True), -60)  # no denormals
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
