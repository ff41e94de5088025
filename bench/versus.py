"""This checkout beside another, clip by clip in turn, each in processes of its own.

A ratio is this checkout's time over the other's, so one below 1 is a gain.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench import harness, scoring, sets
from bench.data import Case
from edge_spec import EdgeSpecError
from edge_spec.benchmark.measuring import Row

_USUAL = ["coffee", "commands", "librispeech", "digits"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("other", type=harness.absolute, metavar="OLD_CHECKOUT")
    harness.add_common(parser)
    add("--python", type=harness.absolute, default=sys.executable, help="for the other checkout")
    harness.add_sets(parser, _USUAL, "+")
    add("--grammar", action="store_true", help="use each set's grammar, if it has one")
    meaning = "a map or a corpus; with no value, the set's own corpus or else the coffee orders'"
    add("--map", nargs="?", const=True, type=harness.absolute, help=meaning)
    add("--mode", default="exact")
    harness.add_settings(parser, "--both", "both recognizers")
    harness.add_settings(parser, "--new", "this checkout's recognizer")
    harness.add_settings(parser, "--old", "the other's")
    harness.add_copies(parser)
    add("--differences", action="store_true", help="show the clips on which the two differ")


def run(args: argparse.Namespace) -> None:
    if not (args.other / "edge_spec" / "__init__.py").is_file():
        raise EdgeSpecError(f"{args.other} is not a checkout of edge-spec.")
    for name, cases in harness.each_set(args, args.sets):
        corpus = sets.corpus(args.data, name)
        both = {"mode": args.mode, "token_map": corpus if args.map is True else args.map}
        new, old = (harness.arm(args, **both | dict(args.both + s)) for s in (args.new, args.old))
        new = replace(new, step="new", checkout=Path(__file__).parents[1])
        old = replace(old, step="old", checkout=args.other, python=str(args.python))
        outputs = harness.hear(cases, new, old, grammar=args.grammar, copies=args.copies)
        rows = _times(outputs) + _results(args, name, cases, *(o[: len(cases)] for o in outputs))
        harness.show(["", "new", "old", "ratio"], rows, f"\n{name}: {len(cases)} clips")


def _times(outputs: list[list[Row]]) -> list[list[object]]:
    def row(label: str, stage: str, figure: Callable) -> list[object]:
        new, old = (figure([output[stage] for output in side]) for side in outputs)
        return [label, new, old, f"{new / old:.3f}" if old else ""]

    return [
        row("p50 ms", "total_ms", np.median),
        row("p95 ms", "total_ms", lambda times: np.percentile(times, 95)),
        row("token loop, mean ms", "decode_ms", np.mean),
    ]


def _decision(output: Row) -> object:
    """A rejection has no intent, whatever came closest."""
    verdict = output.get("verdict", "reject")
    return verdict, verdict != "reject" and output["alternatives"][0]["intent"]


def _results(
    args: argparse.Namespace, name: str, cases: list[Case], new: list[Row], old: list[Row]
) -> list[list[object]]:
    tokens = [a["tokens"] == b["tokens"] for a, b in zip(new, old, strict=True)]
    decisions = [_decision(a) == _decision(b) for a, b in zip(new, old, strict=True)]
    for case, a, b, *same in zip(cases, new, old, tokens, decisions, strict=True):
        if args.differences and not all(same):
            print(case.row["audio"], *((o["text"], _decision(o)) for o in (a, b)), sep="\n  ")
    rows: list[list[object]] = [["same tokens", sum(tokens), "", ""]]
    if "verdict" in new[0] and "verdict" in old[0]:
        ours, theirs = (scoring.verdicts(cases, side) for side in (new, old))
        rows.append(["same verdict and intent", sum(decisions), "", ""])
        return rows + [[each, ours[each], theirs[each], ""] for each in scoring.MEASURES]
    if name.startswith("coffee"):
        right = (scoring.orders_right(args.data, cases, side) for side in (new, old))
        return [*rows, ["orders right", *right, ""]]
    ours_wrong, theirs_wrong = (scoring.errors(name, cases, side) for side in (new, old))
    return [*rows, [f"errors in {ours_wrong.length}", ours_wrong.count, theirs_wrong.count, ""]]
