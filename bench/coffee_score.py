"""A transcript of a coffee order is right if it names the labelled slots and no others.

bench/sources.py copies this file beside the data, where it finds the slots' values.
"""

import json
import re
from functools import cache
from pathlib import Path

_WRITTEN = {"8": "eight", "12": "twelve", "16": "sixteen", "20": "twenty", "oz|ounces": "ounce"}


def _plain(text: str) -> str:
    text = " ".join(re.findall(r"\d+|[a-z']+", text.lower()))
    for written, said in _WRITTEN.items():
        text = re.sub(rf"\b({written})\b", said, text)
    return text


@cache
def _slots() -> dict[str, str]:
    values = json.loads((Path(__file__).parent / "coffee" / "slots.json").read_bytes())
    return {_plain(value): slot for slot in values for value in values[slot]}


def slots_in(text: str) -> list[tuple[str, str]]:
    longest_first = "|".join(sorted(_slots(), key=len, reverse=True))
    found = re.findall(rf"\b(?:{longest_first})\b", _plain(text))
    return sorted((_slots()[value], value) for value in found)


def is_right(text: str, slots: dict[str, str]) -> bool:
    return slots_in(text) == sorted((slot, _plain(value)) for slot, value in slots.items())
