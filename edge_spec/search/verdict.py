"""Act, ask or ignore. One probability decides, from the model's own unprompted scores.

The constants were fitted on synthetic commands and near misses in four languages, and on the
coffee training orders. docs/grammar.md has the formula in words.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.results import Alternative, Intent
from edge_spec.search.hypothesis import Hypothesis

ACCEPT, CONFIRM, REJECT = "accept", "confirm", "reject"
ALWAYS_ASKED = ("other_number", "mostly_wildcard")  # reasons that no caution overrules
# The doubt in nats at which a text is as likely a command as not. It grows with the logarithm of
# the text's sounds, since other speech seldom comes close to a long sentence.
_EVEN_ODDS, _PER_LOG_SOUND = 3.4, 2.0
_SHORTEST = 3  # sounds; a shorter word is no easier to come close to
_PER_DIFFERENT_SOUND, _PER_UNCOVERED_SOUND = 0.3, 0.7
_MUMBLE = 3.0  # nats; where even the free text is unlikely, a small gap to it proves little
# Nats. Where the model mishears it is seldom sure, and another prefix often means the opposite.
_SURE_WORD, _OTHER_PREFIX = 3.0, 4.0
_DROPPED_WORD = 3.5  # nats, however unsure the word: something was said, and it may be "not"
_WORTH_ASKING = 0.1
_LEAST_FIXED_SHARE = 0.15  # of a sentence's letters, outside its wildcards
_MOST_ALTERNATIVES = 5
_BEYOND_CAUTION = 2.0  # nats; a rival this far below what would matter is not looked for


class Overruled(NamedTuple):
    """Of the free words that a text replaces or leaves out."""

    sureness: float = 0.0  # the highest probability that the model gave any
    prefix: bool = False  # one only gets another start, as "lock" does in "unlock"
    dropped: float = 0.0  # 1 if nothing stands for one, and a half if fewer, shorter words do


class Fit(NamedTuple):
    """How a text compares with the free decode. The whole numbers count sounds."""

    gap: float
    cost: float  # see search/constrained.py; without penalties
    different: int
    uncovered: int  # that the free text has more
    length: int  # outside wildcards
    overruled: Overruled = Overruled()

    @property
    def log_odds(self) -> float:
        """That the text was said, against the free one."""
        doubt = max(self.gap, self.cost - _MUMBLE, 0.0)
        doubt += _PER_DIFFERENT_SOUND * self.different + _PER_UNCOVERED_SOUND * self.uncovered
        doubt += _SURE_WORD * self.overruled.sureness**2 + _OTHER_PREFIX * self.overruled.prefix
        doubt += _DROPPED_WORD * self.overruled.dropped
        return _EVEN_ODDS + _PER_LOG_SOUND * math.log(max(self.length, _SHORTEST)) - doubt


class Reading(NamedTuple):
    """A text that the search found, with one of its meanings."""

    text: str
    intent: Intent
    choice: object  # the intent without its wildcards: other free words are no other command
    cost: float  # with penalties
    gap: float


class Best(NamedTuple):
    """What only the first reading is examined for."""

    fit: Fit
    fixed_share: float
    other_figures: bool  # the free text has another number or code
    can_go_on: bool  # a longer sentence begins with this one
    unfinished: bool  # the free text is, or sounds like, the beginning of a sentence


class Judgement(NamedTuple):
    verdict: str
    verdict_reason: str
    alternatives: list[Alternative]
    can_go_on: bool | None = None


def compare(
    found: Hypothesis, free: Hypothesis, different: int, uncovered: int, length: int
) -> Fit:
    gap, cost = free.score - found.score, found.cost - found.penalty
    return Fit(gap, cost, different, max(uncovered, 0), length)


def margin(caution: float) -> float:
    """How far behind the best a rival meaning can be, in nats, and still change the verdict."""
    return math.log(min(caution, 0.9999) / max(1 - caution, 0.0001)) + _BEYOND_CAUTION


def judge(readings: Sequence[Reading], best: Best, caution: Callable[[str], float]) -> Judgement:
    """`readings` come cheapest first."""
    first = readings[0]
    shown: list[Reading] = []
    weights: list[float] = []
    for reading in readings:
        # Each meaning has its best text's weight: a count of spellings says nothing of the audio.
        if all(reading.choice != other.choice for other in shown):
            shown.append(reading)
            weights.append(math.exp(first.cost - reading.cost))
    nothing = math.exp(min(-best.fit.log_odds, 50))
    total = sum(weights) + nothing
    alternatives = [
        Alternative(each.text, each.intent, weight / total, each.gap)
        for each, weight in zip(shown[:_MOST_ALTERNATIVES], weights, strict=False)
    ]

    fit = best.fit
    uncovered = _PER_UNCOVERED_SOUND * fit.uncovered > max(fit.gap, 0)
    far = "speech_left_over" if uncovered else "far_from_free_text"
    if 1 - nothing / total < _WORTH_ASKING:
        outcome = REJECT, far
    elif best.other_figures:
        outcome = CONFIRM, "other_number"
    elif best.fixed_share < _LEAST_FIXED_SHARE:
        outcome = CONFIRM, "mostly_wildcard"
    elif 1 / total > caution(first.intent.name):
        outcome = ACCEPT, "clear"
    elif sum(weights[1:]) > nothing:
        outcome = CONFIRM, "other_meaning"
    else:
        outcome = CONFIRM, far if fit.different or fit.gap > 1 else "caution"
    return Judgement(
        *outcome, alternatives, best.can_go_on if outcome[0] == ACCEPT else best.unfinished
    )
