"""By a head's output: the likeliest paths through a graph of symbols, and a text's alignment."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.kernels import layout
from edge_spec.kernels.layout import (
    CLASSES,
    FIELDS,
    FRAME,
    HELD,
    MASKED,
    MOST_OFFERS,
    WANTED,
    aligned,
)
from edge_spec.kernels.program import Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.text.lexicon import Spellings
from edge_spec.whisper.folding import WINDOW_ROWS

_WIDTH = 24
_MOST_PLACES = 1500  # more than 30 s of speech have, with all its pronunciations


class Graph(NamedTuple):
    """State 0 is the start. kernels/ops/spelling.py has the layout."""

    states: np.ndarray
    edges: np.ndarray
    costs: np.ndarray


class Path(NamedTuple):
    marks: list[int]  # of its edges
    score: float  # in nats, with the costs of its edges


class SymbolSearch:
    def __init__(self, graph: Graph, team: Team, per_state: int) -> None:
        """`per_state` paths may reach one state."""
        self._limits = np.array([_WIDTH, per_state, 0], np.int32)
        self._graph, self._frames = graph, new_span()
        self._log_probs = aligned((WINDOW_ROWS, CLASSES))
        self._progress, self._wanted = np.zeros(4, np.int32), np.zeros(_WIDTH, np.int32)
        self._beam, self._scores = np.zeros((_WIDTH, FIELDS), np.int32), np.zeros((_WIDTH, 2), "f")
        self._nodes = aligned((WINDOW_ROWS * (_WIDTH + 1) + 1, 2), np.int32)
        self._ended, self._program = np.zeros(2, np.float32), Program(team)
        self._program.add(
            "search_symbols",
            self._frames,
            WINDOW_ROWS,
            log_probs=self._log_probs,
            **graph._asdict(),
            limits=self._limits,
            progress=self._progress,
            beam=self._beam,
            scores=self._scores,
            offers=np.zeros((MOST_OFFERS, FIELDS), np.int32),
            nodes=self._nodes,
            ended=self._ended,
            wanted=self._wanted,
            chosen=np.zeros(MOST_OFFERS, np.int32),
        )

    def run(
        self,
        log_probs: np.ndarray,
        margin: int,
        follow: Callable[[int], None] | None = None,
        most: float = math.inf,
    ) -> tuple[list[Path], float]:
        """The paths that may end, best first, and the score of the best, ended or not.

        Each must stay within `margin` nats of the best. `follow(edge)` must fill in the target of
        an edge that is still UNKNOWN. The search gives up once the best path has lost `most` nats.
        """
        progress, self._limits[2] = self._progress, margin
        _load(self._log_probs, self._frames, log_probs)
        progress[:], self._beam[0], self._scores[0] = 0, 0, (0, MASKED)
        progress[HELD], progress[layout.NODES], self._ended[:] = 1, 1, (MASKED, 0)
        while progress[FRAME] < len(log_probs):
            self._program.run()
            if max(self._scores[0].tolist()) < -most:
                return [], -math.inf
            for edge in self._wanted[: progress[WANTED]].tolist() if follow else ():
                follow(edge)  # type: ignore[misc]
            progress[WANTED] = 0
        scores = self._scores[: progress[HELD]].max(axis=1).tolist()
        held = zip(self._beam[: len(scores)].tolist(), scores, strict=True)
        whole = [
            (node, score) for (state, _, node, *_), score in held if self._graph.states[state, 2]
        ]
        ends = dict(reversed(whole))  # a node's best score is its first
        if not ends and self._ended[0] > MASKED / 2:
            ends = {int(self._ended[1]): float(self._ended[0])}
        ranked = sorted(ends.items(), key=lambda end: -end[1])
        return [self._path(*end) for end in ranked], scores[0]

    def _path(self, node: int, score: float) -> Path:
        nodes, marks = self._nodes.reshape(-1).data, []
        while node:
            node, mark = nodes[2 * node : 2 * node + 2]
            marks.append(mark)
        return Path(marks[::-1], score)


class Aligned(NamedTuple):
    """For each frame."""

    classes: np.ndarray
    places: np.ndarray  # equal from a symbol's first frame until the next symbol, and 0 before any
    words: np.ndarray  # the index of that symbol's word, or -1


class Aligner:
    def __init__(self, team: Team) -> None:
        self._frames, self._program = new_span(), Program(team)
        self._log_probs = aligned((WINDOW_ROWS, CLASSES))
        self._places = np.zeros((1 + _MOST_PLACES, 3), np.int32)
        self._path = np.zeros(WINDOW_ROWS, np.int32)
        self._program.add(
            "align_symbols",
            self._frames,
            WINDOW_ROWS,
            log_probs=self._log_probs,
            places=self._places,
            table=aligned((WINDOW_ROWS, _MOST_PLACES, 2)),  # only its start is ever touched
            path=self._path,
        )

    def align(
        self, log_probs: np.ndarray, words: Sequence[Spellings], symbols: str
    ) -> Aligned | None:
        """The best alignment, with one spelling of each word. None if there are too few frames."""
        places, owners, ends = [0, 0, 0], [-1], (0, 1)
        for index, spellings in enumerate(words):
            lasts = list[int]()  # together, so that the next word follows one range of places
            for spelling in spellings:
                before = ends
                for symbol in spelling[:-1]:
                    places += symbols.index(symbol), *before
                    before = len(places) // 3 - 1, len(places) // 3
                lasts += symbols.index(spelling[-1]), *before
            ends = len(places) // 3, (len(places) + len(lasts)) // 3
            places += lasts
            owners += [index] * (ends[1] - len(owners))
        if not len(log_probs) or len(owners) > _MOST_PLACES:
            return None
        _load(self._log_probs, self._frames, log_probs)
        self._places.reshape(-1)[: 3 + len(places)] = [len(owners), *ends, *places]
        self._program.run()
        path, is_blank = np.divmod(self._path[: len(log_probs)], 2)
        if path[0] < 0:
            return None
        return Aligned(self._places[path + 1, 0] * (1 - is_blank), path, np.array(owners)[path])


def _load(room: np.ndarray, frames: np.ndarray, log_probs: np.ndarray) -> None:
    room[: len(log_probs), : log_probs.shape[1]], frames[1] = log_probs, len(log_probs)
