"""The texts that are likely to follow a state, if every choice in a template is as likely."""

from collections import Counter
from heapq import heappop, heappush
from typing import Any

from edge_spec.grammar.automaton import State

END = "\0"
_MOST_ENDINGS = 48
_MOST_STEPS, _LONGEST = 40, 70  # the last is in characters

Ways = dict[str, Any]  # each text's chance, as a Counter by the Rest that follows it, or None


def continuations(state: State, least: float) -> dict[str, float]:
    """Texts as the templates write them, with their chances. END closes a whole sentence.

    A text stops where every way on has a chance below `least`.
    """
    ways: Ways = {}
    threads = [each for each in state.threads if each[0] is not state.automaton.skips]
    share = 1 / max(len(threads) + len(state.rests), 1)
    for reader, cursor, rest, _ in threads:
        endings = reader.endings(cursor, _MOST_ENDINGS)
        for ending in endings:
            ways.setdefault(ending, Counter())[rest] += share / len(endings)
    for rest, _ in state.rests:
        ways.setdefault("", Counter())[rest] += share

    waiting = sorted((-_chance(ways, text), text) for text in ways)
    for _ in range(_MOST_STEPS):
        if not waiting or -waiting[0][0] < least:
            break
        text = heappop(waiting)[1]
        if text in ways and len(text) < _LONGEST and any(ways[text]):
            for longer in _extend(state, ways, text, least):
                heappush(waiting, (-_chance(ways, longer), longer))
    return {text: _chance(ways, text) for text in ways}


def _chance(ways: Ways, text: str) -> float:
    return round(ways[text].total(), 9)  # so that the order of a sum cannot settle a tie


def _extend(state: State, ways: Ways, text: str, least: float) -> set[str]:
    longer: Ways = {}
    rests = ways.pop(text)
    for rest, chance in rests.items():
        if rest is None:
            continue
        terms, ends = state.automaton.opening(rest)
        share = chance / max(len(terms) + bool(ends), 1)
        if ends:
            longer.setdefault(text + END, Counter())[None] += share
        for term, after, spaced in terms if share * len(rests) >= least else ():
            endings = term.reader.endings(term.reader.start, _MOST_ENDINGS)
            for ending in endings:
                longer.setdefault(text + " " * spaced + ending, Counter())[after] += share / len(
                    endings
                )
    for each, following in longer.items():
        ways.setdefault(each, Counter()).update(following)
    ways[text] = Counter({None: max(rests.total() - sum(map(Counter.total, longer.values())), 0)})
    return set(longer)
