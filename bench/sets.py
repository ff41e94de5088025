"""The named sets of clips, each with its grammar and its right answers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import hassil
import home_assistant_intents
import numpy as np
import yaml

from bench.data import Case, dishes, in_noise, in_rooms, rows, with_dishes
from edge_spec import Alternative
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.benchmark.runners import grammar_recipe

LANGUAGES = ("en", "fr", "de", "nl", "es")
DIGITS = "zero one two three four five six seven eight nine".split()
_WORDS = "yes no up down left right on off stop go".split()
_ORDERS = "coffee/corpus.txt"
_HERE = {"area": {"value": "here", "text": "here"}}  # the room that the microphone is in


def load(data: Path, name: str, limit: int | None = None) -> list[Case]:
    return list(islice(SETS[name](data), limit))


def corpus(data: Path, name: str) -> Path:
    """The text to make a set's map from. A set with none gets that of the coffee orders."""
    home = "home/sentences.txt"
    files = {"an4": "an4/corpus.txt", "home": home, "commands": home, "commands-en": home}
    return EXAMPLE / "commands.txt" if name == "example" else data / files.get(name, _ORDERS)


def one_slot(**body: Any) -> str:
    intents = {"Say": {"data": [{"sentences": ["{value}"]}]}}
    return grammar_recipe({"language": "en", "intents": intents, "lists": {"value": body}})


def home_recipe(data: Path, language: str = "en") -> str:
    return grammar_recipe("home-assistant", data / "commands" / language / "names.yaml")


DIGIT_RECIPE = one_slot(range={"from": 0, "to": 9})


@cache
def home_assistant(data: Path, language: str) -> Callable[[str], object]:
    """What Home Assistant would do with a text, by hassil."""
    document: Any = home_assistant_intents.get_intents(language)
    names = yaml.safe_load((data / "commands" / language / "names.yaml").read_bytes())["lists"]
    document["lists"] |= {name: {"values": []} for name in ("name", "area", "floor")} | names
    intents = hassil.Intents.from_dict(document)

    def action(text: str) -> object:
        found = hassil.recognize_best(text, intents, intent_context=_HERE, best_slot_name="name")
        return found and (found.intent.name, {k: plain(v.value) for k, v in found.entities.items()})

    def plain(value: object) -> str:
        return str(value).strip(" .").casefold().removesuffix(".0")

    return cache(action)


def _means(name: str, slots: dict[str, Any], found: Alternative, others: bool = False) -> bool:
    """With `others`, the intent may have more slots than these."""
    heard = {
        slot: value for slot, value in found.intent.slots.items() if slot in slots or not others
    }
    return (found.intent.name, heard) == (name, slots)


def speech(
    data: Path, folder: str, recipe: str | None = None, split: str = "dev"
) -> Iterator[Case]:
    """Clips that are no commands, or have no grammar."""
    return (Case(row, samples, recipe) for row, samples in rows(data / folder / f"{split}.jsonl"))


def commands(data: Path, language: str, manifest: Path | None = None) -> Iterator[Case]:
    def is_right(said: str, found: Alternative) -> bool:
        return action(found.text) == action(said)

    action = home_assistant(data, language)
    for row, samples in rows(manifest or data / "commands" / language / "dev.jsonl"):
        yield Case(row, samples, home_recipe(data, language), partial(is_right, row["text"]))


def coffee(data: Path, split: str = "dev", noise: Callable | None = None) -> Iterator[Case]:
    recipe = grammar_recipe(data / "coffee" / "grammar.yaml")
    for index, (row, samples) in enumerate(rows(data / "coffee" / f"{split}.jsonl")):
        samples = noise(data, samples, index) if noise else samples
        yield Case(row, samples, recipe, partial(_means, "orderDrink", row["slots"]))


def _coffee_near_misses(data: Path) -> Iterator[Case]:
    file = data / "coffee" / "grammar.yaml"
    drinks = yaml.safe_load(file.read_bytes())["lists"]["coffeeDrink"]["values"]
    for case in speech(data, "coffee"):
        others = [drink for drink in drinks if drink != case.row["slots"]["coffeeDrink"]]
        yield replace(case, recipe=grammar_recipe(file, coffeeDrink=others))


