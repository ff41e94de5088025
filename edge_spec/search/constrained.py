"""The likeliest texts that a guide allows: a best-first beam on the shared tree.

Texts of different lengths compete, so each has a cost that grows only with real doubt: the
model's own negative log-probability, less a little for each step at which even its first choice
was unsure. Probabilities are never renormalised over the allowed tokens.
"""

import math
from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple, Protocol

import numpy as np

from edge_spec.drafting.draft import Draft, Drafter
from edge_spec.grammar.budget import OverBudget
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Node, Search, Tree
from edge_spec.search.window import Window

FORGIVEN = 0.7  # nats a step
_CANDIDATE_RANGE = 8.0  # nats; a pass lists every token that is this close to its best
_FROM_CANDIDATES, _FROM_MASK = 24, 24  # tokens tried of those, and of the other allowed ones
_BUCKET_LETTERS = 3  # by which texts of about one length differ
_PER_FUTURE = 3  # texts that grow, each with another last token
_MOST_BLANKS, _BLANK_CHILDREN = 3, 2  # tokens with no letter: in a row, and after one text
# Once a text is finished, its rivals matter only if it could be accepted, and a better one only if
# that could be worth a question. Of doubtful texts, only the cheapest of each length grows.
_DOUBTFUL, _HOPELESS = 20.0, 40.0  # nats
_MOST_PASSES, _MOST_TEXTS = 60, 24


class Reach(NamedTuple):
    """Which texts are followed, by their cost in nats."""

    margin: float  # over the best
    ceiling: float = math.inf
    per_pass: int = 8  # texts that grow
    per_bucket: int = 12  # the cheapest futures that grow, of about one length


class Frame(NamedTuple):
    """Where the texts begin, and the token that follows them."""

    start: Node
    end: int


class Step(NamedTuple):
    place: Any
    future: Hashable  # equal for texts that may go on in the same ways
    symbols: str  # what the token adds, without gaps or case
    penalty: float = 0.0  # nats
    looping: bool = False  # the same future can come again, further on in the audio


class Guide(Protocol):
    start: Any

    def step(self, place: Any, token: int, own: bool) -> Step | None:
        """Where any word would do, only the model's `own`, its likeliest, may be taken."""

    def ending(self, place: Any, text: Sequence[int]) -> float | None:
        """The whole text's penalty, in place of its steps'. None if it may not end here."""

    def mask(self, place: Any) -> np.ndarray:
        """Tokens worth a real logit where the model's candidates do not suffice."""


@dataclass(eq=False)
class _Path:
    node: Node
    place: Any
    parent: "_Path | None" = None
    log_prob: float = 0.0  # of the last token
    cost: float = 0.0
    penalty: float = 0.0  # the guide's part of the cost
    letters: int = 0
    blanks: int = 0
    is_over: bool = False  # its last token is the one that follows the text
    rivals: list["_Path"] = field(default_factory=list)  # worse ways to the same future

    def lineage(self) -> list["_Path"]:
        paths = [self]
        while paths[-1].parent:
            paths.append(paths[-1].parent)
        return paths[-2::-1]


Children = Iterator[tuple[float, _Path | None]]  # cheapest first; None is only a lower bound


