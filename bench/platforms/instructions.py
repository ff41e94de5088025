"""How many instructions each kernel path of this CPU spends on 1,000 int8 products.

python -m bench.platforms.instructions

It counts the innermost loop of a full tile in the compiled code, so it needs objdump. For ARM under
QEMU that is Debian's binutils-aarch64-linux-gnu.
"""

import platform
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from edge_spec.kernels import cpu, library

_MULTIPLY = re.compile(
    r"(?:\{vex} )?(sdot|vpdpbusd|vpmaddubsw|pmullw|mul|mla|smlal2?|smull2?)\s+(.*)"
)


def disassembly(code: Path) -> list[tuple[int, bytes, str]]:
    """Each instruction's address, bytes and text."""
    tool = f"{platform.machine()}-linux-gnu-objdump"
    listing = subprocess.check_output([tool, "-d", "--insn-width=16", code], text=True)
    lines = re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)$", listing, re.MULTILINE)
    return [(int(address, 16), bytes.fromhex(raw), text) for address, raw, text in lines]


def _products(text: str) -> int:
    if not (found := _MULTIPLY.match(text)) or not re.search(r"mm|\.(16b|8h)", found[2]):
        return 0
    size = 64 if "zmm" in text else 32 if "ymm" in text else 16
    return size if found[1] in ("sdot", "vpdpbusd", "vpmaddubsw") else size // 2


def _loops(code: list[tuple[int, bytes, str]]) -> Iterator[list[str]]:
    """From each backward jump's target to the jump."""
    index = {address: place for place, (address, _, _) in enumerate(code)}
    for place, (address, _, text) in enumerate(code):
        jump = re.match(r"(?:j\w+|b|b\.\w+|[ct]bn?z)\s.*?\b([0-9a-f]+) <", text)
        if jump and int(jump[1], 16) < address and int(jump[1], 16) in index:
            yield [text for _, _, text in code[index[int(jump[1], 16)] : place + 1]]


def main() -> None:
    for path in cpu.supported_paths():
        code = disassembly(library.compiled_folder(path) / library.OBJECT)
        # A loop that never loads is the benchmark's ceiling.
        tiles = [
            (len(loop) / products, len(loop))
            for loop in _loops(code)
            if (products := sum(map(_products, loop))) >= 1000
            and any(re.match("prfm|prefetch", text) for text in loop)
        ]
        share, length = min(tiles)
        print(f"{path}: {1000 * share:.0f} instructions for 1,000 products, in a loop of {length}")


if __name__ == "__main__":
    main()
