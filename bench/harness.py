"""What the tables share: their arguments, and their way into edge_spec.benchmark."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bench import sets
from bench.data import Case
from edge_spec import EdgeSpecError
from edge_spec.benchmark.arms import OUR_RUNNER, Arm
from edge_spec.benchmark.measuring import Row, measure
from edge_spec.benchmark.runners import milliseconds_since
from edge_spec.benchmark.tables import Table

# A child starts with its parent's peak memory on record, so a small process starts and measures it.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / 2 ** (20 if sys.platform == "darwin" else 10))
"""


def absolute(path: str) -> Path:
    return Path(path).absolute()


def setting(pair: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is JSON, a file or plain text."""
    key, value = pair.split("=", 1)
    try:
        return key, json.loads(value)
    except ValueError:
        return key, str(absolute(value)) if Path(value).is_file() else value


def add_common(parser: argparse.ArgumentParser, data: bool = True) -> None:
    if data:
        parser.add_argument("data", type=absolute, metavar="DATA", help="the evaluation data")
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--limit", type=int, metavar="N", help="the first N clips of each set")


def add_settings(parser: argparse.ArgumentParser, flag: str, whose: str) -> None:
    meaning = f"a setting of {whose}, such as merge=false; may be repeated"
    parser.add_argument(
        flag, type=setting, action="append", default=[], metavar="KEY=VALUE", help=meaning
    )


def add_sets(parser: argparse.ArgumentParser, usual: list[str], nargs: str) -> None:
    names = ", ".join(sets.SETS)
    parser.add_argument(
        "--sets", nargs=nargs, choices=sets.SETS, default=usual, metavar="SET", help=names
    )


def add_copies(parser: argparse.ArgumentParser) -> None:
    meaning = "processes for each side, since equal ones differ by a few percent (default: 3)"
    parser.add_argument("--copies", type=int, default=3, metavar="N", help=meaning)


def add_parts(parser: argparse.ArgumentParser, *parts: Callable[..., Iterable[str]]) -> None:
    """For a table whose rows are measured in different ways. Each part gives lines to print."""
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--parts", nargs="+", choices=by_name, default=by_name, help="default: all")
    parser.set_defaults(part_by_name=by_name)


def run_parts(args: argparse.Namespace) -> None:
    for name in args.parts:
        for line in args.part_by_name[name](args):
            print(line, flush=True)


def clips(args: argparse.Namespace, name: str) -> list[Case]:
    return sets.load(args.data, name, args.limit)


def each_set(args: argparse.Namespace, names: Iterable[str]) -> Iterator[tuple[str, list[Case]]]:
    """Not every set is published, so one that cannot be read is named and left out."""
    for name in names:
        try:
            yield name, clips(args, name)
        except EdgeSpecError as error:
            print(f"The set {name} is left out. {error}", file=sys.stderr)


def arm(args: argparse.Namespace, runner: str = OUR_RUNNER, **settings: Any) -> Arm:
    settings = {key: str(v) if isinstance(v, Path) else v for key, v in settings.items()}
    return Arm("bench", runner, {"model": args.model, "threads": args.threads} | settings)


def hear(
    cases: Sequence[Case], *arms: Arm, grammar: bool = False, copies: int = 1
) -> list[list[Row]]:
    """Each arm's outputs, copy after copy. With `grammar`, each clip is heard with its own."""
    options = [{"language": case.row.get("language")} for case in cases]
    if grammar:
        options = [o | {"grammar": case.recipe} for o, case in zip(options, cases, strict=True)]
    recordings = [(case.samples, own) for case, own in zip(cases, options, strict=True)]
    measured = measure(arms * copies, recordings, 1)
    return [
        [output for copy in measured[index :: len(arms)] for (output,) in copy.outputs]
        for index in range(len(arms))
    ]


def timed(work: Callable[..., object], *arguments: Any, **settings: Any) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    work(*arguments, **settings)
    return milliseconds_since(began)


def whole_process(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak MB of Python with these arguments, on Linux or macOS."""
    output = subprocess.check_output([sys.executable, "-c", _MEASURE, *map(str, arguments)])
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> str:
    cells = [[f"{c:.2f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    return Table(title, list(header), cells).as_text()


def show(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    print(table(header, rows, title), flush=True)
