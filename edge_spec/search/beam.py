"""Plain beam search, with CTranslate2's patience and length penalty."""

import time
from heapq import nlargest
from os.path import commonprefix
from typing import NamedTuple

from edge_spec.drafting.draft import Drafter
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Node, Search, Tree
from edge_spec.search.window import Window

_HOPELESS = 10.0  # nats behind the step's best; such a text is not worth its row
_MOST_NODES = 1120  # that the texts do not share: five of full length, within the session's slots


class _Beam(NamedTuple):
    score: float
    node: Node
    log_probs: list[float]


def beam_search(
    tree: Tree,
    width: int,
    drafter: Drafter | None = None,
    patience: float = 1.0,
    length_penalty: float = 1.0,
) -> Search:
    """It ends once `width * patience` texts have. A step whose nodes were drafted needs no pass."""
    end, limits, began = tree.options.end, Window(tree.options.window).limits(), 0.0
    beams, finished = [_Beam(0.0, tree.root, [])], list[Hypothesis]()
    while beams and len(beams[0].node.text) < tree.options.max_tokens:
        if not all(tree.is_scored(beam.node) for beam in beams):
            nodes = [beam.node for beam in beams]
            if drafter and len(beams) <= 2:  # with more, some beam always needs the next pass
                nodes = [n for b in nodes for n in tree.attach(b, drafter.propose(b.text, limits))]
            yield nodes
        steps, began = _steps(tree, beams, width), began or time.perf_counter()
        for step in steps[:width]:
            if step.node.text[-1] == end:
                finished.append(Hypothesis(list(step.node.text[:-1]), step.log_probs, True))
        beams = [step for step in steps if step.node.text[-1] != end][:width]
        if len(finished) >= round(width * patience) and finished:
            beams = []
        elif beams:
            own = len(beams[0].node.text) - len(commonprefix([b.node.text for b in beams]))
            del beams[_MOST_NODES // max(own, 1) :]
    found = finished or [Hypothesis(list(beam.node.text), beam.log_probs) for beam in beams]
    for each in found:
        each.first_token_at = began
    return sorted(found, key=lambda each: -each.normalised(length_penalty))


def _steps(tree: Tree, beams: list[_Beam], width: int) -> list[_Beam]:
    """The best ways on: enough to fill the beam although some of them end."""
    ways = []
    for beam in beams:
        tokens, logits, log_total = tree.candidates(beam.node)
        order = (-logits).argsort(kind="stable")[: width + 1]
        for token, logit in zip(tokens[order].tolist(), logits[order].tolist(), strict=True):
            ways.append((beam.score + logit - log_total, beam, token, logit - log_total))
    ways = nlargest(2 * width, ways, key=lambda way: way[0])
    return [
        _Beam(score, beam.node.child(token), [*beam.log_probs, log_prob])
        for score, beam, token, log_prob in ways
        if score > ways[0][0] - _HOPELESS
    ]
