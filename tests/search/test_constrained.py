"""The constrained beam, on a decoder whose probabilities are written out."""

import math
from itertools import product
from random import Random

import numpy as np
import pytest
from table_tools import END, Table

from edge_spec.search.constrained import FORGIVEN, Beam, Reach, Step
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.search.tree import Tree


class Listed:
    """A guide that allows these texts."""

    start = ()

    def __init__(self, texts):
        self.texts = texts

    def step(self, place, token, own):
        text = (*place, token)
        allowed = any(each[: len(text)] == text for each in self.texts)
        return Step(text, text, "abc") if allowed else None

    def ending(self, place, text):
        return 0.0 if place in self.texts else None

    def mask(self, place):
        return np.arange(END + 1)


def search(chances, texts, margin=5.0):
    tree = Tree(Table(chances), SearchOptions([0], END, 200))
    beam = Beam(tree, Listed(texts), Reach(margin))
    return {tuple(each.tokens): each for each in tree.run(beam.search())[0]}, beam.is_complete


CHANCES = {(): {1: 0.6, 2: 0.3, 3: 1e-5}, (1,): {4: 0.9, 5: 0.01}, (2,): {5: 0.9}}


def literal(text):
    return CHANCES.get(text, {END: 1.0})


def test_a_likelier_start_loses_to_a_likelier_whole():
    found, is_complete = search(literal, {(1, 5), (2, 5)})
    assert list(found) == [(2, 5), (1, 5)] and is_complete
    assert [math.exp(each.score) for each in found.values()] == pytest.approx([0.27, 0.006])


def test_a_text_far_behind_is_dropped_unless_nothing_else_is_allowed():
    assert list(search(literal, {(1, 4), (3,)})[0]) == [(1, 4)]
    assert list(search(literal, {(3,)})[0]) == [(3,)]


def test_a_search_that_takes_too_many_passes_says_so():
    def chances(text):
        return {1: 0.5, END: 0.5}

    found, is_complete = search(chances, {(1,), (1,) * 100})
    assert list(found) == [(1,)] and not is_complete


@pytest.mark.parametrize("seed", range(40))
def test_the_best_text_is_that_of_an_exhaustive_search(seed):
    def chances(text):
        draw = Random(f"{seed}{text}")
        weights = {token: draw.random() ** 3 + 1e-3 for token in (1, 2, 3, END)}
        return {token: weight / sum(weights.values()) for token, weight in weights.items()}

    def cost(text):
        steps = [(chances(text[:at]), token) for at, token in enumerate((*text, END))]
        return sum(-math.log(p[t]) - min(-math.log(max(p.values())), FORGIVEN) for p, t in steps)

    every = [text for length in (1, 2, 3, 4) for text in product((1, 2, 3), repeat=length)]
    texts = set(Random(seed).sample(every, 12))
    best = next(iter(search(chances, texts, margin=20)[0].values()))
    assert tuple(best.tokens) == min(texts, key=cost)
    assert best.cost == pytest.approx(min(map(cost, texts)))