class Beam:
    def __init__(self, tree: Tree, guide: Guide, reach: Reach, frame: Frame | None = None) -> None:
        self._tree, self._guide, self._reach = tree, guide, reach
        start, self._end = frame or (tree.root, tree.options.end)
        self._own = slice(len(start.text), None)  # of a node's text
        self.is_complete = False  # whether the search has ended within its budget
        self._waiting = [_Path(start, guide.start)]  # for their nodes to be scored
        self._finished: list[_Path] = []
        self._heap: list[tuple[float, int, _Path | None, Children]] = []
        self._order = count()
        self._futures: dict[Hashable, dict[str, _Path]] = {}
        self._grown: dict[int, list[float]] = defaultdict(list)  # costs, by bucket
        self._crowded: list[_Path] = []

    def search(
        self, drafter: Drafter | None = None, rival_drafter: Drafter | None = None
    ) -> Search:
        """Every text found whose cost is within reach, cheapest first."""
        limits = Window(self._tree.options.window).limits()
        with suppress(OverBudget):
            for _ in range(_MOST_PASSES):
                if not (paths := self._next_paths()):
                    self.is_complete = True
                    break
                nodes = []
                for path in paths:
                    source = drafter if path is paths[0] else rival_drafter
                    draft = source.propose(path.node.text[self._own], limits) if source else Draft()
                    nodes += self._tree.attach(path.node, draft)
                yield nodes
        found = [each for path in self._finished for each in _hypotheses(path)]
        found.sort(key=lambda each: each.cost)
        return [e for e in found[:_MOST_TEXTS] if e.cost <= found[0].cost + self._reach.margin]

    def _next_paths(self) -> list[_Path]:
        """Go as far as the scored nodes allow, and then choose the texts that are worth a row."""
        waiting, self._waiting = self._waiting, []
        for path in waiting:
            self._open(path)
        bound = self._bound()
        while self._heap and self._heap[0][0] <= bound:
            _, _, child, siblings = heappop(self._heap)
            if child:
                self._admit(child)
                bound = self._bound()
            self._push(siblings)
        if self._crowded and not (self._waiting or self._finished or self._heap):
            # Those that took the places have all come to dead ends.
            self._grown.clear()
            while self._crowded:
                self._push(iter([(self._crowded[-1].cost, self._crowded.pop())]))
            return self._next_paths()
        self._waiting.sort(key=lambda path: path.cost)
        return [path for path in self._waiting[: self._reach.per_pass] if path.cost <= bound]

    def _bound(self) -> float:
        margin, bound = self._reach.margin, self._reach.ceiling
        if self._waiting:
            bound = min(bound, min(path.cost for path in self._waiting) + margin)
        if self._finished:
            best = min(path.cost for path in self._finished)
            bound = min(bound, best + margin * (best < _DOUBTFUL), _HOPELESS)
        return bound

    def _admit(self, path: _Path) -> None:
        assert path.parent
        if path.is_over:
            penalty = self._guide.ending(path.place, path.parent.node.text[self._own])
            if penalty is not None:
                path.cost += penalty - path.parent.penalty
                path.penalty = penalty
                self._finished.append(path)
            return
        step: Step = path.place
        future = step.future, step.looping and path.letters
        if future not in self._futures:
            costs = self._grown[path.letters // _BUCKET_LETTERS]
            if bisect(costs, path.cost) >= (self._reach.per_bucket if path.cost < _DOUBTFUL else 1):
                self._crowded.append(path)
                return
            insort(costs, path.cost)
        path.place = step.place
        # Texts with one future go on as one, but only once they end alike: the next token still
        # tells "small" from "large".
        others = self._futures.setdefault(future, {})
        ending = step.symbols or str(path.node.text[-1])
        if ending not in others and len(others) == _PER_FUTURE:
            ending = max(others, key=lambda each: others[each].cost)
        first = others.setdefault(ending, path)
        if first is not path:
            if first.cost <= path.cost:
                first.rivals.append(path)
                return
            others[ending] = path
            path.rivals += [first, *first.rivals]
            if first in self._waiting:
                self._waiting.remove(first)
        self._open(path)

    def _open(self, path: _Path) -> None:
        if self._tree.is_scored(path.node):
            self._push(self._children(path))
        else:
            self._waiting.append(path)

    def _push(self, children: Children) -> None:
        for cost, path in children:
            heappush(self._heap, (cost, next(self._order), path, children))
            return

    def _children(self, path: _Path) -> Children:
        """Lazily: a token is shown to the guide only once its cost is within the margin."""
        tree, text = self._tree, path.node.text
        tokens, logits, total = tree.candidates(path.node)
        best = float(logits.max()) - total
        base = path.cost - min(-best, FORGIVEN)
        blanks = _BLANK_CHILDREN if path.blanks < _MOST_BLANKS else 0
        own = True
        for token, log_prob in self._tokens(path, tokens, logits - total, best):
            cost = base - log_prob
            yield cost, None
            if token == self._end:
                node = path.node.child(token)
                yield cost, _Path(node, path.place, path, log_prob, cost, is_over=True)
            if 0 <= token < tree.options.end and len(text) < tree.options.max_tokens:
                step = self._guide.step(path.place, token, own)
                if step is None or not (step.symbols or blanks):
                    continue
                own = own and not step.symbols
                blanks -= not step.symbols
                run = 0 if step.symbols else path.blanks + 1
                cost, letters = cost + step.penalty, path.letters + len(step.symbols)
                node, penalty = path.node.child(token), path.penalty + step.penalty
                child = _Path(node, step, path, log_prob, cost, penalty, letters, run)
                heappush(self._heap, (cost, next(self._order), child, iter(())))

    def _tokens(
        self, path: _Path, tokens: np.ndarray, log_probs: np.ndarray, best: float
    ) -> Iterator[tuple[int, float]]:
        order = (-log_probs).argsort(kind="stable")[:_FROM_CANDIDATES]
        order = order[log_probs[order] >= best - _CANDIDATE_RANGE]
        yield from zip(tokens[order].tolist(), log_probs[order].tolist(), strict=True)
        cut_short = len(order) == _FROM_CANDIDATES
        yield -1, float(log_probs[order[-1]]) if cut_short else best - _CANDIDATE_RANGE
        others = self._guide.mask(path.place)
        others = others if self._end in others else np.append(others, self._end)
        others = others[(others[:, None] != tokens[order]).all(axis=1)]
        scores = np.array(self._tree.log_probs(path.node, others))
        order = (-scores).argsort(kind="stable")[:_FROM_MASK]
        yield from zip(others[order].tolist(), scores[order].tolist(), strict=True)


def _hypotheses(last: _Path) -> Iterator[Hypothesis]:
    """The text, and those that joined it on the way. They are taken to end as well as it did."""
    paths = last.lineage()
    tokens, log_probs = (
        [path.node.text[-1] for path in paths[:-1]],
        [path.log_prob for path in paths],
    )
    yield Hypothesis(tokens, log_probs, True, cost=last.cost, penalty=last.penalty)
    for length, path in enumerate(paths, 1):
        for rival in path.rivals:
            start = [each.log_prob for each in rival.lineage()]
            text, cost = (
                [*rival.node.text[-len(start) :], *tokens[length:]],
                last.cost + rival.cost - path.cost,
            )
            penalty = last.penalty + rival.penalty - path.penalty
            yield Hypothesis(text, start + log_probs[length:], True, cost=cost, penalty=penalty)
