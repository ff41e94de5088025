"""From encoded audio and a guide to the free text and a few sentences. Nothing is judged here."""

from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from edge_spec.commands.anchoring import SOUND_COST, Anchored, PhoneticKey
from edge_spec.drafting.draft import Drafter
from edge_spec.search.constrained import Beam, Guide, Reach
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree

_EASY = 4.0  # nats; a search that finds nothing this cheap waits for the free text, to steer by it


class Candidates(NamedTuple):
    free: Hypothesis
    found: list[Hypothesis]
    is_complete: bool  # False if the search ran out of its budget, and may have missed the best


def beside_free(
    tree: Tree,
    guide: Guide,
    margin: float,
    phonetic: PhoneticKey,
    drafter: Drafter,
    rival_drafter: Drafter,
) -> Candidates:
    """The free decode and the guide's texts, in the same passes as far as that goes."""
    beam = Beam(tree, guide, Reach(margin, _EASY + margin))
    (free,), found = tree.run(greedy(tree, drafter), beam.search(drafter, rival_drafter))
    heard = phonetic.sounds(free.tokens)
    if not found or found[0].cost > _EASY or phonetic.sounds(found[0].tokens) != heard:
        return near_free(tree, guide, Reach(margin), phonetic, free, drafter, rival_drafter)
    for each in found[1:]:
        penalty = SOUND_COST * Levenshtein.distance(phonetic.sounds(each.tokens), heard)
        each.cost, each.penalty = each.cost + penalty, each.penalty + penalty
    return Candidates(free, sorted(found, key=lambda each: each.cost), beam.is_complete)


def near_free(
    tree: Tree,
    guide: Guide,
    reach: Reach,
    phonetic: PhoneticKey,
    free: Hypothesis,
    *drafters: Drafter,
) -> Candidates:
    """The guide's texts, once the free one is known. Nodes that are scored cost no pass again."""
    beam = Beam(tree, Anchored(guide, phonetic.sounds(free.tokens), phonetic.speech), reach)
    (found,) = tree.run(beam.search(*drafters))
    return Candidates(free, found, beam.is_complete)
