"""What guided mode gains and risks, beside exact mode. Nothing here is timed."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bench import harness, scoring, sets
from edge_spec.benchmark.arms import BASELINE_RUNNER
from edge_spec.benchmark.measuring import Row
from edge_spec.text.scoring import units

_MENU = (
    "Coffee order. Sizes: small, medium, large, eight ounce, twelve ounce, sixteen ounce, twenty "
    "ounce. Light roast, medium roast, dark roast. Single shot, double shot, triple shot. "
    "Americano, cappuccino, espresso, latte, mocha, iced mocha, drip coffee, house coffee, iced "
    "coffee. Skim milk, whole milk, soy milk, almond milk, cream. Sugar, brown sugar, sweetener."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, orders, errors, outside, warehouse)
    add = parser.add_argument
    add("--head", type=harness.absolute, help="also the orders in fast mode, with this CTC head")
    add("--baseline", action="store_true", help="also faster-whisper, with the menu as its prompt")


run = harness.run_parts


def orders(args: argparse.Namespace) -> Iterator[str]:
    corpus = sets.corpus(args.data, "coffee")
    for name in ("coffee", "coffee-dishes"):
        cases = harness.clips(args, name)
        exact, guided = (
            scoring.orders_right(args.data, cases, o) for o in _both(args, corpus, name)
        )
        yield f"{name}: of {len(cases)} orders, exact gets {exact} right and guided {guided}"
    cases = harness.clips(args, "coffee")
    if args.head:
        fast = harness.arm(args, token_map=corpus, language="en", mode="fast", ctc_head=args.head)
        (outputs,) = harness.hear(cases, fast)
        right = scoring.orders_right(args.data, cases, outputs)
        skipped = sum(bool(output["text"]) and not output["passes"] for output in outputs)
        yield f"coffee: fast mode with the head gets {right}, and skips the decoder for {skipped}"
    if args.baseline:
        (outputs,) = harness.hear(cases, harness.arm(args, BASELINE_RUNNER, initial_prompt=_MENU))
        yield f"coffee: faster-whisper gets {scoring.orders_right(args.data, cases, outputs)}"


def errors(args: argparse.Namespace) -> Iterator[str]:
    home = _home_map(args.data, args.model)
    for name, token_map in (("home", home), ("an4", sets.corpus(args.data, "an4"))):
        cases = harness.clips(args, name)
        exact, guided = (scoring.errors(name, cases, o) for o in _both(args, token_map, name))
        yield f"{name}: errors in {exact.length}: exact {exact.count}, guided {guided.count}"


def outside(args: argparse.Namespace) -> Iterator[str]:
    pairs = [
        *_texts(args, sets.corpus(args.data, "coffee"), "home", "an4", "librispeech"),
        *_texts(args, _home_map(args.data, args.model), "coffee", "librispeech"),
    ]
    changed = [(exact, guided) for exact, guided in pairs if units(exact) != units(guided)]
    yield f"texts changed outside the domain: {len(changed)} of {len(pairs)} {changed or ''}"


def warehouse(args: argparse.Namespace) -> Iterator[str]:
    """The corpus is the short commands, since the near misses are of those."""
    said = {case.row["text"] for case in sets.load(args.data, "warehouse") if case.is_right}
    short, corpus = (
        sorted(t for t in said if len(t.split()) < 4),
        Path(_scratch().name, "short.txt"),
    )
    corpus.write_text("\n".join(short), "utf-8")
    pairs, commands = _texts(args, corpus, "warehouse-near-misses"), list(map(units, short))
    made = [(exact, guided) for exact, guided in pairs if units(exact) != units(guided) in commands]
    yield f"near misses made into a command: {len(made)} of {len(pairs)} {made or ''}"


def _both(args: argparse.Namespace, token_map: Path, *names: str) -> list[list[Row]]:
    cases = [case for name in names for case in harness.clips(args, name)]
    guided = harness.arm(args, token_map=token_map, language="en", mode="guided")
    return harness.hear(cases, harness.arm(args), guided)


def _texts(args: argparse.Namespace, token_map: Path, *names: str) -> list[tuple[str, str]]:
    return [(a["text"], b["text"]) for a, b in zip(*_both(args, token_map, *names), strict=True)]


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


@cache
def _home_map(data: Path, model: str) -> Path:
    target = Path(_scratch().name, "home.tokenmap")
    build = ["build", data / "home" / "templates", data / "home" / "names.yaml", "--model", model]
    command = [sys.executable, "-m", "tokenmap_builder", *build, "-o", target]
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    return target
