"""Act, ask or ignore: from log-odds and `caution` to probabilities, a verdict and a reason."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.commands.evidence import CLEAR_LEAD, Evidence
from edge_spec.commands.nbest import MOST_READINGS, NBest, Reading
from edge_spec.commands.weights import Weights, probabilities, weighed
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative

OUT_OF_BUDGET, FAR, UNSURE_WILDCARD = "out_of_budget", "far_from_free_text", "unsure_wildcard"
OTHER_NUMBER, OTHER_NAME, MOSTLY_WILDCARD = "other_number", "other_name", "mostly_wildcard"
UNKNOWN_COMMAND, LOST_START = "unknown_command", "lost_start"
# Reasons that no probability and no caution overrules.
ALWAYS_ASKED = (
    OTHER_NUMBER,
    OTHER_NAME,
    MOSTLY_WILDCARD,
    UNKNOWN_COMMAND,
    LOST_START,
    OUT_OF_BUDGET,
)
_WORTH_ASKING = 0.1
_MOST_WILDCARD = 0.85  # of a sentence's letters
_BEYOND_CAUTION = 2.0  # nats; a rival this far below what would matter is not looked for
# A doubtful command's reason is the one whose features count against it most.
_CAUSES = {
    "speech_left_over": ("end_doubt", "merged_words", "head_left_over"),
    FAR: ("worst_token", "far_change", "sureness", "head_change"),
    UNSURE_WILDCARD: ("wildcard_share", "wildcard_doubt", "open_question"),
}


class Scored(NamedTuple):
    reading: Reading
    evidence: Evidence
    log_odds: float


class Judgement(NamedTuple):
    verdict: str
    reason: str
    alternatives: list[Alternative]
    can_go_on: bool | None = None
    n_best: NBest | None = None  # what it rests on
    ranked: Sequence[Scored] = ()  # likeliest first


def margin(caution: float) -> float:
    """How far behind the best a rival meaning can be, in nats, and still change the verdict."""
    odds = min(caution, 0.9999) / max(1 - caution, 0.0001)
    return max(math.log(odds) + _BEYOND_CAUTION, CLEAR_LEAD)


def judge(
    n_best: NBest,
    scored: Sequence[Scored],
    weights: Weights,
    caution: Callable[[Reading], float | None],
    is_complete: bool = True,
) -> Judgement:
    """`caution` is None for a reading that holds another command, which the grammar lacks."""
    ranked = sorted(scored, key=lambda each: -each.log_odds)
    chances = probabilities([each.log_odds for each in ranked])
    alternatives = [
        Alternative(each.text, each.intent, p, n_best.free.score - each.spellings[0].score)
        for (each, _, _), p in zip(ranked, chances, strict=True)
    ]
    first, total = chances[0], sum(chances)
    evidence, needed = ranked[0].evidence, caution(ranked[0].reading)
    if total < _WORTH_ASKING:
        outcome = REJECT, _cause(evidence, weights, FAR) if is_complete else OUT_OF_BUDGET
    elif not is_complete:
        outcome = CONFIRM, OUT_OF_BUDGET
    elif ranked[0].reading.heard_part:
        outcome = CONFIRM, LOST_START
    elif evidence.other_figures:
        outcome = CONFIRM, OTHER_NUMBER
    elif evidence.other_name:
        outcome = CONFIRM, OTHER_NAME
    elif evidence.wildcard_share > _MOST_WILDCARD:
        outcome = CONFIRM, MOSTLY_WILDCARD
    elif needed is None:
        outcome = CONFIRM, UNKNOWN_COMMAND
    elif first > needed:
        outcome = ACCEPT, "clear"
    elif total - first > 1 - total:
        outcome = CONFIRM, "other_meaning"
    else:
        outcome = CONFIRM, _cause(evidence, weights, "caution")
    return Judgement(*outcome, alternatives[:MOST_READINGS], None, n_best, ranked)


def _cause(evidence: Evidence, weights: Weights, otherwise: str) -> str:
    parts = weighed(evidence, weights)
    costs = {cause: -sum(parts.get(n, 0) for n in names) for cause, names in _CAUSES.items()}
    cause = max(costs, key=costs.__getitem__)
    return cause if costs[cause] > 1 else otherwise
