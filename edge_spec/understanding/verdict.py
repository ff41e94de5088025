"""Act, ask or ignore: from the evidence and `caution` to a probability, a verdict and a reason."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative, Intent
from edge_spec.understanding.evidence import Evidence

OUT_OF_BUDGET = "out_of_budget"
# Reasons that no caution overrules.
ALWAYS_ASKED = ("other_number", "mostly_wildcard", "unsure_wildcard", OUT_OF_BUDGET)
_WORTH_ASKING = 0.1
_LEAST_FIXED_SHARE = 0.15  # of a sentence's letters, outside its wildcards
_MOST_ALTERNATIVES = 5
_BEYOND_CAUTION = 2.0  # nats; a rival this far below what would matter is not looked for


class Reading(NamedTuple):
    """A text that the search found, with one of its meanings."""

    text: str
    intent: Intent
    choice: object  # the intent without its wildcards: other free words are no other command
    cost: float  # with penalties
    gap: float


class Judgement(NamedTuple):
    verdict: str
    verdict_reason: str
    alternatives: list[Alternative]
    can_go_on: bool | None = None


def margin(caution: float) -> float:
    """How far behind the best a rival meaning can be, in nats, and still change the verdict."""
    return math.log(min(caution, 0.9999) / max(1 - caution, 0.0001)) + _BEYOND_CAUTION


def judge(
    readings: Sequence[Reading],
    evidence: Evidence,
    caution: float,
    is_complete: bool = True,
) -> Judgement:
    """`readings` come cheapest first, and `evidence` is the first one's."""
    first = readings[0]
    shown: list[Reading] = []
    for reading in readings:
        # Each meaning has its best text's weight: a count of spellings says nothing of the audio.
        if all(reading.choice != other.choice for other in shown):
            shown.append(reading)
    weights = [math.exp(first.cost - each.cost) for each in shown]
    nothing = math.exp(min(-evidence.log_odds, 50))
    total = sum(weights) + nothing
    alternatives = [
        Alternative(each.text, each.intent, weight / total, each.gap)
        for each, weight in zip(shown[:_MOST_ALTERNATIVES], weights, strict=False)
    ]

    far = "speech_left_over" if evidence.is_left_over else "far_from_free_text"
    if 1 - nothing / total < _WORTH_ASKING:
        outcome = REJECT, far if is_complete else OUT_OF_BUDGET
    elif not is_complete:
        outcome = CONFIRM, OUT_OF_BUDGET
    elif evidence.other_figures:
        outcome = CONFIRM, "other_number"
    elif evidence.fixed_share < _LEAST_FIXED_SHARE:
        outcome = CONFIRM, "mostly_wildcard"
    elif evidence.wildcard_sureness < 0.5:  # the model itself holds them more likely wrong
        outcome = CONFIRM, "unsure_wildcard"
    elif 1 / total > caution:
        outcome = ACCEPT, "clear"
    elif sum(weights[1:]) > nothing:
        outcome = CONFIRM, "other_meaning"
    else:
        outcome = (
            CONFIRM,
            far if evidence.different or evidence.unheard or evidence.gap > 1 else "caution",
        )
    return Judgement(*outcome, alternatives)
