"""This checkout beside another one, clip by clip in one run.

python -m bench.versus OTHER_CHECKOUT MANIFEST --map CORPUS
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.arms import OUR_RUNNER, Arm
from edge_spec.benchmark.clips import find_clips
from edge_spec.benchmark.measuring import measure


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.versus", description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--map", type=Path, required=True)
    parser.add_argument("--model", default="base")
    parser.add_argument("--mode", default="exact")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--kernels", default="auto")
    parser.add_argument("--limit", type=int, help="the first clips only")
    parser.add_argument("--copies", type=int, default=3, help="processes differ by a few percent")
    args = parser.parse_args()

    settings = {name: getattr(args, name) for name in ("model", "mode", "threads", "kernels")}
    settings["token_map"] = str(args.map.resolve())
    checkouts = {"this": Path(__file__).resolve().parents[1], "other": args.other.resolve()}
    arms = [
        Arm(name, OUR_RUNNER, settings, str(copy), environment={"PYTHONPATH": str(folder)})
        for copy in range(args.copies)
        for name, folder in checkouts.items()
    ]
    recordings = [
        (read_samples(clip.path), clip.language) for clip in find_clips(args.manifest)[: args.limit]
    ]
    os.chdir(tempfile.gettempdir())  # Python looks in the current folder before PYTHONPATH
    times: dict[str, list[float]] = {name: [] for name in checkouts}
    for measured in measure(arms, recordings, repeats=1):
        times[measured.arm.step] += [clip[0]["total_ms"] for clip in measured.outputs]
    this, other = (np.median(times[name]) for name in checkouts)
    print(
        f"p50: {this:.2f} ms here, {other:.2f} ms in {args.other}: {other / this:.2f} times as fast"
    )


if __name__ == "__main__":
    main()
