"""The primitives that an instruction set supplies, here in plain LLVM that any CPU can run."""

from typing import Any

from llvmlite import ir

from edge_spec.kernels.targets.llvm import F32, I8, I16, I32


class Target:
    whole_sums = False  # whether `dot` adds into 32 bits. If not, it adds into 16 for a while.
    signed_weights = (
        False  # whether `dot` takes the weights without the 128 that they are stored with
    )
    int8_rows = 4  # of a tile; these products need registers of their own on the way to the sums

    def __init__(self, lanes: int = 4, registers: int = 32) -> None:
        self.lanes = lanes  # of 32 bits in a register
        # Across a tile: 6 rows of sums and one of weights leave an eighth of the registers free.
        self.vectors = registers // 8
        self.sums, self.floats = ir.VectorType(I32, lanes), ir.VectorType(F32, lanes)
        self.words, self.bytes = ir.VectorType(I16, 2 * lanes), ir.VectorType(I8, 4 * lanes)

    def dot(self, builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
        """Add the products of the four bytes in each lane. `quantize` makes sure that they fit."""
        unsigned, signed = (builder.bitcast(value, self.words) for value in (unsigned, signed))
        byte = self.words(8)
        low = builder.ashr(builder.shl(signed, byte), byte)
        even = builder.mul(builder.and_(unsigned, self.words(0xFF)), low)
        odd = builder.mul(builder.lshr(unsigned, byte), builder.ashr(signed, byte))
        return builder.add(sums, builder.add(even, odd))

    def dot_words(self, builder: Any, words: Any, factors: Any) -> Any:
        """32-bit sums of two neighbouring 16-bit values, each times its factor."""

        def products(first: int) -> Any:
            lanes = self.sums(list(range(first, 2 * self.lanes, 2)))
            halves = (builder.shuffle_vector(value, value, lanes) for value in (words, factors))
            return builder.mul(*(builder.sext(half, self.sums) for half in halves))

        return builder.add(products(0), products(1))

    def widen(self, builder: Any, words: Any) -> Any:
        """32-bit sums of two neighbouring 16-bit values."""
        return self.dot_words(builder, words, self.words(1))

    def look_up(self, builder: Any, table: Any, nibbles: Any) -> Any:
        """The bytes of a table of 16 that the nibbles choose.

        Not every CPU can shuffle bytes. But in these tables each bit adds its own amount.
        """

        def entry(index: int) -> Any:
            return builder.shuffle_vector(table, table, ir.VectorType(I32, self.bytes.count)(index))

        total = first = entry(0)
        for bit in (1, 2, 4, 8):
            is_set = builder.icmp_unsigned(
                "==", builder.and_(nibbles, self.bytes(bit)), self.bytes(bit)
            )
            amount = builder.sub(entry(bit), first)
            total = builder.add(total, builder.and_(builder.sext(is_set, self.bytes), amount))
        return total

    def in_register(self, builder: Any, value: Any) -> Any:
        """Stop the compiler from regrouping unrolled steps, which takes too many registers."""
        return value

    def pause(self, builder: Any) -> None:
        """Tell the core that this thread is only waiting."""
