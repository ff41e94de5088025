"""The tile for int8 inputs and weights."""

from functools import partial
from itertools import product
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edge_spec.kernels.layout import GROUP, LANES, PANEL, RUN, STRETCH
from edge_spec.kernels.ops.simd import emit_prefetch, read, spread, write
from edge_spec.kernels.ops.tiling import emit_tile, for_each_row_count, offset
from edge_spec.kernels.targets import Target
from edge_spec.kernels.targets.llvm import I32, I64

_LINE, _BURST = 64, 256  # bytes in a cache line, and those prefetched together


class _IntegerTile:
    """Emits the tile. A step takes four inputs of each row, and a turn is a run of steps."""

    def __init__(self, target: Target, builder: Any, arguments: Any) -> None:
        self._target, self._builder = target, builder
        self._inputs, self._seeds, self._depth, self._panels, self._out, ahead, spacing = arguments
        self._dot = partial(target.dot, builder)
        self._cursor = cgutils.alloca_once_value(builder, ahead)
        self._countdown = cgutils.alloca_once_value(builder, I64(1))
        self._turns = builder.udiv(self._depth, I64(4 * RUN))
        # A burst of prefetches for every `spacing` bursts of weights that the tile itself reads.
        self._steps_per_check = _BURST // (4 * target.vectors * target.lanes)
        self._spacing = spacing

    def emit(self, rows: int) -> None:
        target, builder = self._target, self._builder
        if target.whole_sums:
            steps = self._operands, self._dot, self._store
            emit_tile(target, builder, rows, self._turns, RUN, lambda *_: target.sums(0), *steps)
        else:
            self._in_runs(rows)

    def _in_runs(self, rows: int) -> None:
        """Sum RUN steps at a time in 16 bits, which takes two instructions a step, not three.

        The sums wrap around on the way. Their seed cancels the weights' 128, so they end on the
        true value, and `quantize` has made sure that it fits.
        """
        target, builder = self._target, self._builder
        for row, column in product(range(rows), range(0, GROUP, target.lanes)):
            self._store(row, I64(column), target.sums(0))
        row_seeds = builder.udiv(self._depth, I64(RUN))
        with cgutils.for_range(builder, self._turns) as run:
            # Keeps the 32-bit sums in memory, which leaves the registers to the 16-bit ones.
            builder.fence("acq_rel", "singlethread")

            def seed(row: int, column: Any) -> Any:
                # Each seed is stored twice, so the middle two of a step's four are one of each.
                at = offset(builder, self._seeds, (row, row_seeds), (run.index, 4), (1, 1))
                return builder.bitcast(
                    spread(builder, read(builder, at, I32), target.lanes), target.words
                )

            def operands(turn: Any, step: int, columns: list[Any]) -> Any:
                return self._operands(run.index, step, columns)

            def add_on(row: int, column: Any, words: Any) -> None:
                before = read(
                    builder, offset(builder, self._out, (row, GROUP), (column, 1)), target.sums
                )
                self._store(row, column, builder.add(before, target.widen(builder, words)))

            emit_tile(target, builder, rows, I64(1), RUN, seed, operands, self._dot, add_on)

    def _store(self, row: int, column: Any, sums: Any) -> None:
        write(self._builder, offset(self._builder, self._out, (row, GROUP), (column, 1)), sums)

    def _operands(self, turn: Any, step: int, columns: list[Any]) -> Any:
        target, builder = self._target, self._builder
        if step % self._steps_per_check == 0:
            self._prefetch()
        # A run takes the same four lanes of each vector of a stretch.
        stretch, lanes = builder.udiv(turn, I64(4)), builder.urem(turn, I64(4))
        terms = [(stretch, STRETCH), (lanes, 4), (step, LANES)]

        def input_of(row: int) -> Any:
            four = read(builder, offset(builder, self._inputs, (row, self._depth), *terms), I32)
            return spread(builder, four, target.lanes)

        return [self._weights(turn, step, column) for column in columns], input_of

    def _weights(self, turn: Any, step: int, column: Any) -> Any:
        target, builder = self._target, self._builder
        within = builder.and_(column, I64(PANEL - 1))
        at = offset(builder, self._panels, (builder.sub(column, within), self._depth), (within, 4))
        stored = read(builder, offset(builder, at, (turn, RUN * _LINE), (step, _LINE)), target.sums)
        return builder.xor(stored, target.sums(0x80808080)) if target.signed_weights else stored

    def _prefetch(self) -> None:
        builder = self._builder
        left = builder.sub(builder.load(self._countdown), I64(1))
        builder.store(left, self._countdown)
        with builder.if_then(cgutils.is_null(builder, left)):
            builder.store(self._spacing, self._countdown)
            ahead = builder.load(self._cursor)
            for line in range(0, _BURST, _LINE):
                emit_prefetch(builder, offset(builder, ahead, (line, 1)))
            builder.store(offset(builder, ahead, (_BURST, 1)), self._cursor)


@intrinsic
def int8_tile(
    typing: Any,
    target: Any,
    rows: Any,
    inputs: Any,
    seeds: Any,
    depth: Any,
    panels: Any,
    out: Any,
    ahead: Any,
    spacing: Any,
) -> Any:
    """out[rows, 64] = inputs[rows, depth] times four packed panels, as int32.

    Meanwhile it prefetches along `ahead`: as many bytes as the panels hold, divided by `spacing`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        tile = _IntegerTile(target.target, builder, arguments[2:])
        for_each_row_count(builder, arguments[1], target.target.int8_rows, tile.emit)

    count = types.int64
    return types.void(target, count, inputs, seeds, count, panels, out, ahead, count), emit
