"""Merging: like neighbours among the encoder's rows become one, so that later layers do less.

A pause or a long vowel fills many rows with nearly the same values. After each layer's attention
the most alike pairs are replaced by their mean. As in folding, a key's score is then raised by
ln(the rows that it stands for). A little in every layer moves the decoder's probabilities half as
much as the same saving made in one or two layers.
"""

import numpy as np

from edge_spec.kernels.layout import MOST_KEYS, aligned
from edge_spec.kernels.program import KeyRange, Program

# A cosine distance between two single rows. It leaves about four fifths of the work, and is the
# highest at which neither tiny nor base got fewer of the coffee training orders right.
_HIGHEST_COST = 0.13


class Merging:
    def __init__(self, layers: int, rows: np.ndarray, keys: KeyRange) -> None:
        self._share, self._rows, self._keys = 1 / layers, rows, keys
        self._limits, self._sizes = aligned(2), aligned(MOST_KEYS, np.int32)
        self._logs = np.log(np.arange(MOST_KEYS, dtype=np.float32).clip(1))

    def add_step(self, program: Program, x: np.ndarray) -> None:
        program.add(
            "merge_rows",
            self._rows,
            MOST_KEYS,
            x=x,
            width=x.shape[1],
            limits=self._limits,
            sizes=self._sizes,
            logs=self._logs,
            row_span=self._rows,
            key_span=self._keys.span,
            key_bias=self._keys.bias,
        )

    def reset(self, enabled: bool) -> None:
        self._limits[:], self._sizes[:] = (_HIGHEST_COST, self._share * enabled), 1

    @property
    def sizes(self) -> np.ndarray:
        """After a run: for each row that is left, how many 20 ms rows it stands for."""
        return self._sizes[: self._rows[1]]
