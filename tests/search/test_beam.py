"""Beam search, and that searches, filters and drafters combine."""

import random

import pytest
from engine_tools import TEXTS, Oracle, tokenizer, tree

from edge_spec.search import tree as trees
from edge_spec.search.beam import beam_search
from edge_spec.search.filters import Allowed
from edge_spec.search.speculative import greedy


def found(name, search, *arguments, **options):
    """The texts with their probabilities, and the passes."""
    texts = tree(name, 24, **options)
    (hypotheses,) = texts.run(search(texts, *arguments))
    return [(h.tokens, h.log_probs, h.finished) for h in hypotheses], texts.session.passes


@pytest.mark.parametrize("name", TEXTS)
def test_a_width_of_one_is_greedy(name):
    assert found(name, beam_search, 1) == found(name, greedy)


@pytest.mark.parametrize("seed", range(12))
def test_with_any_width_a_drafter_changes_no_token(seed):
    chance = random.Random(seed)
    name, width = chance.choice(list(TEXTS)), chance.randint(1, 6)
    plain, passes = found(name, beam_search, width)
    drafter = Oracle(plain[0][0], chance.choice([1, 0.7, 0.3]), chance.random() < 0.5, seed)
    drafted, drafted_passes = found(name, beam_search, width, drafter)
    assert drafted == plain and drafted_passes <= passes
    scores = [sum(log_probs) / len(tokens) for tokens, log_probs, _ in plain]
    assert len({tuple(tokens) for tokens, _, _ in plain}) == len(plain) >= min(width, 2)
    assert scores == sorted(scores, reverse=True)


def test_two_searches_share_their_passes():
    (alone,), _ = found("door", greedy)
    beams, passes = found("door", beam_search, 3)
    texts = tree("door", 24)
    (best,), together = texts.run(greedy(texts), beam_search(texts, 3))
    assert [h.tokens for h in (best, *together)] == [tokens for tokens, _, _ in (alone, *beams)]
    assert texts.session.passes == passes


def test_freeing_slots_changes_nothing(monkeypatch):
    roomy = found("timer", beam_search, 4)
    monkeypatch.setattr(trees, "_LIVE_NODES", 3)
    assert found("timer", beam_search, 4) == roomy


@pytest.mark.parametrize("search", [(greedy,), (beam_search, 3)])
def test_any_search_obeys_a_filter(search):
    sentence = [*tokenizer().encode(" Turn off the oven"), tokenizer().end]

    class OneSentence:
        def allowed(self, text):
            return Allowed(only=sentence[len(text) :][:1])

    ((tokens, log_probs, _),), _ = found("kitchen", *search, filters=[OneSentence()])
    assert tokens == sentence[:-1] and sum(log_probs) < -10
