"""The sentences that end in a text. If a recording starts late, any of them may have been said."""

import re
from collections.abc import Iterator

from edge_spec.commands.guide import GrammarGuide
from edge_spec.grammar.automaton import State
from edge_spec.grammar.parsing import Meaning
from edge_spec.text.numbers import spellings
from edge_spec.text.symbols import GAP, alphabet

_MOST_LETTERS, _MOST_STATES = 8, 1000  # of the starts that are tried, shortest first
_LONG_WORD = re.compile(r"^[^\W\d](?=[^\W\d]{3})")


def with_lost_start(text: str, guide: GrammarGuide) -> Iterator[Meaning]:
    """Those that lose least come first. A sound that is cut is only guessed at, so the first letter
    of a longer word need not fit."""
    language = guide.language
    text = re.sub(r"^\d{1,9}\b", lambda n: [*spellings(int(n[0]), language), n[0]][0], text)
    rest = _LONG_WORD.sub("", text)
    symbols = alphabet(language).scan(rest)[0] + GAP
    for letters, state in _starts(guide.start.state).get(symbols[0].lower(), ()):
        # A wildcard at the start would take any words, and says nothing about these.
        if (end := state.after(symbols)) and end.ends and state.after(symbols[0], wildcards=False):
            yield from guide.meanings_of(" ".join([*letters, rest]))[:1]


def _starts(start: State) -> dict[str, list[tuple[str, State]]]:
    """By each letter that may come next: a way to begin, and the state after it."""
    if _starts not in start.notes:
        found: dict[str, list[tuple[str, State]]] = {}
        waiting, seen = [("", start)], {start}
        for letters, state in waiting:  # it grows
            for letter in sorted(filter(str.isalpha, state.moves)):
                if letters:
                    found.setdefault(letter.lower(), []).append((letters, state))
                if len(letters) < _MOST_LETTERS and len(waiting) < _MOST_STATES:
                    after = state.after(letter + GAP, wildcards=False)
                    if after and after not in seen:
                        seen.add(after)
                        waiting.append((letters + letter, after))
        start.notes[_starts] = found
    return start.notes[_starts]
