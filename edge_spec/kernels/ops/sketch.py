"""A first look at every token, through the signs of its embedding. See checkpoints/sketch.py.

Four signs are a nibble, and a table holds what each of the 16 nibbles adds to a row's logit. So
one byte shuffle does four times as many products as one multiplication of bytes.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edge_spec.kernels.layout import GROUP, LANES, MASKED, SKETCH_GROUPS, TABLE, TABLE_RUN
from edge_spec.kernels.ops.declaring import Bytes, Floats, Int8s, kernel
from edge_spec.kernels.ops.functions import rounded
from edge_spec.kernels.ops.simd import (
    absolute,
    emit_prefetch,
    fma,
    lane_max,
    lane_sum,
    load,
    maximum,
    pointer_to,
    read,
    splat,
    square_root,
    store,
    write,
)
from edge_spec.kernels.ops.tiling import emit_tile, for_each_row_count, offset
from edge_spec.kernels.targets import Target
from edge_spec.kernels.targets.llvm import I8, I16, I64

# An estimate's error has a deviation of √(1 - 2/π) times its token's scale and its row's length.
# A token's bound lies 3.5 of those above its estimate.
_MARGIN = 3.5 * math.sqrt(1 - 2 / math.pi)
_RUN_TOTAL = 255 - TABLE_RUN // 2  # rounding adds at most a half for each input
_TILE_ROWS = 4  # their byte sums, the nibbles and a table fit in 16 registers


@kernel
def tabulate(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    x: Floats,  # [rows, width]
    width: int,
    signs: Floats,  # [4, 16]: 1 where that bit of the nibble is set, and else -1
    tables: Int8s,  # out: [rows, width / 4, 16], unsigned
    terms: Floats,  # out: [rows, 3], a gain, a shift and a margin; see `bound_logits`
) -> None:
    """An entry is the size of those of its four inputs whose signs agree with its nibble."""
    for row in range(first, last):
        own, largest, squares = x + row * width, 1e-15, splat(0.0)
        for start in range(0, width, TABLE_RUN):
            sizes = splat(0.0)
            for at in range(start, start + TABLE_RUN, LANES):
                sizes = sizes + absolute(load(own + at))
                squares = fma(load(own + at), load(own + at), squares)
            largest = max(largest, lane_sum(sizes))
        unit, sizes = largest / _RUN_TOTAL, splat(0.0)
        for at in range(0, width, LANES):
            store(scratch + at, rounded(load(own + at) * (1.0 / unit)))
            sizes = sizes + absolute(load(scratch + at))
        for at in range(0, width, 4):
            entries = splat(0.0)
            for bit in range(4):
                entries = entries + maximum(load(signs + bit * TABLE) * scratch[at + bit], 0.0)
            store(tables + (row * width + at) // 4 * TABLE, entries)
        # The product with the signs is what agrees less what does not: twice the former, less all.
        margin = _MARGIN * lane_max(square_root(splat(lane_sum(squares))))
        terms[3 * row], terms[3 * row + 1] = 2 * unit, margin - unit * lane_sum(sizes)
        terms[3 * row + 2] = margin


@intrinsic
def _sketch_tile(
    typing: Any, kind: Any, rows: Any, tables: Any, width: Any, signs: Any, out: Any, ahead: Any
) -> Any:
    """out[rows, 64] = the sum of the entries that a group's signs choose, as int16.

    A step is one nibble of each token. Meanwhile it prefetches a group at `ahead`.
    """
    target = kind.target
    wide = ir.VectorType(I16, target.bytes.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, tables, width, signs, out, ahead = arguments[1:]
        row_size = builder.mul(width, I64(TABLE // 4))

        def one_run(count: int, run: Any) -> None:
            def operands(turn: Any, step: int, columns: list[Any]) -> Any:
                line = (run, TABLE_RUN // 8 * GROUP), (step // 2, GROUP)
                if step % 2 == 0:
                    emit_prefetch(builder, offset(builder, ahead, *line))

                def nibbles(column: Any) -> Any:
                    both = read(builder, offset(builder, signs, *line, (column, 1)), target.words)
                    shifted = builder.lshr(both, target.words(4 * (step % 2)))
                    return builder.and_(builder.bitcast(shifted, target.bytes), target.bytes(15))

                def table_of(row: int) -> Any:
                    place = (row, row_size), (run, TABLE_RUN // 4 * TABLE), (step, TABLE)
                    return read(builder, offset(builder, tables, *place), ir.VectorType(I8, TABLE))

                return [nibbles(column) for column in columns], table_of

            def accumulate(total: Any, nibbles: Any, table: Any) -> Any:
                return builder.add(total, target.look_up(builder, table, nibbles))

            def add_on(row: int, column: Any, total: Any) -> None:
                at = offset(builder, out, (row, GROUP), (column, 1))
                write(builder, at, builder.add(read(builder, at, wide), builder.zext(total, wide)))

            steps = TABLE_RUN // 4, lambda *_: target.bytes(0), operands, accumulate, add_on
            emit_tile(target, builder, count, I64(1), *steps, columns_per_lane=4)

        def tile(count: int) -> None:
            write(builder, out, ir.VectorType(I16, count * GROUP)(None))
            with cgutils.for_range(builder, builder.udiv(width, I64(TABLE_RUN))) as run:
                builder.fence("acq_rel", "singlethread")  # keeps the wide sums out of the registers
                one_run(count, run.index)

        for_each_row_count(builder, rows, _TILE_ROWS, tile)

    return types.void(kind, types.int64, tables, types.int64, signs, out, ahead), emit


@kernel
def bound_logits(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    tables: Int8s,  # as in tabulate
    terms: Floats,
    width: int,
    signs: Bytes,  # layout.pack_sketch
    scales: Floats,  # [groups * 64]
    bias: Floats,  # [groups * 64]
    groups: int,
    bounds: Floats,  # out: [rows, groups * 64], each estimate plus its scale times the margin
    peaks: Floats,  # out: [rows, groups], the largest bound of each group
) -> None:
    sums, size = pointer_to(scratch, np.int16), GROUP * width // 8
    for group in range(part * SKETCH_GROUPS, min(groups, (part + 1) * SKETCH_GROUPS)):
        own, column = signs + group * size, group * GROUP
        for top in range(first, last, _TILE_ROWS):
            rows, ahead = min(_TILE_ROWS, last - top), own + (top == first) * size
            _sketch_tile(target, rows, tables + top * width // 4 * TABLE, width, own, sums, ahead)
            for row in range(top, top + rows):
                gain, shift, peak = terms[3 * row], terms[3 * row + 1], splat(MASKED)
                for at in range(column, column + GROUP, LANES):
                    total = fma(load(sums + ((row - top) * GROUP + at - column)), gain, shift)
                    values = fma(total, load(scales + at), load(bias + at))
                    store(bounds + (row * groups * GROUP + at), values)
                    peak = maximum(peak, values)
                peaks[row * groups + group] = lane_max(peak)
