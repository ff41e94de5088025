"""A whole `edge-spec transcribe` process beside a faster-whisper script, and latency under load.

python -m bench.process DATA
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median

from bench.data import clips
from edge_spec import Recognizer
from edge_spec.checkpoints.models import model_folder

_SCRIPT = """
import sys
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=2)
options = dict(language="en", beam_size=1, temperature=0, without_timestamps=True)
print("".join(segment.text for segment in model.transcribe(sys.argv[2], **options)[0]))
"""
# A child starts with its parent's peak memory on record, so a small process starts and measures it.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def whole_process(data: Path, model: str) -> None:
    clip, corpus = min((data / "coffee" / "clips").iterdir()), data / "coffee" / "corpus.txt"
    ours = [
        "-m",
        "edge_spec",
        "transcribe",
        clip,
        "--model",
        model,
        "--language",
        "en",
        "--threads",
        "2",
    ]
    commands = {
        "faster-whisper": ["-c", _SCRIPT, model_folder(model), clip],
        "edge-spec": ours,
        "edge-spec with the map": [*ours, "--map", corpus],
    }
    runs: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(6):
        for name, command in commands.items():
            measured = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, command)]
            runs[name].append([float(part) for part in subprocess.check_output(measured).split()])
    for name, (_, *warm) in runs.items():
        seconds, megabytes = map(median, zip(*warm, strict=True))
        print(f"{name}: {seconds:.2f} s, peak {megabytes:.0f} MB")


def under_load(data: Path, model: str) -> None:
    corpus, orders = data / "coffee" / "corpus.txt", list(islice(clips(data, "coffee-dev"), 10))
    usual = Recognizer(model, corpus, language="en", threads=2)
    crowded = Recognizer(model, corpus, language="en", threads=4 * (os.cpu_count() or 1))
    times: dict[str, list[float]] = {"quiet": [], "too many threads": [], "one core busy": []}

    def measure(name: str, recognizer: Recognizer) -> None:
        times[name] += [recognizer.transcribe(clip.samples).stats.total_ms for clip in orders]

    for _ in range(5):
        measure("quiet", usual)
        measure("too many threads", crowded)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                time.sleep(0.2)
                measure("one core busy", usual)
            finally:
                busy.kill()
    for name, values in times.items():
        print(
            f"{name}: p50 {median(values):.1f} ms, {median(values) / median(times['quiet']):.2f}x"
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.process", description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="base")
    args = parser.parse_args()
    whole_process(args.data, args.model)
    under_load(args.data, args.model)


if __name__ == "__main__":
    main()
