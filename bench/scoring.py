"""Counting what an arm got right."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bench.data import Case
from edge_spec import Alternative, Intent
from edge_spec.benchmark.measuring import Row
from edge_spec.text.scoring import Errors, count_errors, pooled

MEASURES = ("first right", "accepted right", "accepted wrong", "near misses accepted")
_WRITTEN = {"8": "eight", "12": "twelve", "16": "sixteen", "20": "twenty", "oz|ounces": "ounce"}


def verdicts(cases: Sequence[Case], outputs: Sequence[Row]) -> Counter[str]:
    """The counts of `MEASURES`. Any clip that is no command counts as a near miss."""
    counts: Counter[str] = Counter()
    for case, output in zip(cases, outputs, strict=True):
        accepted = output["verdict"] == "accept"
        if not case.is_right:
            counts["near misses accepted"] += accepted
        elif output["alternatives"]:
            first = output["alternatives"][0]
            right = case.is_right(Alternative(first["text"], Intent(**first["intent"]), 1))
            counts["first right"] += right
            counts["accepted right" if right else "accepted wrong"] += accepted
    return counts


def errors(name: str, cases: Sequence[Case], outputs: Sequence[Row]) -> Errors:
    """In the words of the set `name`, or for an4 in its characters."""
    return pooled(
        count_errors(case.row["text"], output["text"], case.row["language"], name == "an4")
        for case, output in zip(cases, outputs, strict=True)
        if "text" in case.row
    )


def orders_right(data: Path, cases: Sequence[Case], outputs: Sequence[Row]) -> int:
    """The text of a coffee order is right if it names the labelled slots and no others."""
    slots = _slot_of_value(data)
    values = re.compile(rf"\b(?:{'|'.join(sorted(slots, key=len, reverse=True))})\b")
    return sum(
        sorted((slots[value], value) for value in values.findall(_plain(output["text"])))
        == sorted((slot, _plain(value)) for slot, value in case.row["slots"].items())
        for case, output in zip(cases, outputs, strict=True)
    )


@cache
def _slot_of_value(data: Path) -> dict[str, str]:
    values = json.loads((data / "coffee" / "slots.json").read_bytes())
    return {_plain(value): slot for slot in values for value in values[slot]}


def _plain(text: str) -> str:
    text = " ".join(re.findall(r"\d+|[a-z']+", text.lower()))
    for written, said in _WRITTEN.items():
        text = re.sub(rf"\b({written})\b", said, text)
    return text
