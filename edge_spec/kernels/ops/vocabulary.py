"""The next token: a first look at all of them through the sketch, then real logits for a few."""

import numpy as np

from edge_spec.kernels.layout import GROUP, LANES, MASKED, SKETCH_GROUPS
from edge_spec.kernels.ops.declaring import Bytes, Floats, Int8s, Int32s, Int64s, kernel, routine
from edge_spec.kernels.ops.functions import exp
from edge_spec.kernels.ops.int8_tiles import prefetching_tiles, sketch_tile
from edge_spec.kernels.ops.simd import (
    fma,
    lane_max,
    lane_sum,
    load,
    maximum,
    pointer_to,
    prefetch,
    splat,
    store,
)
from edge_spec.kernels.targets import Target

# Distances below the best logit. A token within the first gets its real logit: that is over ten
# times the sketch's error. One within the second still adds its estimate to the softmax's sum.
_CANDIDATE, _NEGLIGIBLE = 8.0, 12.0


@kernel
def estimate_logits(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    inputs: Int8s,  # [rows, depth], whitened
    row_scales: Floats,  # [rows]
    row_offsets: Int32s,  # [rows]
    depth: int,
    weights: Bytes,  # layout.pack_sketch
    scales: Floats,  # [groups * 64]
    bias: Floats,  # [groups * 64]
    groups: int,
    estimates: Floats,  # [rows, groups * 64]
    peaks: Floats,  # [rows, groups]: the largest estimate of each group
) -> None:
    sums, size = pointer_to(scratch, np.int32), GROUP * depth // 4
    sharing = prefetching_tiles(target, last - first)
    for group in range(part * SKETCH_GROUPS, min(groups, (part + 1) * SKETCH_GROUPS)):
        panels, column = weights + group * size, group * GROUP
        ahead = panels + size
        for top in range(first, last, target.int8_rows):
            rows = min(target.int8_rows, last - top)
            spacing = sharing if top - first < sharing * target.int8_rows else 0
            sketch_tile(
                target, rows, inputs + top * depth, None, depth, panels, sums, ahead, spacing
            )
            ahead = ahead + (size // sharing if spacing else 0)
            for row in range(top, top + rows):
                offset = np.float32(row_offsets[row]) * np.float32(1.5 / 128)  # codes are 1.5 high
                peak = splat(MASKED)
                for at in range(column, column + GROUP, LANES):
                    total = load(sums + ((row - top) * GROUP + at - column)) + offset
                    values = fma(total, load(scales + at) * row_scales[row], load(bias + at))
                    store(estimates + (row * groups * GROUP + at), values)
                    peak = maximum(peak, values)
                peaks[row * groups + group] = lane_max(peak)


@routine
def _dot(hidden: Floats, other: Floats, width: int) -> float:
    total = splat(0.0)
    for at in range(0, width, LANES):
        total = fma(load(hidden + at), load(other + at), total)
    return lane_sum(total)


@routine
def _largest_at(values: Floats, count: int) -> int:
    best = 0
    for index in range(count):
        if values[index] > values[best]:
            best = index
    return best


@kernel
def score_tokens(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    hidden: Floats,  # [rows, width]; only row `first` is read
    width: int,
    weights: Int8s,  # [vocabulary, width]
    scales: Floats,  # [vocabulary]
    count: Int64s,  # [1]
    tokens: Int32s,  # [count]
    logits: Floats,  # [count]
) -> None:
    for index in range(count[0]):
        if index + 1 < count[0]:
            for at in range(0, width, 64):
                prefetch(weights + (tokens[index + 1] * width + at))
        token = tokens[index]
        logits[index] = scales[token] * _dot(hidden + first * width, weights + token * width, width)


@kernel
def list_candidates(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    hidden: Floats,  # as in score_tokens
    width: int,
    weights: Int8s,
    scales: Floats,
    mean: Floats,  # [width]: the estimates lack the mean embedding's logit
    groups: int,
    estimates: Floats,  # as in estimate_logits
    peaks: Floats,
    count: Int64s,  # out: the number of candidates
    tokens: Int32s,  # out: the candidates
    rest: Floats,  # out: [2], a logit and the sum of exp(other tokens' logits - that one)
) -> None:
    row = hidden + first * width
    estimates, peaks = estimates + first * groups * GROUP, peaks + first * groups
    column = _largest_at(peaks, groups) * GROUP
    likeliest = column + _largest_at(estimates + column, GROUP)
    shift = _dot(row, mean, width)
    # The best real logit is at least this token's, so distances from here are on the safe side.
    anchor = scales[likeliest] * _dot(row, weights + likeliest * width, width) - shift
    anchor = min(anchor, estimates[likeliest])

    found, others = 0, splat(0.0)
    for group in range(groups):
        if peaks[group] < anchor - _NEGLIGIBLE:
            continue
        for at in range(0, GROUP, LANES):
            store(scratch + at, load(estimates + (group * GROUP + at)))
        if peaks[group] >= anchor - _CANDIDATE:
            for index in range(GROUP):
                if scratch[index] >= anchor - _CANDIDATE:
                    tokens[found], scratch[index] = group * GROUP + index, MASKED
                    found += 1
        for at in range(0, GROUP, LANES):
            others = others + exp(load(scratch + at) - anchor)
    count[0], rest[0], rest[1] = found, anchor + shift, lane_sum(others)
