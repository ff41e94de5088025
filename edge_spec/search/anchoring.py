"""Keeps a constrained search to what the free decode heard.

Whisper, once forced off its own words, ends a text at little cost. So by its scores alone "next"
would fit a long sentence. Here a text also pays for each sound by which it differs.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.drafting.draft import Drafter
from edge_spec.search.constrained import Guide, Reach, Step, constrained
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import Speech

SOUND_COST = 0.7  # nats
_EASY = 4.0  # nats; a search that finds nothing this cheap waits for the free text, to steer by it
_SLACK = 4  # sounds that the free text may have beyond those of a token


class Ear(NamedTuple):
    decode: Callable[[Sequence[int]], str]
    speech: Speech

    def key(self, tokens: Sequence[int]) -> str:
        return self.speech.alphabet.key(self.decode(tokens))

    def sounds(self, tokens: Sequence[int]) -> str:
        return sounds(self.key(tokens), self.speech)


def search_both(
    tree: Tree, guide: Guide, margin: float, ear: Ear, drafter: Drafter, rival_drafter: Drafter
) -> tuple[Hypothesis, list[Hypothesis]]:
    """The free decode and the guide's texts, in the same passes as far as that goes."""
    beside = constrained(tree, guide, Reach(margin, _EASY + margin), drafter, rival_drafter)
    (free,), found = tree.run(greedy(tree, drafter), beside)
    heard = ear.sounds(free.tokens)
    if not found or found[0].cost > _EASY or ear.sounds(found[0].tokens) != heard:
        # The nodes that were scored above cost no pass now.
        anchored = Anchored(guide, heard, ear.speech)
        (found,) = tree.run(constrained(tree, anchored, Reach(margin), drafter, rival_drafter))
        return free, found
    for each in found[1:]:
        penalty = SOUND_COST * Levenshtein.distance(ear.sounds(each.tokens), heard)
        each.cost, each.penalty = each.cost + penalty, each.penalty + penalty
    return free, sorted(found, key=lambda each: each.cost)


class _Anchor(NamedTuple):
    place: Any
    symbols: str = ""
    covered: int = 0  # sounds of the free text
    distance: int = 0


class Anchored:
    """A guide around another."""

    def __init__(self, guide: Guide, heard: str, speech: Speech) -> None:
        self._guide, self._heard, self._speech = guide, heard, speech
        self.start = _Anchor(guide.start)

    def step(self, anchor: _Anchor, token: int, own: bool) -> Step | None:
        # Past the free text's end the model only invents, so no wildcard takes that.
        step = self._guide.step(anchor.place, token, own and anchor.covered < len(self._heard))
        if step is None or not step.symbols:
            return step and step._replace(place=anchor._replace(place=step.place))
        symbols = anchor.symbols + step.symbols
        said, least = sounds(symbols, self._speech), anchor.covered
        lengths = range(least, min(max(least, len(said)) + _SLACK, len(self._heard)) + 1)
        distance, covered = min((Levenshtein.distance(said, self._heard[:n]), n) for n in lengths)
        distance = max(distance, anchor.distance)
        penalty = step.penalty + SOUND_COST * (distance - anchor.distance)
        return step._replace(place=_Anchor(step.place, symbols, covered, distance), penalty=penalty)

    def ending(self, anchor: _Anchor, text: Sequence[int]) -> float | None:
        penalty = self._guide.ending(anchor.place, text)
        if penalty is None:
            return None
        said = sounds(anchor.symbols, self._speech)
        return penalty + SOUND_COST * Levenshtein.distance(said, self._heard)

    def mask(self, anchor: _Anchor) -> np.ndarray:
        return self._guide.mask(anchor.place)
