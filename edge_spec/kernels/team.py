"""The threads that run programs. They spin during a command and sleep between commands."""

import ctypes
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from queue import SimpleQueue

import numpy as np

from edge_spec.kernels import cpu, layout
from edge_spec.kernels.library import Library


def _yield_address() -> int:
    """The system's call for giving up the rest of a time slice."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _assist(
    library: Library, memory: tuple[np.ndarray, ...], index: int, calls: SimpleQueue
) -> None:
    board = memory[0].ctypes.data
    while calls.get():
        library.assist(board, index)


def _dismiss(assistants: list[SimpleQueue]) -> None:
    for calls in assistants:
        calls.put(False)


class Team:
    """The calling thread and `threads - 1` assistants. One caller at a time."""

    def __init__(self, library: Library, threads: int) -> None:
        self.library = library
        self.threads = min(threads, cpu.usable_cpus())  # more would only take turns
        self._board = layout.aligned(layout.CURSORS + self.threads * layout.CURSOR_STRIDE, np.int64)
        self._scratch = layout.aligned((self.threads, layout.SCRATCH))
        self._board[layout.THREADS] = self.threads
        self._board[layout.YIELD] = _yield_address()
        self._board[layout.SCRATCH_BASE] = self._scratch.ctypes.data
        self._address = self._board.ctypes.data
        self._assistants: list[SimpleQueue] = [SimpleQueue() for _ in range(self.threads - 1)]
        for index, calls in enumerate(self._assistants, 1):
            arguments = (library, (self._board, self._scratch), index, calls)
            threading.Thread(target=_assist, args=arguments, name="edge-spec", daemon=True).start()
        self.close = weakref.finalize(self, _dismiss, self._assistants)

    def awake(self) -> AbstractContextManager[None]:
        """Inside this the assistants help with programs; outside it the caller works alone."""
        return self._while(awake=True)

    def asleep(self) -> AbstractContextManager[None]:
        return self._while(awake=False)

    @contextmanager
    def _while(self, awake: bool) -> Iterator[None]:
        before = bool(self._board[layout.AWAKE])
        try:
            self._set(awake)
            yield
        finally:
            self._set(before)

    def _set(self, awake: bool) -> None:
        waking = awake and not self._board[layout.AWAKE]
        self._board[layout.AWAKE] = awake
        if waking:
            for calls in self._assistants:
                calls.put(True)

    def run(self, address: int, steps: int) -> None:
        self.library.lead(self._address, address, steps)
