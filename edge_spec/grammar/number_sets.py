"""Which numbers a range holds. They are counted in its last decimal place, so none is rounded."""

import math
from decimal import Decimal
from typing import Annotated

from msgspec import Meta, field

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.validation import Section

MOST_PLACES = 9
_MOST_WHOLE_DIGITS, _MOST_DIGITS = 12, 15  # a float holds no more
_LARGEST = 10**_MOST_WHOLE_DIGITS - 1
_TENTHS = {"": (), "halves": (5,), "tenths": range(1, 10)}


class RangeDefinition(Section):
    takes_own_keys = False
    first: float = field(name="from")
    last: float = field(name="to")
    step: Annotated[float, Meta(gt=0, description="a number above 0, such as 5 or 0.01")] = 1
    fractions: Annotated[str, Meta(pattern="^(halves|tenths)$", description="halves or tenths")] = (
        ""
    )
    multiplier: Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)] = 1.0
    ordinal: bool = False
    digits: bool = True
    type: object = None
    words: object = None
    words_language: object = None


class NumberSet:
    """A number is given as a sign, a whole part, and the digits after its point."""

    def __init__(self, definition: RangeDefinition) -> None:
        limits = definition.first, definition.last, definition.step
        first, last, step = (Decimal(str(each)) for each in limits)
        named = "The range from {} to {} in steps of {}".format(
            *(str(each).removesuffix(".0") for each in limits)
        )
        is_finite = all(each.is_finite() for each in (first, last, step))
        if not is_finite or first > last or step <= 0 or max(-first, last) > _LARGEST:
            raise EdgeSpecError(
                f"{named} is empty, or has numbers of over {_MOST_WHOLE_DIGITS} digits. Correct it."
            )
        places = max(_places(first), _places(step))
        if places > MOST_PLACES or max(-first, last).scaleb(places) >= 10**_MOST_DIGITS:
            raise EdgeSpecError(
                f"{named} has numbers of over {MOST_PLACES} decimals, or of over {_MOST_DIGITS} "
                "digits in all. Round its start and its step."
            )
        if places and definition.fractions:
            raise EdgeSpecError(f"{named} has decimals already. Take out 'fractions'.")
        if definition.ordinal and (places or definition.fractions or first < 0):
            raise EdgeSpecError(f"{named} is ordinal, so it can only hold whole numbers from 0.")
        start, stop, stride = (math.floor(each.scaleb(places)) for each in (first, last, step))
        self.steps = range(start, stop + 1, stride)
        self.is_decimal, self.places = bool(places), places or int(bool(definition.fractions))
        self.tenths, self._unit = _TENTHS[definition.fractions], 10**self.places
        self.wholes = range(int(first), int(last) + 1) if places else self.steps
        self.largest, self.is_signed = max(-self.wholes[0], self.wholes[-1]), first < 0
        self._runs = self._with_tenths() if self.tenths else [self.steps]

    def has(self, sign: int, whole: int, fraction: str) -> bool:
        return self.may_have(sign, whole, fraction.ljust(self.places, "0"))

    def may_have(self, sign: int, whole: int, fraction: str) -> bool:
        """With any digits after these. One zero too many is allowed, or two after a whole number:
        a third would look like thousands."""
        places = self.places
        if fraction[places:].strip("0") or len(fraction) > max(places + 1, 2):
            return False
        least, most = (int(f"{whole}{fraction[:places].ljust(places, pad)}") for pad in "09")
        return self._meets(sign, least, most)

    def has_whole_in(self, sign: int, least: int, most: int) -> bool:
        return self._meets(sign, least * self._unit, (most + 1) * self._unit - 1)

    def parts(self, step: int) -> tuple[int, int, str]:
        """Of one of `steps`."""
        places = self.places * self.is_decimal
        whole, rest = divmod(abs(step), 10**places)
        return -1 if step < 0 else 1, whole, f"{rest:0{places}}".rstrip("0")

    def _meets(self, sign: int, least: int, most: int) -> bool:
        low, high = (least, most) if sign > 0 else (-most, -max(least, 1))
        for run in self._runs:
            start = max(low, run.start)
            if start + (run.start - start) % run.step <= min(high, run.stop - 1):
                return True
        return False

    def _with_tenths(self) -> list[range]:
        """As in hassil, a fraction adds to a number's size, even to that of the last."""
        first, last, step = self.steps[0], self.steps[-1], self.steps.step
        above = max(first, first % step)
        runs = [range(10 * first, 10 * last + 1, 10 * step)]
        for tenth in self.tenths:
            runs.append(range(10 * above + tenth, 10 * last + tenth + 1, 10 * step))
            runs.append(range(10 * (first + step) - tenth, 10 * min(last, 0), 10 * step))
        return runs


def _places(number: Decimal) -> int:
    return len(f"{number:f}".partition(".")[2].rstrip("0"))
