"""Checks the avx-vnni path on a CPU that has only AVX-512 VNNI: python -m bench.platforms.avx_vnni

The two differ in how they encode the same 256-bit instruction. So this checks that the real object
has no AVX-512 encoding, and runs the kernels' tests on the same tile in that other encoding.
"""

import sys
from collections import Counter

import pytest

from bench.platforms.instructions import disassembly
from edge_spec.kernels import cpu, library

_EVEX = 0x62  # the first byte of every AVX-512 instruction
_STAND_IN = "narrow-vnni"  # a target is wide only if its name begins with "avx512"


def main() -> int:
    code = disassembly(library.compiled_folder("avx-vnni") / library.OBJECT)
    names = Counter(text.removeprefix("{vex} ").split()[0] for _, _, text in code)
    foreign = [text for _, raw, text in code if raw[0] == _EVEX or "%k" in text]
    print(f"{len(code)} instructions, {names['vpdpbusd']} vpdpbusd, {len(foreign)} of AVX-512")
    print(*sorted(name for name in names if name.startswith("v")))
    if foreign or not names["vpdpbusd"]:
        return 1
    cpu.FEATURES[_STAND_IN] = cpu.FEATURES["avx512-vnni"]
    return int(pytest.main(["-q", "-n0", "tests/kernels", "tests/whisper", "-k", _STAND_IN]))


if __name__ == "__main__":
    sys.exit(main())
