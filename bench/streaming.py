"""How soon a `Listener` with a grammar answers, and how often it answers too soon.

python -m bench.streaming DATA [latency silence pauses early chatter] [--synthetic FOLDER]

FOLDER is from bench.synthetic. `latency` and `silence` run in real time.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from bench import grammar_sets as sets
from bench.grammar_sets import Case
from edge_spec import Grammar, Heard, Listener, Recognizer
from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.cli.options import add_recognizer_options, recognizer_settings
from edge_spec.stream.listener import warm_up

PARTS = ("latency", "silence", "pauses", "early", "chatter")
_BLOCK, _LEAD, _TAIL = 320, 4000, 32_000  # samples
_ROOM_NOISE = 3e-4  # RMS


def _in_a_room(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples, (_LEAD, _TAIL))
    return padded + np.random.default_rng(0).normal(0, _ROOM_NOISE, len(padded)).astype("f")


def _speech_end(samples: np.ndarray) -> float:
    """In seconds: the last 10 ms within 30 dB of the loudest, and 10 dB over any background."""
    powers = step_powers(samples)
    has_background = len(samples) > SAMPLE_RATE  # shorter clips are cut to the word
    least = max(powers.max() / 1000, 10 * np.percentile(powers, 10) * has_background)
    return (np.flatnonzero(powers > least)[-1] + 1) * STEP / SAMPLE_RATE


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.data = args, args.data
        self.recognizer = Recognizer(**recognizer_settings(args))

    def finals(
        self, samples: np.ndarray, grammar: Grammar, real_time: bool = False
    ) -> Iterator[tuple[Heard, float]]:
        """With the seconds from the first sample to each."""
        listener = Listener(self.recognizer, partials=False, early=real_time)
        listener.grammar, began = grammar, time.perf_counter()
        for start in range(0, len(samples), _BLOCK):
            due = (start + _BLOCK) / SAMPLE_RATE
            if real_time:
                time.sleep(max(began + due - time.perf_counter(), 0))
            for heard in listener.feed(samples[start : start + _BLOCK]):
                yield heard, time.perf_counter() - began if real_time else due

    def latency(self) -> None:
        groups: dict[str, Iterable[Case]] = {
            "digits": sets.digits(self.data / "digits" / "dev.jsonl"),
            "coffee": sets.coffee(self.data),
            "Home Assistant": sets.commands(self.data, "en"),
        }
        for name, cases in groups.items():
            every = list(cases)
            warm_up(self.recognizer, every[0].grammar)
            limit = self.args.limit * (3 if name == "digits" else 1)
            waits = [
                1e3 * (at - _LEAD / SAMPLE_RATE - _speech_end(case.samples))
                for case in (
                    every[i] for i in np.random.default_rng(0).permutation(len(every))[:limit]
                )
                for _, at in islice(self.finals(_in_a_room(case.samples), case.grammar, True), 1)
            ]
            p50, p95 = np.percentile(waits, [50, 95])
            print(f"{name}: {len(waits)} finals, after p50 {p50:.0f} ms, p95 {p95:.0f} ms")

    def silence(self) -> None:
        samples, used = _in_a_room(np.zeros(10 * SAMPLE_RATE, "f")), time.process_time()
        list(self.finals(samples, sets.digit_grammar(), real_time=True))
        print(f"silence: {(time.process_time() - used) * SAMPLE_RATE / len(samples):.1%} of a core")

    def pauses(self) -> None:
        counts = dict.fromkeys(["orders", "right from files", "streamed", "with a pause"], 0)
        random = np.random.default_rng(0)
        for case in sets.coffee(self.data, self.args.split):
            cut = random.integers(_LEAD + 2 * STEP * 10, max(len(case.samples) // 3, 2 * _LEAD))
            paused = np.insert(case.samples, cut, np.zeros(int(0.9 * SAMPLE_RATE), "f"))
            results = [[self.recognizer.transcribe(case.samples, grammar=case.grammar)]]
            for samples in (case.samples, paused):
                results.append(
                    [h.transcript for h, _ in self.finals(_in_a_room(samples), case.grammar)]
                )
            counts["orders"] += 1
            for key, each in zip(list(counts)[1:], results, strict=True):
                whole = len(each) == 1 and each[0].verdict == "accept"
                counts[key] += bool(
                    whole and case.is_right and case.is_right(each[0].alternatives[0])
                )
        print("accepted right, as one command:", counts)

    def early(self) -> None:
        grammars = {"digits": sets.digit_grammar(), "home": sets.home_grammar(self.data, "en")}
        clips, fired = list(sets.rows(self.args.synthetic / "prefixes" / "dev.jsonl")), []
        for row, samples in clips:
            end = _LEAD / SAMPLE_RATE + _speech_end(samples)
            for heard, at in islice(self.finals(_in_a_room(samples), grammars[row["grammar"]]), 1):
                fired += [(row["text"], heard.text)] * bool(heard.transcript.intent and at < end)
        print(f"synthetic sentences that begin with a command: {len(clips)}, fired early:", fired)

    def chatter(self) -> None:
        samples = read_samples(self.data / "faults" / "command-then-chatter.flac")
        heard, at = next(self.finals(samples, sets.home_grammar(self.data, "en"), real_time=True))
        print(f"chatter: {heard.text!r} from {heard.start:.2f} to {heard.end:.2f} s, at {at:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.streaming", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--synthetic", type=Path, default=Path("synthetic"))
    parser.add_argument("--limit", type=int, default=25, help="clips to play; digits get 3 times")
    parser.add_argument("--split", default="dev", help="of the coffee orders")
    add_recognizer_options(parser)
    study = Study(args := parser.parse_args())
    for part in args.parts:
        getattr(study, part)()


if __name__ == "__main__":
    main()
