"""An arm's process. It is run as a file, so another environment or checkout can run it too.

Each message is a line of JSON, and a clip's line is followed by its float32 samples.
"""

import json
import os
import runpy
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from edge_spec.errors import EdgeSpecError

_QUIET_SECONDS = 0.02  # longer than a clock tick, since other threads' time is counted in ticks
_LONGEST_SPIN_SECONDS = 1.0


def send(pipe: IO[bytes], message: dict[str, Any], payload: bytes = b"") -> None:
    pipe.write(json.dumps(message).encode() + b"\n" + payload)
    pipe.flush()


def _replies(requests: IO[bytes]) -> Iterator[dict[str, Any]]:
    setup = json.loads(requests.readline())
    file, _, name = setup["runner"].rpartition(":")
    runner = runpy.run_path(file)[name](**setup["settings"])
    yield getattr(runner, "facts", {})
    for line in requests:
        request = json.loads(line)
        samples = np.frombuffer(requests.read(4 * request["samples"]), np.float32).copy()
        began = time.time()  # a clock that the parent shares
        output = runner(samples, **request["options"])
        _wait_until_idle()
        finished_at = began + output["total_ms"] / 1e3
        yield {"output": output, "finished_at": finished_at, "peak_bytes": _peak_memory()}


def _wait_until_idle() -> None:
    """Thread pools spin for a while after their work, which would slow the next arm."""
    deadline = time.monotonic() + _LONGEST_SPIN_SECONDS
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(_QUIET_SECONDS)
        if time.process_time() - used < _QUIET_SECONDS / 10:
            return


def _peak_memory() -> int:
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # where getrusage counts the parent's peak as well
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and ends us
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be taken for a reply
    try:
        for reply in _replies(sys.stdin.buffer):
            send(pipe, reply)
    except EdgeSpecError as error:
        send(pipe, {"error": str(error)})


if __name__ == "__main__":
    main()
