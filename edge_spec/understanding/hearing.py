"""The sentences of a grammar that are closest to a letter head's output, or to a text."""

import math
import re
from functools import cache, cached_property, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from edge_spec.drafting.letter_graph import Graph, LetterSearch, Spelled
from edge_spec.drafting.letters import LetterModel
from edge_spec.grammar.automaton import State
from edge_spec.grammar.budget import OverBudget
from edge_spec.kernels.layout import DEAD, LETTER_CLASSES, UNKNOWN, aligned
from edge_spec.kernels.team import Team
from edge_spec.text.letters import APOSTROPHE, BLANK, FIRST_LETTER, LETTERS, in_letters
from edge_spec.text.symbols import GAP
from edge_spec.whisper.folding import WINDOW_ROWS

_MARGIN, _PER_STATE = 9, 4  # nats, and spellings
_MOST_STATES = 20_000  # of one grammar. Then they are forgotten, and found anew
_LETTERS = LETTERS[FIRST_LETTER:]
# The head hears better than it spells ("shuger"), and is too sure of its spelling. So its output is
# flattened, each letter lends a share to those that sound like it, and none is ruled out.
_TEMPERATURE, _LENT, _FLOOR = 1.5, 0.05, math.exp(-6)
_ALIKE = "aeiouy ckq csz fv gj dt bp mn uw".split()
_EDIT = math.exp(-3)  # the chance of a letter that a text has too many, or too few
_LONG_NUMBER = re.compile(r"\d{3,}|\b0\d")
_SHORT = 10  # letters that are added to a length, since any short sound comes near some sentence


class Proposal(NamedTuple):
    letters: str
    doubt: float  # in nats, behind the best path of all


class Proposals(NamedTuple):
    sentences: list[Proposal]  # best first
    distance: float  # the least doubt of any sentence or its start, for each letter that was heard


class Alignment(NamedTuple):
    """Of one text, frame by frame."""

    doubts: np.ndarray  # how far it falls behind the best class
    is_blank: np.ndarray
    letters: int


