"""The likeliest spellings that a graph of letters allows, by a letter head's output."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_spec.kernels import layout
from edge_spec.kernels.layout import FRAME, HELD, MASKED, MOST_OFFERS, WANTED, aligned
from edge_spec.kernels.program import Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.text.letters import LETTERS
from edge_spec.whisper.folding import WINDOW_ROWS

_WIDTH = 24
_MOST_LETTERS = 600  # more than 30 s of speech have


class Graph(NamedTuple):
    """State 0 is the start. kernels/ops/spelling.py has the layout."""

    states: np.ndarray
    edges: np.ndarray
    costs: np.ndarray


class Spelled(NamedTuple):
    letters: str
    frames: list[int]  # at which each letter begins
    score: float  # in nats, with the costs of its edges


class LetterSearch:
    def __init__(self, graph: Graph, team: Team, per_state: int, margin: int) -> None:
        """`per_state` spellings may reach one state, and each must stay within `margin` nats."""
        self._graph, self._frames = graph, new_span()
        self._log_probs = aligned((WINDOW_ROWS, layout.LETTER_CLASSES))
        self._progress, self._wanted = np.zeros(4, np.int32), np.zeros((MOST_OFFERS, 2), np.int32)
        self._beam, self._scores = np.zeros((_WIDTH, 4), np.int32), np.zeros((_WIDTH, 2), "f")
        self._nodes = aligned((WINDOW_ROWS * (_WIDTH + 1) + 1, 3), np.int32)
        self._ended, self._program = np.zeros(2, np.float32), Program(team)
        self._program.add(
            "search_letters",
            self._frames,
            WINDOW_ROWS,
            log_probs=self._log_probs,
            **graph._asdict(),
            limits=np.array([_WIDTH, per_state, margin], np.int32),
            progress=self._progress,
            beam=self._beam,
            scores=self._scores,
            offers=np.zeros((MOST_OFFERS, 4), np.int32),
            nodes=self._nodes,
            ended=self._ended,
            wanted=self._wanted,
        )

    def run(
        self, log_probs: np.ndarray, follow: Callable[[int, int], None] | None = None
    ) -> tuple[list[Spelled], float]:
        """The spellings that may end, best first, and the score of the best, ended or not.

        `follow(state, edge)` must fill in the target of an edge that is still UNKNOWN.
        """
        progress = self._progress
        self._log_probs[: len(log_probs)], self._frames[1] = log_probs, len(log_probs)
        progress[:], self._beam[0], self._scores[0] = 0, 0, (0, MASKED)
        progress[HELD], progress[layout.NODES], self._ended[:] = 1, 1, (MASKED, 0)
        while progress[FRAME] < len(log_probs):
            self._program.run()
            for state, edge in self._wanted[: progress[WANTED]].tolist() if follow else ():
                follow(state, edge)  # type: ignore[misc]
            progress[WANTED] = 0
        scores = self._scores[: progress[HELD]].max(axis=1).tolist()
        held = zip(self._beam[: len(scores)].tolist(), scores, strict=True)
        ends = {node: score for (state, _, node, _), score in held if self._graph.states[state, 2]}
        if not ends and self._ended[0] > MASKED / 2:
            ends = {int(self._ended[1]): float(self._ended[0])}
        return [self._spelled(*end) for end in ends.items()], scores[0]

    def _spelled(self, node: int, score: float) -> Spelled:
        nodes, letters, frames = self._nodes.reshape(-1).data, [], []
        while node:
            node, letter, frame = nodes[3 * node : 3 * node + 3]
            letters.append(LETTERS[letter])
            frames.append(frame)
        return Spelled("".join(reversed(letters)), frames[::-1], score)


class LetterAligner:
    def __init__(self, team: Team) -> None:
        self._frames, self._program = new_span(), Program(team)
        self._log_probs = aligned((WINDOW_ROWS, layout.LETTER_CLASSES))
        self._states = np.zeros(2 * _MOST_LETTERS + 2, np.int32)
        self._path = np.zeros(WINDOW_ROWS, np.int32)
        self._program.add(
            "align_letters",
            self._frames,
            WINDOW_ROWS,
            log_probs=self._log_probs,
            states=self._states,
            table=aligned((WINDOW_ROWS, len(self._states))),  # only its start is ever touched
            path=self._path,
        )

    def path(self, log_probs: np.ndarray, spelling: str) -> np.ndarray | None:
        """Each frame's class in the best alignment. None if there are too few frames."""
        needed = len(spelling) + sum(a == b for a, b in pairwise(spelling))
        if max(needed, 1) > len(log_probs) or len(spelling) > _MOST_LETTERS:
            return None
        self._log_probs[: len(log_probs)], self._frames[1] = log_probs, len(log_probs)
        self._states[0] = count = 2 * len(spelling) + 1
        self._states[2 : count + 1 : 2] = [LETTERS.index(letter) for letter in spelling]
        self._program.run()
        return self._path[: len(log_probs)].copy()
