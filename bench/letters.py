"""What the general head's letters gain as drafts, and what the head costs."""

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
    harness.add_parts(parser, drafts, other_speech, paper, start_up)


run = harness.run_parts


def drafts(args: argparse.Namespace) -> Iterator[str]:
    arms = harness.arm(args, letters=False), harness.arm(args)
    for name, cases in harness.each_set(args, ["librispeech", "coffee"]):
        plain, drafted = harness.hear(cases, *arms)
        same = sum(a["tokens"] == b["tokens"] for a, b in zip(plain, drafted, strict=True))
        speed = _sum(plain, "decode_ms") / _sum(drafted, "decode_ms")
        per_pass = _sum(plain, "passes") / _sum(drafted, "passes")
        yield f"{name}: {speed:.2f} times as fast, at {per_pass:.2f} tokens a pass; {same} the same"


def other_speech(args: argparse.Namespace) -> Iterator[str]:
    home = ["home-assistant", str(args.data / "commands" / "en" / "names.yaml")]
    grammars = {"coffee": [str(args.data / "coffee" / "grammar.yaml")], "home": home}
    arms = [harness.arm(args, grammar=each) for each in (None, *grammars.values())]
    plain, *judged = harness.hear(harness.clips(args, "librispeech"), *arms)
    for name, outputs in zip(grammars, judged, strict=True):
        ratio = _sum(outputs, "total_ms") / _sum(plain, "total_ms")
        yield f"read speech takes {ratio:.2f} times as long with the {name} grammar"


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
