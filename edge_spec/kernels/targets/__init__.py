"""Which instructions the kernels use: a `Target` for each path of kernels/cpu.py."""

import platform

from edge_spec.kernels.targets.arm import DotProduct
from edge_spec.kernels.targets.portable import Target
from edge_spec.kernels.targets.x86 import Avx, Sse2, Vnni


def target_of(path: str) -> Target:
    if path == "portable":
        return Sse2() if platform.machine().lower() in ("x86_64", "amd64") else Target()
    if path == "neon-dotprod":
        return DotProduct()
    wide = path.startswith("avx512")
    return Vnni(wide) if path.endswith("vnni") else Avx(wide)