class Hearing:
    """The chances of letters, frame by frame. A space counts as a blank: nobody hears it, and the
    ways to space one text would crowd the search."""

    def __init__(self, chances: np.ndarray, model: LetterModel) -> None:
        self.model, self._team, self._aligner = model, model.team, model.aligner
        self._log_probs = np.log(np.einsum("fc,cd->fd", chances, _lending()) + _FLOOR)
        self._highest = self._log_probs.max(axis=1)
        self._aligned: dict[str, Alignment] = {}
        self._best = float(self._highest.sum())
        path = self._log_probs.argmax(axis=1)
        self.letter_frames = np.flatnonzero(path * (np.diff(path, prepend=BLANK) != 0))

    @classmethod
    def of_audio(cls, log_probs: np.ndarray, model: LetterModel) -> "Hearing":
        chances = np.exp(log_probs / np.float32(_TEMPERATURE))
        return cls(chances / chances.sum(axis=1, keepdims=True), model)

    @classmethod
    def of_text(cls, text: str, language: str, model: LetterModel) -> "Hearing":
        """A frame for each letter, and a blank one on each side, where a letter can be put in."""
        classes = [LETTERS.index(letter) for letter in unspaced(text, language)]
        classes = classes[: WINDOW_ROWS // 2 - 1]
        chances = np.zeros((2 * len(classes) + 1, LETTER_CLASSES), np.float32)
        chances[::2, FIRST_LETTER : len(LETTERS)], chances[::2, BLANK] = _EDIT / 2, 1
        chances[1::2, BLANK], chances[np.arange(1, len(chances), 2), classes] = _EDIT, 1
        return cls(chances, model)

    def proposals(self, start: State) -> Proposals:
        """Among the sentences that have no wildcard."""
        key, notes = self._team, start.automaton.notes
        if key not in notes or notes[key].is_nearly_full:
            notes[key] = _LazyGraph(self._team)
        found, best = notes[key].search(start, self._log_probs)
        sentences = [Proposal(each.letters, self._best - each.score) for each in found]
        return Proposals(sentences, (self._best - best) / (len(self.letter_frames) + _SHORT))

    def align(self, text: str, language: str) -> Alignment:
        """A long number may have been said whole, in pairs, or digit by digit."""
        if text not in self._aligned:
            forms = {text, *(_LONG_NUMBER.sub(partial(_in_groups, n), text) for n in (1, 2))}
            ways = (self._alignment(unspaced(form, language)) for form in sorted(forms))
            self._aligned[text] = min(ways, key=lambda way: way.doubts.sum())
        return self._aligned[text]

    def find(self, letters: str) -> tuple[np.ndarray, int, int] | None:
        """Where these letters fit best amid any others: each frame's doubt, and the frames of the
        first letter and the last."""
        path = self._aligner.path(self._amid_anything, f"'{letters}'")
        if path is None:
            return None
        frames = np.flatnonzero(path >= FIRST_LETTER)
        doubts = -self._amid_anything[np.arange(len(path)), path]
        return doubts, int(frames[0]) - 1, int(frames[-1]) - 1

    @cached_property
    def _amid_anything(self) -> np.ndarray:
        """With a frame more at each end. The apostrophe's class stands for whatever fits best."""
        behind = self._log_probs[: WINDOW_ROWS - 2] - self._highest[: WINDOW_ROWS - 2, None]
        table = np.pad(behind, ((1, 1), (0, 0)), constant_values=math.log(_FLOOR))
        table[:, APOSTROPHE] = 0
        return table

    def _alignment(self, letters: str) -> Alignment:
        path = self._aligner.path(self._log_probs, letters)
        if path is None:  # too many letters for the audio are as doubtful as can be
            doubts = self._highest - math.log(_FLOOR)
            return Alignment(doubts, np.zeros(len(doubts), bool), len(letters))
        doubts = self._highest - self._log_probs[np.arange(len(path)), path]
        return Alignment(doubts, path == BLANK, len(letters))


def worst_stretch(doubts: np.ndarray) -> float:
    """The most doubt in consecutive frames, beyond half a nat for each."""
    running = np.cumsum(doubts - 0.5)
    return float((running - np.minimum.accumulate(np.minimum(running, 0))).max(initial=0))


def _in_groups(size: int, number: re.Match[str]) -> str:
    return re.sub(rf"\B(?=(\d{{{size}}})+$)", " ", number[0])


def unspaced(text: str, language: str) -> str:
    return in_letters(text, language).replace(" ", "").replace("'", "")


@cache
def _lending() -> np.ndarray:
    """[class, class]: how much of its chance each one gives to each."""
    shares = np.eye(LETTER_CLASSES, dtype=np.float32)
    shares[:FIRST_LETTER] = shares[BLANK]
    for giver, taker in (pair for group in _ALIKE for pair in permutations(group, 2)):
        shares[LETTERS.index(giver), LETTERS.index(taker)] = _LENT
    return shares


class _LazyGraph:
    """A copy of the automaton for the kernel, as far as it has been visited."""

    def __init__(self, team: Team) -> None:
        edges = _MOST_STATES * len(_LETTERS)
        tables = aligned((_MOST_STATES, 3), np.int32), aligned((edges, 2), np.int32)
        self._graph = Graph(*tables, aligned(edges))
        self._search = LetterSearch(self._graph, team, _PER_STATE, _MARGIN)
        self._states: list[State | None] = [None]  # the first stands for the start in use
        self._numbers: dict[State, int] = {}
        self._edges = 0

    @property
    def is_nearly_full(self) -> bool:
        return len(self._states) > _MOST_STATES / 2

    def search(self, start: State, log_probs: np.ndarray) -> tuple[list[Spelled], float]:
        self._graph.states[0], self._states[0] = self._graph.states[self._number(start)], start
        return self._search.run(log_probs, self._follow)

    def _follow(self, number: int, edge: int) -> None:
        state, (letter, target) = self._states[number], self._graph.edges[edge].tolist()
        if state and target == UNKNOWN:
            after = state.after(LETTERS[letter] + GAP, wildcards=False)
            self._graph.edges[edge, 1] = self._number(after) if after else DEAD

    def _number(self, state: State) -> int:
        if state not in self._numbers:
            if len(self._states) == _MOST_STATES:
                raise OverBudget
            first = self._edges
            for index, letter in enumerate(_LETTERS, FIRST_LETTER):
                if letter in state.moves:
                    self._graph.edges[self._edges] = index, UNKNOWN
                    self._edges += 1
            self._graph.states[len(self._states)] = first, self._edges, bool(state.ends)
            self._numbers[state] = len(self._states)
            self._states.append(state)
        return self._numbers[state]
