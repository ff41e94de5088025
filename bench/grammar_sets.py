"""The clips, grammars and right answers by which a grammar search is measured."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import hassil
import home_assistant_intents
import numpy as np
import yaml

from bench.data import in_noise
from edge_spec import Alternative, Grammar
from edge_spec.audio.reading import read_samples
from edge_spec.text.numbers import spellings

LANGUAGES = ("en", "fr", "de", "nl", "es")
_DIGITS = [spellings(digit, "en")[0] for digit in range(10)]
_HERE = {"area": {"value": "here", "text": "here"}}  # the room that the microphone is in


@dataclass(frozen=True)
class Case:
    name: str
    samples: np.ndarray
    grammar: Grammar
    is_right: Callable[[Alternative], bool] | None  # None if the clip is no command
    said: str = ""


def rows(manifest: Path) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
        yield row, read_samples(manifest.parent / row["audio"])


def one_slot(body: dict[str, Any]) -> Grammar:
    intents = {"Say": {"data": [{"sentences": ["{value}"]}]}}
    return Grammar({"language": "en", "intents": intents, "lists": {"value": body}})


@cache
def home_grammar(data: Path, language: str) -> Grammar:
    return Grammar("home-assistant", data / "commands" / language / "names.yaml")


@cache
def home_assistant(data: Path, language: str) -> Callable[[str], object]:
    """What Home Assistant would do with a text, by hassil."""
    document: Any = home_assistant_intents.get_intents(language)
    names = yaml.safe_load((data / "commands" / language / "names.yaml").read_bytes())["lists"]
    document["lists"] |= {name: {"values": []} for name in ("name", "area", "floor")} | names
    intents = hassil.Intents.from_dict(document)

    @cache
    def action(text: str) -> object:
        found = hassil.recognize_best(text, intents, intent_context=_HERE, best_slot_name="name")
        if found is None:
            return None
        slots = {name: str(entity.value) for name, entity in found.entities.items()}
        return found.intent.name, {
            name: value.strip(" .").casefold().removesuffix(".0") for name, value in slots.items()
        }

    return action


def commands(data: Path, language: str, manifest: Path | None = None) -> Iterator[Case]:
    action = home_assistant(data, language)

    def is_right(said: str, found: Alternative) -> bool:
        return action(found.text) == action(said)

    for row, samples in rows(manifest or data / "commands" / language / "dev.jsonl"):
        grammar = home_grammar(data, language)
        yield Case(row["audio"], samples, grammar, partial(is_right, row["text"]), row["text"])


def _means(name: str, slots: dict[str, Any], found: Alternative) -> bool:
    return (found.intent.name, found.intent.slots) == (name, slots)


def coffee(data: Path, split: str = "dev", noisy: bool = False) -> Iterator[Case]:
    grammar = Grammar(data / "coffee" / "grammar.yaml")
    for index, (row, samples) in enumerate(rows(data / "coffee" / f"{split}.jsonl")):
        samples = in_noise(data, samples, index) if noisy else samples
        is_right = partial(_means, "orderDrink", row["slots"])
        yield Case(row["audio"], samples, grammar, is_right, str(row["slots"]))


def coffee_near_misses(data: Path, split: str = "dev") -> Iterator[Case]:
    file = data / "coffee" / "grammar.yaml"
    drinks = yaml.safe_load(file.read_bytes())["lists"]["coffeeDrink"]["values"]
    grammar = Grammar(file)
    without = {a: grammar.with_lists(coffeeDrink=[b for b in drinks if b != a]) for a in drinks}
    for row, samples in rows(data / "coffee" / f"{split}.jsonl"):
        drink = row["slots"]["coffeeDrink"]
        yield Case(row["audio"], samples, without[drink], None, drink)


@cache
def digit_grammar() -> Grammar:
    return one_slot({"range": {"from": 0, "to": 9}})


def digits(manifest: Path) -> Iterator[Case]:
    for row, samples in rows(manifest):
        is_right = partial(_means, "Say", {"value": _DIGITS.index(row["text"])})
        yield Case(row["audio"], samples, digit_grammar(), is_right, row["text"])


def digit_near_misses(manifest: Path) -> Iterator[Case]:
    without = [one_slot({"values": [b for b in range(10) if b != a]}) for a in range(10)]
    for row, samples in rows(manifest):
        yield Case(row["audio"], samples, without[_DIGITS.index(row["text"])], None, row["text"])


def other_sound(data: Path, grammar: Grammar, split: str = "dev") -> Iterator[Case]:
    """Read speech, coffee orders and dish washing."""
    for manifest in (data / "librispeech" / "dev.jsonl", data / "coffee" / f"{split}.jsonl"):
        for row, samples in rows(manifest):
            yield Case(row["audio"], samples, grammar, None, row.get("text", ""))
    dishes = read_samples(data / "noise" / "dishes.flac")
    for index, samples in enumerate(np.array_split(dishes, 32)):
        yield Case(f"dishes {index}", samples, grammar, None)


def warehouse(data: Path, manifest: Path | None = None) -> Iterator[Case]:
    grammar = Grammar(data / "warehouse" / "grammar.yaml", data / "warehouse" / "job.yaml")
    for row, samples in rows(manifest or data / "warehouse" / "dev.jsonl"):
        is_right = partial(_means, row["intent"], row["slots"]) if row["intent"] else None
        yield Case(row["audio"], samples, grammar, is_right, row["text"])


def spelled(manifest: Path) -> Iterator[Case]:
    grammar = one_slot({"code": "[A-Z]{3,16}"})
    for row, samples in rows(manifest):
        if re.fullmatch(r"\w( \w){2,15}", row["text"]):
            is_right = partial(_means, "Say", {"value": row["text"].replace(" ", "").upper()})
            yield Case(row["audio"], samples, grammar, is_right, row["text"])
