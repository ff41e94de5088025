"""Runs a program's steps on a team of threads, all inside one native call.

The leader opens each step by giving every thread a range of its tasks. A thread that finishes its
own range takes from the others'. Nobody waits for a thread, only for a task that has been taken,
so a slow, busy or sleeping core holds up at most one task.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from edge_spec.kernels import layout
from edge_spec.kernels.layout import AWAKE, CURSOR_STRIDE, CURSORS, DONE, STEP, THREADS
from edge_spec.kernels.ops.declaring import Int64s, routine
from edge_spec.kernels.ops.simd import pointer_to
from edge_spec.kernels.targets import Target

_SPINS_BEFORE_YIELD = 1000
_LOW_HALF = 0xFFFFFFFF  # a cursor holds its range's end above, and its next task below


@intrinsic
def _peek(typing: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(arguments[0], "acquire", 8)

    return types.int64(pointer), emit


@intrinsic
def _publish(typing: Any, pointer: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store_atomic(arguments[1], arguments[0], "release", 8)

    return types.void(pointer, types.int64), emit


@intrinsic
def _fetch_add(typing: Any, pointer: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", *arguments, "acq_rel")

    return types.int64(pointer, types.int64), emit


@intrinsic
def _pause(typing: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind.target.pause(builder)

    return types.void(kind), emit


@intrinsic
def _call_address(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address` with a tuple of arguments."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        values = [builder.extract_value(given[1], index) for index in range(len(arguments))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return types.void(types.int64, arguments), emit


@routine
def _wait(target: Target, board: Int64s, spins: int) -> None:
    _pause(target)
    if spins % _SPINS_BEFORE_YIELD == 0:  # the awaited thread may need this very core
        _call_address(board[layout.YIELD], ())


@routine
def _block_count(step: Int64s) -> int:
    span = pointer_to(step[layout.SPAN], np.int64)
    return (span[1] - span[0] + step[layout.BLOCK_ROWS] - 1) // step[layout.BLOCK_ROWS]


@routine
def _run_task(board: Int64s, step: Int64s, task: int, thread: int) -> None:
    blocks, parts = _block_count(step), step[layout.PARTS]
    if step[layout.PARTS_FIRST]:
        block, part = task % blocks, task // blocks
    else:
        block, part = task // parts, task % parts
    # Blocks are made equal, in whole units of rows.
    span, unit = pointer_to(step[layout.SPAN], np.int64), step[layout.ROW_UNIT]
    units = (span[1] - span[0] + unit - 1) // unit
    first = span[0] + units * block // blocks * unit
    last = min(span[1], span[0] + units * (block + 1) // blocks * unit)
    scratch = board[layout.SCRATCH_BASE] + thread * layout.SCRATCH * 4
    _call_address(step[layout.KERNEL], (step + layout.ARGUMENTS, first, last, part, scratch))


@routine
def _take_tasks(board: Int64s, thread: int) -> int:
    """Run tasks of the open step until none is left, and return how many."""
    finished = 0
    for offset in range(board[THREADS]):
        cursor = board + (CURSORS + (thread + offset) % board[THREADS] * CURSOR_STRIDE)
        seen = _peek(cursor)
        while seen & _LOW_HALF < seen >> 32:
            seen = _fetch_add(cursor, 1)
            if seen & _LOW_HALF < seen >> 32:
                # The step cannot close while this task is held, so it is safe to read now.
                _run_task(board, pointer_to(cursor[STEP], np.int64), seen & _LOW_HALF, thread)
                finished += 1
                seen += 1
    return finished


def lead(target: Target, board: Int64s, address: int, count: int) -> None:
    """Run the `count` steps at `address`."""
    threads, done = board[THREADS], _peek(board + DONE)  # by the assistants, in all steps so far
    for index in range(count):
        step_address = address + index * layout.STEP_SIZE * 8
        step = pointer_to(step_address, np.int64)
        tasks = _block_count(step) * step[layout.PARTS]
        if tasks == 1:
            _run_task(board, step, 0, 0)
            continue
        for thread in range(threads - 1, -1, -1):
            begin, end = tasks * thread // threads, tasks * (thread + 1) // threads
            cursor = board + (CURSORS + thread * CURSOR_STRIDE)
            cursor[STEP] = step_address
            _publish(cursor, end << 32 | begin)
        done, spins = done + tasks - _take_tasks(board, 0), 0
        while _peek(board + DONE) < done:
            spins += 1
            _wait(target, board, spins)


def assist(target: Target, board: Int64s, thread: int) -> None:
    """Take tasks for as long as the team is awake."""
    spins = 0
    while _peek(board + AWAKE):
        finished = _take_tasks(board, thread)
        if finished:
            _fetch_add(board + DONE, finished)
            spins = 0
        else:
            spins += 1
            _wait(target, board, spins)
