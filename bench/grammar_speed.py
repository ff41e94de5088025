"""What a grammar costs in time and memory. Run nothing else meanwhile.

python -m bench.grammar_speed DATA [ratio ready memory names] [--model base]
"""

import argparse
import random
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from bench import grammar_sets as sets
from edge_spec import Grammar, Recognizer
from edge_spec.stream.listener import warm_up

PARTS = ("ratio", "ready", "memory", "names")


def _side_by_side(arms: Mapping[str, Callable[[np.ndarray], object]], clips: Iterable) -> None:
    times: dict[str, list[float]] = {name: [] for name in arms}
    order = random.Random(0)
    for samples in clips:
        for name in order.sample(list(arms), len(arms)):
            times[name].append(_ms(partial(arms[name], samples)))
    first = np.median(next(iter(times.values())))
    for name, each in times.items():
        p50, p95 = np.percentile(each, [50, 95])
        print(f"  {name}: p50 {p50:.1f} ms, {p50 / first:.2f} times the first; p95 {p95:.0f} ms")


def _ms(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - began)


def _megabytes() -> float:
    return psutil.Process().memory_info().rss / 2**20


def ratio(data: Path, model: str, limit: int | None) -> None:
    coffee, home = data / "coffee", data / "commands" / "en"
    for folder, corpus, grammar in (
        (coffee, coffee / "corpus.txt", Grammar(coffee / "grammar.yaml")),
        (home, data / "home" / "sentences.txt", sets.home_grammar(data, "en")),
    ):
        arms = {
            "exact with the map": Recognizer(model, corpus, language="en"),
            "guided": Recognizer(model, corpus, language="en", mode="guided"),
            "the grammar": Recognizer(model, grammar=grammar),
            "the grammar and the map": Recognizer(model, corpus, grammar=grammar),
        }
        for recognizer in arms.values():
            warm_up(recognizer)
        print(folder.name)
        clips = [samples for _, samples in islice(sets.rows(folder / "dev.jsonl"), limit)]
        _side_by_side({name: each.transcribe for name, each in arms.items()}, clips)


def ready(data: Path, model: str, limit: int | None) -> None:
    recognizer = Recognizer(model)
    warm_up(recognizer)
    for language in sets.LANGUAGES:
        _, samples = next(sets.rows(data / "commands" / language / "dev.jsonl"))
        began = time.perf_counter()
        grammar = Grammar("home-assistant", data / "commands" / language / "names.yaml")
        loaded = time.perf_counter()
        recognizer.transcribe(samples, grammar=grammar)
        first = time.perf_counter() - began
        print(f"{language}: loaded in {loaded - began:.2f} s, first command done at {first:.2f} s")


def memory(data: Path, model: str, limit: int | None) -> None:
    """Fresh noise on each repeat, so that the search keeps taking new ways."""
    recognizer = Recognizer(model, grammar=sets.home_grammar(data, "en"))
    clips, noise = list(sets.commands(data, "en")), np.random.default_rng(0)
    count, sizes = limit or 2000, []
    for index, case in enumerate(islice(cycle(clips), count), 1):
        hiss = noise.normal(0, 0.05 * case.samples.std(), len(case.samples))
        recognizer.transcribe(case.samples + hiss.astype(np.float32))
        sizes += [f"{_megabytes():.0f}"] * (index % (count // 10) == 0)
    print(f"MB after each {count // 10} commands:", *sizes)


def names(data: Path, model: str, limit: int | None) -> None:
    folder, draw = data / "warehouse", random.Random(0)
    grammar, recognizer = Grammar(folder / "grammar.yaml", folder / "job.yaml"), Recognizer(model)
    rows = [pair for pair in sets.rows(folder / "dev.jsonl") if pair[0]["intent"] == "PickName"]
    said = [row["slots"]["product"] for row, _ in rows]
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]

    def products(count: int) -> list[str]:
        makers = ("".join(draw.choices(syllables, k=3)).title() for _ in range(count - len(said)))
        return said + [f"{maker} {draw.choice(said).partition(' ')[2]}" for maker in makers]

    recognizer.transcribe(rows[0][1], grammar=grammar)
    arms = {}
    for count in (50, 50_000, 500_000):
        values, before, began = products(count), _megabytes(), time.perf_counter()
        changed = grammar.with_lists(product=values)
        recognizer.transcribe(rows[0][1], grammar=changed)
        seconds, grown = time.perf_counter() - began, _megabytes() - before
        only = _ms(partial(changed.only, "PickName", "Stop"))
        print(
            f"{count} names: first command at {seconds:.2f} s, +{grown:.0f} MB; only {only:.2f} ms"
        )
        arms[f"{count} names"] = partial(recognizer.transcribe, grammar=changed)
    _side_by_side(arms, [samples for _, samples in rows] * 5)


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.grammar_speed", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--model", default="base")
    parser.add_argument("--limit", type=int, metavar="N", help="clips or commands")
    args = parser.parse_args()
    for part in args.parts:
        globals()[part](args.data, args.model, args.limit)


if __name__ == "__main__":
    main()
