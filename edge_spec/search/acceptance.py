"""Choices that accept a plausible draft token in place of the model's likeliest."""

import math
from collections.abc import Collection

from edge_spec.search.speculative import Verified
from edge_spec.search.tree import Node, Tree

_MOST_PROVISIONAL = 2  # in a row
_RULED_OUT = math.log(0.002)  # the audio speaks against such a token, whatever follows it
Scored = tuple[int, float]  # a token and its log-probability


def _floor(threshold: float) -> float:
    return math.log(threshold) if threshold else -math.inf


def _weigh(tree: Tree, node: Node, draft: Verified) -> tuple[Scored, list[Scored]]:
    """The model's choice after `node`, and the draft's tokens there, likeliest first."""
    best = tree.candidates(node).best()
    banned = [token for each in tree.options.filters for token in each.allowed(node.text).banned]
    drafted = [token for token in draft.below.get(node, ()) if token not in banned]
    if best[0] in drafted or not drafted:
        return best, [best] if drafted else []
    scored = zip(drafted, tree.log_probs(node, drafted), strict=True)
    return best, sorted(scored, key=lambda pair: -pair[1])


class Plausible:
    """Keeps a drafted token that was `heard` in the audio if its likelihood is over a threshold."""

    def __init__(self, threshold: float, heard: Collection[int]) -> None:
        self._floor, self._heard = _floor(threshold), heard

    def __call__(self, tree: Tree, node: Node, draft: Verified) -> Scored:
        best, drafted = _weigh(tree, node, draft)
        plausible = (pair for pair in drafted if pair[0] in self._heard and pair[1] > self._floor)
        return next(plausible, best)


class Provisional:
    """The rule for a map's drafts, which know nothing of the audio. It serves one search."""

    def __init__(self, threshold: float, first_threshold: float) -> None:
        self._floor, self._first_floor = _floor(threshold), _floor(first_threshold)
        self._opened = False  # whether the draft's first token was likely enough

    def __call__(self, tree: Tree, node: Node, draft: Verified) -> Scored:
        if node is draft.root:
            best = tree.candidates(node).best()
            self._opened = best[1] > self._first_floor
            return best
        best, drafted = _weigh(tree, node, draft)
        held = (pair for pair in drafted if self._holds(tree, node, draft, pair, _MOST_PROVISIONAL))
        return next(held, best) if self._opened else best

    def _holds(self, tree: Tree, node: Node, draft: Verified, step: Scored, patience: int) -> bool:
        """Whether a draft token is likely enough, or is confirmed in time by one that is.

        The pass has scored the whole draft, so looking ahead spares taking tokens back.
        """
        (token, log_prob), end = step, tree.options.end
        if log_prob > self._floor:
            return True
        if not patience or token == end or log_prob < _RULED_OUT:
            return False
        child = node.child(token)
        # The end follows any full stop, so it confirms nothing: the rest would be cut off.
        return any(
            following[0] != end and self._holds(tree, child, draft, following, patience - 1)
            for following in _weigh(tree, child, draft)[1]
        )
