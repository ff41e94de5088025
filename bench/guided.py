"""What guided mode gains and risks, on the evaluation data. Nothing here is timed.

python -m bench.guided DATA --scorer coffee_score.py --work scratch
"""

import argparse
import json
import runpy
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import yaml

from bench import grammar_sets as sets
from bench import near_misses
from bench.data import Clip, clips
from edge_spec import Recognizer, Transcript
from edge_spec.text.scoring import count_errors, pooled, units

PARTS = ("coffee", "domains", "other", "warehouse", "near-misses", "faster-whisper")
_MENU = (
    "Coffee order. Sizes: small, medium, large, eight ounce, twelve ounce, sixteen ounce, twenty "
    "ounce. Light roast, medium roast, dark roast. Single shot, double shot, triple shot. "
    "Americano, cappuccino, espresso, latte, mocha, iced mocha, drip coffee, house coffee, iced "
    "coffee. Skim milk, whole milk, soy milk, almond milk, cream. Sugar, brown sugar, sweetener."
)


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.data, self.work = args, args.data, args.work
        self.work.mkdir(parents=True, exist_ok=True)
        scorer = runpy.run_path(str(args.scorer))
        self.is_right, self.slots_in = scorer["is_right"], scorer["slots_in"]
        self.coffee_corpus = self.data / "coffee" / "corpus.txt"
        self._plain = Recognizer(args.model, language="en", threads=args.threads)
        self._exact_texts: dict[bytes, str] = {}

    def exact(self, clip: Clip) -> str:
        key = clip.samples.tobytes()
        if key not in self._exact_texts:
            self._exact_texts[key] = self._plain.transcribe(clip.samples).text
        return self._exact_texts[key]

    def guided(self, token_map: Path, recordings: Iterable[Clip]) -> list[tuple[Clip, Transcript]]:
        settings = {"language": "en", "mode": "guided", "threads": self.args.threads}
        with Recognizer(self.args.model, token_map, **settings) as recognizer:
            return [(clip, recognizer.transcribe(clip.samples)) for clip in recordings]

    def home_map(self) -> Path:
        home, target = self.data / "home", self.work / "home.tokenmap"
        if not target.exists():
            sources = [home / "templates", home / "names.yaml", "--model", self.args.model]
            subprocess.run(
                [sys.executable, "-m", "tokenmap_builder", "build", *sources, "-o", target],
                check=True,
            )
        return target

    def coffee(self) -> None:
        mixed = self.work / "coffee-and-snips.txt"
        snips = (self.data / "text" / "snips-train.txt").read_text("utf-8").splitlines()[:5000]
        mixed.write_text("\n".join([self.coffee_corpus.read_text("utf-8"), *snips]), "utf-8")
        judged: list[tuple[Transcript, bool]] = []
        for corpus, name in (
            (self.coffee_corpus, "coffee-dev"),
            (self.coffee_corpus, "coffee-dev-noisy"),
            (mixed, "coffee-dev"),
        )[: 3 if self.args.model == "base" else 1]:
            results = self.guided(corpus, clips(self.data, name))
            right = [self.is_right(result.text, clip.slots) for clip, result in results]
            plain = sum(self.is_right(self.exact(clip), clip.slots) for clip, _ in results)
            print(f"{name}, {corpus.name}: exact {plain}, guided {sum(right)} of {len(right)}")
            judged += zip((result for _, result in results), right, strict=True)
        _print_confidence("orders", judged)

    def domains(self) -> None:
        judged = []
        for name, token_map in (("home", self.home_map()), ("an4", self.data / "an4/corpus.txt")):
            results = self.guided(token_map, clips(self.data, f"{name}-dev"))
            before, after = (
                [count_errors(clip.text or "", text, "en", name == "an4") for clip, text in texts]
                for texts in (
                    [(clip, self.exact(clip)) for clip, _ in results],
                    [(clip, result.text) for clip, result in results],
                )
            )
            was, now = pooled(before), pooled(after)
            print(f"{name}: errors {was.count} exact, {now.count} guided, of {now.length}")
            judged += [
                (result, not errors.count)
                for (_, result), errors in zip(results, after, strict=True)
            ]
        _print_confidence("home and an4", judged)

    def other(self) -> None:
        lists = yaml.safe_load((self.data / "home" / "names.yaml").read_bytes())["lists"]

        def commands(text: str) -> set[str]:
            words = f" {' '.join(units(text))} "
            devices = {name for name in lists["name"]["values"] if f" {name.lower()} " in words}
            return devices | {value for slot, value in self.slots_in(text) if slot == "coffeeDrink"}

        for token_map, names in (
            (self.coffee_corpus, ("home", "an4", "librispeech")),
            (self.home_map(), ("coffee", "librispeech")),
        ):
            results = self.guided(
                token_map, (c for n in names for c in clips(self.data, f"{n}-dev"))
            )
            pairs = [(self.exact(clip), result.text) for clip, result in results]
            changed = [pair for pair in pairs if units(pair[0]) != units(pair[1])]
            gained = sum(bool(commands(after) - commands(before)) for before, after in pairs)
            inside = sum(bool(result.in_domain) for _, result in results)
            print(
                f"{token_map.name} on {', '.join(names)}: of {len(pairs)}, {len(changed)} changed, "
                f"{gained} gained a drink or device, {inside} called in-domain {changed or ''}"
            )

    def warehouse(self) -> None:
        """With the short commands as the corpus, how many near misses become one?"""
        rows = list(sets.rows(self.data / "warehouse" / "dev.jsonl"))
        short = sorted(
            {row["text"] for row, _ in rows if row["intent"] and len(row["text"].split()) < 4}
        )
        (corpus := self.work / "short.txt").write_text("\n".join(short), "utf-8")
        others = [Clip("", samples, "en", None, None) for row, samples in rows if not row["intent"]]
        commands = list(map(units, short))
        made = [
            (self.exact(clip), result.text)
            for clip, result in self.guided(corpus, others)
            if units(result.text) in commands and units(self.exact(clip)) != units(result.text)
        ]
        print(f"warehouse: {len(made)} of {len(others)} near misses made into a command", *made)

    def near_misses(self) -> None:
        right, flipped, total = 0, [], 0
        for side in (0, 1):
            corpus = self.work / f"side-{1 - side}.txt"
            corpus.write_text("\n".join(near_misses.sides()[1 - side]), "utf-8")
            for clip, result in self.guided(corpus, near_misses.spoken(self.work, side)):
                total += 1
                if units(self.exact(clip)) == units(clip.text or ""):
                    right += 1
                    flipped += [(clip.text, result.text)] * (
                        units(result.text) != units(clip.text or "")
                    )
        print(f"near misses (synthetic): {total}, exact right on {right}", end=", ")
        print(f"flipped {len(flipped)}", *flipped)

    def faster_whisper(self) -> None:
        from faster_whisper import WhisperModel

        from edge_spec.checkpoints.models import model_folder

        folder, threads = str(model_folder(self.args.model)), self.args.threads or 0
        whisper = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=threads)
        options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
        right = []
        for clip in clips(self.data, "coffee-dev"):
            segments, _ = whisper.transcribe(clip.samples, initial_prompt=_MENU, **options)
            right.append(self.is_right("".join(part.text for part in segments), clip.slots))
        print(f"faster-whisper, with the menu as its prompt: {sum(right)} of {len(right)}")


def _print_confidence(label: str, judged: list[tuple[Transcript, bool]]) -> None:
    right, wrong = (
        np.array([r.confidence for r, ok in judged if ok == side]) for side in (True, False)
    )
    if not len(wrong):
        return
    asked = {
        limit: f"{np.sum(wrong < limit)}/{len(wrong)} wrong, "
        f"{np.sum(right < limit)}/{len(right)} right"
        for limit in (0.5, 0.6, 0.7)
    }
    ordered = np.mean(right[:, None] > wrong)
    print(f"confidence on {label}: area under ROC {ordered:.2f}; below {json.dumps(asked)}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.guided", description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--scorer", type=Path, required=True, help="defines is_right and slots_in")
    parser.add_argument("--work", type=Path, required=True, help="for maps and synthetic speech")
    parser.add_argument("--model", default="base")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    study = Study(args)
    for part in args.parts:
        getattr(study, part.replace("-", "_"))()
        sys.stdout.flush()


if __name__ == "__main__":
    main()
