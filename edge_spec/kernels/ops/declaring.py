"""How a function becomes a kernel, and the types of its arguments."""

from collections.abc import Callable
from typing import Annotated, Any

import numba
from numba import types
from numba.extending import models, overload_attribute, register_model

from edge_spec.kernels.targets import Target


class TargetType(types.Type):
    """The type of a `target` argument. It is all in the type, so it costs nothing at run time."""

    def __init__(self, target: Target) -> None:
        self.target = target
        super().__init__(f"Target({type(target).__name__}, {target.lanes})")


def _expose(name: str) -> None:
    """Let kernels read an attribute of their target, as a constant."""

    @overload_attribute(TargetType, name)
    def attribute(kind):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        value = getattr(kind.target, name)
        return lambda kind: value


register_model(TargetType)(models.OpaqueModel)
for _name in ("whole_sums", "signed_weights", "int8_rows", "lanes"):
    _expose(_name)

# Kernels see raw pointers. `pointer + n` moves by n elements.
Floats = Annotated[Any, types.CPointer(types.float32)]
Pairs = Floats  # two int16 in the bits of each float
Int8s = Annotated[Any, types.CPointer(types.int8)]
Bytes = Annotated[Any, types.CPointer(types.uint8)]
Int16s = Annotated[Any, types.CPointer(types.int16)]
Int32s = Annotated[Any, types.CPointer(types.int32)]
Int64s = Annotated[Any, types.CPointer(types.int64)]
Vector = Any  # 16 floats; see simd.py

# No reference counts and no exceptions: the machine code must run without numba's runtime.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
routine = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)

KERNELS: list[Callable[..., None]] = []


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Register a kernel. Its first arguments are its task: (first, last, part, scratch).

    If it depends on the instruction set, `target: Target` comes next; the compiler supplies it.
    It works on rows first to last - 1 and on one part of them, such as a group of columns or a
    head, with the thread's own scratch floats. A row's result never depends on the other rows
    of the task: that is what makes a draft change the time and nothing else.
    """
    KERNELS.append(function)
    return function
