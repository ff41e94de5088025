"""The way to say a template that holds a request's values, in the words nearest to its own."""

from collections.abc import Collection, Iterable
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple

from edge_spec.grammar.expressions import Blank, Choice, Expression, Series, Term, Value
from edge_spec.grammar.parsing import MISSING
from edge_spec.paraphrases.index import Index, stem
from edge_spec.paraphrases.values import Request, Slot, is_free, words_of

_MOST_WAYS = 48  # to give values to the slots of one part
_SHARED_WORD = -0.5  # against 1 for a word that was not said


class Cost(NamedTuple):
    wildcards: int = 0
    missing: int = 0
    words: float = 0


class Phrasing(NamedTuple):
    cost: Cost = Cost()
    text: str = ""
    held: tuple[tuple[int, Slot], ...] = ()  # a value's place among the request's, and its slot

    def then(self, other: "Phrasing") -> "Phrasing | None":
        """None if a value or a slot would be used twice."""
        if any(a == b or x.slot == y.slot for a, x in self.held for b, y in other.held):
            return None
        ours, theirs = self.cost, other.cost
        cost = Cost(ours[0] + theirs[0], ours[1] + theirs[1], ours[2] + theirs[2])
        return Phrasing(cost, self.text + other.text, self.held + other.held)


class Phraser:
    """For one request."""

    def __init__(self, request: Request, index: Index) -> None:
        self._request, self._alphabet = request, index.alphabet
        keys = request.keys()
        self._stems, self._pairs = set(map(stem, keys)), set(pairwise(map(stem, keys)))
        self._known: dict[Expression, list[Phrasing]] = {}

    def best(
        self, templates: Iterable[Expression], needed: Collection[int]
    ) -> tuple[int, Phrasing]:
        """With its template's place. `needed` are the values that must not be dropped."""

        def rank(each: Phrasing) -> tuple[float, ...]:
            places = [place for place, _ in each.held]
            # Only its neighbours tell "from Paris" from "to Paris", or failing that its order.
            said = (stem(word.key) for word in words_of(each.text, self._alphabet))
            neighbours = sum(pair in self._pairs for pair in pairwise(said))
            swaps = sum(a > b for a, b in pairwise(places))
            return each.cost.words - neighbours, swaps

        def faults(each: Phrasing) -> tuple[int, ...]:
            dropped = set(needed).difference(place for place, _ in each.held)
            return len(dropped), each.cost.wildcards, each.cost.missing

        ways = [(place, way) for place, each in enumerate(templates) for way in self._ways(each)]
        fewest = min(faults(way) for _, way in ways)
        fitting = [(place, way) for place, way in ways if faults(way) == fewest]
        place, found = min(fitting, key=lambda each: rank(each[1]))
        return place, found._replace(text=" ".join(found.text.split()))

    def _ways(self, part: Expression) -> list[Phrasing]:
        """The cheapest for each way to give values to slots."""
        if part not in self._known:
            self._known[part] = self._found(part)
        return self._known[part]

    def _found(self, part: Expression) -> list[Phrasing]:
        if isinstance(part, Blank):
            return [Phrasing(text=part.text)]
        if isinstance(part, Term) and not part.slot:
            word = part.reader.example(0)
            is_said = stem(self._alphabet.key(word)) in self._stems
            return [Phrasing(Cost(words=_SHARED_WORD if is_said else 1), word)]
        if isinstance(part, Term | Value):
            filled = [
                Phrasing(Cost(words=_SHARED_WORD), value.slots[part].written, ((place, part),))
                for place, value in enumerate(self._request.values)
                if part in value.slots
            ]
            return [
                Phrasing(Cost(wildcards=1) if is_free(part) else Cost(missing=1), MISSING),
                *filled,
            ]
        items = getattr(part, "items", ())
        if isinstance(part, Choice):
            return _cheapest([way for item in items for way in self._ways(item)])
        ways = [Phrasing()]
        for item in items:
            if not isinstance(part, Series):  # a permutation, in the order in which it is written
                ways = [way._replace(text=way.text + " ") for way in ways]
            ways = _cheapest([both for a in ways for b in self._ways(item) if (both := a.then(b))])
        return ways


def _cheapest(ways: list[Phrasing]) -> list[Phrasing]:
    if len(ways) < 2:
        return ways
    best: dict[object, Phrasing] = {}
    for way in ways:
        if way.held not in best or way.cost < best[way.held].cost:
            best[way.held] = way
    # The way with no values stays, since any other part can follow it.
    return nsmallest(_MOST_WAYS, best.values(), key=lambda way: (bool(way.held), way.cost))
