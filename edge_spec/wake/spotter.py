"""Where the head hears a wake phrase, amid any other speech."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.commands.posteriors import Posteriors, worst_stretch
from edge_spec.wake.phrase import Phrase
from edge_spec.whisper.folding import ROWS_PER_SECOND

NEAR = round(0.3 * ROWS_PER_SECOND)  # frames


class Spot(NamedTuple):
    """In frames of the head's output."""

    phrase: Phrase
    length: int  # its symbols
    doubt: float  # for each of those
    worst: float  # its most doubtful stretch
    weakest: float  # the doubt of its least likely symbol
    first: int  # of its first symbol
    last: int
    earlier: np.ndarray  # of the other symbols that are heard, before it and after it
    later: np.ndarray

    @property
    def before(self) -> int:
        """Frames to the nearest other symbol, up to NEAR."""
        return int((self.first - self.earlier).min(initial=NEAR))

    @property
    def after(self) -> int:
        return int((self.later - self.last).min(initial=NEAR))


def spots(posteriors: Posteriors, phrases: Sequence[Phrase], most_doubt: float) -> list[Spot]:
    """The best place for each phrase that is worth verifying, best first."""
    found, heard = [], posteriors.symbol_frames
    for phrase in phrases:
        if place := posteriors.find(phrase.words):
            (doubts, frames, weakest), length = place, len(posteriors.lexicon.usual(phrase.words))
            first, last = int(frames[0]), int(frames[-1])
            if (doubt := float(doubts.sum()) / length) < most_doubt:
                others = heard[heard < first - 1], heard[heard > last + 1]
                found.append(
                    Spot(
                        phrase, length, doubt, worst_stretch(doubts), weakest, first, last, *others
                    )
                )
    return sorted(found, key=lambda each: each.doubt)
