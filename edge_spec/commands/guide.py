"""A grammar as the guide of one search: which tokens may follow, and what a whole text means."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import Budget
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.tokens import Place, Spelling
from edge_spec.search.constrained import Step
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import GAP, plain

# In nats. A listed value wins over free words unless the audio is clearly against it.
WILDCARD_COST, FREE_LETTER_COST = 3.0, 0.3
_THREADS_PER_STEP = 10  # that the automaton can make in the time of one step of the parser


class Sentences(Protocol):
    """A grammar's `Network`, or a map's `Domain`."""

    speech: Speech

    def start(self) -> State | None: ...

    def parse(self, text: str, spoken: bool, budget: Budget) -> list[Meaning]: ...


class GrammarGuide:
    def __init__(self, sentences: Sentences, spelling: Spelling, start: State) -> None:
        self._sentences, self._spelling, self.start = sentences, spelling, Place(start)
        self.language = sentences.speech.language
        self._key, self._budget = spelling.alphabet.key, Budget()
        self._meanings: dict[tuple[str, str], list[Meaning]] = {}

    def step(self, place: Place, token: int, own: bool) -> Step | None:
        automaton = place.state.automaton
        size, after = automaton.size, self._spelling.after(place, token, wildcards=own)
        if automaton.size > size:
            self._budget.spend((automaton.size - size) / _THREADS_PER_STEP)
        scanned = after and self._spelling.scan(token, place.before, place.unfinished)
        if not after or not scanned:
            return None
        letters, wildcards = scanned[0].replace(GAP, "").lower(), after.state.wildcards
        penalty = WILDCARD_COST * (wildcards - place.state.wildcards)
        if wildcards and not self._spelling.after(place, token, wildcards=False):
            penalty += FREE_LETTER_COST * len(letters)
        return Step(after, after, letters, penalty, looping=bool(wildcards))

    def ending(self, place: Place, text: Sequence[int]) -> float | None:
        closed = None if place.unfinished else place.state.after(GAP)
        if not (closed and closed.ends and (found := self.meanings(text))):
            return None
        lengths = (len(self._key(piece.written)) for piece in found[0].wildcards)
        return sum(WILDCARD_COST + FREE_LETTER_COST * length for length in lengths)

    def mask(self, place: Place) -> np.ndarray:
        return self._spelling.mask(place)

    def meanings(self, tokens: Sequence[int]) -> list[Meaning]:
        return self.meanings_of(self._spelling.tokenizer.decode(tokens).strip())

    def meanings_of(self, text: str) -> list[Meaning]:
        key = self._key(text), plain(text)
        if key not in self._meanings:
            self._meanings[key] = self._sentences.parse(text, True, self._budget)
        return self._meanings[key]

    def can_go_on(self, text: str, wildcards: bool = True) -> bool:
        """Whether a longer sentence begins with this text."""
        state = self.start.state.after(self._spelling.alphabet.scan(text)[0] + GAP, wildcards)
        return bool(state and state.can_go_on)
