"""A numba type for 16 floats, with the few operations that the kernels need."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from edge_spec.kernels.layout import LANES
from edge_spec.kernels.targets.llvm import F32, I8, I32, I64, call

FLOATS, INTS = ir.VectorType(F32, LANES), ir.VectorType(I32, LANES)


class _VectorType(types.Type):
    pass


vector = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """One value in every lane."""
    single = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(I32, lanes)(None))


def read(builder: Any, pointer: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1, typ=kind)


def write(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


def _lanewise(function: Any, count: int, emit: Callable[..., Any], returns: Any = vector) -> Any:
    """Define `function` on vectors. Plain numbers among its arguments fill every lane."""

    def typer(*kinds: Any) -> Any:
        numeric = all(kind == vector or isinstance(kind, types.Number) for kind in kinds)
        return returns if numeric and (vector in kinds or function is splat) else None

    typers = {1: lambda a: typer(a), 2: lambda a, b: typer(a, b), 3: lambda a, b, c: typer(a, b, c)}
    type_callable(function)(lambda context: typers[count])

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if kind == vector
            else spread(builder, context.cast(builder, value, kind, types.float32), LANES)
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    for position in range(count):
        kinds = [types.Number] * position + [_VectorType] + [types.Any] * (count - position - 1)
        lower_builtin(function, *([types.Number] if function is splat else kinds))(lower)
    return function


def _operation(count: int, emit: Callable[..., Any], returns: Any = vector) -> Any:
    return _lanewise(lambda *arguments: None, count, emit, returns)


def splat(value: float) -> Any:
    """A vector with `value` in every lane."""


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _swapped(builder: Any, value: Any, distance: int) -> Any:
    return builder.shuffle_vector(value, value, INTS([lane ^ distance for lane in range(LANES)]))


def _across(combine: Callable[..., Any]) -> Any:
    """Reduce the lanes to one float, always in the same order."""

    def emit(builder: Any, value: Any) -> Any:
        for distance in (8, 4, 2, 1):
            value = combine(builder, value, _swapped(builder, value, distance))
        return builder.extract_element(value, I32(0))

    return _operation(1, emit, types.float32)


def _add_to_exponent(builder: Any, value: Any, low_bits: Any) -> Any:
    shifted = builder.shl(builder.bitcast(low_bits, INTS), INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(value, INTS), shifted), FLOATS)


def _join_low_bits(builder: Any, low: Any, high: Any) -> Any:
    low = builder.and_(builder.bitcast(low, INTS), INTS(0xFFFF))
    high = builder.shl(builder.bitcast(high, INTS), INTS(16))
    return builder.bitcast(builder.or_(low, high), FLOATS)


def _lanes_reaching(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", a, b), ir.IntType(LANES)), I64)


_lanewise(splat, 1, lambda builder, value: value)
for _name, _method in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _lanewise(getattr(operator, _name), 2, getattr(ir.IRBuilder, _method))
fma = _operation(3, lambda builder, *abc: call(builder, "llvm.fmuladd.v16f32", FLOATS, *abc))
absolute = _operation(1, lambda builder, a: call(builder, "llvm.fabs.v16f32", FLOATS, a))
square_root = _operation(1, lambda builder, a: call(builder, "llvm.sqrt.v16f32", FLOATS, a))
maximum = _operation(2, _larger)
swap_neighbours = _operation(1, lambda builder, a: _swapped(builder, a, 1))
lane_sum = _across(ir.IRBuilder.fadd)
lane_max = _across(_larger)
# value * 2**n, where the integer n is held in the lowest bits of the second argument.
add_to_exponent = _operation(2, _add_to_exponent)
join_low_bits = _operation(2, _join_low_bits)  # 16 of each
lanes_reaching = _operation(2, _lanes_reaching, types.int64)  # a bit for each lane where a >= b


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def load(typing: Any, pointer: Any) -> Any:
    """16 consecutive values as floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(context.get_data_type(pointer.dtype), LANES)
        values = read(builder, arguments[0], kind)
        return values if kind == FLOATS else builder.sitofp(values, FLOATS)

    return vector(pointer), emit


@intrinsic
def load_sum(typing: Any, pointer: Any, offset: Any) -> Any:
    """16 int32 plus an offset, as floats. The sum is exact before it is rounded."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = builder.add(read(builder, arguments[0], INTS), spread(builder, arguments[1], LANES))
        return builder.sitofp(sums, FLOATS)

    return vector(pointer, types.int32), emit


@intrinsic
def load_strided(typing: Any, pointer: Any, stride: Any) -> Any:
    """16 floats that lie `stride` apart."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = FLOATS(None)
        for lane in range(LANES):
            at = builder.gep(arguments[0], [builder.mul(arguments[1], I64(lane))])
            values = builder.insert_element(values, builder.load(at), I32(lane))
        return values

    return vector(pointer, types.int64), emit


@intrinsic
def store(typing: Any, pointer: Any, value: Any) -> Any:
    """Write a vector as float32, or as the low bits of its whole numbers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = arguments[1]
        if pointer.dtype in (types.int8, types.int16):
            kind = ir.VectorType(context.get_data_type(pointer.dtype), LANES)
            values = builder.trunc(builder.fptosi(values, INTS), kind)
        write(builder, arguments[0], values)

    return types.void(pointer, vector), emit


def emit_prefetch(builder: Any, address: Any) -> None:
    """Start bringing a line into the second-level cache. Any address is safe."""
    byte = builder.bitcast(address, I8.as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, I32(0), I32(2), I32(1))


@intrinsic
def prefetch(typing: Any, pointer: Any) -> Any:
    return types.void(pointer), lambda context, builder, _, given: emit_prefetch(builder, *given)


@intrinsic
def pointer_to(typing: Any, address: Any, kind: Any) -> Any:
    """An address, or a pointer to something else, as a pointer to the numpy type `kind`."""
    result = types.CPointer(kind.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.inttoptr if isinstance(address, types.Integer) else builder.bitcast
        return convert(arguments[0], context.get_value_type(result))

    return result(address, kind), emit


@type_callable(operator.add)
def _type_pointer_sum(context: Any) -> Any:
    return lambda a, b: (
        a if isinstance(a, types.CPointer) and isinstance(b, types.Integer) else None
    )


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _pointer_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    count = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(arguments[0], [count])
