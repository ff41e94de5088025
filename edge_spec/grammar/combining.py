"""The sentences that an intent's examples stand for, beside their own.

A table does not say which of a row's words are its verb, or which decide its slot: they may stand
before the slot, after it or far from it. So rows are combined only as far as this holds:

- The words on each side of a slot stand there in a row, between the same two slots.
- A sentence has all the words of one row, and so its verb.
- For each of its slots, it has the words of one row with that slot. It may lack only those that
  lead to a later slot, where two rows show that the words come and go with that slot.
- Words after the opening come only with slots that they share a row with.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, permutations

from edge_spec.text.symbols import plain

_MOST_ROWS, _MOST_STEPS, _MOST_SENTENCES = 1000, 100_000, 5000
_END = ""
_Wordings = set[frozenset[str]]  # of each row, its words after the opening
_Steps = dict[str, dict[tuple[str, str], str]]  # by a slot, the next words and slot: as written


@dataclass(frozen=True)
class Example:
    slots: tuple[str, ...]  # "list", or "list:slot"
    words: tuple[str, ...]  # before, between and after them

    @cached_property
    def opening(self) -> str:
        return plain(self.words[0])

    @cached_property
    def later(self) -> frozenset[str]:
        return frozenset(filter(None, map(plain, self.words[1:])))

    @cached_property
    def filled(self) -> frozenset[str]:
        return frozenset(self.slots)

    @cached_property
    def leads(self) -> list[tuple[str, str]]:
        """What follows each slot: the words, and the next slot or the end."""
        return list(zip(map(plain, self.words[1:]), [*self.slots[1:], _END], strict=True))


def slot_name(reference: str) -> str:
    return reference.rpartition(":")[2]


def combined(rows: Iterable[Example], numbers: Collection[str]) -> list[Example]:
    """The rows, and their combinations unless there are too many. `numbers` are such slots."""
    own = list(dict.fromkeys(rows))
    slotted = [row for row in own if row.slots]
    if not 1 < len(slotted) <= _MOST_ROWS:
        return own
    tried = list(islice(_Table(slotted, numbers).search(), _MOST_STEPS))
    found = [each for each in tried if each]
    if len(tried) == _MOST_STEPS or len(found) > _MOST_SENTENCES:
        return own
    return list({_wording(each): each for each in chain(found, own)}.values())


def _wording(example: Example) -> object:
    return example.slots, tuple(map(str.casefold, example.words))


class _Table:
    def __init__(self, rows: list[Example], numbers: Collection[str]) -> None:
        self._rows, self._numbers = rows, numbers
        self._needed = frozenset.intersection(*(row.filled for row in rows))
        self._by_opening: dict[str, list[Example]] = {}
        self._opened: dict[str, set[str]] = {}  # the slots that share a row with an opening
        self._company: dict[str, set[str]] = {}  # and with later words
        self._steps: _Steps = {}
        for row in rows:
            self._by_opening.setdefault(row.opening, []).append(row)
            self._opened.setdefault(row.opening, set()).update(row.slots)
            for words in row.later:
                self._company.setdefault(words, set()).update(row.slots)
            for slot, lead, words in zip(row.slots, row.leads, row.words[1:], strict=True):
                self._steps.setdefault(slot, {}).setdefault(lead, words)
        self._optional = {
            (words, slot)
            for alike in self._by_opening.values()
            for short, long in permutations(alike, 2)
            if short.filled < long.filled and short.later < long.later
            for words, slot in long.leads
            if slot not in (_END, *short.slots)
        }

    def search(self) -> Iterator[Example | None]:
        """None marks each step that gave no sentence, so that the caller can bound the work."""
        for rows in self._by_opening.values():
            wordings = self._wordings(rows)
            wholes = {row.later for row in rows}
            words = {""}.union(*wholes, *chain.from_iterable(wordings.values()))
            steps = {
                slot: {
                    (said, after): written
                    for (said, after), written in self._steps[slot].items()
                    if said in words and (after in wordings or after == _END)
                }
                for slot in wordings
            }
            for first, opening in {row.slots[0]: row.words[0] for row in rows}.items():
                for each in _walks(steps, (first,), (opening,)):
                    yield each if each and self._is_faithful(each, wholes, wordings) else None

    def _wordings(self, own: list[Example]) -> dict[str, _Wordings]:
        """For each slot, the later words with which one opening may give it.

        An opening that has a whole row of its own may go on as a longer row does, unless it also
        leads to a slot that the other's opening never does: then the openings may be what decides.
        It never gains a number so, because only words tell what a number is of.
        """
        wordings: dict[str, _Wordings] = {}
        opening, shapes = own[0].opening, {(row.filled, row.later) for row in own}
        for row in self._rows:
            if row.opening == opening:
                slots = row.slots
            elif self._opened[opening] <= self._opened[row.opening] and any(
                filled <= row.filled and later <= row.later for filled, later in shapes
            ):
                slots = tuple(slot for slot in row.slots if slot not in self._numbers)
            else:
                continue
            for slot in slots:
                place = row.slots.index(slot)
                after = (lead for lead in row.leads[place:] if lead not in self._optional)
                kept = (words for words, _ in [*row.leads[:place], *after] if words)
                wordings.setdefault(slot, set()).add(frozenset(kept))
        return wordings

    def _is_faithful(
        self, made: Example, wholes: _Wordings, wordings: dict[str, _Wordings]
    ) -> bool:
        return (
            self._needed <= made.filled
            and any(later <= made.later for later in wholes)
            and all(any(later <= made.later for later in wordings[slot]) for slot in made.slots)
            and all(made.filled <= self._company[words] for words in made.later)
        )


def _walks(
    steps: _Steps, slots: tuple[str, ...], words: tuple[str, ...]
) -> Iterator[Example | None]:
    """Every way to an end that fills no slot twice, and None for each step that is not one."""
    for (_, after), written in steps[slots[-1]].items():
        yield Example(slots, (*words, written)) if after == _END else None
        if after != _END and slot_name(after) not in map(slot_name, slots):
            yield from _walks(steps, (*slots, after), (*words, written))
