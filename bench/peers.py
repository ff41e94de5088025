"""`edge-spec bench` with more arms: OpenVINO GenAI, and tiny drafting for a larger model.

    python -m bench.peers install
    python -m bench.peers run DATA/coffee/dev.jsonl --map DATA/coffee/corpus.txt --threads 2

OpenVINO lives in an environment of its own, with its telemetry off. It is never a dependency.
"""

import argparse
import os
import subprocess
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

from edge_spec.benchmark.arms import STEPS, Arm, Plan
from edge_spec.checkpoints import hub
from edge_spec.cli import bench
from edge_spec.cli.reporting import run_command
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder, cached

_CHECKOUT = Path(__file__).resolve().parents[1]
_REQUIREMENTS = ("openvino-genai==2026.4.*", "optimum-intel[openvino]==2.2.*", "torch==2.13.0")
_NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def install(environment: Path) -> None:
    _call(sys.executable, "-m", "venv", environment)
    _call(_python(environment), "-m", "pip", "install", *_REQUIREMENTS)
    # The export does not need torchvision, and fails if its build does not match torch's.
    # OpenVINO and NNCF do without their telemetry package when it is missing.
    _call(_python(environment), "-m", "pip", "uninstall", "-y", "torchvision", "openvino-telemetry")


def openvino_arms(plan: Plan, environment: Path) -> list[Arm]:
    python = _python(environment)
    if not python.exists():
        raise EdgeSpecError(f"{environment} has no peers. Run: python -m bench.peers install")
    return [
        Arm(
            "openvino",
            "bench.openvino_peer:OpenVino",
            {"model": model, "threads": threads, "export": str(_export(model, python))},
            plan.variant(model, threads),
            python=str(python),
            environment=_NO_TELEMETRY | {"PYTHONPATH": str(_CHECKOUT)},
        )
        for model, threads in product(plan.models, plan.threads)
    ]


def tiny_drafts_arms(plan: Plan) -> list[Arm]:
    """For the models that share tiny's tokenizer."""
    return [
        Arm(
            "tiny-drafts",
            "bench.model_drafter:TinyDrafts",
            {"model": model, "threads": threads, "kernels": plan.kernels},
            plan.variant(model, threads),
            Arm("folding", "", {}, plan.variant(model, threads)).name,
        )
        for model, threads in product(plan.models, plan.threads)
        if model in ("small", "medium")
    ]


def guided_map_arms(plan: Plan) -> list[Arm]:
    """With a head, the `guided` arm uses it. This one has the map alone, for the same run."""
    if not (plan.ctc_head and plan.token_map):
        return []
    alone = replace(plan, ctc_head=None, modes=("guided",))
    return [replace(arm, step="guided-map") for arm in alone.arms() if arm.step == "guided"]


def _export(model: str, python: Path) -> Path:
    """The model in OpenVINO's format with int8 weights, made once."""
    repository = hub.repository_of(model)
    export = ["-m", "optimum.commands.optimum_cli", "export", "openvino", "--model", repository]
    return cached(
        f"openvino/{hub.cache_name(repository)}",
        lambda target: _call(python, *export, "--weight-format", "int8", target),
    )


def _python(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _call(*command: str | Path) -> None:
    if subprocess.call(command, stdout=sys.stderr, env={**os.environ, **_NO_TELEMETRY}):
        raise EdgeSpecError(f"This failed, for the reason above: {' '.join(map(str, command))}")


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.peers", description=__doc__.split("\n")[0])
    commands = parser.add_subparsers(dest="command", required=True)
    installing = commands.add_parser("install", help="make the peers' environment")
    running = commands.add_parser("run", help="run the benchmark with the peers")
    bench.add_arguments(running, (*STEPS, "guided-map", "openvino", "tiny-drafts"))
    for command in (installing, running):
        command.add_argument(
            "--env", type=Path, default=cache_folder() / "peers", help="default: %(default)s"
        )
    args = parser.parse_args()

    def peers(plan: Plan) -> list[Arm]:
        arms = tiny_drafts_arms(plan) if "tiny-drafts" in (args.arms or ["tiny-drafts"]) else []
        if "guided-map" in (args.arms or ["guided-map"]):
            arms += guided_map_arms(plan)
        if "openvino" in (args.arms or ["openvino"]):
            arms += openvino_arms(plan, args.env)
        return arms

    if args.command == "install":
        return run_command("peers", lambda: install(args.env))
    return run_command("peers", lambda: bench.run(args, peers))


if __name__ == "__main__":
    sys.exit(main())
