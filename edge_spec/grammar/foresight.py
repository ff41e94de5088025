"""The texts that are likely to follow a state, if every choice in a template is as likely."""

from collections import Counter
from heapq import heappop, heappush

from edge_spec.grammar.automaton import Rest, State

END = "\0"
_UNLIKELY = 0.02
_MOST_ENDINGS = 48
_MOST_STEPS, _LONGEST = 40, 70  # the last is in characters

Ways = dict[str, Counter[Rest | None]]  # each text's chance, by what follows it


def continuations(state: State) -> dict[str, float]:
    """Texts as the templates write them, with their chances. END closes a whole sentence."""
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
        if not waiting or -waiting[0][0] < _UNLIKELY:
            break
        text = heappop(waiting)[1]
        if text in ways and len(text) < _LONGEST and any(ways[text]):
            for longer in _extend(state, ways, text):
                heappush(waiting, (-_chance(ways, longer), longer))
    return {text: _chance(ways, text) for text in ways}


def _chance(ways: Ways, text: str) -> float:
    return round(ways[text].total(), 9)  # so that the order of a sum cannot settle a tie


def _extend(state: State, ways: Ways, text: str) -> set[str]:
    made = set()
    for rest, chance in ways.pop(text).items():
        if rest is None:
            ways.setdefault(text, Counter())[None] += chance
            continue
        terms, ends = state.automaton.opening(rest)
        share = chance / max(len(terms) + bool(ends), 1)
        if ends:
            ways.setdefault(text + END, Counter())[None] += share
        for term, after, spaced in terms:
            endings = term.reader.endings(term.reader.start, _MOST_ENDINGS)
            for ending in endings:
                made.add(longer := text + " " * spaced + ending)
                ways.setdefault(longer, Counter())[after] += share / len(endings)
            if not endings:
                ways.setdefault(text, Counter())[None] += share
    return made
