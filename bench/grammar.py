"""How often a grammar search is right, and how often it accepts what it should not.

python -m bench.grammar DATA [commands coffee noise digits near-misses other warehouse spelled]
                             [--model base] [--baseline] [--errors]
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bench import grammar_sets as sets
from bench.grammar_sets import Case
from edge_spec import Alternative, Intent, Recognizer
from edge_spec.checkpoints.models import model_folder
from edge_spec.cli.options import add_recognizer_options, recognizer_settings

Named = Iterator[tuple[str, Iterable[Case]]]


def groups(data: Path, wildcards: Path | None) -> dict[str, Callable[[], Named]]:
    digits = data / "digits" / "dev.jsonl"

    def near_misses() -> Named:
        yield "digits, near misses", sets.digit_near_misses(digits)
        yield "coffee, near misses", sets.coffee_near_misses(data)

    def other() -> Named:
        yield "other sound, home", sets.other_sound(data, sets.home_grammar(data, "en"))
        yield "other sound, digits", sets.other_sound(data, sets.digit_grammar())

    def one(name: str, cases: Iterable[Case]) -> Callable[[], Named]:
        return lambda: iter([(name, cases)])

    return {
        "commands": lambda: ((code, sets.commands(data, code)) for code in sets.LANGUAGES),
        "coffee": one("coffee", sets.coffee(data)),
        "noise": one("coffee in noise", sets.coffee(data, noisy=True)),
        "digits": one("digits", sets.digits(digits)),
        "near-misses": near_misses,
        "other": other,
        "warehouse": one("warehouse", sets.warehouse(data)),
        "spelled": one("an4, spelled", sets.spelled(data / "an4" / "dev.jsonl")),
        "wildcards": one("wildcards", sets.commands(data, "en", wildcards) if wildcards else ()),
    }


def report(
    name: str, cases: Iterable[Case], recognizer: Recognizer, args: argparse.Namespace
) -> None:
    counts = dict.fromkeys(["clips", "commands", "first right", "accepted right"], 0)
    counts |= dict.fromkeys(["accepted wrong", "asked", "no speech"], 0)
    times = []
    for case in cases:
        result = recognizer.transcribe(case.samples, grammar=case.grammar)
        first = result.alternatives[:1]
        right = bool(first and case.is_right and case.is_right(first[0]))
        accepted = result.verdict == "accept"
        outcomes = [1, bool(case.is_right), right, accepted and right, accepted and not right]
        outcomes += [result.verdict == "confirm", not result.free_text]
        for key, outcome in zip(counts, outcomes, strict=False):
            counts[key] += outcome
        times.append(result.stats.total_ms)
        if name.startswith("other sound"):
            plain = recognizer.transcribe(case.samples, language=result.language).text
            counts["other free text"] = counts.get("other free text", 0) + (
                plain != result.free_text
            )
        if args.baseline and case.is_right and name in sets.LANGUAGES:
            guess = Alternative(_faster_whisper(args.model, case, name), Intent("", {}), 1)
            key = "faster-whisper and hassil right"
            counts[key] = counts.get(key, 0) + case.is_right(guess)
        if args.errors and (accepted and right) != bool(case.is_right or accepted):
            shown = [case.said, result.free_text, result.verdict, result.verdict_reason, right]
            shown += [f"{each.text} ({each.probability:.2f}, {each.gap:.1f})" for each in first]
            print("  ", *shown, sep=" | ", file=sys.stderr)
    if times:
        figures = ", ".join(f"{key} {count}" for key, count in counts.items())
        print(f"{name}: {figures}; p50 {np.median(times):.0f} ms", flush=True)


@cache
def _stock_model(model: str) -> Any:
    from faster_whisper import WhisperModel

    return WhisperModel(str(model_folder(model)), compute_type="int8")


def _faster_whisper(model: str, case: Case, language: str) -> str:
    segments, _ = _stock_model(model).transcribe(case.samples, language, beam_size=1, temperature=0)
    return "".join(segment.text for segment in segments).strip()


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.grammar", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--baseline", action="store_true", help="also faster-whisper and hassil")
    parser.add_argument("--errors", action="store_true", help="show each clip that went wrong")
    parser.add_argument("--wildcards", type=Path, help="a manifest from bench.synthetic")
    add_recognizer_options(parser)
    args = parser.parse_args()
    known = groups(args.data, args.wildcards)
    with Recognizer(**recognizer_settings(args)) as recognizer:
        for group in args.sets or known:
            for name, cases in known[group]():
                report(name, cases, recognizer, args)


if __name__ == "__main__":
    main()
