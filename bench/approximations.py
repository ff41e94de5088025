"""What folding and merging cost in accuracy. Nothing here is timed."""

import argparse
from typing import Any

from bench import harness, scoring
from edge_spec.text.scoring import pooled
from edge_spec.text.words import UNSPACED_LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    parser.add_argument("--reference", action="store_true", help="add the engine that has neither")


def run(args: argparse.Namespace) -> None:
    arms: dict[str, Any] = {"folding": {"merge": False}, "folding and merging": {}}
    arms |= {"reference": {"engine": "reference"}} if args.reference else {}
    orders = harness.clips(args, "coffee") + harness.clips(args, "coffee-train")
    read = {
        name: [c for c in harness.clips(args, name) if c.row["language"] not in UNSPACED_LANGUAGES]
        for name in ("home", "an4", "librispeech", "fleurs")
    }
    rows = []
    for label, settings in arms.items():
        arm = harness.arm(args, **settings)
        errors = pooled(scoring.errors(n, read[n], *harness.hear(read[n], arm)) for n in read)
        right = scoring.orders_right(args.data, orders, *harness.hear(orders, arm))
        rows.append([label, errors.count, right])
    harness.show([args.model, f"errors in {errors.length}", f"right of {len(orders)} orders"], rows)
