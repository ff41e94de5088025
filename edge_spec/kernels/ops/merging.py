"""Merges like neighbours among the encoder's rows, in place. See whisper/merging.py."""

import numpy as np

from edge_spec.kernels.layout import KEY_BLOCK, LANES, MASKED, MOST_KEYS, PADDING_KEYS
from edge_spec.kernels.ops.declaring import Floats, Int32s, Int64s, kernel, routine
from edge_spec.kernels.ops.simd import fma, lane_max, lane_sum, load, splat, square_root, store

_TAKEN, _CHOSEN = 1e9, 2e9  # in place of a pair's cost


@routine
def _mean(x: Floats, rows: int, width: int, out: Floats) -> None:
    for at in range(0, width, LANES):
        store(out + at, splat(0.0))
    for row in range(rows):
        for at in range(0, width, LANES):
            store(out + at, fma(load(x + (row * width + at)), 1.0 / rows, load(out + at)))


@routine
def _rate(x: Floats, rows: int, width: int, mean: Floats, sizes: Int32s, costs: Floats) -> None:
    """costs[i], of merging rows i and i + 1: their cosine distance, weighted as Ward weights it."""
    length = np.float32(0.0)
    for row in range(rows):
        own, before = x + row * width, x + max(row - 1, 0) * width
        squares = products = splat(1e-12)
        for at in range(0, width, LANES):
            centred = load(own + at) - load(mean + at)
            squares = fma(centred, centred, squares)
            products = fma(centred, load(before + at) - load(mean + at), products)
        earlier, length = length, lane_max(square_root(splat(lane_sum(squares))))
        if row:
            weight = 2.0 * sizes[row - 1] * sizes[row] / (sizes[row - 1] + sizes[row])
            costs[row - 1] = weight * (1.0 - lane_sum(products) / (earlier * length))
    costs[rows - 1] = _TAKEN


@routine
def _choose(costs: Floats, rows: int, highest: float, most: int) -> None:
    """Mark the cheapest pairs that share no row."""
    for _ in range(most):
        best, least = -1, highest
        for row in range(rows):
            if costs[row] < least:
                best, least = row, costs[row]
        if best < 0:
            break
        costs[max(best - 1, 0)] = costs[best + 1] = _TAKEN
        costs[best] = _CHOSEN


@kernel
def merge_rows(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    x: Floats,  # [rows, width]
    width: int,
    limits: Floats,  # [2]: the highest cost of a pair, and the share of the rows that may go
    sizes: Int32s,  # [rows]: how many 20 ms rows each stands for
    logs: Floats,  # logs[n] = ln(n)
    row_span: Int64s,  # this step's own, and the later steps'; it shrinks
    key_span: Int64s,  # as in attend_audio
    key_bias: Floats,
) -> None:
    """One task, for all the rows."""
    costs, mean = scratch, scratch + MOST_KEYS
    # Attention reads whole blocks, so under one there is little to save, and a lone word to lose.
    most = min(int(limits[1] * last), last - KEY_BLOCK)
    if most <= 0:
        return
    _mean(x, last, width, mean)
    _rate(x, last, width, mean, sizes, costs)
    _choose(costs, last, limits[0], most)
    kept = row = 0
    while row < last:
        other = row + (costs[row] == _CHOSEN)
        size = sizes[row] + (other - row) * sizes[other]
        share = np.float32(1.0 - sizes[row] / size)
        for at in range(0, width if other > kept else 0, LANES):
            own = load(x + (row * width + at))
            store(x + (kept * width + at), fma(load(x + (other * width + at)) - own, share, own))
        sizes[kept], key_bias[PADDING_KEYS + kept] = size, logs[size]
        kept, row = kept + 1, other + 1
    for row in range(kept, last):
        key_bias[PADDING_KEYS + row] = MASKED
    row_span[1], key_span[1] = kept, PADDING_KEYS + kept
