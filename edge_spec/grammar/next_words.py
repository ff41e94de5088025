"""The whole words that may follow a state of the automaton, for a search that goes by sound.

The automaton reads letters, and a word's sound depends on all of them. So such a search takes a
word from here, and then asks the automaton where its letters lead. That may be nowhere.
"""

from collections.abc import Iterator
from itertools import islice

from edge_spec.grammar.automaton import Automaton, Rest, State
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Reader

_MOST_FORMS = 500  # of one word that a template writes in pieces


def next_words(state: State) -> set[tuple[Reader, tuple[str, ...]]]:
    """In groups, each with the reader that it lasts as long as. No wildcard has any."""
    found = set()
    for reader, cursor, rest, _ in state.readers():
        words = reader.words(cursor)
        if words and words[0] == _literal(reader):
            forms = _joined(words[0], rest, state.automaton)
            words = tuple(sorted(set(islice(forms, _MOST_FORMS))))
        if words:
            found.add((reader, words))
    return found


def _joined(start: str, rest: Rest, automaton: Automaton) -> Iterator[str]:
    """The words that a template's piece begins, as "light" does in "light[s]"."""
    opening = automaton.opening(rest)
    may_end = bool(opening.ends)
    for term, after, spaced in opening.terms:
        if not spaced and not term.slot and (piece := _literal(term.reader)):
            yield from _joined(start + piece, after, automaton)
        else:
            may_end = True
    if may_end:
        yield start


def _literal(reader: Reader) -> str | None:
    return reader.forms[0][0] if isinstance(reader, Phrases) and len(reader.forms) == 1 else None
