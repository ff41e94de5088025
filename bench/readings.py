"""Synthetic readings with up to three decimals, signs and units. It needs the `tts` extra.

The clips are made once, and kept in FOLDER. Half are in the voices of the split "dev", which
nothing that ships has heard.
"""

import argparse
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np

from edge_spec import Grammar, Intent, Recognizer, Transcript
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.benchmark.measuring import Row
from edge_spec.text.numbers import spellings
from edge_spec.training.manifests import write_flac, write_manifest
from edge_spec.training.voices import VOICES_OF, Voices

_SHARES = 0.6, 0.25  # of Piper and Flite. eSpeak NG has the rest
_QUANTITIES = {  # from, to, step and unit
    "pressure": (-1, 100, 0.01, "bar"),
    "temperature": (-40, 200, 0.1, "degrees"),
    "clearance": (0, 10, 0.001, "millimeters"),
    "voltage": (-50, 500, 0.01, "volts"),
    "weight": (0, 50, 0.001, "kilograms"),
    "offset": (-5, 5, 0.001, "millimeters"),
    "dose": (1, 2000, 1, "milligrams"),
    "volume": (0, 1000, 0.5, "liters"),
}


def _grammar() -> Grammar:
    intents, lists = {}, {}
    for name, (first, last, step, unit) in _QUANTITIES.items():
        intents[name] = {"data": [{"sentences": [f"[the] {name} is {{{name}:value}} {unit}"]}]}
        lists[name] = {"range": {"from": first, "to": last, "step": step}}
    return Grammar({"intents": intents, "lists": lists}, language="en")


def _reading(index: int) -> Row:
    """Its words are made here, and not by the code that is measured."""
    random, name = Random(index), list(_QUANTITIES)[index // 2 % len(_QUANTITIES)]
    first, last, step, unit = _QUANTITIES[name]
    end = random.choice(
        [last, last, min(last, 1) if step < 0.1 else last, first if first < 0 else last]
    )
    value = Decimal(str(step)) * random.randint(*sorted([1, round(end / step)]))
    whole, _, fraction = f"{abs(value):f}".partition(".")
    zero = random.choice(["zero", "oh"])
    digits = [spellings(int(n), "en")[0] if int(n) else zero for n in fraction.rstrip("0")]
    words = [random.choice(["minus", "negative"])] * (value < 0)
    if int(whole) or not digits or random.random() < 0.6:
        words.append(spellings(int(whole), "en")[0])
    text = " ".join(["The", name, "is", *words, *["point"] * bool(digits), *digits, unit])
    split = list(VOICES_OF)[index % 2]
    row = {"audio": f"{index}.flac", "language": "en", "voice": "synthetic", "split": split}
    return row | {"text": text, "intent": name, "slots": {"value": float(value)}}


def _make(rows: list[Row], folder: Path) -> None:
    for split, names in VOICES_OF.items():
        new = [r for r in rows if r["split"] == split and not (folder / r["audio"]).exists()]
        if new:
            voices = Voices(Random(new[0]["audio"]), _SHARES, *names)
            for row in new:
                write_flac(folder / row["audio"], np.pad(voices.say(row["text"]), SAMPLE_RATE // 4))
    write_manifest(folder / "dev.jsonl", rows)


def _outcomes(row: Row, result: Transcript) -> dict[str, bool]:
    meant = Intent(row["intent"], row["slots"])
    return {
        "clips": True,
        "first right": any(each.intent == meant for each in result.alternatives[:1]),
        "accepted right": result.intent == meant,
        "accepted with another number": bool(result.intent and result.intent.slots != meant.slots),
        "accepted wrong": result.intent not in (None, meant),
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model", default="base")
    parser.add_argument("--clips", type=int, default=200, metavar="N")
    parser.add_argument("--misses", action="store_true", help="show each clip that is not accepted")


def run(args: argparse.Namespace) -> None:
    rows = [_reading(index) for index in range(args.clips)]
    _make(rows, args.folder)
    recognizer = Recognizer(args.model, grammar=_grammar())
    counts = {name: Counter[str]() for name in ("all", *VOICES_OF)}
    for row in rows:
        result = recognizer.transcribe(args.folder / row["audio"])
        outcomes = _outcomes(row, result)
        for name in ("all", row["split"]):
            counts[name].update({key: int(is_so) for key, is_so in outcomes.items()})
        if args.misses and not outcomes["accepted right"]:
            firsts = [each.text for each in result.alternatives[:1]]
            print(row["text"], result.free_text, result.verdict_reason, *firsts, sep=" | ")
    for name, own in counts.items():
        print(name, json.dumps(own))
