"""Fast mode's rules, on a decoder whose probabilities are written out."""

import math
from types import SimpleNamespace

import pytest
from table_tools import END, Table

from edge_spec.drafting.ctc import CtcPath
from edge_spec.drafting.draft import Draft
from edge_spec.drafting.habits import Habits, count_habits
from edge_spec.pipeline.fast import FastMode
from edge_spec.pipeline.task import Task
from edge_spec.search.filters import SuppressAtStart
from edge_spec.search.hypothesis import SearchOptions


def by_place(steps):
    """`steps[n]` is the text's nth token, or the probabilities there."""
    chances = [step if isinstance(step, dict) else {step: 0.99} for step in [*steps, END]]
    return Table(lambda text: chances[min(len(text), len(steps))])


class Once:
    """A map that knows one sentence, from its start."""

    def __init__(self, tokens):
        self.tokens, self.depths = tokens, []

    def propose(self, text, limits):
        self.depths.append(limits.depth)
        return Draft() if text else Draft.chain(self.tokens)


def path(tokens, entropy=1.0, strange=()):
    familiar = [place not in strange for place in range(len(tokens) + 1)]
    return CtcPath(
        tokens, [-0.1] * len(tokens), entropy, familiar, {}, END, Habits(count_habits([]))
    )


def run(steps, heard=None, token_map=None, mode=None):
    drafter = heard.drafter(token_map) if heard else token_map
    options = SearchOptions([0], END, 20, [SuppressAtStart([END])])
    task = Task(by_place(steps), options, drafter, token_map, heard)
    decoding = (mode or FastMode(lambda tree, best, language: best, 0.7, 0.1, False))(task)
    return SimpleNamespace(**vars(decoding.best), ended_by=decoding.ended_by)


def test_a_sure_head_skips_the_decoder():
    decoded = run([7], path([1, 2, 3], entropy=0.6))
    assert (decoded.tokens, decoded.runs, decoded.ended_by) == ([1, 2, 3], [], "ctc_gate")
    assert decoded.finished


@pytest.mark.parametrize("heard", [path([1, 2, 3], 0.0, strange=[2]), path([], 0.0, strange=[0])])
def test_the_gate_stays_shut_for_confident_nonsense(heard):
    assert run([7, 8], heard).tokens == [7, 8]


def test_a_plausible_draft_takes_one_pass():
    decoded = run([1, {7: 0.8, 2: 0.15}, 3], path([1, 2, 3]))
    assert (decoded.tokens, decoded.runs, decoded.ended_by) == ([1, 2, 3], [4], "ctc_verified")
    assert decoded.log_probs[1] == pytest.approx(math.log(0.15))


def test_an_unlikely_token_is_corrected_and_the_draft_is_rejoined():
    decoded = run([1, {7: 0.9, 2: 0.05}, 3, {8: 0.8, 4: 0.15}], path([1, 2, 3, 4]))
    assert (decoded.tokens, decoded.runs, decoded.ended_by) == ([1, 7, 3, 4], [1, 3], "decoder")


def test_the_end_is_verified_too():
    assert run([1, 2, 3], path([1, 2])).tokens == [1, 2, 3]


@pytest.mark.parametrize("heard", [path([1, 2, 3], strange=[0, 3]), path([1, 2, 3], entropy=2.5)])
def test_a_head_that_is_guessing_gets_no_favour(heard):
    assert run([1, {7: 0.8, 2: 0.15}, 3], heard).tokens == [1, 7, 3]


def test_the_map_is_not_judged_by_the_heads_threshold():
    class Always:
        def propose(self, text, limits):
            return Draft.chain([5])

    assert run([1, 7, 8, {9: 0.8, 5: 0.15}], path([1]), Always()).tokens == [1, 7, 8, 9]


def weak(token):
    return {50 + token: 0.9, token: 0.05}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([1, {7: 0.8, 2: 0.15}, 3, 4, 5], [1, 2, 3, 4, 5]),
        ([{1: 0.65}, {7: 0.8, 2: 0.15}, 3, 4, 5], [1, 7, 3, 4, 5]),  # the first token is under 0.7
        ([{7: 0.6, 1: 0.4}, 2, 3, 4, 5], [7, 2, 3, 4, 5]),
        ([1, weak(2), 3, 4, 5], [1, 2, 3, 4, 5]),
        ([1, weak(2), weak(3), 4, 5], [1, 2, 3, 4, 5]),
        ([1, weak(2), weak(3), weak(4), 5], [1, 52, 53, 54, 5]),  # three in a row
        ([1, 2, 3, weak(4), weak(5)], [1, 2, 3, 54, 55]),  # unconfirmed at the end
        ([1, 7, 3, 4, 5], [1, 7, 3, 4, 5]),  # ruled out
    ],
)
@pytest.mark.parametrize("ending", [[], [END]])
def test_a_maps_draft(steps, expected, ending):
    assert run(steps, token_map=Once([1, 2, 3, 4, 5, *ending])).tokens == expected


@pytest.mark.parametrize("adaptive", [False, True])
def test_caution_follows_confidence_only_when_adaptive(adaptive):
    mode = FastMode(lambda tree, best, language: best, None, 0.1, adaptive)

    def probe():
        token_map = Once([1, 2])
        tokens = run([1, {7: 0.8, 2: 0.15}], token_map=token_map, mode=mode).tokens
        return tokens, token_map.depths[0]

    tokens, depth = before = probe()
    assert tokens == [1, 2]
    for _ in range(4):
        run([{3: 0.2}, {4: 0.2}], token_map=Once([1]), mode=mode)
    assert probe() == (([1, 7], math.ceil(depth / 2)) if adaptive else before)
    for _ in range(4):
        run([3, 4], token_map=Once([1]), mode=mode)
    assert probe() == before
