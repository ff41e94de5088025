"""Drafts change the time and never the tokens."""

import pytest
from engine_tools import TEXTS, Oracle, tree

from edge_spec.search.speculative import greedy


def decoded(drafter=None, max_tokens=60, name="timer", **policy):
    texts = tree(name, max_tokens, **policy)
    return texts.run(greedy(texts, drafter))[0][0]


@pytest.mark.parametrize("branching", [False, True])
@pytest.mark.parametrize("accuracy", [1, 0.8, 0.4, 0])
def test_any_drafter_gives_the_plain_tokens_and_probabilities(accuracy, branching):
    kept = 0
    for seed, name in enumerate(list(TEXTS)[:4]):
        plain = decoded(name=name)
        drafted = decoded(Oracle(plain.tokens, accuracy, branching, seed), name=name)
        assert (drafted.tokens, drafted.log_probs) == (plain.tokens, plain.log_probs)
        assert len(plain.runs) == len(plain.tokens) + 1
        kept += sum(drafted.runs)
    assert (kept > 0) == (accuracy > 0)


def test_the_window_widens_while_drafts_hold():
    tokens = decoded().tokens
    oracle = Oracle(tokens, 1)
    result = decoded(oracle, schedule=(1, 3, 5), start=0)
    assert oracle.depths == [1, 3, 5]
    assert result.runs == [1, 3, len(tokens) + 1 - 6]


def test_misses_narrow_the_window_and_then_stop_the_drafts():
    oracle = Oracle(decoded().tokens, 0)
    result = decoded(oracle, schedule=(1, 3, 5), start=2, patience=3)
    assert oracle.depths[:4] == [5, 3, 1, 1]
    assert result.drafted == 5 + 3 + 1


def test_drafts_resume_when_the_text_rejoins():
    tokens = decoded().tokens
    result = decoded(Oracle([100, 100, *tokens[2:]], 1), schedule=(4,), patience=2, rejoin=1)
    assert result.tokens == tokens
    assert result.runs[:4] == [0, 0, 0, 4]


@pytest.mark.parametrize("limit", [1, 3])
def test_a_draft_cannot_pass_the_token_limit(limit):
    tokens = decoded().tokens
    result = decoded(Oracle(tokens, 1), max_tokens=limit)
    assert result.tokens == tokens[:limit]
    assert not result.finished
