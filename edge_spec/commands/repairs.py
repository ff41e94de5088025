"""A slip and its correction in one breath: which words make the command that was meant."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edge_spec.grammar.parsing import Meaning
from edge_spec.results import Intent
from edge_spec.text.words import split_words

_SLACK = 2  # a slip may have this many more words than its correction
_PAUSES = tuple(",.;!…，。、！-—")


class Repair(NamedTuple):
    words: tuple[int, ...]
    marks: tuple[int, ...]
    may_deny: bool


def repair_of(
    words: tuple[int, ...],
    marks: Sequence[Sequence[int]],
    texts: Sequence[str],
    meanings: Callable[[Sequence[int]], list[Meaning]],
) -> Repair | None:
    """Words are places in `texts`. `marks` are those that may announce a repair."""

    def meaning(own: Sequence[int]) -> Intent | None:
        found = meanings(own)
        return found[0].intent if len(found) == 1 and not found[0].wildcards else None

    if not marks:
        return None
    start, stop = words.index(marks[-1][0]), words.index(marks[-1][-1]) + 1
    for mark in reversed(marks):  # as in "no, sorry"
        start = words.index(mark[0]) if mark[-1] == words[start - 1] else start
    slip, meant = words[:start], words[stop:]
    before = meaning(slip)
    for end in range(len(slip), 0 if before else len(slip) - 1, -1):  # the latest words first
        firsts = sorted({*range(max(end - len(meant) - _SLACK, 0), end), 0}, reverse=True)
        found = []
        for own in (slip[:first] + meant + slip[end:] for first in firsts):
            if not (intent := meaning(own)) or intent == before:
                continue
            if not before or own == meant or _changes_a_value(before, intent):
                found.append((own, intent))
        # Before a whole new command, the slip must be a command too, or begin as that one does.
        begins_alike = split_words(texts[slip[0]]) == split_words(texts[meant[0]])
        if found and (before or begins_alike or found[0][0] != meant):
            own, intent = found[0]
            is_bare = stop - start == 1 and may_deny([texts[w] for w in words[start:]], intent)
            is_clear = all(other == intent for _, other in found)
            return Repair(own, words[start:stop], is_bare) if is_clear else None
    return None


def _changes_a_value(before: Intent, after: Intent) -> bool:
    """It may add a slot as well, such as a unit, but it drops none."""
    has_all = before.slots.keys() <= after.slots.keys()
    is_other = before.name != after.name and before.slots.keys() == after.slots.keys()
    return is_other or (has_all and not before.slots.items() <= after.slots.items())


def may_deny(words: Sequence[str], intent: Intent) -> bool:
    """With no pause before a listed value, "with milk, no cream" may also deny that value.
    `words` begin with the "no"."""
    mark, following, *_ = *words, "", ""
    listed = (value for value in intent.slots.values() if isinstance(value, str))
    firsts = [split_words(value)[:1] for value in listed]
    return not mark.endswith(_PAUSES) and split_words(following)[:1] in firsts
