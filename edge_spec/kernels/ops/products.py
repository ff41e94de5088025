"""Rows times a weight matrix. A task is a block of rows and one group of 64 columns."""

import numpy as np

from edge_spec.kernels.layout import ADD, GELU, GROUP, LANES, RUN, SQUARE
from edge_spec.kernels.ops.declaring import (
    Bytes,
    Floats,
    Int8s,
    Int16s,
    Int32s,
    Int64s,
    Vector,
    kernel,
    routine,
)
from edge_spec.kernels.ops.functions import gelu
from edge_spec.kernels.ops.int8_tiles import int8_tile
from edge_spec.kernels.ops.simd import fma, load, load_sum, pointer_to, prefetch, store
from edge_spec.kernels.ops.wide_tiles import WIDE_ROWS, float_tile
from edge_spec.kernels.targets import Target

_FEW_ROWS = 42  # under half a block, so these are all the rows of the step


@routine
def _finish(out: Floats, value: Vector, action: int) -> None:
    if action == ADD:
        value = value + load(out)
    elif action == GELU:
        value = gelu(value)
    elif action == SQUARE:
        value = value * value
    store(out, value)


@kernel
def int8_product(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    inputs: Int8s,  # [rows, depth]
    row_scales: Floats,  # [rows]
    row_offsets: Int32s,  # [rows]
    seeds: Int16s,  # [rows, depth / RUN]
    depth: int,
    weights: Bytes,  # layout.pack_int8
    scales: Floats,  # [columns]
    bias: Floats,  # [columns]
    out: Floats,  # [rows, out_stride]
    out_stride: int,
    action: int,
    next_groups: Int64s,  # [groups]: in a pass of few rows, the weights that this thread takes next
) -> None:
    sums = pointer_to(scratch, np.int32)  # [a tile's rows, 64]
    column = part * GROUP
    panels = weights + column * depth
    # Equal tiles share the fetching of the next group, so that memory is never idle or swamped.
    tiles, ahead = (last - first + target.int8_rows - 1) // target.int8_rows, panels + GROUP * depth
    if last - first <= _FEW_ROWS:
        ahead = pointer_to(next_groups[part], np.uint8)
    for tile in range(tiles):
        top = first + (last - first) * tile // tiles
        rows = first + (last - first) * (tile + 1) // tiles - top
        for row in range(top, top + rows):
            for at in range(column, column + GROUP, LANES):
                prefetch(out + (row * out_stride + at))
        given, own_seeds = inputs + top * depth, seeds + top * depth // RUN
        share = ahead + depth * tile // tiles * GROUP
        int8_tile(target, rows, given, own_seeds, depth, panels, sums, share, tiles)
        for row in range(rows):
            row_scale, biased = (
                row_scales[top + row],
                target.whole_sums and not target.signed_weights,
            )
            offset = row_offsets[top + row] if biased else 0
            for at in range(column, column + GROUP, LANES):
                total = load_sum(sums + (row * GROUP + at - column), offset)
                value = fma(total, load(scales + at) * row_scale, load(bias + at))
                _finish(out + ((top + row) * out_stride + at), value, action)


@kernel
def float_product(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    inputs: Floats,  # rows of `depth`, `stride` apart: overlapping rows make a convolution
    stride: int,
    depth: int,
    weights: Floats,  # layout.pack_floats
    bias: Floats,  # [columns]
    out: Floats,  # [rows, out_stride]
    out_stride: int,
    action: int,
) -> None:
    column = part * GROUP
    group = weights + column * depth
    for top in range(first, last, WIDE_ROWS):
        rows = min(WIDE_ROWS, last - top)
        float_tile(
            target, rows, inputs + top * stride, stride, depth, group, bias + column, scratch
        )
        for row in range(rows):
            for at in range(0, GROUP, LANES):
                value = load(scratch + (row * GROUP + at))
                _finish(out + ((top + row) * out_stride + column + at), value, action)
