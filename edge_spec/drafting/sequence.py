"""Drafts from a guess at the whole text: an earlier hypothesis, or what a CTC head heard."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from edge_spec.drafting.draft import MOST_NODES, ROOT, Draft, Drafter, Limits, merged
from edge_spec.drafting.habits import EDGE, Habits, Step

# A branch saves a pass only if it holds to its end, so it must pay for the rows that are still to
# come. Those further off than this are not counted: another slip would cost that pass anyway.
_HORIZON = 3
# How likely each departure from the guess is, when nothing foresaw it.
_REPLACED, _INSERTED, _SKIPPED, _JUMPED = 0.01, 0.006, 0.03, 1e-4
_NEGLIGIBLE = 1e-3

Places = dict[int, float]  # for each place in the guess, the chance that the text has come to it


class Guess(NamedTuple):
    """See `SequenceDrafter`."""

    tokens: list[int]
    doubts: dict[int, list[Step]]
    trust: list[float]

    def drafter(self) -> "SequenceDrafter":
        return SequenceDrafter(self.tokens, None, self.doubts, self.trust)


class SequenceDrafter:
    """Drafts the rest of the guess, and finds its place in it again after a correction.

    It serves one decode. `fallback` drafts where the guess has nothing to offer, and beside it
    once the text has strayed. For each place in the guess, `doubts` may list what else could come
    there, and `trust` how likely the guess is to be right. `habits` reword it as the model would.
    """

    def __init__(
        self,
        guess: Sequence[int],
        fallback: Drafter | None = None,
        doubts: Mapping[int, Sequence[Step]] | None = None,
        trust: Sequence[float] | None = None,
        habits: Habits | None = None,
    ) -> None:
        self._guess, self._fallback = list(guess), fallback
        self._doubts, self._trust, self._habits = doubts or {}, trust, habits
        self._where: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(guess):
            self._where[token].append(place)
        self._text: list[int] = []
        self._places: Places = {0: 1.0}
        self._strays = 0  # tokens in a row that the guess did not foresee

    def places(self, text: Sequence[int]) -> Places:
        """Where in the guess this text may have come to."""
        if list(text[: len(self._text)]) != self._text:  # another hypothesis about the same audio
            self._text, self._places, self._strays = [], {0: 1.0}, 0
        for token in text[len(self._text) :]:
            self._follow(token)
        return self._places

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        likely = {place: p for place, p in self.places(text).items() if p > limits.row_cost}
        # One stray token is usually a misheard word. More are words that the guess lacks.
        astray = self._strays > 1
        draft = self._tree(likely, limits.row_cost, limits.depth if astray else MOST_NODES)
        if self._fallback is None or (draft.tokens and not astray):
            return draft
        return merged(draft, self._fallback.propose(text, limits))

    def _steps(self, last: int, place: int) -> Sequence[Step]:
        if place >= len(self._guess):
            return ()
        guessed = self._guess[place]
        steps = self._habits.steps(last, guessed) if self._habits else [(guessed, 1, 1.0)]
        if self._trust and self._trust[place] < 1:
            steps = [(token, advance, p * self._trust[place]) for token, advance, p in steps]
        return [*steps, *self._doubts[place]] if place in self._doubts else steps

    def _follow(self, token: int) -> None:
        """One step of a hidden Markov model whose state is the place in the guess."""
        last, end = self._text[-1] if self._text else EDGE, len(self._guess)
        after: Places = defaultdict(float)
        for place, chance in self._places.items():
            for written, advance, p in self._steps(last, place):
                if written == token:
                    after[min(place + advance, end)] += chance * p
            for found in self._where.get(token, ()):
                if found > place:
                    after[found + 1] += chance * max(_SKIPPED / (found - place) ** 2, _JUMPED)
        self._strays = 0 if sum(after.values()) > _INSERTED else self._strays + 1
        for place, chance in self._places.items():
            after[min(place + 1, end)] += chance * _REPLACED
            after[place] += chance * _INSERTED
        total = sum(after.values())
        self._places = {place: p / total for place, p in after.items() if p > _NEGLIGIBLE * total}
        self._text.append(token)

    def _children(self, last: int, places: Places, state: Any) -> dict[int, Places]:
        """The tokens that may come next, each with the places that it leads to."""
        children: dict[int, Places] = {}
        for place, chance in places.items():
            for token, advance, p in self._steps(last, place):
                child = children.setdefault(token, {})
                child[place + advance] = child.get(place + advance, 0) + chance * p
        return children

    def _state(self, text: Sequence[int]) -> Any:
        """Of another source, which a `Blend` has."""

    def _after(self, state: Any, token: int) -> Any:
        """That state, a token later."""

    def _tree(self, likely: Places, row_cost: float, depth: int) -> Draft:
        """The likeliest continuations that pay for their rows."""
        tokens: list[int] = []
        parents: list[int] = []
        frontier: list[tuple[float, int, int, int, Places, Any]] = []

        def offer(parent: int, last: int, level: int, places: Places, state: Any) -> None:
            for token, child in self._children(last, places, state).items():
                chance = sum(child.values())
                cost = row_cost * min(max(len(self._guess) - max(child), 0), _HORIZON)
                if chance > cost * (1 - chance):
                    heapq.heappush(frontier, (-chance, parent, token, level, child, state))

        offer(ROOT, self._text[-1] if self._text else EDGE, 1, likely, self._state(self._text))
        while frontier and len(tokens) < MOST_NODES:
            _, parent, token, level, places, state = heapq.heappop(frontier)
            tokens.append(token)
            parents.append(parent)
            if level < depth:
                offer(len(tokens) - 1, token, level + 1, places, self._after(state, token))
        return Draft(tuple(tokens), tuple(parents))
