"""One tree of drafts from a head's words and a token map.

The head knows the sounds, and the map knows how the domain goes on and how Whisper writes it. At
each node their guesses compete by odds that training/fits/drafts.py has fitted.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from rapidfuzz.distance import Indel

from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.drafting.odds import odds
from edge_spec.drafting.predictor import Match
from edge_spec.drafting.sequence import Guess, Places, SequenceDrafter

_RARE = 0.002  # a probability, below which a map's word for a token says no more
_PATIENCE = 3  # tokens that a map may fail to foresee, beyond those that it has foreseen
_WORTH_A_LOOK = 0.02


class Support(NamedTuple):
    """For one token. With no head's guess or no map's, those features are 0."""

    bias: float
    is_heard: float
    heard: float  # the head's chance of it
    is_known: float
    known: float  # the logarithm of the map's chance of it, from 0 for a rare one
    alike: float  # for the map's: how well its letters fit those that the head has next
    alike_known: float
    mark: float  # the map's chance of it, if it has no letters
    both: float


class Blend(SequenceDrafter):
    def __init__(self, guess: Guess, token_map: MapDrafter, letters: Callable[[int], str]) -> None:
        """`letters` gives a token's letters and digits, in lower case."""
        super().__init__(guess.tokens, None, guess.doubts, guess.trust)
        self._map, self._letters = token_map, letters
        self._odds = [odds()[name] for name in Support._fields]
        own = list(map(letters, guess.tokens))
        self._said, self._starts = "".join(own), [0, *accumulate(map(len, own))]
        self._asks, self._end = token_map.asks(tuple(guess.tokens[:2])), guess.tokens[-1]
        self._credit = _PATIENCE

    def supports(
        self, last: int, places: Places, match: Match
    ) -> dict[int, tuple[Support, Places]]:
        """Each token that either source expects, with where it leaves the head's words."""
        heard, total = super()._children(last, places, None), sum(places.values())
        place, found = max(places, key=places.__getitem__), {}
        for token, share in self._map.candidates(match.context, self._asks):
            if (chance := share * match.trust) < _RARE:
                break
            alike, after = self._fit(token, place)
            own, known = heard.get(token), math.log(chance / _RARE)
            by_head = (1.0, sum(own.values()) / total) if own else (0.0, 0.0)
            mark = 0.0 if self._letters(token) else chance
            support = Support(1.0, *by_head, 1.0, known, alike, alike * known, mark, bool(own))
            found[token] = support, own or {after: 1.0}
        for token in heard.keys() - found.keys():
            chance = sum(heard[token].values()) / total
            found[token] = Support(1.0, 1.0, chance, 0, 0, 0, 0, 0, 0), heard[token]
        return found

    def _children(self, last: int, places: Places, state: Match | None) -> dict[int, Places]:
        if not (state and state.context and places) or last == self._end:
            return super()._children(last, places, None)
        supports = self.supports(last, places, state)
        rated = {
            token: math.exp(sum(map(mul, self._odds, support)))
            for token, (support, _) in supports.items()
        }
        scale, children = sum(places.values()) / (1 + sum(rated.values())), {}
        for token, (_, after) in supports.items():
            if (chance := rated[token] * scale) > _WORTH_A_LOOK:
                share = chance / sum(after.values())
                children[token] = {place: p * share for place, p in after.items()}
        return children

    def _state(self, text: Sequence[int]) -> Match | None:
        """Outside its domain a map's look-ups only cost time, so it is soon left alone."""
        if self._credit < 0:
            return None
        match = self._map.follow(text)
        if text:
            self._credit += 1 if match.is_sure else -1
        return match

    def _after(self, state: Match | None, token: int) -> Match | None:
        return self._map.after(state, token) if state and state.context else None

    def _fit(self, token: int, place: int) -> tuple[float, int]:
        """How alike it is to the head's next letters, and the place after those."""
        own, starts = self._letters(token), self._starts
        if not own:
            return 0.0, place + (place + 1 < len(starts) and starts[place + 1] == starts[place])
        start, after = starts[min(place, len(starts) - 1)], place
        while after + 1 < len(starts) and starts[after] < starts[after + 1]:
            if starts[after] + starts[after + 1] > 2 * (start + len(own)) and after > place:
                break
            after += 1
        return Indel.normalized_similarity(own, self._said[start : start + len(own)]), after
