"""A grammar from examples, and what `edge-spec check` finds."""

import argparse
import csv
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import yaml

from bench import harness, scoring, sets
from edge_spec.benchmark.runners import grammar_recipe
from edge_spec.grammar.confusions import confusions
from edge_spec.grammar.grammar import network_of
from edge_spec.training.manifests import write_manifest
from edge_spec.training.texts import plain_lines

_EXAMPLES, _NAMES = 60, 50_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, examples, warned, check_time, adapted)


run = harness.run_parts


def examples(args: argparse.Namespace) -> Iterator[str]:
    """Random lines of the coffee corpus, with their values marked, and the lists of values."""
    lists = yaml.safe_load((args.data / "coffee" / "grammar.yaml").read_bytes())["lists"]
    slot_of = {value: slot for slot, body in lists.items() for value in body["values"]}
    values = re.compile(rf"\b({'|'.join(sorted(slot_of, key=len, reverse=True))})\b")
    lines = Random(0).sample(
        (args.data / "coffee" / "corpus.txt").read_text("utf-8").splitlines(), _EXAMPLES
    )
    rows = [
        ["orderDrink", values.sub(lambda v: f"[{v[0]}]({slot_of[v[0]]})", line)] for line in lines
    ]
    with tempfile.TemporaryDirectory() as folder:
        with (table := Path(folder, "examples.csv")).open("w", newline="") as file:
            csv.writer(file).writerows([["intent", "sentence"], *rows])
        recipe = grammar_recipe(table, {"lists": lists})
        cases = [replace(case, recipe=recipe) for case in harness.clips(args, "coffee")]
        (outputs,) = harness.hear(cases, harness.arm(args), grammar=True)
    counts = dict(scoring.verdicts(cases, outputs))
    yield f"from {_EXAMPLES} examples, of {len(cases)} orders: {counts}"


def warned(args: argparse.Namespace) -> Iterator[str]:
    """A confusion is a clip whose first alternative is another command of its grammar."""
    for name in ("digits", "words", "wrong-actions"):
        cases = [case for case in harness.clips(args, name) if case.is_right]
        (outputs,) = harness.hear(cases, harness.arm(args), grammar=True)
        found = []
        for case, output in zip(cases, outputs, strict=True):
            if output["alternatives"] and not scoring.verdicts([case], [output])["first right"]:
                network = network_of(case.grammar)
                pairs = confusions(network)
                texts = case.row["text"], output["alternatives"][0]["text"]
                meant, heard = map(network.match, texts)
                keys = {
                    network.speech.alphabet.key(w)
                    for w in set.symmetric_difference(*(set(t.lower().split()) for t in texts))
                }
                found.append(
                    any(
                        p.intents in ((meant, heard), (heard, meant)) or set(p.words) == keys
                        for p in pairs
                    )
                )
        yield f"{name}: {sum(found)} of {len(found)} confusions are among the warnings"


def adapted(args: argparse.Namespace) -> Iterator[str]:
    """Every second clip of one speaker of the digits is learned, and the others are heard."""
    names = "digits", "digits-near-misses"
    for speaker in "ab":
        own, near = (
            [c for c in sets.load(args.data, n) if f"-{speaker}" in c.row["audio"]] for n in names
        )
        others = [c for c in sets.load(args.data, "digits") if f"-{speaker}" not in c.row["audio"]]
        with tempfile.TemporaryDirectory() as folder:
            clips, grammar, voice = (
                Path(folder, name) for name in ("clips.jsonl", "g.yaml", "voice")
            )
            write_manifest(
                clips,
                (c.row | {"audio": str(args.data / "digits" / c.row["audio"])} for c in own[::2]),
            )
            grammar.write_text('intents: {Say: {data: [{sentences: ["{0..9:value}"]}]}}')
            command = ["adapt", clips, "--grammar", grammar, "-o", voice, "--threads", args.threads]
            seconds, _ = harness.whole_process("-m", "edge_spec", *command, "--model", args.model)
            yield f"speaker {speaker}: adapting took {seconds:.0f} s"
            for label, cases in ("own", own[1::2]), ("near misses", near[1::2]), ("other", others):
                both = harness.hear(
                    cases, harness.arm(args), harness.arm(args, voice=voice), grammar=True
                )
                yield f"  {label}, of {len(cases)}: " + " and then ".join(
                    str(dict(scoring.verdicts(cases, o))) for o in both
                )


def check_time(args: argparse.Namespace) -> Iterator[str]:
    lines, chance = plain_lines(args.data / "text" / "snips-train.txt"), Random(0)
    words = sorted({word.lower() for line in lines for word in line.split() if len(word) > 3})
    names = [" ".join(chance.sample(words, 2)) for _ in range(_NAMES)]
    intents = {"Find": {"data": [{"sentences": ["find {item}"]}]}}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "names.yaml")).write_text(
            json.dumps({"intents": intents, "lists": {"item": {"values": names}}})
        )
        home = ["home-assistant", args.data / "commands" / "en" / "names.yaml"]
        for label, sources in ("Home Assistant's grammar", home), (f"{_NAMES} names", [file]):
            seconds, _ = harness.whole_process("-m", "edge_spec", "check", *sources)
            yield f"checking {label}: {seconds:.0f} s"
