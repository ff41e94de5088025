"""What every tile is made of: a few rows times 64 columns, summed in registers.

Each instruction set supplies a few primitives. The tile is written once, and unrolled here
for each number of rows.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils

from edge_spec.kernels.layout import GROUP
from edge_spec.kernels.targets import Target
from edge_spec.kernels.targets.llvm import I64


def offset(builder: Any, pointer: Any, *terms: tuple[Any, Any]) -> Any:
    """pointer + the sum of the terms' products. Each factor is an int or an LLVM value."""
    for factors in terms:
        a, b = (I64(factor) if isinstance(factor, int) else factor for factor in factors)
        pointer = builder.gep(pointer, [builder.mul(a, b)])
    return pointer


def for_each_row_count(builder: Any, rows: Any, most: int, emit: Callable[[int], None]) -> None:
    after = builder.append_basic_block()
    switch = builder.switch(rows, after)
    for count in range(1, most + 1):
        case = builder.append_basic_block()
        switch.add_case(I64(count), case)
        builder.position_at_end(case)
        emit(count)
        builder.branch(after)
    builder.position_at_end(after)


def emit_tile(
    target: Target,
    builder: Any,
    rows: int,
    turns: Any,
    unrolled: int,
    initial: Callable[[int, Any], Any],
    operands: Callable[[Any, int, list[Any]], tuple[list[Any], Callable[[int], Any]]],
    accumulate: Callable[[Any, Any, Any], Any],
    finish: Callable[[int, Any, Any], None],
    columns_per_lane: int = 1,
) -> None:
    """Cover 64 columns in strips as wide as the registers allow, in `turns` of `unrolled` steps.

    initial(row, column) is a sum's first value and finish(row, column, sum) stores its last.
    operands(turn, step, columns) gives a vector of weights for each column, and a row's input.
    """
    each = target.lanes * columns_per_lane
    width = min(GROUP, target.vectors * each)
    with cgutils.for_range(builder, I64(GROUP // width)) as strip:
        first = builder.mul(strip.index, I64(width))
        columns = [builder.add(first, I64(column)) for column in range(0, width, each)]
        sums = [
            [cgutils.alloca_once_value(builder, initial(row, column)) for column in columns]
            for row in range(rows)
        ]
        with cgutils.for_range(builder, turns) as turn:
            for step in range(unrolled):
                weights, input_of = operands(turn.index, step, columns)
                for row in range(rows):
                    value = input_of(row)
                    for total, weight in zip(sums[row], weights, strict=True):
                        added = accumulate(builder.load(total), weight, value)
                        builder.store(target.in_register(builder, added), total)
        for row in range(rows):
            for total, column in zip(sums[row], columns, strict=True):
                finish(row, column, builder.load(total))
