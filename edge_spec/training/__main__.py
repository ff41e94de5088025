"""The steps that make the files which edge-spec ships. docs/training.md gives their order."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from edge_spec.cli.reporting import run_command

_STEPS = {
    "data": "sources",
    "lexicons": "lexicons",
    "speech": "synthetic_speech",
    "heads": "general.shipping",
    "verdict": "fits.verdict",
    "drafts": "fits.drafts",
    "medusa": "medusa",
    "turn": "fits.turn",
    "wake": "fits.wake",
    "paraphrases": "fits.paraphrases",
}


def _absolute(path: str) -> Path:
    return Path(path).absolute()


def main(arguments: list[str]) -> int:
    """Only the step that is named is imported, since each needs other packages."""
    parser = argparse.ArgumentParser("python -m edge_spec.training", description=__doc__)
    parser.add_argument("step", choices=_STEPS)
    step = parser.parse_args(arguments[:1]).step
    module = import_module(f"edge_spec.training.{_STEPS[step]}")
    parser = argparse.ArgumentParser(f"{parser.prog} {step}", description=module.__doc__)
    parser.add_argument("data", type=_absolute, metavar="DATA", help="the recordings and texts")
    parser.add_argument(
        "work", type=_absolute, metavar="WORK", help="a folder for what the steps share"
    )
    module.add_arguments(parser)
    args = parser.parse_args(arguments[1:])
    return run_command("training", lambda: module.run(args))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
