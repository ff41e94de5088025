"""Keeps the constrained beam to what the free decode heard, by the sound penalty."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge_spec.commands.phonetic import sound_penalty
from edge_spec.search.constrained import Guide, Step
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import Speech

_SLACK = 4  # sounds that the free text may have beyond those of a token


class _Anchor(NamedTuple):
    place: Any
    symbols: str = ""
    covered: int = 0  # sounds of the free text
    penalty: float = 0.0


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
        penalty, covered = min((sound_penalty(said, self._heard[:n]), n) for n in lengths)
        moved = _Anchor(step.place, symbols, covered, max(penalty, anchor.penalty))
        return step._replace(place=moved, penalty=step.penalty + moved.penalty - anchor.penalty)

    def ending(self, anchor: _Anchor, text: Sequence[int]) -> float | None:
        if (penalty := self._guide.ending(anchor.place, text)) is None:
            return None
        return penalty + sound_penalty(sounds(anchor.symbols, self._speech), self._heard)

    def mask(self, anchor: _Anchor) -> np.ndarray:
        return self._guide.mask(anchor.place)
