"""What a token map gains in the token loop of exact mode."""

import argparse
from pathlib import Path
from typing import Any

from bench import harness
from bench.data import Case, rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, metavar="MANIFEST")
    parser.add_argument("map", type=harness.absolute, metavar="MAP_OR_CORPUS")
    harness.add_common(parser, data=False)
    harness.add_copies(parser)


def run(args: argparse.Namespace) -> None:
    cases = [Case(*row) for row in rows(args.manifest)][: args.limit]
    language = cases[0].row.get("language")
    settings: dict[str, Any] = {"language": language, "letters": False}
    arms = [harness.arm(args, token_map=each, **settings) for each in (None, args.map)]
    plain, mapped = harness.hear(cases, *arms, copies=args.copies)
    same = sum(
        a["tokens"] == b["tokens"] for a, b in zip(plain[: len(cases)], mapped, strict=False)
    )
    without, with_map = (sum(each["decode_ms"] for each in own) for own in (plain, mapped))
    per_pass = sum(len(o["tokens"]) + 1 for o in mapped) / sum(o["passes"] for o in mapped)
    header = ["clips", "same tokens", "tokens a pass", "speed of the token loop"]
    harness.show(header, [[len(cases), same, per_pass, without / with_map]])
