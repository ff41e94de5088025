"""Compiles one path's kernels into a folder: `python -m edge_spec.kernels.compiler PATH DIR`.

numba turns the kernels into LLVM IR. They are then linked and optimised once, as a whole, into an
object file that runs with neither numba nor its runtime loaded.
"""

import inspect
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from tqdm import tqdm

from edge_spec.kernels import library
from edge_spec.kernels.ops import (  # noqa: F401
    audio_attention,
    ceilings,
    merging,
    products,
    rows,
    scheduler,
    sketch,
    spelling,
    token_attention,
    vocabulary,
)
from edge_spec.kernels.ops.declaring import KERNELS, OPTIONS, TargetType
from edge_spec.kernels.targets import Target, target_of

_TASK_ARGUMENTS = 4
_FROM_LIBC = {"memset", "memcpy", "memmove"}


def _compile(function: Callable[..., None], target: Target) -> tuple[Any, str, list[Any]]:
    """A C function's module, its name in it, and its arguments' types."""
    plain = {int: types.int64, Target: TargetType(target)}
    kinds = [
        plain.get(parameter.annotation) or parameter.annotation.__metadata__[0]
        for parameter in inspect.signature(function).parameters.values()
    ]
    compiled = numba.cfunc(types.void(*kinds), **OPTIONS)(function)
    return llvm.parse_assembly(compiled.inspect_llvm()), compiled.native_name, kinds


def _export(exports: Any, name: str, inner: str, kinds: list[Any], from_step: bool) -> None:
    """Add a function of int64s that calls `inner`. A kernel reads its own ones from its step."""
    int64, pointer = ir.IntType(64), ir.IntType(64).as_pointer()
    count = sum(not isinstance(kind, TargetType) for kind in kinds)  # a target has no value
    passed = [pointer, *[int64] * _TASK_ARGUMENTS] if from_step else [int64] * count
    function = ir.Function(exports, ir.FunctionType(ir.VoidType(), passed), name)
    builder = ir.IRBuilder(function.append_basic_block())
    values = list(function.args)
    if from_step:
        step = values.pop(0)
        own = range(count - _TASK_ARGUMENTS)
        values += [builder.load(builder.gep(step, [int64(index)])) for index in own]
    for place, kind in enumerate(kinds):
        if isinstance(kind, TargetType):
            values.insert(place, int64(0))
    values = [
        value if kind == types.int64 else builder.inttoptr(value, pointer)
        for value, kind in zip(values, kinds, strict=True)
    ]
    # numba's C wrapper for a function that returns nothing returns a null pointer.
    signature = ir.FunctionType(pointer, [value.type for value in values])
    builder.call(ir.Function(exports, signature, inner), values)
    builder.ret_void()


def _optimize(module: Any, exported: set[str], machine: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False  # the vectors are explicit
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    needed = {function.name for function in module.functions if function.is_declaration}
    if outside := {name for name in needed if not name.startswith("llvm.")} - _FROM_LIBC:
        raise RuntimeError(f"The kernels must stand alone, but call {sorted(outside)}")


def build(path: str, folder: Path) -> None:
    machine, target = library.target_machine(os.environ["NUMBA_CPU_FEATURES"]), target_of(path)
    exports, modules = ir.Module(), []
    functions: list[Callable[..., None]] = [*KERNELS, scheduler.lead, scheduler.assist]
    with tqdm(
        desc=f"Compiling {path} kernels, once", total=len(functions) + 2, leave=False, disable=None
    ) as bar:
        for function in functions:
            module, inner, kinds = _compile(function, target)
            _export(exports, library.symbol(function.__name__), inner, kinds, function in KERNELS)
            modules.append(module)
            bar.update()
        whole = modules.pop()
        exports.triple, exports.data_layout = whole.triple, whole.data_layout
        for module in (*modules, llvm.parse_assembly(str(exports))):
            whole.link_in(module)
        _optimize(whole, {library.symbol(function.__name__) for function in functions}, machine)
        bar.update()
        code = machine.emit_object(whole)

    folder.mkdir()
    (folder / library.OBJECT).write_bytes(code)
    arguments = {
        kernel.__name__: [
            name for name in inspect.signature(kernel).parameters if name != "target"
        ][_TASK_ARGUMENTS:]
        for kernel in KERNELS
    }
    manifest = {"arguments": arguments, "checksum": library.checksum(code)}
    (folder / library.MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


if __name__ == "__main__":
    try:
        build(sys.argv[1], Path(sys.argv[2]))
    except KeyboardInterrupt:
        os._exit(130)
