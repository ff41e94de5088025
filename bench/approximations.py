"""What folding and merging cost in accuracy, clip by clip. Nothing here is timed.

Each arm is compared with folding alone by a sign test: `p` is the chance of at least so many worse
clips, if a clip that changes is as likely to get better as to get worse.
"""

import argparse
import math

import numpy as np

from bench import harness, scoring
from bench.data import Case
from edge_spec.benchmark.measuring import Row

_USUAL = ["speech", "commands", "coffee", "an4"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_sets(parser, _USUAL, "+")
    parser.add_argument("--reference", action="store_true", help="add the engine that has neither")


def run(args: argparse.Namespace) -> None:
    arms = {"folding": harness.arm(args, merge=False), "merging": harness.arm(args, merge=True)}
    arms |= {"reference": harness.arm(args, engine="reference")} if args.reference else {}
    errors = {
        name: np.array([_errors(args, name, cases, *harness.hear(cases, a)) for a in arms.values()])
        for name, cases in harness.each_set(args, args.sets)
    }
    errors["all"] = np.hstack(list(errors.values()))
    for index, label in list(enumerate(arms))[1:]:
        rows = [[name, *_compared(own[0], own[index])] for name, own in errors.items()]
        header = [args.model, "clips", "errors: folding", label, "clips better", "worse", "p"]
        harness.show(header, rows)


def _errors(args: argparse.Namespace, name: str, cases: list[Case], heard: list[Row]) -> list[int]:
    """Each clip's. A coffee order has slots and no text, so it counts as one error or none."""
    return [
        1 - scoring.orders_right(args.data, [case], [output])
        if name.startswith("coffee")
        else scoring.errors(name, [case], [output]).count
        for case, output in zip(cases, heard, strict=True)
    ]


def _compared(before: np.ndarray, after: np.ndarray) -> list[object]:
    better, worse = int((after < before).sum()), int((after > before).sum())
    ways = sum(math.comb(better + worse, count) for count in range(worse, better + worse + 1))
    return [len(before), before.sum(), after.sum(), better, worse, ways / 2 ** (better + worse)]
