"""A template's parts. Equal parts are one object, so that sentences share the work on them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar

from edge_spec.grammar.readers import Entry, Reader


class Expression:
    nullable = False  # whether it can be said with no word at all
    longest = 0  # words, slots and spaces


class Term(Expression):
    """A word if `slot` is None. A slot that starts with "@" is read but not reported."""

    longest = 1

    def __init__(self, reader: Reader, slot: str | None) -> None:
        self.reader, self.slot = reader, slot


class Blank(Expression):
    """A space or punctuation, which is written but not said."""

    nullable, longest = True, 1

    def __init__(self, text: str) -> None:
        self.text = text


class Series(Expression):
    def __init__(self, *items: Expression) -> None:
        self.items, self.nullable = items, all(item.nullable for item in items)
        self.longest = sum(item.longest for item in items)


class Choice(Expression):
    def __init__(self, *items: Expression) -> None:
        self.items, self.nullable = items, any(item.nullable for item in items)
        self.longest = max((item.longest for item in items), default=0)


class Value(Expression):
    """A list's value whose spoken form is itself a template."""

    def __init__(self, inner: Expression, slot: str, entry: Entry) -> None:
        self.inner, self.slot, self.entry, self.nullable = inner, slot, entry, inner.nullable
        self.longest = inner.longest


class Permutation(Expression):
    def __init__(self, *items: Expression) -> None:
        self.items, self.nullable = items, all(item.nullable for item in items)
        self.longest = sum(item.longest for item in items)
        self._subsets = {items: self}

    @cached_property
    def opened(self) -> Expression:
        """One part that is said, and then the others. No order is written out in advance."""
        options: list[Expression] = [SPACE] if self.nullable else []
        for index, item in enumerate(self.items):
            if item not in self.items[:index]:
                others = self.items[:index] + self.items[index + 1 :]
                if others not in self._subsets:
                    self._subsets[others] = Permutation(*others)
                    self._subsets[others]._subsets = self._subsets
                options.append(Series(SPACE, _said(item), self._subsets[others]))
        return Choice(*options)


SPACE, EMPTY, NEVER = Blank(" "), Series(), Choice()
_Kind = TypeVar("_Kind", bound=Expression)


class Shared:
    """Makes expressions, each once. A part that can never be said takes its sentence with it."""

    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], Any] = {}

    def make(self, kind: type[_Kind], *arguments: Any) -> _Kind:
        key = (kind, *arguments)
        if key not in self._made:
            self._made[key] = kind(*arguments)
        return self._made[key]

    def group(self, kind: type[Expression], items: Iterable[Expression]) -> Expression:
        parts = list(items)
        if kind is Choice:
            parts = [part for part in dict.fromkeys(parts) if part is not NEVER] or [NEVER]
        elif NEVER in parts:
            return NEVER
        return self.make(kind, *parts) if len(parts) > 1 else [*parts, EMPTY][0]


def _said(part: Expression) -> Expression:
    """The part, without the ways to leave it out."""
    if not part.nullable:
        return part
    if isinstance(part, Choice):
        return Choice(*map(_said, part.items))
    if isinstance(part, Series):
        items = part.items
        return Choice(*(Series(_said(item), *items[at + 1 :]) for at, item in enumerate(items)))
    if isinstance(part, Permutation):
        return _said(part.opened)
    return Value(_said(part.inner), part.slot, part.entry) if isinstance(part, Value) else NEVER
