"""Parses the command line. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from edge_spec.cli.reporting import run_command
from edge_spec.cli.wyoming_flags import from_environment
from edge_spec.kernels.cpu import check_baseline

_COMMANDS = {
    "transcribe": "transcribe audio files",
    "listen": "transcribe commands from a microphone or a pipe",
    "serve": "serve Home Assistant (Wyoming) and OpenAI clients",
    "check": "find the commands of a grammar that sound alike",
    "adapt": "learn a speaker or a site from labelled recordings",
    "bench": "measure speed and accuracy beside faster-whisper, on this machine",
    "doctor": "show what this machine offers, and check the kernels",
    "download": "fetch and convert a model, and print its CTranslate2 folder",
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "edge-spec", description="Whisper for voice commands on a CPU."
    )
    parser.add_argument("--version", action="version", version=version("edge-spec"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        module = import_module(f"edge_spec.cli.{name}")
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)

    def run() -> int:
        words = list(sys.argv[1:] if arguments is None else arguments)
        if words[:1] == ["serve"]:
            words[1:1] = from_environment(os.environ)
        args = parser.parse_args(words)
        check_baseline()
        return args.run(args)

    return run_command("edge-spec", run)
