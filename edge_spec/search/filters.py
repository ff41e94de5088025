"""From the tokens so far to the tokens allowed next. A filter has no state to undo."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Allowed(NamedTuple):
    banned: Sequence[int] = ()  # their probability goes to the other tokens
    only: Sequence[int] | None = None  # these keep the probabilities that they had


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
