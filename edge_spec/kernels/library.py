"""The compiled kernels: built once for each path, cached on disk, and loaded without numba.

Importing numba and loading its own cache takes longer than a command, and more memory than the
weights of Whisper base. So another process compiles, and this one loads the machine code alone.
"""

import ctypes
import hashlib
import json
import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from edge_spec.errors import EdgeSpecError
from edge_spec.kernels import cpu
from edge_spec.storage import cached, loaded

OBJECT, MANIFEST = "kernels.o", "kernels.json"
_HERE = Path(__file__).parent
_loaded: dict[str, "Library"] = {}
_loading = threading.Lock()


def symbol(name: str) -> str:
    return f"edge_spec_{name}"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _features(path: str) -> str:
    # Not an instruction set: it stops LLVM from splitting attention's multiply-add in two.
    tuning = ["fast-dpwssd"] if path.endswith("vnni") else []
    return ",".join(f"+{feature}" for feature in (*cpu.FEATURES[path], *tuning))


def target_machine(features: str) -> Any:
    """A generic CPU of this architecture, with these features and no others."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine("generic", features, 3, relocation, "jitdefault", jit=True)


class Library:
    """One path's kernels, in memory until the process ends."""

    def __init__(self, path: str, folder: Path) -> None:
        code = (folder / OBJECT).read_bytes()
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if checksum(code) != manifest["checksum"]:
            raise ValueError("wrong checksum")
        self.path = path
        self.arguments: dict[str, list[str]] = manifest["arguments"]
        self._engine = llvm.create_mcjit_compiler(
            llvm.parse_assembly(""), target_machine(_features(path))
        )
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self.addresses = {
            name: self._engine.get_function_address(symbol(name))
            for name in (*self.arguments, "lead", "assist")
        }
        # ctypes lets go of the interpreter lock during these calls.
        self.lead = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)(self.addresses["lead"])
        self.assist = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 2)(self.addresses["assist"])


def load_library(setting: str = "auto") -> Library:
    """The kernels of a path that this CPU supports."""
    path = cpu.choose_path(setting)
    with _loading:
        if path not in _loaded:
            _loaded[path] = loaded(_entry(path), partial(_compile, path), partial(Library, path))
        return _loaded[path]


def compiled_folder(path: str) -> Path:
    return cached(_entry(path), partial(_compile, path))


def _entry(path: str) -> str:
    sources = [_HERE / "layout.py", _HERE / "compiler.py", *sorted(_HERE.glob("*/*.py"))]
    target = f"{llvm.get_process_triple()} {_features(path)} {llvmlite.__version__}"
    key = checksum(b"".join([target.encode(), *(source.read_bytes() for source in sources)]))
    return f"kernels/{path}-{key}"


def _compile(path: str, folder: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    environment |= {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": _features(path),
        "NUMBA_OPT": "0",  # everything is optimised together at the end
        "PYTHONPATH": os.pathsep.join([str(_HERE.parents[1]), *filter(None, sys.path)]),
    }
    command = [sys.executable, "-m", "edge_spec.kernels.compiler", path, str(folder)]
    # Run elsewhere, so that no file in the user's folder can stand in for a module.
    finished = subprocess.run(command, env=environment, cwd=folder.parent, stdin=subprocess.DEVNULL)
    if finished.returncode:
        raise EdgeSpecError(
            f"The {path} kernels did not compile. Try again, or use the `reference` engine."
        )
