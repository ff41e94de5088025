"""The measurements behind docs/figures.md. Each NAME is a file in this folder."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from edge_spec.cli.reporting import run_command

_FILES = sorted(Path(__file__).parent.glob("*.py"))
NAMES = [file.stem for file in _FILES if "\ndef add_arguments(" in file.read_text("utf-8")]


def parse(arguments: list[str]) -> argparse.Namespace:
    """Only the file that is named is imported, since some need an extra."""
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument(
        "name",
        type=lambda name: name.replace("-", "_"),
        choices=NAMES,
        metavar="NAME",
        help=", ".join(NAMES),
    )
    name = parser.parse_args(arguments[:1]).name
    module, layout = import_module(f"bench.{name}"), argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        f"python -m bench {name}", description=module.__doc__, formatter_class=layout
    )
    module.add_arguments(parser)
    return parser.parse_args(arguments[1:], argparse.Namespace(run=module.run))


if __name__ == "__main__":
    args = parse(sys.argv[1:])
    sys.exit(run_command("bench", lambda: args.run(args)))
