"""The verdict: how often the first alternative is right, and what is accepted."""

import argparse
from itertools import islice

import numpy as np

from bench import harness, scoring, sets
from bench.data import Case
from edge_spec import Alternative, EdgeSpecError, Intent
from edge_spec.benchmark.arms import BASELINE_RUNNER

_USUAL = [f"commands-{code}" for code in sets.LANGUAGES]
_USUAL += """coffee coffee-noise digits words warehouse an4 wrong-actions wrong-actions-live
digits-near-misses coffee-near-misses other-home other-digits""".split()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    add = parser.add_argument
    harness.add_sets(parser, _USUAL, "*")
    add("--synthetic", type=harness.absolute, metavar="SYN", help="add its wildcard sentences")
    add("--baseline", action="store_true", help="count what faster-whisper and hassil get right")
    add("--errors", action="store_true", help="show each clip that went wrong")
    add("--time", action="store_true", help="only time --set beside the default settings")
    harness.add_settings(parser, "--set", "the recognizer")


def run(args: argparse.Namespace) -> None:
    if args.time:
        rows = [_times(args, name, cases) for name, cases in harness.each_set(args, args.sets)]
        harness.show(["set", "p50 ms", "with --set", "p95 ms", "with --set"], rows)
        return
    rows = [_row(args, name, cases) for name, cases in harness.each_set(args, args.sets)]
    if args.synthetic:
        wildcards = sets.commands(args.data, "en", args.synthetic / "wildcards" / "dev.jsonl")
        rows.append(_row(args, "wildcards, synthetic", list(islice(wildcards, args.limit))))
    baseline = ["faster-whisper"] * args.baseline
    harness.show(["set", "commands", "near misses", *scoring.MEASURES, *baseline], rows)


def _row(args: argparse.Namespace, name: str, cases: list[Case]) -> list[object]:
    if not cases[0].recipe:
        raise EdgeSpecError(f"The set {name} has no grammar, and so no verdicts.")
    (outputs,) = harness.hear(cases, harness.arm(args, **dict(args.set)), grammar=True)
    for case, output in zip(cases, outputs, strict=True) if args.errors else ():
        own = scoring.verdicts([case], [output])
        if own["near misses accepted"] or (case.is_right and not own["accepted right"]):
            said, first = case.row.get("text") or case.row.get("slots"), output["alternatives"][:1]
            print(case.row["audio"], said, output["text"], output["verdict"], *first, sep=" | ")
    counts, commands = scoring.verdicts(cases, outputs), sum(bool(c.is_right) for c in cases)
    row = [name, commands, len(cases) - commands, *(counts[each] for each in scoring.MEASURES)]
    if args.baseline:
        row.append(_baseline(args, cases) if name.startswith("commands") else "")
    return row


def _times(args: argparse.Namespace, name: str, cases: list[Case]) -> list[object]:
    both = harness.hear(cases, harness.arm(args), harness.arm(args, **dict(args.set)), grammar=True)
    times = [[output["total_ms"] for output in own] for own in both]
    return [name, *np.percentile(times, [50, 95], axis=1).ravel().tolist()]


def _baseline(args: argparse.Namespace, cases: list[Case]) -> int:
    """Home Assistant's commands are judged by their text alone."""
    (outputs,) = harness.hear(cases, harness.arm(args, BASELINE_RUNNER, without_timestamps=False))
    texts = (Alternative(output["text"], Intent("", {}), 1) for output in outputs)
    return sum(c.is_right(text) for c, text in zip(cases, texts, strict=True) if c.is_right)
