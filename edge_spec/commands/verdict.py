"""Act, ask or ignore: from log-odds and `caution` to probabilities, a verdict and a reason."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.commands.evidence import CLEAR_LEAD, Evidence
from edge_spec.commands.nbest import MOST_READINGS, NBest, Reading
from edge_spec.commands.weights import Weights, probabilities, weighed
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative
from edge_spec.search.hypothesis import Hypothesis

OUT_OF_BUDGET, FAR, UNSURE_WILDCARD = "out_of_budget", "far_from_free_text", "unsure_wildcard"
OTHER_NUMBER, OTHER_NAME, MOSTLY_WILDCARD = "other_number", "other_name", "mostly_wildcard"
UNKNOWN_COMMAND, LOST_START, CORRECTED = "unknown_command", "lost_start", "corrected"
CLEAR, INCOMPLETE, UNFINISHED = "clear", "incomplete", "unfinished_dictation"
# Reasons that no probability and no caution overrules.
ALWAYS_ASKED = (
    OTHER_NUMBER,
    OTHER_NAME,
    MOSTLY_WILDCARD,
    UNKNOWN_COMMAND,
    LOST_START,
    CORRECTED,
    OUT_OF_BUDGET,
)
_WORTH_ASKING = 0.1  # a probability. This and the next are limits that the manual states
_MOST_WILDCARD = 0.85  # of a sentence's letters
_BEYOND_CAUTION = 2.0  # nats; a rival this far below what would matter is not looked for
# A doubtful command's reason is the one whose features count against it most.
_CAUSES = {
    "speech_left_over": (
        "end_doubt",
        "merged_words",
        "head_left_over",
        "early_left_over",
        "head_aside",
    ),
    FAR: (
        "worst_token",
        "far_change",
        "sureness",
        "head_change",
        "head_gap",
        "head_and_decoder",
        "both_value_worst",
    ),
    UNSURE_WILDCARD: ("wildcard_share", "wildcard_doubt", "open_question"),
}


class Scored(NamedTuple):
    reading: Reading
    evidence: Evidence
    log_odds: float
    n_best: NBest | None = None  # that it is from. The gate has none


class Judgement(NamedTuple):
    verdict: str
    reason: str
    alternatives: list[Alternative]
    can_go_on: bool | None = None
    ranked: Sequence[Scored] = ()  # likeliest first
    parts: Sequence["Part"] = ()
    dictating: bool = False

    @property
    def is_understood(self) -> bool:
        """Then words that come twice were said twice, and the decoder has not run on."""
        return self.verdict == ACCEPT or bool(self.parts)


class Part(NamedTuple):
    """One of several commands in a breath."""

    free: Hypothesis
    judgement: Judgement


def is_a_part(judgement: Judgement) -> bool:
    """Whether it is likelier a command than not. Anything else may be a condition or a denial."""
    return judgement.verdict != REJECT and judgement.ranked[0].log_odds > 0


def margin(caution: float) -> float:
    """How far behind the best a rival meaning can be, in nats, and still change the verdict."""
    odds = min(caution, 0.9999) / max(1 - caution, 0.0001)
    return max(math.log(odds) + _BEYOND_CAUTION, CLEAR_LEAD)


def judge(
    scored: Sequence[Scored],
    weights: Weights,
    caution: Callable[[Reading], float | None],
    is_complete: bool = True,
) -> Judgement:
    """`caution` is None for a reading that holds another command, which the grammar lacks."""
    ranked: list[Scored] = []
    for each in sorted(scored, key=lambda each: (-each.log_odds, not each.reading.heard_part)):
        # Two ways to read the utterance may give one command.
        ranked += [each] * all(each.reading.choice != other.reading.choice for other in ranked)
    rated = list(zip(ranked, probabilities([each.log_odds for each in ranked]), strict=True))
    if ranked and ranked[0].reading.is_incomplete and ranked[0].log_odds > 0:
        return Judgement(REJECT, INCOMPLETE, [_alternative(*rated[0])], None, ranked)
    rated = [(each, chance) for each, chance in rated if not each.reading.is_incomplete]
    if not rated:
        return Judgement(REJECT, "no_sentence" if is_complete else OUT_OF_BUDGET, [], None, ranked)
    (reading, evidence, _, n_best), first = rated[0]
    total, needed = sum(chance for _, chance in rated), caution(reading)
    if total < _WORTH_ASKING:
        outcome = REJECT, _cause(evidence, weights, FAR) if is_complete else OUT_OF_BUDGET
    elif not is_complete:
        outcome = CONFIRM, OUT_OF_BUDGET
    elif reading.heard_part:
        outcome = CONFIRM, LOST_START
    elif evidence.other_figures:
        outcome = CONFIRM, OTHER_NUMBER
    elif evidence.other_name:
        outcome = CONFIRM, OTHER_NAME
    elif evidence.wildcard_share > _MOST_WILDCARD:
        outcome = CONFIRM, MOSTLY_WILDCARD
    elif n_best and n_best.may_deny:
        outcome = CONFIRM, CORRECTED
    elif needed is None:
        outcome = CONFIRM, UNKNOWN_COMMAND
    elif first > needed:
        outcome = ACCEPT, CLEAR
    elif total - first > 1 - total:
        outcome = CONFIRM, "other_meaning"
    else:
        outcome = CONFIRM, _cause(evidence, weights, "caution")
    alternatives = [_alternative(*each) for each in rated[:MOST_READINGS]]
    return Judgement(*outcome, alternatives, None, ranked)


def _alternative(scored: Scored, probability: float) -> Alternative:
    reading, n_best = scored.reading, scored.n_best
    gap = n_best.free.score - reading.spellings[0].score if n_best else 0.0
    return Alternative(reading.text, reading.intent, probability, gap)


def _cause(evidence: Evidence, weights: Weights, otherwise: str) -> str:
    parts = weighed(evidence, weights)
    costs = {cause: -sum(parts.get(n, 0) for n in names) for cause, names in _CAUSES.items()}
    cause = max(costs, key=costs.__getitem__)
    return cause if costs[cause] > 1 else otherwise
