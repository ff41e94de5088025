"""A range from the constraints of annotated-types, such as `Interval` and `MultipleOf`."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction

import annotated_types as types

from edge_spec.errors import EdgeSpecError

_USUAL_STEPS = {int: Fraction(1), float: Fraction(1, 1000)}
_FIELDS = {
    types.Ge: "ge",
    types.Gt: "gt",
    types.Le: "le",
    types.Lt: "lt",
    types.MultipleOf: "multiple_of",
}


def bounded_range(name: str, kind: type, notes: Iterable[object]) -> dict[str, float] | None:
    """None if there is no constraint among the notes."""
    given: dict[str, Fraction] = {}
    for note in _constraints(notes):
        key = _FIELDS.get(type(note))
        if key is None or key in given:  # to ignore it would let a forbidden value through
            raise EdgeSpecError(
                f"{name} can have only bounds and one MultipleOf, not {note!r:.60}."
            )
        value = getattr(note, key)
        if type(value) not in (int, float, Decimal) or not Decimal(value).is_finite():
            raise EdgeSpecError(f"{note!r:.60} of {name} needs a finite number.")
        given[key] = Fraction(str(value))
    if not given:
        return None
    step = given.get("multiple_of", _USUAL_STEPS[kind])
    if step <= 0 or (kind is int and step.denominator > 1):
        raise EdgeSpecError(f"MultipleOf for {name} needs a positive {kind.__name__}.")
    lows = [math.ceil(given["ge"] / step)] if "ge" in given else []
    lows += [given["gt"] // step + 1] if "gt" in given else []
    highs = [given["le"] // step] if "le" in given else []
    highs += [math.ceil(given["lt"] / step) - 1] if "lt" in given else []
    if not (lows and highs):
        raise EdgeSpecError(f"{name} needs both bounds, as in Interval(ge=0, le=100).")
    return {"from": float(max(lows) * step), "to": float(min(highs) * step), "step": float(step)}


def _constraints(notes: Iterable[object]) -> Iterator[object]:
    for note in notes:
        if isinstance(note, types.GroupedMetadata):
            yield from _constraints(note)
        elif isinstance(note, types.BaseMetadata | types.Predicate | types.Not):
            yield note
