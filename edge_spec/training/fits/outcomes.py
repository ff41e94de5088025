"""What would come of the examples under some weights, without hearing them again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from edge_spec.benchmark.commands import calibration_error, reliability
from edge_spec.commands.verdict import INCOMPLETE, is_a_part
from edge_spec.commands.weights import Weights, gate_of, log_odds, probabilities
from edge_spec.drafting.letters import EARLY
from edge_spec.results import ACCEPT
from edge_spec.training.fits.hearing import Heard

HEADER = (
    "commands|accepted right|through the gate|accepted wrong|near misses|accepted|calibration error"
).split("|")


class Outcome(NamedTuple):
    """Of the first alternative."""

    probability: float
    is_right: bool
    is_accepted: bool


def outcomes(heard: Heard, columns: Mapping[str, Weights], size: str) -> list[Outcome]:
    """By the decoder: of the whole, or else of each part."""
    judgements = [command.judged(columns, size) for command in heard.commands]
    are_parts = len(judgements) > 1 and all(map(is_a_part, judgements[1:]))
    is_split = are_parts and judgements[0].verdict != ACCEPT
    found = []
    for each in judgements[1:] if is_split else judgements[:1]:
        for first in each.alternatives[: each.reason != INCOMPLETE]:
            reading = next(e.reading for e in each.ranked if not e.reading.is_incomplete)
            is_right = heard.is_right(reading, is_split)
            found.append(Outcome(first.probability, is_right, each.verdict == ACCEPT))
    return found


def by_gate(heard: Heard | None, columns: Mapping[str, Weights], head: str) -> list[Outcome]:
    if not (heard and heard.nominee and heard.by_head) or heard.by_head.faint:
        return []
    gate, least = gate_of(columns, head)
    if (odds := log_odds(heard.by_head, gate)) < least:
        return []
    return [Outcome(probabilities([odds])[0], heard.is_right(heard.nominee.reading), True)]


def counts(
    heard: Sequence[Heard], columns: Mapping[str, Weights], size: str, has_gate: bool = True
) -> list[str]:
    """See HEADER. An incomplete command must not be accepted, so it counts as a near miss."""
    commands, right, gated, wrong, near, stated = 0, 0, 0, 0, 0, []
    for each in heard:
        passed = has_gate and (
            by_gate(each.early, columns, size + EARLY) or by_gate(each, columns, size)
        )
        found = passed or outcomes(each, columns, size)
        stated += [(own.probability, own.is_right) for own in found]
        accepted = [own.is_right for own in found if own.is_accepted]
        if each.slots is None or each.kind == INCOMPLETE:
            near += not all(accepted)
            continue
        commands, wrong = commands + 1, wrong + (not all(accepted))
        right, gated = right + (bool(accepted) and all(accepted)), gated + bool(passed)
    error = f"{calibration_error(reliability(stated)):.3f}"
    return list(map(str, [commands, right, gated, wrong, len(heard) - commands, near, error]))
