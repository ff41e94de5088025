"""A coffee order: `edge-spec bench`, with OpenVINO GenAI as one more arm.

OpenVINO is never a dependency. `--install` gives it an environment of its own, without telemetry.
"""

import argparse
import os
import subprocess
import sys
from itertools import product
from pathlib import Path

from bench import order_peers
from bench.harness import absolute
from edge_spec import EdgeSpecError
from edge_spec.benchmark.arms import STEPS, Arm, Plan
from edge_spec.checkpoints import hub
from edge_spec.cli import bench
from edge_spec.storage import cache_folder, cached

_RUNNER = f"{Path(__file__).with_name('openvino_peer.py')}:OpenVino"
_REQUIREMENTS = ("openvino-genai==2026.4.*", "optimum-intel[openvino]==2.2.*", "torch==2.13.0")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bench.add_arguments(parser, (*STEPS, "openvino"))
    meaning = "in place of that, compare whisper.cpp, Moonshine and pocketsphinx on DATA/coffee"
    parser.add_argument("--orders", dest="data", type=absolute, metavar="DATA", help=meaning)
    parser.add_argument("--ggml", type=absolute, metavar="FILE", help="whisper.cpp's model")
    parser.add_argument("--install", action="store_true", help="make the environment, and stop")
    parser.add_argument("--env", type=absolute, default=cache_folder() / "peers", metavar="FOLDER")


def run(args: argparse.Namespace) -> int:
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", HF_HUB_DISABLE_TELEMETRY="1")
    if args.data:
        args.model, args.threads = (args.model or ["base"])[0], (args.threads or [2])[0]
        order_peers.compare(args)
        return 0
    python = args.env / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not args.install:
        wanted = not args.arms or "openvino" in args.arms
        return bench.run(args, lambda plan: _arms(plan, python) if wanted else [])
    _call(sys.executable, "-m", "venv", args.env)
    _call(python, "-m", "pip", "install", *_REQUIREMENTS)
    # The export does not need torchvision, and fails if its build does not match torch's.
    # OpenVINO and NNCF do without their telemetry package when it is missing.
    _call(python, "-m", "pip", "uninstall", "-y", "torchvision", "openvino-telemetry")
    return 0


def _arms(plan: Plan, python: Path) -> list[Arm]:
    if not python.exists():
        raise EdgeSpecError(f"{python} does not exist. Run: python -m bench peers --install")
    return [
        Arm(
            "openvino",
            _RUNNER,
            {"model": model, "threads": threads, "export": str(_export(model, python))},
            plan.variant(model, threads),
            python=str(python),
            checkout=Path(__file__).parents[1],
        )
        for model, threads in product(plan.models, plan.threads)
    ]


def _export(model: str, python: Path) -> Path:
    """The model in OpenVINO's format with int8 weights, made once."""
    repository = hub.repository_of(model)
    export = ["-m", "optimum.commands.optimum_cli", "export", "openvino", "--model", repository]
    return cached(
        f"openvino/{hub.cache_name(repository)}",
        lambda target: _call(python, *export, "--weight-format", "int8", target),
    )


def _call(*command: str | Path) -> None:
    if subprocess.call(command, stdout=sys.stderr):
        raise EdgeSpecError(f"This failed, for the reason above: {' '.join(map(str, command))}")
