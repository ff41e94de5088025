"""The odds of a head's guesses and a map's, which training/fits/drafts.py has fitted."""

import json
from functools import cache
from pathlib import Path

FILE = Path(__file__).with_name("odds.json")


@cache
def odds() -> dict[str, float]:
    """The weights of `Signs` and `Support`, and the share of words that a head has `misheard`."""
    return json.loads(FILE.read_text("utf-8"))
