"""From the tokens so far to the tokens allowed next. A filter has no state to undo."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from edge_spec.whisper.vocabulary import Candidates

Logits = Callable[[np.ndarray], np.ndarray]  # the real ones, of any tokens


class Allowed(NamedTuple):
    banned: Sequence[int] = ()  # their probability goes to the other tokens
    only: Sequence[int] | None = None  # these keep the probabilities that they had
    rescore: Callable[[Candidates, Logits], Candidates] | None = None  # for anything else


ANYTHING = Allowed()


class Filter(Protocol):
    def allowed(self, text: Sequence[int]) -> Allowed: ...


class SuppressAtStart(NamedTuple):
    """A text may not open with a blank or end at once.

    Tokens that are suppressed everywhere are left out of the decoder's vocabulary instead.
    """

    tokens: Sequence[int]

    def allowed(self, text: Sequence[int]) -> Allowed:
        return ANYTHING if text else Allowed(self.tokens)


class Prefix(NamedTuple):
    """The text begins with these tokens, which count as certain. It comes last among filters."""

    tokens: Sequence[int]

    def allowed(self, text: Sequence[int]) -> Allowed:
        if len(text) >= len(self.tokens):
            return ANYTHING
        return Allowed(rescore=lambda *_: among(np.array([self.tokens[len(text)]]), np.zeros(1)))


class NoRepeatedNgram(NamedTuple):
    size: int
    end: int

    def allowed(self, text: Sequence[int]) -> Allowed:
        context = self.size - 1
        last = text[len(text) - context :]
        seen = (text[at] for at in range(context, len(text)) if text[at - context : at] == last)
        return Allowed([token for token in seen if token < self.end])


class RepetitionPenalty(NamedTuple):
    """Moves the logits of the tokens so far towards zero, or away from it if they are negative."""

    penalty: float
    end: int
    others: Sequence[Filter] = ()  # what these ban stays banned

    def allowed(self, text: Sequence[int]) -> Allowed:
        banned = {token for each in self.others for token in each.allowed(text).banned}
        seen = np.array(sorted({token for token in text if token < self.end} - banned), np.int32)

        def rescore(found: Candidates, logits: Logits) -> Candidates:
            own = logits(seen)
            own = np.where(own > 0, own / self.penalty, own * self.penalty)
            return united(found, among(seen, own))

        return Allowed(seen.tolist(), rescore=rescore) if len(seen) else ANYTHING


def among(tokens: np.ndarray, logits: np.ndarray) -> Candidates:
    """A choice between these alone."""
    peak = float(logits.max())
    return Candidates(tokens, logits, peak + float(np.log(np.exp(logits - peak).sum())))


def united(first: Candidates, second: Candidates) -> Candidates:
    return Candidates(
        np.concatenate([first.tokens, second.tokens]),
        np.concatenate([first.logits, second.logits]),
        float(np.logaddexp(first.log_total, second.log_total)),
    )
