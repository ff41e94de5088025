"""A grammar's sentences in a head's symbols, for the kernel, as far as they have been visited."""

from bisect import bisect
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from edge_spec.drafting.symbol_search import Graph, SymbolSearch
from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.next_words import next_words
from edge_spec.grammar.readers import Reader, SortedKeys
from edge_spec.kernels.layout import DEAD, UNKNOWN, aligned
from edge_spec.kernels.team import Team
from edge_spec.text.lexicon import Lexicon
from edge_spec.text.symbols import GAP, alphabet

_PER_STATE = 3  # sentences
_MOST_NODES, _MOST_EDGES = 40_000, 400_000  # of one grammar. Then they are found anew

# A group of words as a trie: its keys are a spelling, a space and the word. A list's is kept as
# long as the list is, since it may have taken a second to make.
_TRIES: WeakKeyDictionary[Reader, dict[object, SortedKeys]] = WeakKeyDictionary()


class _Node(NamedTuple):
    state: State  # before the word
    prefix: str  # its symbols so far
    onward: dict[str, list[SortedKeys]]  # the tries in which they go on, by the next symbol


class SpokenGraph:
    """An edge that ends a word has that word as its mark."""

    def __init__(self, lexicon: Lexicon, team: Team) -> None:
        tables = aligned((_MOST_NODES, 3), np.int32), aligned((_MOST_EDGES, 3), np.int32)
        self._lexicon, self._graph = lexicon, Graph(*tables, aligned(_MOST_EDGES))
        self._search = SymbolSearch(self._graph, team, _PER_STATE)
        self._nodes: list[_Node] = []  # the kernel's first stands for the start in use
        self._numbers: dict[State, int] = {}
        self._words, self._marks = [""], {"": 0}
        self._edges = [0]  # where each node's begin, and their end

    @classmethod
    def of(cls, start: State, lexicon: Lexicon, team: Team) -> "SpokenGraph":
        key, notes = (lexicon, team), start.automaton.notes
        if key not in notes or notes[key].is_nearly_full:
            notes[key] = cls(lexicon, team)
        return notes[key]

    @property
    def is_nearly_full(self) -> bool:
        return len(self._nodes) > _MOST_NODES / 2 or self._edges[-1] > _MOST_EDGES / 2

    def search(
        self, start: State, log_probs: np.ndarray, margin: int, most: float
    ) -> tuple[list[tuple[str, float]], float]:
        """The best sentences with their scores, and the score of the best sentence or start."""
        self._graph.states[0] = self._graph.states[self._between_words(start)]
        paths, best = self._search.run(log_probs, margin, self._follow, most)
        words = self._words.__getitem__
        return [(" ".join(map(words, each.marks)), each.score) for each in paths], best

    def _follow(self, edge: int) -> None:
        symbol, target, mark = self._graph.edges[edge].tolist()
        if target != UNKNOWN:
            return
        state, prefix, onward = self._nodes[bisect(self._edges, edge) - 1]
        if mark:
            letters = alphabet(self._lexicon.language).scan(self._words[mark])[0]
            after = state.after(letters + GAP, wildcards=False)
            target = self._between_words(after) if after else DEAD
        else:
            said = self._lexicon.symbols[symbol]
            target = self._added(state, prefix + said, onward.pop(said))
        self._graph.edges[edge, 1] = target

    def _between_words(self, state: State) -> int:
        if state not in self._numbers:
            tries = [self._trie(*group) for group in next_words(state)]
            self._numbers[state] = self._added(state, "", tries)
        return self._numbers[state]

    def _added(self, state: State, prefix: str, tries: list[SortedKeys]) -> int:
        steps: set[tuple[str, str]] = set()  # a symbol, and the word that it ends or nothing
        node, depth = _Node(state, prefix, {}), len(prefix)
        for trie in tries:
            index = trie.after(f"{prefix} ")
            while index < len(trie) and (key := trie[index]).startswith(prefix):
                if key[depth + 1] == " ":
                    steps.add((key[depth], key[depth + 2 :]))
                    index += 1
                else:
                    steps.add((key[depth], ""))
                    node.onward.setdefault(key[depth], []).append(trie)
                    index = trie.after(key[: depth + 1])
        first, last = self._edges[-1], self._edges[-1] + len(steps)
        if len(self._nodes) + 1 == _MOST_NODES or last > _MOST_EDGES:
            raise OverBudget
        if steps:
            number = self._lexicon.symbols.index
            edges = [(number(symbol), UNKNOWN, self._mark(word)) for symbol, word in sorted(steps)]
            self._graph.edges[first:last] = edges
        self._nodes.append(node)
        self._edges.append(last)
        self._graph.states[len(self._nodes)] = first, last, not prefix and bool(state.ends)
        return len(self._nodes)

    def _mark(self, word: str) -> int:
        if word not in self._marks:
            self._marks[word] = len(self._words)
            self._words.append(word)
        return self._marks[word]

    def _trie(self, reader: Reader, words: tuple[str, ...]) -> SortedKeys:
        lexicon, kept = self._lexicon, _TRIES.setdefault(reader, {})
        if (trie := kept.get((lexicon, words))) is None:
            pairs = zip(words, map(lexicon.connected, lexicon.of_words(words)), strict=True)
            keys = (f"{spelling} {word}" for word, own in pairs for spelling in own)
            trie = kept[lexicon, words] = SortedKeys(sorted(keys))
        return trie
