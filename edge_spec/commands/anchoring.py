"""Keeps a constrained search to what the free decode heard.

Whisper, once forced off its own words, ends a text at little cost. So by its scores alone "next"
would fit a long sentence. Here a text also pays for each sound by which it differs.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.search.constrained import Guide, Step
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import Speech

SOUND_COST = 0.7  # nats
_SLACK = 4  # sounds that the free text may have beyond those of a token


class PhoneticKey(NamedTuple):
    """Tokens as a language's letters and sounds."""

    decode: Callable[[Sequence[int]], str]
    speech: Speech

    def key(self, tokens: Sequence[int]) -> str:
        return self.speech.alphabet.key(self.decode(tokens))

    def sounds(self, tokens: Sequence[int]) -> str:
        return sounds(self.key(tokens), self.speech)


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
