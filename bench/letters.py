"""The general head in the scheme of Saon et al., and what it costs at the start."""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bench import harness, scoring, sets
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.benchmark.measuring import Row, in_turn

_GATE = 1.3  # at the 0.7 of a head of tokens, some frame between two letters always keeps it shut


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, paper, start_up)


run = harness.run_parts


def paper(args: argparse.Namespace) -> Iterator[str]:
    settings: dict[str, dict[str, Any]] = {
        "the decoder alone": {"letters": False},
        "exact, with the head's drafts": {},
        "the head alone": {"mode": "fast", "entropy_threshold": 99},
        "the gate alone": {"mode": "fast", "entropy_threshold": _GATE, "likelihood_threshold": 1},
        "gate and check": {"mode": "fast", "entropy_threshold": _GATE},
        "the check alone, as in fast": {"mode": "fast"},
    }
    cases = sets.load(args.data, "speech")
    cases = cases[:: -(-len(cases) // (args.limit or len(cases)))]  # of every speaker
    outputs = harness.hear(cases, *(harness.arm(args, **each) for each in settings.values()))
    for name, own in zip(settings, outputs, strict=True):
        errors = scoring.errors("speech", cases, own)
        speed = _sum(outputs[0], "total_ms") / _sum(own, "total_ms")
        skipped = sum(not output["passes"] for output in own)
        yield f"{name}: {errors.count} errors in {errors.length}, {speed:.2f}×, skips {skipped}"


def start_up(args: argparse.Namespace) -> Iterator[str]:
    command = ["-m", "edge_spec", "transcribe", "--model", args.model, "--language=en"]
    arms = {f: partial(harness.whole_process, *command, *f) for f in (("--no-letters",), ())}
    runs = in_turn(arms, [EXAMPLE / "timer.flac"] * (args.limit or 15)).values()
    without, with_head = (np.median(own, axis=0) for own in runs)
    seconds, megabytes = with_head - without
    yield f"one clip as a whole process takes {1e3 * seconds:.0f} ms and {megabytes:.0f} MB more"


def _sum(outputs: list[Row], key: str) -> float:
    return sum(output[key] for output in outputs)
