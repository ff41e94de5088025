"""Plain beam search."""

from heapq import nlargest
from typing import NamedTuple

from edge_spec.drafting.draft import Draft, Drafter
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Node, Search, Tree
from edge_spec.search.window import Window


class _Beam(NamedTuple):
    score: float
    node: Node
    log_probs: list[float]


def beam_search(tree: Tree, width: int, drafter: Drafter | None = None) -> Search:
    """The `width` likeliest texts. A step whose nodes were all drafted needs no pass."""
    end, limits = tree.options.end, Window(tree.options.window).limits()
    beams, finished = [_Beam(0.0, tree.root, [])], list[Hypothesis]()
    while beams and len(beams[0].node.text) < tree.options.max_tokens:
        if not all(tree.is_scored(beam.node) for beam in beams):
            drafts = [drafter.propose(b.node.text, limits) if drafter else Draft() for b in beams]
            yield [n for b, d in zip(beams, drafts, strict=True) for n in tree.attach(b.node, d)]

        steps = []
        for beam in beams:
            tokens, logits, log_total = tree.candidates(beam.node)
            for index in (-logits).argsort(kind="stable")[:width]:
                log_prob = float(logits[index]) - log_total
                node = beam.node.child(int(tokens[index]))
                steps.append(_Beam(beam.score + log_prob, node, [*beam.log_probs, log_prob]))

        beams = []
        for step in nlargest(width - len(finished), steps, key=lambda step: step.score):
            if step.node.text[-1] == end:
                finished.append(Hypothesis(list(step.node.text[:-1]), step.log_probs, True))
            else:
                beams.append(step)
    finished += [Hypothesis(list(beam.node.text), beam.log_probs) for beam in beams]
    return sorted(finished, key=lambda hypothesis: -hypothesis.score)
