"""ARM64 with the dot product: a Raspberry Pi 5, Apple's chips, and servers since Graviton 2."""

from typing import Any

from llvmlite import ir

from edge_spec.kernels.targets.llvm import I32, call
from edge_spec.kernels.targets.portable import Target

_YIELD = 1  # the number of that hint


class DotProduct(Target):
    whole_sums = signed_weights = True
    int8_rows = 6

    def dot(self, builder: Any, sums: Any, weights: Any, signed: Any) -> Any:
        operands = builder.bitcast(weights, self.bytes), builder.bitcast(signed, self.bytes)
        return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", self.sums, sums, *operands)

    def dot_words(self, builder: Any, words: Any, factors: Any) -> Any:
        def products(first: int) -> Any:
            lanes = self.sums(list(range(first, first + self.lanes)))
            halves = (builder.shuffle_vector(value, value, lanes) for value in (words, factors))
            return builder.mul(*(builder.sext(half, self.sums) for half in halves))

        return call(builder, "llvm.aarch64.neon.addp.v4i32", self.sums, products(0), products(4))

    def look_up(self, builder: Any, table: Any, nibbles: Any) -> Any:
        return call(builder, "llvm.aarch64.neon.tbl1.v16i8", self.bytes, table, nibbles)

    def in_register(self, builder: Any, value: Any) -> Any:
        return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=w,0", [value], True)

    def pause(self, builder: Any) -> None:
        call(builder, "llvm.aarch64.hint", ir.VoidType(), I32(_YIELD))
