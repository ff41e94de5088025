"""Work on whole rows: layer norm, rounding to int8, and the rows that enter a model."""

import numpy as np

from edge_spec.kernels.layout import LANES, RUN, STRETCH
from edge_spec.kernels.ops.declaring import (
    Floats,
    Int8s,
    Int16s,
    Int32s,
    Int64s,
    kernel,
    routine,
)
from edge_spec.kernels.ops.functions import rounded
from edge_spec.kernels.ops.simd import (
    absolute,
    fma,
    lane_max,
    lane_sum,
    load,
    maximum,
    splat,
    square_root,
    store,
    swap_neighbours,
)
from edge_spec.kernels.targets import Target


@routine
def _normalize(x: Floats, width: int, gain: Floats, shift: Floats, out: Floats) -> None:
    total = splat(0.0)
    for at in range(0, width, LANES):
        total = total + load(x + at)
    mean = lane_sum(total) / width
    squares = splat(0.0)
    for at in range(0, width, LANES):
        centred = load(x + at) - mean
        squares = fma(centred, centred, squares)
    scale = 1.0 / square_root(splat(lane_sum(squares) / width + 1e-5))
    for at in range(0, width, LANES):
        store(out + at, fma((load(x + at) - mean) * scale, load(gain + at), load(shift + at)))


@routine
def _reach(target: Target, x: Floats, width: int, bound: float) -> float:
    """The value that becomes 127, chosen so that every path's sums are exact.

    CPUs without VNNI add two neighbouring byte products in 16 bits. The weights are at most 255,
    and 255 * 128 fits, so no value and no sum of two neighbours may pass ±128. They then add up a
    run of those in 16 bits too, which `bound` makes safe; see layout.input_bound.
    """
    largest, longest = splat(1e-20), splat(0.0)
    for start in range(0, width, STRETCH):
        squares = splat(1e-34)  # not 0: a tiny value's square would be subnormal, and slow
        for at in range(start, start + STRETCH, LANES):
            values = load(x + at)
            largest = maximum(largest, absolute(values))
            if not target.whole_sums:
                largest = maximum(largest, absolute(values + swap_neighbours(values)))
                squares = fma(values, values, squares)
        longest = maximum(longest, squares + swap_neighbours(squares))
    return lane_max(
        largest if target.whole_sums else maximum(largest, square_root(longest) * (127.0 / bound))
    )


@routine
def _round_row(
    target: Target,
    x: Floats,
    width: int,
    bound: float,
    out: Int8s,
    scale: Floats,
    offset: Int32s,
    seeds: Int16s,
) -> None:
    """`offset` cancels the 128 added to each weight in a whole sum, and `seeds` in 16-bit ones."""
    reach = _reach(target, x, width, bound)
    factor = 127.0 / reach
    total = splat(0.0)
    for start in range(0, width, STRETCH):
        sums = splat(0.0)
        for at in range(start, start + STRETCH, LANES):
            values = rounded(load(x + at) * factor)
            sums = sums + values
            store(out + at, values)
        total = total + sums
        if not target.whole_sums:
            store(seeds + start // RUN, (sums + swap_neighbours(sums)) * -128.0)
    scale[0] = reach / 127.0
    offset[0] = -128 * np.int32(lane_sum(total))


@kernel
def quantize(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    x: Floats,  # rows of `width`, `stride` apart
    stride: int,
    width: int,
    out: Int8s,  # [rows, width]
    scales: Floats,  # [rows]
    offsets: Int32s,  # [rows]
    seeds: Int16s,  # [rows, width / RUN]
    bound: Floats,  # [1]
) -> None:
    for row in range(first, last):
        int8, own_seeds = out + row * width, seeds + row * width // RUN
        _round_row(
            target, x + row * stride, width, bound[0], int8, scales + row, offsets + row, own_seeds
        )


@kernel
def norm_and_quantize(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    x: Floats,  # [rows, width]
    width: int,
    norm: Floats,  # [2, width]: gain and shift
    out: Int8s,
    scales: Floats,
    offsets: Int32s,
    seeds: Int16s,
    bound: Floats,
) -> None:
    for row in range(first, last):
        _normalize(x + row * width, width, norm, norm + width, scratch)
        int8, own_seeds = out + row * width, seeds + row * width // RUN
        _round_row(target, scratch, width, bound[0], int8, scales + row, offsets + row, own_seeds)


@kernel
def layer_norm(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    x: Floats,  # [rows, width]
    width: int,
    norm: Floats,  # [2, width]: gain and shift
    out: Floats,  # [rows, width]
) -> None:
    for row in range(first, last):
        _normalize(x + row * width, width, norm, norm + width, out + row * width)


@kernel
def embed_audio(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    features: Floats,  # [rows of feature_span, width]; the last one also serves every later row
    feature_span: Int64s,
    encodings: Floats,  # [1500, width]
    width: int,
    out: Floats,  # [rows, width]
) -> None:
    for row in range(first, last):
        feature = features + min(row, feature_span[1] - 1) * width
        for at in range(0, width, LANES):
            store(
                out + (row * width + at), load(feature + at) + load(encodings + (row * width + at))
            )


@kernel
def embed_tokens(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    embeddings: Int8s,  # [vocabulary, width]
    scales: Floats,  # [vocabulary]
    tokens: Int32s,  # [rows]
    encodings: Floats,  # [448, width]
    positions: Int32s,  # [rows]
    width: int,
    out: Floats,  # [rows, width]
) -> None:
    for row in range(first, last):
        embedding, encoding = embeddings + tokens[row] * width, encodings + positions[row] * width
        scale = scales[tokens[row]]
        for at in range(0, width, LANES):
            store(out + (row * width + at), fma(load(embedding + at), scale, load(encoding + at)))
