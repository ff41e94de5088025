"""The most that this CPU can do: kernels that only multiply, or only read. bench/ times them."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edge_spec.kernels.layout import LANES, RUN
from edge_spec.kernels.ops.declaring import Floats, Int64s, kernel
from edge_spec.kernels.ops.simd import load, prefetch, read, splat, store, write
from edge_spec.kernels.targets import Target
from edge_spec.kernels.targets.llvm import I64

_CHAINS = 12  # independent sums: enough to hide the latency, few enough for 16 registers


@intrinsic
def _multiply(typing: Any, kind: Any, steps: Any, memory: Any) -> Any:
    target = kind.target

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        steps, memory = arguments[1:]
        places = [builder.gep(memory, [I64(chain * LANES)]) for chain in range(_CHAINS + 1)]
        factor, *firsts = (
            read(builder, place, target.sums if target.whole_sums else target.words)
            for place in places
        )
        sums = [cgutils.alloca_once_value(builder, first) for first in firsts]
        with cgutils.for_range(builder, steps):
            for total in sums * RUN:
                # Each sum is its own next operand, so the compiler can skip no product.
                value = builder.load(total)
                builder.store(target.dot(builder, value, value, factor), total)
            for total in (
                () if target.whole_sums else sums
            ):  # an exact sum has to be widened after each run
                wide = target.widen(builder, builder.load(total))
                wide = builder.add(wide, builder.bitcast(factor, target.sums))
                builder.store(builder.bitcast(wide, target.words), total)
        for total, place in zip(sums, places, strict=False):
            write(builder, place, builder.load(total))

    return types.void(kind, types.int64, memory), emit


@kernel
def multiply_in_registers(
    first: int, last: int, part: int, scratch: Floats, target: Target, products: Int64s
) -> None:
    """products[0] int8 products for each row, with the tile's instructions and no memory."""
    _multiply(target, (last - first) * products[0] // (_CHAINS * RUN * 4 * target.lanes), scratch)


@kernel
def read_memory(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    lines: Floats,  # [rows, 16]
    lookahead: int,  # in lines
) -> None:
    even = odd = splat(0.0)
    for line in range(first, last):
        prefetch(lines + (line + lookahead) * LANES)
        even, odd = odd + load(lines + line * LANES), even
    store(scratch, even + odd)
