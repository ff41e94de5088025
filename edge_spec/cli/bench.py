"""`edge-spec bench`: measure on this machine, beside faster-whisper."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_spec.benchmark.arms import STEPS, Arm, Plan
from edge_spec.benchmark.clips import EXAMPLE, find_clips
from edge_spec.benchmark.sweep import with_sweep
from edge_spec.errors import EdgeSpecError
from edge_spec.options import ENGINES, MODES
from edge_spec.outputs import Outputs, add_overwrite_flag, clip_files

_FEW_CLIPS = 20
# How the two files of a report begin. A new report may replace an older one.
_REPORT = (
    rb'\{"format": \d+, "date": "[^"]+", "machine": '
    rb"|<!doctype html>.*<title>edge-spec benchmark</title>"
)


def add_arguments(parser: argparse.ArgumentParser, steps: Sequence[str] = STEPS) -> None:
    def add_list(flag: str, read: Callable[[str], Any], text: str) -> None:
        def read_all(value: str) -> list[Any]:
            return [read(item.strip()) for item in value.split(",")]

        parser.add_argument(flag, type=read_all, action="extend", metavar="LIST", help=text)

    parser.epilog = "A LIST has commas and no spaces, as in --model tiny,base."
    add = parser.add_argument
    add(
        "clips",
        nargs="?",
        type=Path,
        metavar="MANIFEST_OR_FOLDER",
        help="the recordings (default: the bundled example, with its corpus and grammar)",
    )
    add_list("--model", str, "names, Hugging Face ids or folders (default: base)")
    add("--map", help="a token map, or a text corpus")
    add("--grammar", action="append", metavar="SOURCE", help="templates; may be repeated")
    add("--ctc-head", help="a CTC head from `tokenmap train-ctc`")
    add("--language", help="of the clips for which the manifest names none")
    add_list("--mode", _one_of(MODES), "of exact, guided and fast (default: all, given a map)")
    add_list("--engine", _one_of(ENGINES), f"of {', '.join(ENGINES)} (default: auto)")
    add_list("--threads", _positive, "thread counts (default: the cores, and a try with fewer)")
    add("--kernels", default="auto", help="force a kernel path, such as avx2")
    add("--no-fold", action="store_true", help="always encode the full 30 s window")
    add_list("--arms", _one_of(steps), f"run only these, of {', '.join(steps)}")
    add("--limit", type=_positive, metavar="N", help="use the first N clips")
    add("--repeats", type=_positive, metavar="N", help="timings of each clip (default: 1 or 2)")
    add("--characters", action="store_true", help="count errors by characters, not words")
    add(
        "-o",
        "--output",
        default="edge-spec-bench",
        metavar="NAME",
        help="write NAME.json and NAME.html (default: %(default)s)",
    )
    add_overwrite_flag(parser)
    add("--json", action="store_true", help="print the JSON in place of the tables")


def run(args: argparse.Namespace, peers: Callable[[Plan], list[Arm]] = lambda plan: []) -> int:
    """`peers` gives further arms to run beside the plan's own."""
    from edge_spec.benchmark.report import as_html
    from edge_spec.benchmark.running import run_benchmark
    from edge_spec.benchmark.tables import as_text

    found = find_clips(args.clips or EXAMPLE / "clips.jsonl")
    clips = [replace(clip, language=clip.language or args.language) for clip in found[: args.limit]]
    name = args.output.removesuffix(".html").removesuffix(".json")
    json_file, html_file = Path(f"{name}.json"), Path(f"{name}.html")
    plan = _plan(args, clips[0].language)
    inputs: list[str | Path | None] = [plan.token_map, plan.ctc_head, *plan.grammar, *plan.models]
    inputs += clip_files([args.clips], (clip.path for clip in found))
    outputs = Outputs(inputs, args.overwrite, _REPORT)
    outputs.check(json_file)
    outputs.check(html_file)
    arms = _chosen(with_sweep(plan.arms()) + peers(plan), args.arms)
    repeats = args.repeats or (2 if len(clips) < _FEW_CLIPS else 1)
    print(f"Measuring {len(arms)} arms on {len(clips)} clips.", file=sys.stderr)

    results = run_benchmark(arms, clips, repeats, args.characters)
    as_json = json.dumps(results)
    try:
        outputs.write_text(json_file, as_json + "\n")
        outputs.write_text(html_file, as_html(results) + "\n")
        print(f"Wrote {html_file} and {json_file}.", file=sys.stderr)
    finally:  # a full disk must not lose a long run
        print(as_json if args.json else as_text(results))
    return 0


def _plan(args: argparse.Namespace, language: str | None) -> Plan:
    from edge_spec.kernels.cpu import choose_path, default_threads

    def distinct(values: Sequence[Any]) -> list[Any]:
        return list(dict.fromkeys(values))

    choose_path(args.kernels)
    token_map = args.map or (None if args.clips else str(EXAMPLE / "commands.txt"))
    can_draft = bool(token_map or args.ctc_head)
    if not can_draft and set(args.mode or ()) - {"exact"}:
        raise EdgeSpecError("The guided and fast modes need something to draft from. Give --map.")
    for file in filter(None, [token_map, args.ctc_head]):
        if not Path(file).exists():
            raise EdgeSpecError(f"{file} does not exist. Check the path.")
    cores = default_threads()
    return Plan(
        models=distinct(args.model or ["base"]),
        threads=distinct(args.threads or [cores]),
        engines=distinct(args.engine or ["auto"]),
        modes=distinct(args.mode or (MODES if token_map else ["exact", *["fast"] * can_draft])),
        token_map=token_map,
        ctc_head=args.ctc_head,
        kernels=args.kernels,
        fold=not args.no_fold,
        fewer_threads=[] if args.threads else sorted({1, cores // 2} - {0, cores}),
        grammar=args.grammar or ([] if args.clips else [str(EXAMPLE / "grammar.yaml")]),
        language=language,
    )


def _chosen(arms: list[Arm], steps: list[str] | None) -> list[Arm]:
    present = dict.fromkeys(arm.step for arm in arms)
    if missing := [step for step in steps or () if step not in present]:
        raise EdgeSpecError(
            f"These settings have no '{missing[0]}' arm, only {', '.join(present)}. "
            "Add the --map, --ctc-head, --grammar, --mode or --engine that it needs."
        )
    return [arm for arm in arms if not steps or arm.step in steps]


def _one_of(choices: Sequence[str]) -> Callable[[str], str]:
    def read(value: str) -> str:
        if value not in choices:
            raise argparse.ArgumentTypeError(f"'{value}' is not one of {', '.join(choices)}")
        return value

    return read


def _positive(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"'{value}' is not a whole number above 0")
    return int(value)
