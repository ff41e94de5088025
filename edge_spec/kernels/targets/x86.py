"""x86-64: the baseline, AVX2 and AVX-512, and each of those two with VNNI."""

from typing import Any

from llvmlite import ir
from llvmlite.binding import llvm_version_info

from edge_spec.kernels.targets.llvm import I32, call
from edge_spec.kernels.targets.portable import Target

# By the lanes of a register.
_MULTIPLY_BYTES = {8: "avx2.pmadd.ub.sw", 16: "avx512.pmaddubs.w.512"}
_SHUFFLE_BYTES = {8: "avx2.pshuf.b", 16: "avx512.pshuf.b.512"}
_MULTIPLY_WORDS = {4: "sse2.pmadd.wd", 8: "avx2.pmadd.wd", 16: "avx512.pmaddw.d.512"}


class Sse2(Target):
    def __init__(self, lanes: int = 4, registers: int = 16) -> None:
        super().__init__(lanes, registers)

    def dot_words(self, builder: Any, words: Any, factors: Any) -> Any:
        return call(builder, f"llvm.x86.{_MULTIPLY_WORDS[self.lanes]}", self.sums, words, factors)

    def in_register(self, builder: Any, value: Any) -> Any:
        return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=v,0", [value], True)

    def pause(self, builder: Any) -> None:
        call(builder, "llvm.x86.sse2.pause", ir.VoidType())


class Avx(Sse2):
    int8_rows = 6

    def __init__(self, wide: bool) -> None:
        super().__init__(*((16, 32) if wide else (8, 16)))

    def dot(self, builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
        operands = builder.bitcast(unsigned, self.bytes), builder.bitcast(signed, self.bytes)
        name = f"llvm.x86.{_MULTIPLY_BYTES[self.lanes]}"
        return builder.add(sums, call(builder, name, self.words, *operands))

    def look_up(self, builder: Any, table: Any, nibbles: Any) -> Any:
        # The shuffle stays inside each 16 bytes of a register, so each of those gets the table.
        places = [byte % table.type.count for byte in range(self.bytes.count)]
        tables = builder.shuffle_vector(table, table, ir.VectorType(I32, len(places))(places))
        return call(builder, f"llvm.x86.{_SHUFFLE_BYTES[self.lanes]}", self.bytes, tables, nibbles)


class Vnni(Avx):
    whole_sums = True

    def dot(self, builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
        kind = self.bytes if llvm_version_info[0] >= 22 else self.sums  # LLVM 22 retyped them
        operands = builder.bitcast(unsigned, kind), builder.bitcast(signed, kind)
        name = f"llvm.x86.avx512.vpdpbusd.{32 * self.lanes}"
        return call(builder, name, self.sums, sums, *operands)
