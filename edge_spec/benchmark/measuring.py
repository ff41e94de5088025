"""Run the arms in turn, clip by clip, so that heat and other load fall on all of them alike."""

import json
import random
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from edge_spec.benchmark import worker
from edge_spec.benchmark.arms import Arm
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder

Row = dict[str, Any]
Recording = tuple[np.ndarray, Row]  # float32 samples, and the runner's options for them
Key = TypeVar("Key")
Input = TypeVar("Input")
Output = TypeVar("Output")
# Unlike a script's path, this puts the current folder first on the import path.
_RUN_FILE = "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"


@dataclass
class Measured:
    arm: Arm
    facts: Row  # what the runner resolved, such as the engine
    startup_s: float
    peak_bytes: int
    outputs: list[list[Row]]  # [clip][repetition]


class ArmProcess:
    def __init__(self, arm: Arm) -> None:
        self.arm, self.started_at, self.reply = arm, time.time(), Row()
        command, pipe = [arm.python, "-c", _RUN_FILE, worker.__file__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=arm.checkout)
        try:
            self.facts = self._ask({"runner": arm.runner, "settings": dict(arm.settings)})
        except BaseException:
            self.close()
            raise

    def transcribe(self, recording: Recording) -> Row:
        samples, options = recording
        self.reply = self._ask({"samples": len(samples), "options": options}, samples.tobytes())
        return self.reply["output"]

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass

    def _ask(self, message: Row, payload: bytes = b"") -> Row:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):  # if it has ended, the missing reply says so
            worker.send(self._process.stdin, message, payload)
        line = self._process.stdout.readline()
        if not line:
            raise EdgeSpecError(
                f"The arm '{self.arm.name}' ended with status {self._process.wait()}. All arms "
                "are in memory at once: if it ran out, choose fewer with --arms or --model."
            )
        reply = json.loads(line)
        if "error" in reply:
            raise EdgeSpecError(reply["error"])
        return reply


def in_turn(
    arms: Mapping[Key, Callable[[Input], Output]], inputs: Sequence[Input]
) -> dict[Key, list[Output]]:
    """Each arm's outputs. The order is shuffled, so that none always inherits the same caches."""
    outputs: dict[Key, list[Output]] = {name: [] for name in arms}
    order = random.Random(0)
    for each in tqdm(inputs, "Measuring", unit="clip", leave=False, disable=None):
        for name in order.sample(list(arms), len(arms)):
            outputs[name].append(arms[name](each))
    return outputs


def measure(arms: Sequence[Arm], recordings: Sequence[Recording], repeats: int) -> list[Measured]:
    with ExitStack() as stack:
        startups = dict(
            _start(arm, recordings[0], stack)
            for arm in tqdm(arms, "Starting", unit="arm", leave=False, disable=None)
        )
        for process in startups:
            process.transcribe(recordings[-1])  # a second warm-up: the first loaded its pages
        outputs = in_turn({each: each.transcribe for each in startups}, [*recordings] * repeats)
    measured, count = [], len(recordings)
    for each, own in outputs.items():
        by_clip, peak = [own[clip::count] for clip in range(count)], each.reply["peak_bytes"]
        measured.append(Measured(each.arm, each.facts, startups[each], peak, by_clip))
    return measured


def _start(arm: Arm, first: Recording, stack: ExitStack) -> tuple[ArmProcess, float]:
    """Time an arm from its launch to its first text. A launch that filled a cache is repeated."""
    for may_repeat in (True, False):
        cached_before = set(cache_folder().glob("*/*"))
        process = stack.enter_context(closing(ArmProcess(arm)))
        process.transcribe(first)
        if not may_repeat or set(cache_folder().glob("*/*")) == cached_before:
            break
        process.close()
    return process, process.reply["finished_at"] - process.started_at
