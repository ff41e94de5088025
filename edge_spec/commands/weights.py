"""The fitted weights: one column of weights.csv for each model, with and without its head.

The training steps `verdict` and `wake` write the file. The model is a conditional logit: a
candidate's log-odds against "no command" are the weighted sum of its evidence.
"""

import csv
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from edge_spec.text.lexicon import Lexicon
from edge_spec.text.phonemes import PHONEMES

FILE = Path(__file__).with_name("weights.csv")
OTHER, SECOND, WAKE, GATE = "other", "second", "wake", "gate"  # columns of weights
SEARCH, SPOTTER = "search", "spotter"  # columns of limits
NO_HEAD, WITH_LETTERS, WITH_PHONEMES = "", "+letters", "+phonemes"  # the ends of their names
LEAST = "least"  # a row: the log-odds below which the gate stays shut
_FAINTEST = -6.0  # log-odds; a lower opinion says no more


class Opinions(NamedTuple):
    """The evidence once a second model has had its say."""

    bias: float
    first_opinion: float  # log-odds
    second_opinion: float

    @classmethod
    def of(cls, first: float | None, second: float) -> "Opinions":
        """`first` is None if the first model did not have the candidate."""
        return cls(1.0, _FAINTEST if first is None else max(first, _FAINTEST), second)


Weights = Mapping[str, float]


def weights_of(size: str | None, lexicon: Lexicon | None = None) -> Weights:
    """A model with no `size` is none of those that were fitted, and gets cautious weights.
    `lexicon` is that of the head's evidence, if there is any."""
    head = head_of(lexicon)
    return columns()[(OTHER if head == WITH_LETTERS else size or OTHER) + head]


def gate_of(every: Mapping[str, Weights], head: str) -> tuple[Weights, float]:
    """The weights of a head's gate, and the log-odds below which it stays shut."""
    weights = dict(every[f"{head}+{GATE}"])
    return weights, weights.pop(LEAST)


def head_of(lexicon: Lexicon | None) -> str:
    return (
        NO_HEAD if not lexicon else WITH_PHONEMES if lexicon.symbols == PHONEMES else WITH_LETTERS
    )


def weighed(evidence: tuple, weights: Weights) -> dict[str, float]:
    """What each feature adds to the log-odds."""
    return {name: weight * getattr(evidence, name) for name, weight in weights.items()}


def log_odds(evidence: tuple, weights: Weights) -> float:
    return float(sum(weighed(evidence, weights).values()))


def probabilities(odds: Sequence[float]) -> list[float]:
    """From the log-odds of rivals. What they leave of 1 is the chance of no command."""
    highest = max([0.0, *odds])
    shares = [math.exp(each - highest) for each in odds]
    return [share / (sum(shares) + math.exp(-highest)) for share in shares]


@cache
def columns() -> dict[str, Weights]:
    rows = list(csv.DictReader(FILE.read_text("utf-8").splitlines()))
    names = [name for name in rows[0] if name != "feature"]
    return {name: {row["feature"]: float(row[name]) for row in rows if row[name]} for name in names}
