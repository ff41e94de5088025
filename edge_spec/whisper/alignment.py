"""When each token was said, from the cross-attention of the model's alignment heads."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_MEDIAN_OF = 7  # steps, as in Whisper


def token_starts(scores: np.ndarray, sizes: np.ndarray, steps: int, text: slice) -> np.ndarray:
    """The first of the audio's 20 ms `steps` for each token in `text`.

    `scores` is [heads, tokens, rows], and row i stands for sizes[i] steps.
    """
    rows = int(np.searchsorted(sizes.cumsum(), steps)) + 1
    scores, sizes = scores[:, :, :rows], sizes[:rows]
    weights = np.exp(np.maximum(scores - scores.max(axis=2, keepdims=True), -30))
    weights /= np.einsum("htr,r->ht", weights, sizes.astype(np.float32))[..., None]
    # Standardised across the tokens, so that a step which draws every token counts for none.
    weights -= weights.mean(axis=1, keepdims=True)
    weights /= np.sqrt(np.square(weights).mean(axis=1, keepdims=True)) + 1e-15
    evidence = weights[:, text].mean(axis=0).repeat(sizes, axis=1)[:, :steps]
    padded = np.pad(evidence, ((0, 0), (_MEDIAN_OF // 2,) * 2), mode="edge")
    ordered = np.sort(sliding_window_view(padded, _MEDIAN_OF, axis=1))
    return warp(-ordered[..., _MEDIAN_OF // 2])


def warp(costs: np.ndarray) -> np.ndarray:
    """Dynamic time warping: the column at which the cheapest monotonic path enters each row."""
    sums = np.cumsum(costs, axis=1, dtype=np.float64)
    totals, entries = sums.copy(), np.zeros_like(sums)
    for row in range(1, len(costs)):
        above = totals[row - 1]
        # entries[row, k] + sums[row, j] is the cost of entering at k and going on to j.
        entries[row] = np.minimum(above, np.r_[np.inf, above[:-1]]) - sums[row] + costs[row]
        totals[row] = sums[row] + np.minimum.accumulate(entries[row])
    starts, column = np.zeros(len(costs), int), costs.shape[1] - 1
    for row in range(len(costs) - 1, 0, -1):
        starts[row] = column = int(entries[row, : column + 1].argmin())
        column -= bool(column and totals[row - 1, column - 1] < totals[row - 1, column])
    return starts
