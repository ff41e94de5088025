"""A grammar as the guide of one search: which tokens may follow, and what a whole text means."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Protocol

import numpy as np

from edge_spec.drafting.draft import Draft, Drafter, Limits, merged
from edge_spec.grammar import missing_slots
from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import Budget, OverBudget
from edge_spec.grammar.dictation import closings
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import MISSING, Meaning
from edge_spec.grammar.tokens import GrammarDrafter, Place, Spelling
from edge_spec.search.constrained import Step
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import GAP, plain

# In nats, for ranking candidates. A listed value comes before free words that fit no better.
WILDCARD_COST, FREE_LETTER_COST = 3.0, 0.3
_THREADS_PER_STEP = 10  # that the automaton can make in the time of one step of the parser
_FORCED = 0.3  # as a row's cost: only what the grammar all but forces is drafted at this price


class Sentences(Protocol):
    """A grammar's `Network`, or a map's `Domain`."""

    speech: Speech

    def start(self) -> State | None: ...

    def parse(self, text: str, spoken: bool, budget: Budget) -> list[Meaning]: ...


class GrammarGuide:
    def __init__(
        self, sentences: Sentences, spelling: Spelling, start: State, loose: Network | None = None
    ) -> None:
        """The sentences of `loose` may also lack a value."""
        self._sentences, self.spelling, self.start = sentences, spelling, Place(start)
        self.language, self._loose = sentences.speech.language, loose
        self._key, self._budget = spelling.alphabet.key, Budget()
        self._meanings: dict[tuple[str, str], list[Meaning]] = {}
        self._incomplete: dict[str, list[Meaning]] = {}
        self.drafter = GrammarDrafter(spelling, start)
        self.forced_drafter = Drafts(self.drafter, None, _FORCED)

    @property
    def has_dictation(self) -> bool:
        return bool(self._loose and self._loose.has_dictation)

    def prepare(self) -> None:
        """Do now what the first command would otherwise wait for."""
        self.mask(self.start)
        if self.loose_start:
            self.loose_start.after(GAP)

    def step(self, place: Place, token: int, own: bool) -> Step | None:
        automaton = place.state.automaton
        size, after = automaton.size, self.spelling.after(place, token, wildcards=own)
        if automaton.size > size:
            self._budget.spend((automaton.size - size) / _THREADS_PER_STEP)
        scanned = after and self.spelling.scan(token, place.before, place.unfinished)
        if not after or not scanned:
            return None
        letters, wildcards = scanned[0].replace(GAP, "").lower(), after.state.wildcards
        penalty = WILDCARD_COST * (wildcards - place.state.wildcards)
        if wildcards and not self.spelling.after(place, token, wildcards=False):
            penalty += FREE_LETTER_COST * len(letters)
        return Step(after, after, letters, penalty, looping=bool(wildcards))

    def ending(self, place: Place, text: Sequence[int]) -> float | None:
        closed = None if place.unfinished else place.state.after(GAP)
        return self.penalty(text) if closed and closed.ends and self.meanings(text) else None

    def penalty(self, tokens: Sequence[int]) -> float | None:
        """For its wildcards. None if it is no sentence."""
        if not (found := self.readings(tokens)):
            return None
        free = (piece.written for piece in found[0].wildcards)
        lengths = (len(self._key(text)) * (text != found[0].dictated) for text in free)
        return sum(WILDCARD_COST + FREE_LETTER_COST * length for length in lengths)

    def mask(self, place: Place) -> np.ndarray:
        return self.spelling.mask(place)

    def meanings(self, tokens: Sequence[int]) -> list[Meaning]:
        return self.meanings_of(self.spelling.tokenizer.decode(tokens).strip())

    def meanings_of(self, text: str) -> list[Meaning]:
        key = self._key(text), plain(text)
        if key not in self._meanings:
            self._meanings[key] = self._sentences.parse(text, True, self._budget)
        return self._meanings[key]

    def readings(self, tokens: Sequence[int]) -> list[Meaning]:
        """Its meanings, or else its one as a sentence that lacks a value or its closing words."""
        text = self.spelling.tokenizer.decode(tokens).strip()
        if (found := self.meanings_of(text)) or not self._loose:
            # A reply may have any number, but one that its range has is that number.
            return [each for each in found if MISSING not in each.intent.slots.values()] or found
        if text not in self._incomplete:
            lacking = (each.meaning for each in missing_slots.incomplete(self._loose, text))
            closed = (self.meanings_of(f"{text} {e}") for e in closings(self._loose.sentences) if e)
            unfinished = (meaning for own in closed for meaning in own if meaning.dictated)
            self._incomplete[text] = list(islice(chain(unfinished, lacking), 1))
        return self._incomplete[text]

    @cached_property
    def loose_start(self) -> State | None:
        return missing_slots.loosened(self._loose).start() if self._loose else None

    def can_go_on(self, text: str, wildcards: bool = True) -> bool:
        """Whether a longer sentence begins with this text."""
        state = self.start.state.after(self.spelling.alphabet.scan(text)[0] + GAP, wildcards)
        return bool(state and state.can_go_on)


class Drafts:
    """The grammar drafts what it forces, and the rest too where no other drafter has a guess."""

    def __init__(self, own: GrammarDrafter, other: Drafter | None, least_cost: float = 0.0) -> None:
        self._own, self._other, self._least_cost = own, other, least_cost

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        guess = self._other.propose(text, limits) if self._other else Draft()
        cost = max(limits.row_cost, _FORCED if guess.tokens else self._least_cost)
        with suppress(OverBudget):  # the free decode goes on without the grammar
            forced = self._own.propose(text, limits._replace(row_cost=cost))
            return merged(guess, forced) if guess.tokens else forced
        return guess
