"""The tiles for wider inputs: pairs of int16, and floats."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from edge_spec.kernels.layout import GROUP, LANES, PAIRS
from edge_spec.kernels.ops.simd import emit_prefetch, read, spread, write
from edge_spec.kernels.ops.tiling import emit_tile, for_each_row_count, offset
from edge_spec.kernels.targets.llvm import I32, I64, call

WIDE_ROWS = 6


@intrinsic
def pair_tile(
    typing: Any, kind: Any, rows: Any, inputs: Any, block: Any, out: Any, ahead: Any
) -> Any:
    """out[rows, 64] = inputs[rows, 32] times block[32, 64], from pairs of int16 to int32.

    Meanwhile it prefetches a block at `ahead`.
    """
    target, unrolled = kind.target, 4

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, inputs, block, out, ahead = arguments[1:]

        def operands(turn: Any, step: int, columns: list[Any]) -> Any:
            def input_of(row: int) -> Any:
                at = offset(builder, inputs, (row, PAIRS), (turn, unrolled), (step, 1))
                return builder.bitcast(
                    spread(builder, read(builder, at, I32), target.lanes), target.words
                )

            places = [((turn, unrolled * GROUP), (step, GROUP), (at, 1)) for at in columns]
            for place in places[:: LANES // target.lanes]:
                emit_prefetch(builder, offset(builder, ahead, *place))
            return [
                read(builder, offset(builder, block, *place), target.words) for place in places
            ], input_of

        def accumulate(total: Any, weights: Any, pair: Any) -> Any:
            return builder.add(total, target.dot_words(builder, weights, pair))

        def finish(row: int, column: Any, total: Any) -> None:
            write(builder, offset(builder, out, (row, GROUP), (column, 1)), total)

        def tile(count: int) -> None:
            turns = I64(PAIRS // unrolled)
            emit_tile(
                target,
                builder,
                count,
                turns,
                unrolled,
                lambda *_: target.sums(0),
                operands,
                accumulate,
                finish,
            )

        for_each_row_count(builder, rows, WIDE_ROWS, tile)

    return types.void(kind, types.int64, inputs, block, out, ahead), emit


@intrinsic
def float_tile(
    typing: Any,
    kind: Any,
    rows: Any,
    inputs: Any,
    stride: Any,
    depth: Any,
    group: Any,
    bias: Any,
    out: Any,
) -> Any:
    """out[rows, 64] = bias[64] + inputs[rows, depth] times group[depth, 64]."""
    target = kind.target

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, inputs, stride, depth, group, bias, out = arguments[1:]

        def initial(row: int, column: Any) -> Any:
            return read(builder, offset(builder, bias, (column, 1)), target.floats)

        def operands(turn: Any, step: int, columns: list[Any]) -> Any:
            def input_of(row: int) -> Any:
                value = builder.load(offset(builder, inputs, (row, stride), (turn, 1)))
                return spread(builder, value, target.lanes)

            line = offset(builder, group, (turn, GROUP))
            return [
                read(builder, offset(builder, line, (at, 1)), target.floats) for at in columns
            ], input_of

        def accumulate(total: Any, weight: Any, value: Any) -> Any:
            return call(
                builder, f"llvm.fmuladd.v{target.lanes}f32", target.floats, weight, value, total
            )

        def finish(row: int, column: Any, total: Any) -> None:
            write(builder, offset(builder, out, (row, GROUP), (column, 1)), total)

        def tile(count: int) -> None:
            emit_tile(target, builder, count, depth, 1, initial, operands, accumulate, finish)

        for_each_row_count(builder, rows, WIDE_ROWS, tile)

    count = types.int64
    return types.void(kind, count, inputs, count, count, group, bias, out), emit
