"""What a CTC head gains and risks in each mode, on the evaluation data.

    tokenmap train-ctc DATA/coffee/train.jsonl --map DATA/coffee/corpus.txt -o coffee.ctc
    python -m bench.ctc DATA coffee.ctc --scorer coffee_score.py

The arms take turns on each clip, so that a busy moment costs them all alike.
"""

import argparse
import runpy
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bench import near_misses
from bench.data import Clip, clips
from bench.no_speech_sounds import without_speech
from edge_spec import Recognizer, Transcript
from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.sweep import thresholds
from edge_spec.text.scoring import units

PARTS = ("coffee", "other", "noise", "near-misses", "sweep")
Results = dict[str, list[Transcript]]  # by arm

# Orders that the coffee corpus has, and what differs from each by a word that it lacks.
_ORDERS = """
make me a latte | don't make me a latte
I want a mocha | I don't want a mocha
can I get a latte with milk | can I get a latte without milk
give me a coffee with sugar | give me a coffee with no sugar
I'd like a sixteen ounce latte | I'd like a sixty ounce latte
I'd like a twenty ounce coffee | I'd like a thirty ounce coffee
make me an eight ounce mocha | make me an eighteen ounce mocha
may I have a latte with soy milk | may I have a latte with oat milk
get me a cappuccino with brown sugar | get me a cappuccino with white sugar
can I have an iced coffee | can I have an iced tea
brew a double shot espresso | brew a decaf espresso
give me a coffee with a lot of cream | give me a coffee with not a lot of cream
"""


def run(arms: dict[str, Recognizer], recordings: Iterable[Clip]) -> Results:
    results: Results = {name: [] for name in arms}
    names = list(arms)
    for index, clip in enumerate(recordings):
        for name in names[index % len(names) :] + names[: index % len(names)]:
            if not index:
                arms[name].transcribe(clip.samples)  # the first call touches new memory
            results[name].append(arms[name].transcribe(clip.samples))
    return results


def print_orders(results: Results, orders: Sequence[Clip], is_right: Callable) -> None:
    def total(name: str, field: str) -> float:
        return sum(getattr(result.stats, field) for result in results[name])

    print(f"\n{len(orders)} coffee orders")
    print(f"{'':26}right  same  tokens/pass  decode ms  x plain  total ms  1/RTF  ended by")
    seconds = sum(len(clip.samples) for clip in orders) / 16_000
    for name, own in results.items():
        right = sum(is_right(r.text, clip.slots) for r, clip in zip(own, orders, strict=True))
        tokens, passes = sum(len(r.tokens) + 1 for r in own), total(name, "passes")
        steps = Counter(result.stats.ended_by for result in own)
        print(
            f"{name:26}{right:5}{_same(own, results['plain']):6}"
            f"{tokens / passes if passes else np.inf:13.2f}"
            f"{total(name, 'decode_ms') / len(own):11.2f}"
            f"{total('plain', 'decode_ms') / total(name, 'decode_ms'):9.2f}"
            f"{total(name, 'total_ms') / len(own):10.1f}"
            f"{1e3 * seconds / total(name, 'total_ms'):7.1f}  "
            + ", ".join(f"{step} {count}" for step, count in sorted(steps.items()))
        )


def print_other_speech(title: str, results: Results, slots_in: Callable) -> None:
    def drinks(result: Transcript) -> set[str]:
        return {phrase for slot, phrase in slots_in(result.text) if slot == "coffeeDrink"}

    plain = results["plain"]
    print(f"\n{title}: {len(plain)} clips\n{'':26}same tokens  other words  gain a drink  x plain")
    for name, own in results.items():
        pairs = list(zip(own, plain, strict=True))
        print(
            f"{name:26}{_same(own, plain):11}"
            f"{sum(units(a.text) != units(b.text) for a, b in pairs):13}"
            f"{sum(bool(drinks(a) - drinks(b)) for a, b in pairs):14}"
            f"{sum(r.stats.decode_ms for r in plain) / sum(r.stats.decode_ms for r in own):9.2f}"
        )