def _digit_near_misses(data: Path) -> Iterator[Case]:
    for case in speech(data, "digits"):
        others = [digit for digit in range(10) if DIGITS[digit] != case.row["text"]]
        yield replace(case, recipe=one_slot(values=others))


def _values(
    data: Path, folder: str, recipe: str, values: dict[str, Any], split: str = "dev"
) -> Iterator[Case]:
    """A clip whose text is not among `values` is a near miss."""
    for case in speech(data, folder, recipe, split):
        value = values.get(case.row["text"])
        is_right = None if value is None else partial(_means, "Say", {"value": value})
        yield replace(case, is_right=is_right)


def _words(data: Path, split: str = "dev") -> Iterator[Case]:
    return _values(data, "words", one_slot(values=_WORDS), {w: w for w in _WORDS}, split)


def _spelled(data: Path) -> Iterator[Case]:
    """A clip of letters alone is a code. One with numbers or words in it is a near miss."""
    for case in speech(data, "an4", one_slot(code="[A-Z]{3,16}")):
        if re.fullmatch(r"\w( \w){2,15}", text := case.row["text"]):
            code = text.replace(" ", "").upper()
            case = replace(case, is_right=partial(_means, "Say", {"value": code}))
        yield case


def _other_sound(data: Path, recipe: str) -> Iterator[Case]:
    yield from chain(speech(data, "librispeech", recipe), speech(data, "coffee", recipe))
    for samples in np.array_split(dishes(data), 32):
        yield Case({"audio": "dishes", "language": "en"}, samples, recipe)


def _labelled(manifest: Path, *grammar: str) -> Iterator[Case]:
    recipe = grammar_recipe(*(manifest.with_name(name) for name in grammar))
    for row, samples in rows(manifest):
        is_right = row["intent"] and partial(_means, row["intent"], row["slots"])
        yield Case(row, samples, recipe, is_right)


def _warehouse(data: Path) -> Iterator[Case]:
    return _labelled(data / "warehouse" / "dev.jsonl", "grammar.yaml", "job.yaml")


def _wrong_actions(data: Path, live: bool = False) -> Iterator[Case]:
    """The clips that are marked `live` have a pause inside, to mislead a `Listener`."""
    folder = data / "wrong-actions"
    for row, samples in rows(folder / "dev.jsonl"):
        sources = [name if name == "home-assistant" else folder / name for name in row["grammar"]]
        is_right = row["intent"] and partial(_means, row["intent"], row["slots"], others=True)
        if row["live"] == live:
            yield Case(row, samples, grammar_recipe(*sources), is_right)


SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    **{f"commands-{code}": partial(commands, language=code) for code in LANGUAGES},
    "commands": lambda data: chain(*(commands(data, code) for code in LANGUAGES)),
    "coffee": coffee,
    "coffee-train": partial(coffee, split="train"),
    "coffee-noise": partial(coffee, noise=in_noise),
    "coffee-rooms": partial(coffee, noise=in_rooms),
    "coffee-dishes": partial(coffee, noise=with_dishes),
    "coffee-near-misses": _coffee_near_misses,
    "digits": lambda data: _values(
        data, "digits", DIGIT_RECIPE, {w: n for n, w in enumerate(DIGITS)}
    ),
    "digits-near-misses": _digit_near_misses,
    "words": _words,
    "words-train": partial(_words, split="train"),
    "warehouse": _warehouse,
    "warehouse-near-misses": lambda data: (case for case in _warehouse(data) if not case.is_right),
    "example": lambda _: _labelled(EXAMPLE / "clips.jsonl", "grammar.yaml"),
    "wrong-actions": _wrong_actions,
    "wrong-actions-live": partial(_wrong_actions, live=True),
    "an4": _spelled,
    "other-home": lambda data: _other_sound(data, home_recipe(data)),
    "other-digits": lambda data: _other_sound(data, DIGIT_RECIPE),
    "librispeech": lambda data: speech(data, "librispeech", home_recipe(data)),
    **{name: partial(speech, folder=name) for name in ("home", "fleurs", "speech")},
}
