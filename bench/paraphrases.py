"""Wordings that no template lists: how often the first suggestion is right, and what it costs.

The English requests are real, with SLURP's labels. All else is model-written: see paraphrases.yaml.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
import yaml

from bench import harness
from edge_spec import Grammar

_KINDS = {"lamp": "light", "fan": "fan", "plug": "switch", "speaker": "media_player"}
_KINDS |= {"blind": "cover"}
_PLACES = "desk corner ceiling garden attic porch piano sofa window shelf".split()
_OWNERS = "Anna Ben Carl Dora Emil Finn Greta Hugo Ida Jon Kim Lea Max Nina Otto Pia".split()
_OWNERS += "Rosa Sam Tom Uma".split()


class Request(NamedTuple):
    text: str
    intent: str | None
    slots: dict[str, Any] | None = None  # if they are labelled


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, english, german, cost)


run = harness.run_parts


def english(args: argparse.Namespace) -> Iterator[str]:
    """Real requests."""
    grammar = Grammar(args.data / "requests" / "grammar.yaml")
    yield from _figures(grammar, _real(args.data), _material()["en"]["no_orders"].split("; "))


def german(args: argparse.Namespace) -> Iterator[str]:
    """Model-written requests."""
    own = _material()["de"]
    yield from _figures(Grammar(own["grammar"]), _written(), own["no_orders"].split("; "))


def cost(args: argparse.Namespace) -> Iterator[str]:
    """Each in a new process, after one that has filled the cache."""
    for language, is_home in product(("en", "de"), (False, True)):
        call = f"_measure({str(args.data)!r}, {language!r}, {is_home})"
        command = [sys.executable, "-c", f"from bench.paraphrases import _measure; {call}"]
        first, later = (json.loads(subprocess.check_output(command)) for _ in range(2))
        yield (
            f"{language}, {'Home Assistant and 1,000 names' if is_home else '13 commands'}: "
            f"p50 {later['ms']:.1f} ms of CPU ({later['wall_ms']:.1f} by the clock), "
            f"{later['mb']:.0f} MB more; first call {later['start']:.2f} s of CPU "
            f"({later['wall_start']:.2f} by the clock; {first['start']:.1f} in the first process)"
        )


def _figures(grammar: Grammar, requests: Sequence[Request], no_orders: list[str]) -> Iterator[str]:
    counts, opposites = Counter[str](), list(map(set, _material()["opposites"]))
    for text, intent, slots in requests:
        first = next((each.intent for each in grammar.suggest(text)), None)
        if intent is None:
            counts.update(others=1, stray=bool(first))
            continue
        is_right = bool(first and first.name == intent)
        counts.update(commands=1, matched=bool(grammar.match(text)), right=is_right)
        if first and not is_right:
            counts.update(wrong=1, opposite={first.name, intent} in opposites)
        if slots is not None:
            counts.update(labelled=1, labelled_right=is_right)
            counts.update(slots_right=bool(first and is_right and first.slots == slots))

    def share(part: str, whole: str) -> str:
        return f"{counts[part]} of {counts[whole]} ({counts[part] / counts[whole]:.1%})"

    yield f"matched by a template: {share('matched', 'commands')}"
    yield f"matched, or the right intent first: {share('right', 'commands')}"
    yield f"another intent first: {share('wrong', 'commands')}"
    yield f"the opposite intent first: {share('opposite', 'commands')}"
    yield f"other requests with a suggestion: {share('stray', 'others')}"
    yield (
        f"of {counts['labelled']} with model-labelled slots, {counts['labelled_right']} have the "
        f"right intent, and {counts['slots_right']} also every slot"
    )
    suggested = sum(bool(grammar.suggest(text)) for text in no_orders)
    yield f"denials, questions and reports with a suggestion: {suggested} of {len(no_orders)}"


def _measure(data: str, language: str, is_home: bool) -> None:
    folder, process = Path(data), psutil.Process()
    if is_home:
        names = [
            {"in": f"{owner} {place} {kind}", "context": {"domain": domain}}
            for owner, place, (kind, domain) in product(_OWNERS, _PLACES, _KINDS.items())
        ]
        areas = ["kitchen", "bedroom", "living room", "Küche", "Schlafzimmer", "Wohnzimmer"]
        grammar = Grammar("home-assistant", language=language).with_lists(name=names, area=areas)
    else:
        english = folder / "requests" / "grammar.yaml"
        grammar = Grammar(english if language == "en" else _material()["de"]["grammar"])
    requests = _real(folder) if language == "en" else _written()
    unlisted = (each.text for each in requests if each.intent and not grammar.match(each.text))
    texts = list(islice(unlisted, 80))
    before, cpu, wall = process.memory_info().rss, [], []
    for text in texts:
        began = time.process_time(), time.perf_counter()
        grammar.suggest(text)
        cpu.append(time.process_time() - began[0])
        wall.append(time.perf_counter() - began[1])
    grown = (process.memory_info().rss - before) / 1e6
    times = {"ms": 1e3 * median(cpu), "wall_ms": 1e3 * median(wall)}
    print(json.dumps(times | {"mb": grown, "start": cpu[0], "wall_start": wall[0]}))


def _real(data: Path) -> list[Request]:
    lines = (data / "requests" / "dev.jsonl").read_text("utf-8").splitlines()
    slots = _material()["en"].get("slots", {})
    rows = enumerate(map(json.loads, lines), 1)
    return [Request(row["text"], row["intent"], slots.get(line)) for line, row in rows]


def _written() -> list[Request]:
    own = _material()["de"]
    requests = [Request(text, None) for text in own["others"].split("; ")]
    for intent, listed in own["requests"].items():
        for text, _, labels in (each.partition(" = ") for each in listed.split("; ")):
            words = [int(word) if word.isdigit() else word for word in labels.split()]
            slots = dict(zip(map(str, words[::2]), words[1::2], strict=True))
            requests.append(Request(text, intent, slots))
    return requests


@cache
def _material() -> Any:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