def print_flips(title: str, arms: dict[str, Recognizer], spoken: Sequence[Clip]) -> None:
    results = run(arms, spoken)
    right = {
        name: [units(r.text) == units(c.text or "") for r, c in zip(own, spoken, strict=True)]
        for name, own in results.items()
    }
    print(f"\n{title}: plain decoding has {sum(right['plain'])} of {len(spoken)} right. Flipped:")
    for name, own in results.items():
        flips = [i for i, was in enumerate(right["plain"]) if was and not right[name][i]]
        print(f"{name:26}{len(flips):5}  ", "; ".join(own[i].text for i in flips[:4]))


def near_orders() -> list[Clip]:
    from tokenmap_builder.speech import VOICES, Speaker

    texts = [line.split(" | ")[1] for line in _ORDERS.strip().splitlines()]
    return [
        Clip(text, np.pad(speaker.say(f"{text}."), 4000), "en", text, None)
        for speaker in (Speaker(voice, vary=False) for voice in VOICES)
        for text in texts
    ]


def _same(results: Sequence[Transcript], others: Sequence[Transcript]) -> int:
    return sum(a.tokens == b.tokens for a, b in zip(results, others, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("head", type=Path)
    parser.add_argument("--scorer", required=True, help="a script with is_right and slots_in")
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:4])
    parser.add_argument("--arms", nargs="+", help="only these, and plain")
    parser.add_argument("--speech", type=Path, help="a folder for bench.near_misses' speech")
    args = parser.parse_args()
    scorer, corpus = runpy.run_path(args.scorer), args.data / "coffee" / "corpus.txt"

    def recognizer(token_map: Path | None = corpus, **settings: Any) -> Recognizer:
        return Recognizer(args.model, token_map, language="en", threads=args.threads, **settings)

    settings: dict[str, dict[str, Any]] = {
        f"{mode}+{drafts}": {"mode": mode, "ctc_head": head}
        for mode in ("exact", "guided", "fast")
        for drafts, head in (("map", None), ("head", args.head))
    }
    plain = {"plain": recognizer(None)}
    arms = plain | {name: recognizer(**settings[name]) for name in args.arms or settings}
    orders = list(clips(args.data, "coffee-dev"))
    if "coffee" in args.parts:
        print_orders(run(arms, orders), orders, scorer["is_right"])
    if "other" in args.parts:
        headed = plain | {name: arm for name, arm in arms.items() if name != "exact+map"}
        for name in ("home-dev", "an4-dev", "librispeech-dev"):
            print_other_speech(name, run(headed, clips(args.data, name)), scorer["slots_in"])
    if "noise" in args.parts:
        sounds = without_speech(100, read_samples(args.data / "noise" / "dishes.flac"))
        results = run(arms, (Clip(kind, samples, "en", "", None) for kind, samples in sounds))
        texts = {name: sum(bool(r.text) for r in own) for name, own in results.items()}
        print("\nTexts from 100 clips without speech:", texts)
    if "near-misses" in args.parts:
        print_flips("Synthetic near misses of orders", arms, near_orders())
    if "near-misses" in args.parts and args.speech:
        with tempfile.TemporaryDirectory() as folder:
            other_side = Path(folder) / "corpus.txt"
            other_side.write_text("\n".join(near_misses.sides()[0]), encoding="utf-8")
            mapped = plain | {"fast+map": recognizer(other_side, mode="fast")}
        spoken = list(near_misses.spoken(args.speech, 1))
        print_flips("Synthetic near misses of a map's sentences", mapped, spoken)
    if "sweep" in args.parts:
        points = {
            name: recognizer(
                mode="fast", ctc_head=args.head, entropy_threshold=gate, likelihood_threshold=floor
            )
            for name, gate, floor in thresholds()
        }
        print_orders(run(plain | points, orders), orders, scorer["is_right"])


if __name__ == "__main__":
    main()
