"""Greedy search: draft, verify in one pass, accept. Plain decoding has an empty draft."""

import time
from collections.abc import Callable
from typing import NamedTuple

from edge_spec.drafting.draft import ROOT, Draft, Drafter
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Node, Search, Tree
from edge_spec.search.window import Window


class Verified(NamedTuple):
    """The draft of the last pass."""

    root: Node
    below: dict[Node, list[int]]  # the tokens that it has after each node, best first


# Gives the token that follows a node, and its log-probability.
Choice = Callable[[Tree, Node, Verified], tuple[int, float]]


def likeliest(tree: Tree, node: Node, draft: Verified) -> tuple[int, float]:
    return tree.candidates(node).best()


def greedy(tree: Tree, drafter: Drafter | None = None, choose: Choice = likeliest) -> Search:
    """One text. Drafts change the time and never the choices, unless `choose` looks at them."""
    result, window, node = Hypothesis(), Window(tree.options.window), tree.root
    while not result.finished and len(result.tokens) < tree.options.max_tokens:
        guess = Draft()
        if drafter and window.asks():
            guess = drafter.propose(result.tokens, window.limits())
        draft = Draft() if window.reverted else guess
        yield tree.attach(node, draft)

        verified = _verified(node, draft)
        last, token, accepted = _follow(tree, verified, choose, result)
        node = last.child(token)
        result.first_token_at = result.first_token_at or time.perf_counter()
        result.drafted += len(draft.tokens)
        result.runs.append(accepted)
        if draft.tokens:
            window.record(accepted, held=last not in verified.below)
        elif window.reverted:
            window.watch((ROOT, token) in zip(guess.parents, guess.tokens, strict=True))
    return [result]


def _verified(root: Node, draft: Draft) -> Verified:
    nodes, below = {ROOT: root}, dict[Node, list[int]]()
    for index, (token, parent) in enumerate(zip(draft.tokens, draft.parents, strict=True)):
        nodes[index] = nodes[parent].child(token)
        below.setdefault(nodes[parent], []).append(token)
    return Verified(root, below)


def _follow(
    tree: Tree, draft: Verified, choose: Choice, result: Hypothesis
) -> tuple[Node, int, int]:
    """Choose tokens for as long as the tree has scores after them.

    Returns the last node passed, the last token chosen and the number of draft tokens accepted.
    """
    node, accepted = draft.root, 0
    while True:
        token, log_prob = choose(tree, node, draft)
        result.log_probs.append(log_prob)
        if token == tree.options.end:
            result.finished = True
            return node, token, accepted + (token in draft.below.get(node, ()))
        result.tokens.append(token)
        foreseen = tree.is_scored(node.child(token))
        accepted += foreseen
        if not foreseen or len(result.tokens) >= tree.options.max_tokens:
            return node, token, accepted
        node = node.child(token)
