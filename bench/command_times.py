"""A command's time beside that of its plain text, where it ends, and how much of it is Python."""

import argparse
import time
from collections.abc import Iterator
from itertools import groupby
from unittest.mock import patch

import numpy as np

from bench import harness, sets
from bench.data import Case
from edge_spec import Recognizer
from edge_spec.kernels.team import Team

_USUAL = ["coffee", "coffee-near-misses", "words", "other-home"]
_USUAL += [f"commands-{code}" for code in sets.LANGUAGES]
_HEADER = "set|clips|early|gate|p50 ms|p95 ms|p50 × plain|p95 × plain|outside kernels".split("|")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_sets(parser, _USUAL, "+")
    parser.add_argument("--kernels", default="auto")
    harness.add_settings(parser, "--set", "the recognizer")


def run(args: argparse.Namespace) -> None:
    settings = {"threads": args.threads, "kernels": args.kernels, **dict(args.set)}
    recognizer, rows = Recognizer(args.model, **settings), []
    for name, cases in harness.each_set(args, args.sets):
        own, plain, inside, early, gated = np.array(list(_measured(recognizer, cases))).T
        times, free = np.percentile([own, plain], [50, 95], axis=1).T
        counts = len(own), int(early.sum()), int(gated.sum())
        rows.append([name, *counts, *times, *(times / free), 1 - inside.sum() / own.sum()])
    harness.show(_HEADER, rows)


def _measured(recognizer: Recognizer, cases: list[Case]) -> Iterator[tuple[float, ...]]:
    """The first clip of each grammar is not counted, since it loads what the grammar needs."""
    run, inside = Team.run, [0.0]

    def timed(team: Team, address: int, count: int) -> None:
        began = time.perf_counter()
        run(team, address, count)
        inside[0] += 1e3 * (time.perf_counter() - began)

    ordered = sorted(cases, key=lambda case: case.recipe or "")
    for _, group in groupby(ordered, lambda case: case.recipe):
        for index, case in enumerate(group):
            samples, language, grammar = case.samples, case.row.get("language"), case.grammar
            plain = harness.timed(recognizer.transcribe, samples, language=language)
            inside[0], began = 0.0, time.perf_counter()
            with patch.object(Team, "run", timed):
                stats = recognizer.transcribe(samples, language=language, grammar=grammar).stats
            own, is_gated = 1e3 * (time.perf_counter() - began), stats.ended_by == "ctc_gate"
            yield from [(own, plain, inside[0], stats.early_exits, is_gated)] * bool(index)
