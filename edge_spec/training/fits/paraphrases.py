"""Fit the probability of a paraphrase, and the least that is worth a question, for each model.

The grammars are those of paraphrases.yaml. The requests are its model-written ones, and real ones
from DATA/text that its patterns label. All are English, which the multilingual model also reads.
"""

import argparse
import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import yaml

from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.paraphrases.encoder import ENGLISH, MULTILINGUAL, encoder
from edge_spec.paraphrases.evidence import SUPPORTING, Candidate, Evidence, candidates, read
from edge_spec.paraphrases.index import Index
from edge_spec.paraphrases.suggesting import WEIGHTS, ranked
from edge_spec.training.fits.logit import Choice, Choices
from edge_spec.training.texts import plain_lines

_MATERIAL = Path(__file__).with_name("paraphrases.yaml")
_STRAY = 0.015  # the share of other requests that may get a suggestion
_REAL, _OTHERS = 25, 1200  # for each intent, and for each grammar
_OTHERS_WEIGHT = 0.25  # so that about one request in three is a command
_RIDGE = 0.05


class Example(NamedTuple):
    intent: str | None
    found: list[Candidate]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="default: the file that ships")


def run(args: argparse.Namespace) -> int:
    material = yaml.safe_load(_MATERIAL.read_bytes())
    lines = sorted(set(plain_lines(args.data / "text" / "slurp-train.txt")))
    lines = [line for line in lines if not re.search(material["held_out"], line)]
    Random(0).shuffle(lines)
    fits = {}
    for model in (ENGLISH, MULTILINGUAL):
        sets = [list(_examples(each, lines, model)) for each in material["grammars"]]
        fits[model] = _fit(sets)
        for number, own in enumerate(sets):
            others = [each for each in sets if each is not own]
            print(f"{model}, grammar {number + 1} held out: {_summary(own, _fit(others))}")
    args.output.write_text(json.dumps(fits, indent=2) + "\n", "utf-8")
    return 0


def _examples(source: dict[str, Any], lines: list[str], model: str) -> Iterator[Example]:
    """Without those that the templates match, since nothing is fitted for them."""
    intents = {n: {"data": [{"sentences": e["templates"]}]} for n, e in source["intents"].items()}
    parts: dict[str, Any] = {key: source[key] for key in ("lists", "skip_words") if key in source}
    network = network_of(Grammar({"intents": intents, **parts}))
    others = [line for line in lines if not re.search(source["topic"], line)][:_OTHERS]
    labelled: list[tuple[str | None, str]] = [(None, line) for line in others]
    for name, each in source["intents"].items():
        real = [line for line in lines if re.search(each["real"], line)] if "real" in each else []
        written = each["requests"].split("; ") if "requests" in each else []
        labelled += [(name, text) for text in written + real[:_REAL]]
    index = Index(network, encoder(model))
    for intent, text in labelled:
        if not network.parse(text) and (request := read(text, index)).keys():
            yield Example(intent, candidates(request, index))


def _fit(sets: list[list[Example]]) -> dict[str, Any]:
    choices = [
        Choice(
            [each.evidence for each in found],
            [each.sentence.intent == intent for each in found],
            1.0 if intent else _OTHERS_WEIGHT,
        )
        for intent, found in chain(*sets)
    ]
    weights = Choices(choices, Evidence._fields).fit(Evidence._fields, SUPPORTING, strength=_RIDGE)
    weights = {name: round(weight, 3) for name, weight in weights.items()}
    totals = (
        [sum(chance for chance, _ in ranked(e.found, weights)) for e in own if not e.intent]
        for own in sets
    )
    # The median, because a pattern leaves some true commands among a grammar's other requests.
    least = np.median([np.quantile(own, 1 - _STRAY) for own in totals])
    return {"least": round(float(least), 3), "weights": weights}


def _summary(examples: list[Example], fit: dict[str, Any]) -> str:
    right = wrong = stray = 0
    for intent, found in examples:
        pairs = ranked(found, fit["weights"])
        if sum(chance for chance, _ in pairs) >= fit["least"]:
            first = pairs[0][1].sentence.intent
            right += first == intent
            wrong += intent not in (None, first)
            stray += intent is None
    commands = sum(bool(each.intent) for each in examples)
    return (
        f"of {commands} commands, {right} right and {wrong} wrong; "
        f"of {len(examples) - commands} others, {stray} with a suggestion"
    )
