"""Whisper's timestamp tokens: a text is a series of `start, words, end`, with rising times."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from edge_spec.drafting.draft import ROOT, Draft, Drafter, Limits
from edge_spec.search.filters import ANYTHING, Allowed, Logits, among, united
from edge_spec.whisper.vocabulary import Candidates

# Inside a sentence no time comes near the words, and every tenth one is enough to show that.
_GLANCE, _NEGLIGIBLE = 10, 12.0  # tokens, and nats below the best word


class TimestampRules(NamedTuple):
    end: int
    first: int  # the token for 0.00 s
    latest_opening: int
    latest: int

    def allowed(self, text: Sequence[int]) -> Allowed:
        if not text:
            times = np.arange(self.first, min(self.latest_opening, self.latest) + 1)
            return Allowed(rescore=partial(_only, times))
        if text[-1] < self.first:
            opened = next(token for token in reversed(text) if token >= self.first)
            return Allowed(rescore=partial(self._words_or_time, opened + 1))
        if len(text) == 1 or text[-2] >= self.first:
            return ANYTHING
        return Allowed(rescore=partial(self._end_or_time, text[-1]))

    def _words_or_time(self, earliest: int, words: Candidates, logits: Logits) -> Candidates:
        times = np.arange(earliest, self.latest + 1)
        glance = times[(times - self.first) % _GLANCE == 0]
        if not len(times) or (
            len(glance) and logits(glance).max() < words.logits.max() - _NEGLIGIBLE
        ):
            return words
        return _weighed(words, among(times, logits(times)))

    def _end_or_time(self, earliest: int, words: Candidates, logits: Logits) -> Candidates:
        times = np.arange(earliest, self.latest + 1)
        return _weighed(_only(np.array([self.end]), words, logits), _only(times, words, logits))


def _only(tokens: np.ndarray, found: Candidates, logits: Logits) -> Candidates:
    return among(tokens, logits(tokens))


def _weighed(words: Candidates, times: Candidates) -> Candidates:
    """A time's probability is spread over its neighbours, so they compete as one."""
    return times if times.log_total > words.logits.max() else united(words, times)


class TimedDrafter(NamedTuple):
    """Lets a drafter that knows only words serve a text with timestamps."""

    words: Drafter
    first: int

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        if len(text) > 1 and text[-1] >= self.first > text[-2]:
            return Draft()  # a time or the end comes next
        draft = self.words.propose([token for token in text if token < self.first], limits)
        if text:
            return draft
        return Draft((self.first, *draft.tokens), (ROOT, *(each + 1 for each in draft.parents)))
