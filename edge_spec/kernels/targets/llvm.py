"""LLVM's scalar types, and calls of its intrinsics."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

I8, I16, I32, I64, F32 = (*(ir.IntType(bits) for bits in (8, 16, 32, 64)), ir.FloatType())


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call an LLVM intrinsic."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
