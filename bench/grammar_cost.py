"""What a grammar costs in time and memory."""

import argparse
import random
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import numpy as np
import psutil

from bench import harness, sets
from edge_spec import Grammar, Recognizer
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.benchmark.measuring import in_turn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, loading, memory, names)


run = harness.run_parts


def loading(args: argparse.Namespace) -> Iterator[str]:
    recognizer = _warm_recognizer(args)
    for language in sets.LANGUAGES:
        case, began = next(sets.commands(args.data, language)), time.perf_counter()
        grammar = Grammar("home-assistant", args.data / "commands" / language / "names.yaml")
        loaded = time.perf_counter() - began
        first = loaded + harness.timed(recognizer.transcribe, case.samples, grammar=grammar) / 1e3
        yield f"{language}: loaded in {loaded:.2f} s, and the first command done at {first:.2f} s"


def memory(args: argparse.Namespace) -> Iterator[str]:
    """Each repeat has fresh noise, so that the search keeps taking new ways."""
    recognizer, noise, sizes = _warm_recognizer(args), np.random.default_rng(0), []
    for case in islice(cycle(harness.clips(args, "commands-en")), args.limit or 2000):
        hiss = noise.normal(0, 0.05 * case.samples.std(), len(case.samples))
        recognizer.transcribe(case.samples + hiss.astype(np.float32), grammar=case.grammar)
        sizes.append(_megabytes())
    early = len(sizes) // 10
    yield f"{sizes[early]:.0f} MB at command {early + 1}, and {sizes[-1]:.0f} MB at {len(sizes)}"


def names(args: argparse.Namespace) -> Iterator[str]:
    cases = [c for c in sets.load(args.data, "warehouse") if c.row["intent"] == "PickName"]
    said, draw = [case.row["slots"]["product"] for case in cases], random.Random(0)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    recognizer, arms = _warm_recognizer(args), {}
    recognizer.transcribe(cases[0].samples, grammar=cases[0].grammar)
    for count in (50, 50_000, 500_000):
        makers = ("".join(draw.choices(syllables, k=3)).title() for _ in range(count - len(said)))
        products = said + [f"{maker} {draw.choice(said).partition(' ')[2]}" for maker in makers]
        before, began = _megabytes(), time.perf_counter()
        grammar = cases[0].grammar.with_lists(product=products)
        arms[count] = partial(harness.timed, recognizer.transcribe, grammar=grammar)
        arms[count](cases[0].samples)
        seconds, grown = time.perf_counter() - began, _megabytes() - before
        yield f"{count:,} names and the first command: {seconds:.2f} s, and {grown:.0f} MB more"
    times = in_turn(arms, ([case.samples for case in cases] * 5)[: args.limit])
    for count, own in times.items():
        ratio = np.median(own) / np.median(times[50])
        yield f"{count:,} names: p50 is {ratio:.2f} times that of 50"


def _warm_recognizer(args: argparse.Namespace) -> Recognizer:
    recognizer = Recognizer(args.model, threads=args.threads)
    recognizer.transcribe(EXAMPLE / "timer.flac")
    return recognizer


def _megabytes() -> float:
    return psutil.Process().memory_info().rss / 2**20
