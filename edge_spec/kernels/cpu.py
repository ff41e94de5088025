"""Which kernel paths this CPU can run, and how many threads it has room for."""

import math
import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from edge_spec.errors import EdgeSpecError

_AVX2 = ("avx", "avx2", "fma")
_AVX512 = (*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl")
# Fastest first. A path is compiled for these features and no others, whichever CPU compiles it,
# so a cache copied from another machine holds nothing that the check below has not allowed.
FEATURES = {
    "avx512-vnni": (*_AVX512, "avx512vnni"),
    "avx-vnni": (*_AVX2, "avxvnni"),
    "avx512": _AVX512,
    "avx2": _AVX2,
    "neon-dotprod": ("neon", "dotprod"),
    "portable": (),
}
_X86_64_V2 = ("ssse3", "sse4.1", "sse4.2", "popcnt")
_MOST_DEFAULT_THREADS = 8  # a command's products are too small to share further


@cache
def _host_features() -> frozenset[str]:
    if platform.machine().lower() in ("arm64", "aarch64"):  # LLVM does not report it
        return frozenset(FEATURES["neon-dotprod"] if _has_dot_product() else ())
    import llvmlite.binding as llvm

    try:
        return frozenset(name for name, there in llvm.get_host_cpu_features().items() if there)
    except RuntimeError:  # LLVM cannot ask every system
        return frozenset()


def _has_dot_product() -> bool:
    import ctypes

    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.IsProcessorFeaturePresent(43))  # PF_ARM_V82_DP_…
    system = ctypes.CDLL(None)
    if sys.platform == "darwin":
        value, size = ctypes.c_int(0), ctypes.c_size_t(4)
        name = b"hw.optional.arm.FEAT_DotProd"
        system.sysctlbyname(name, ctypes.byref(value), ctypes.byref(size), None, ctypes.c_size_t(0))
        return bool(value.value)
    # HWCAP_ASIMDDP in AT_HWCAP
    return hasattr(system, "getauxval") and bool(system.getauxval(ctypes.c_ulong(16)) & 1 << 20)


def check_baseline(trust_linux: bool = False) -> None:
    """Call it before numpy is imported, which crashes on a CPU that is too old for it.

    Asking Linux spares loading LLVM, but an emulator shows the host's answer.
    """
    if "numpy" in sys.modules:
        return
    with suppress(OSError):
        if trust_linux and "sse4_2" in Path("/proc/cpuinfo").read_text():
            return
    if "sse2" not in _host_features():
        return
    if missing := [name for name in _X86_64_V2 if name not in _host_features()]:
        from importlib.metadata import version

        if tuple(map(int, version("numpy").split(".")[:2])) >= (2, 4):
            raise EdgeSpecError(
                f"This CPU lacks {', '.join(missing)}, which numpy 2.4 and later need. "
                'In a virtual machine, set the CPU type to "host". Or run: pip install "numpy<2.4"'
            )


def supported_paths() -> list[str]:
    return [path for path, needed in FEATURES.items() if _host_features().issuperset(needed)]


def paths_for(setting: str = "auto") -> list[str]:
    """Those that a `kernels` setting allows, best first. EDGE_SPEC_KERNELS stands in for "auto"."""
    if setting == "auto":
        setting = os.environ.get("EDGE_SPEC_KERNELS") or "auto"
    if setting == "auto":
        return supported_paths()
    if setting not in supported_paths():
        cause = "This CPU cannot run the" if setting in FEATURES else "There are no"
        choices = ", ".join(["auto", *supported_paths()])
        raise EdgeSpecError(f"{cause} '{setting}' kernels. Choose from: {choices}.")
    return [setting]


def choose_path(setting: str = "auto") -> str:
    return paths_for(setting)[0]


def usable_cpus() -> int:
    """The CPUs that this process may run on at once, given its affinity and its quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Rounded down: spinning threads would use up a fraction early, and then all be stopped.
    return max(1, math.floor(min(allowed or 1, _cgroup_quota())))


def default_threads() -> int:
    import psutil

    physical = psutil.cpu_count(logical=False) or 1
    return min(physical, usable_cpus(), _MOST_DEFAULT_THREADS)


def _cgroup_quota(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> float:
    """The CPU time, in CPUs, that this process's control group and those above it allow."""
    try:
        lines = membership.read_text().splitlines()
    except OSError:
        return math.inf
    least = math.inf
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers and "cpu" not in controllers.split(","):
            continue
        version_1 = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        top, names = (root / "cpu", version_1) if controllers else (root, ["cpu.max"])
        own = Path(group.lstrip("/"))
        for folder in (top / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # no such group, or a quota of "max"
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                least = min(least, quota / period) if quota > 0 else least
    return least
