"""What the encoder's and the decoder's layers have in common."""

import numpy as np

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import ADD, GELU, STORE, aligned
from edge_spec.kernels.program import Int8Rows, Program


class Blocks:
    """Writes a layer's steps. Each block reads the residual rows `x`, and adds to them."""

    def __init__(self, program: Program, weights: Weights, rows: int) -> None:
        self._program, self._weights = program, weights
        hidden = len(weights["0.ffn.in.bias"])
        self.x = aligned((rows, weights.width))
        self.int8 = Int8Rows(rows, max(hidden, 3 * weights.width))
        self._hidden = aligned((rows, hidden))

    def enter(self, span: np.ndarray, block: str, out: np.ndarray, action: int = STORE) -> None:
        """out = the block's first product of norm(x)."""
        matrix, norm = self._weights.int8(f"{block}.in"), self._weights[f"{block}.norm"]
        self._program.linear(span, self.x, self.int8, matrix, out, action, norm)

    def leave(self, span: np.ndarray, block: str, rows: np.ndarray) -> None:
        """x += the block's last product of `rows`."""
        self._program.linear(span, rows, self.int8, self._weights.int8(f"{block}.out"), self.x, ADD)

    def feed_forward(self, span: np.ndarray, layer: int) -> None:
        self.enter(span, f"{layer}.ffn", self._hidden, GELU)
        self.leave(span, f"{layer}.ffn", self._hidden)
