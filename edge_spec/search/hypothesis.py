"""What a search is given, and what it returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_spec.search.filters import Filter
from edge_spec.search.window import WindowPolicy


@dataclass(frozen=True)
class SearchOptions:
    opening: Sequence[int]  # the tokens before the text
    end: int  # the end-of-text token
    max_tokens: int
    filters: Sequence[Filter] = ()
    window: WindowPolicy = WindowPolicy()
    primer: Sequence[int] = ()  # a prompt before the opening, which the session already holds


@dataclass
class Hypothesis:
    tokens: list[int] = field(default_factory=list)  # without end-of-text
    log_probs: list[float] = field(default_factory=list)  # end-of-text's included
    finished: bool = False  # False if the token limit cut it off
    drafted: int = 0
    runs: list[int] = field(default_factory=list)  # draft tokens accepted, for each pass
    first_token_at: float = 0.0  # on the perf_counter clock
    cost: float = 0.0  # what a constrained search ranks by, in nats
    penalty: float = 0.0  # the part of that which its guide added

    @property
    def score(self) -> float:
        return sum(self.log_probs)

    @property
    def confidence(self) -> float:
        return math.exp(self.score / len(self.log_probs))

    def normalised(self, length_penalty: float) -> float:
        return self.score / max(len(self.tokens), 1) ** length_penalty
