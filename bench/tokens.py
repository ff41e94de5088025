"""Records the tokens of every dev clip in each mode, to compare two versions of the code.

    python -m bench.tokens DATA before.json --ctc-head coffee.ctc
    python -m bench.tokens DATA after.json --ctc-head coffee.ctc --against before.json

It uses the public interface alone, so PYTHONPATH can point it at any release.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from edge_spec import Recognizer

Record = dict[str, dict[str, list[int]]]  # by arm, then by clip


def record(data: Path, head: Path | None, **common: Any) -> Record:
    corpus = data / "coffee" / "corpus.txt"
    arms: dict[str, dict[str, Any]] = {"plain": {}}
    for mode in ("exact", "guided", "fast"):
        arms[mode] = {"mode": mode, "token_map": corpus}
        if head:
            arms[f"{mode} with a head"] = arms[mode] | {"ctc_head": head}
    clips = {
        (manifest.parent / row["audio"]).resolve(): row["language"]
        for manifest in sorted(data.rglob("dev.jsonl"))
        for row in map(json.loads, manifest.read_text("utf-8").splitlines())
    }
    tokens: Record = {}
    for arm, settings in arms.items():
        with Recognizer(**settings, **common) as recognizer:
            tokens[arm] = {
                clip.relative_to(data).as_posix(): recognizer.transcribe(clip, language=code).tokens
                for clip, code in clips.items()
            }
    return tokens


def compare(now: Record, before: Record) -> bool:
    for arm, clips in before.items():
        changed = [name for name, tokens in clips.items() if now[arm].get(name) != tokens]
        print(f"{arm}: {len(clips) - len(changed)} of {len(clips)} the same", *changed[:5])
    return now == before


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.tokens", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--against", type=Path, help="an earlier output; fail if a token differs")
    parser.add_argument("--ctc-head", type=Path, help="for the coffee orders")
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    tokens = record(args.data.resolve(), args.ctc_head, model=args.model, threads=args.threads)
    args.output.write_text(json.dumps(tokens), "utf-8")
    return int(bool(args.against) and not compare(tokens, json.loads(args.against.read_bytes())))


if __name__ == "__main__":
    sys.exit(main())
