"""`edge-spec doctor`: what this machine offers, and whether the kernels agree with CTranslate2."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.cpu import FEATURES
from edge_spec.storage import cache_folder

if TYPE_CHECKING:
    from edge_spec.results import Transcript

_CLIPS = ("kitchen.flac", "door.flac")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="for the self-check (default: one on disk, or else tiny)")
    parser.add_argument("--kernels", choices=["auto", *FEATURES], default="auto")
    parser.add_argument("--threads", type=int)


def run(args: argparse.Namespace) -> int:
    from edge_spec.benchmark.machine import describe_machine
    from edge_spec.kernels import cpu

    machine, models = describe_machine(), _models()
    _show("CPU", f"{machine['cpu']}, {machine['physical_cores']} cores; power: {machine['power']}")
    _show("Kernels", f"{cpu.choose_path(args.kernels)} (of {', '.join(cpu.supported_paths())})")
    _show("Threads", f"{cpu.default_threads()} by default, {cpu.usable_cpus()} at most")
    _show("Versions", ", ".join(f"{name} {number}" for name, number in machine["versions"].items()))
    parts = [f"{part.name} {_megabytes(part)}" for part in sorted(cache_folder().glob("*/"))]
    _show("Cache", f"{cache_folder()} ({', '.join(parts) or 'empty'})")
    _show(
        "Models", ", ".join(f"{name} ({_megabytes(at)})" for name, at in models.items()) or "none"
    )
    _show("Microphones", _microphones())
    smallest = min(models.values(), key=_size, default="tiny")
    return _self_check(args.model or str(smallest), args)


def _show(label: str, value: str) -> None:
    print(f"{label + ':':13}{value}", flush=True)


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _megabytes(folder: Path) -> str:
    return f"{_size(folder) / 1e6:.1f} MB"


def _models() -> dict[str, Path]:
    folders = sorted(file.parent for file in cache_folder().glob("models/[!.]*/model.bin"))
    return {folder.name.replace("--", "/"): folder for folder in folders}


def _microphones() -> str:
    from edge_spec.stream.microphone import input_devices

    try:
        return "; ".join(device["name"] for device in input_devices()) or "none"
    except EdgeSpecError as error:  # only `listen` needs one, so this is no failure
        return str(error)


def _self_check(model: str, args: argparse.Namespace) -> int:
    from edge_spec.benchmark.clips import EXAMPLE
    from edge_spec.recognizer import Recognizer
    from edge_spec.text.scoring import units

    def transcripts(engine: str, token_map: Path | None = None) -> "list[Transcript]":
        settings = {"engine": engine, "threads": args.threads, "kernels": args.kernels}
        with Recognizer(model, token_map, language="en", **settings) as recognizer:
            return [recognizer.transcribe(EXAMPLE / clip) for clip in _CLIPS]

    _show("Self-check", f"{Path(model).name}, on {len(_CLIPS)} synthetic clips")
    drafted, plain = transcripts("auto", EXAMPLE / "commands.txt"), transcripts("auto")
    failures = []
    for ours, alone, reference in zip(drafted, plain, transcripts("reference"), strict=True):
        if ours.tokens != alone.tokens:
            failures.append(f"drafts changed {alone.text!r} to {ours.text!r}")
        if not ours.text or units(ours.text) != units(reference.text):
            failures.append(f"we wrote {ours.text!r} and the reference {reference.text!r}")
    if failures:
        raise EdgeSpecError(
            f"The self-check failed: {'; '.join(failures)}. "
            f"Delete {cache_folder()} and try again, or use `--kernels portable`."
        )
    _show("Result", "passed: the same words as the reference engine, with and without drafts")
    return 0
