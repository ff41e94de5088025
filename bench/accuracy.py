"""An engine's accuracy beside the `reference` engine's, on the evaluation data.

    python -m bench.accuracy DATA --scorer coffee_score.py --keep references --model base

The reference is slow, so its transcripts are kept in a folder and reused.
"""

import argparse
import runpy
from collections import Counter
from pathlib import Path

from bench.data import clips, kept
from edge_spec import Recognizer
from edge_spec.pipeline.limits import repeats_itself
from edge_spec.text.scoring import count_errors, units

SETS = "coffee-dev,coffee-train,librispeech-dev,home-dev,fleurs-dev,an4-dev"
_POOLED = ("librispeech-dev", "home-dev", "fleurs-dev", "an4-dev")


def compare(
    args: argparse.Namespace, name: str, ours: Recognizer, drafting: Recognizer | None
) -> Counter[str]:
    recordings = [clip for clip in clips(args.data, name) if clip.language not in ("zh", "ja")]
    is_right = runpy.run_path(str(args.scorer))["is_right"]

    def transcribe_with_reference() -> dict[str, str]:
        with Recognizer(args.model, engine="reference", threads=args.threads) as reference:
            return {
                c.name: reference.transcribe(c.samples, language=c.language).text
                for c in recordings
            }

    references = (
        kept(args.keep / f"{args.model}-{name}.json", transcribe_with_reference)
        if args.keep
        else {}
    )
    counts: Counter[str] = Counter()
    for clip in recordings[: args.limit]:
        result = ours.transcribe(clip.samples, language=clip.language)
        counts["clips"] += 1
        counts["guard fired"] += result.stats.full_window_retries
        if drafting:
            drafted = drafting.transcribe(clip.samples, language=clip.language)
            counts["same tokens with the map"] += drafted.tokens == result.tokens
        texts = {"ours": result.text}
        if references:
            texts["reference"] = references[clip.name]
            words = [units(text, clip.language) for text in texts.values()]
            counts["same words"] += words[0] == words[1]
        loops = {arm: repeats_itself(text) for arm, text in texts.items()}
        counts["loops of ours alone"] += loops["ours"] and not loops.get("reference")
        for arm, text in texts.items():
            if clip.slots:
                counts[f"orders right, {arm}"] += is_right(text, clip.slots)
            elif clip.text:
                errors = count_errors(clip.text, text, clip.language, name.startswith("an4"))
                counts[f"errors, {arm}"] += errors.count
                counts["of"] += errors.length * (arm == "ours")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.accuracy", description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--scorer", type=Path, required=True, help="a file that defines is_right")
    parser.add_argument("--keep", type=Path, help="without it, the reference is left out")
    parser.add_argument("--model", default="base")
    parser.add_argument("--engine", default="native")
    parser.add_argument("--sets", default=SETS, help="see bench/data.py (default: %(default)s)")
    parser.add_argument("--map", help="also check that this map changes no token")
    parser.add_argument("--limit", type=int, help="clips of each set")
    parser.add_argument("--no-merge", dest="merge", action="store_false")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()

    settings = {
        "model": args.model,
        "engine": args.engine,
        "threads": args.threads,
        "merge": args.merge,
    }
    ours = Recognizer(**settings)
    drafting = Recognizer(token_map=args.map, **settings) if args.map else None
    pooled: Counter[str] = Counter()
    for name in args.sets.split(","):
        counts = compare(args, name, ours, drafting)
        print(f"{args.model} {name}: {dict(counts)}", flush=True)
        if name in _POOLED:
            pooled.update(counts)
    if pooled:
        print(f"{args.model} pooled: {dict(pooled)}")


if __name__ == "__main__":
    main()
