"""The drafter that follows a guess at the whole text."""

import random

import pytest

from edge_spec.drafting.draft import MOST_NODES, ROOT, Draft, Limits
from edge_spec.drafting.habits import EDGE, Habits, count_habits
from edge_spec.drafting.sequence import SequenceDrafter
from tokenmap_builder.evaluation import Replay

END = 999
LIMITS = Limits(depth=8, nodes=16, row_cost=0.06)
GUESS = [1, 2, 3, 4, 5, 6, 7, 8, END]


class Checked:
    """Passes a drafter's drafts on, if they are well-formed trees."""

    def __init__(self, drafter):
        self.drafter = drafter

    def propose(self, text, limits):
        draft = self.drafter.propose(text, limits)
        assert len(draft.tokens) <= MOST_NODES
        assert all(parent < node for node, parent in enumerate(draft.parents))
        assert len(set(zip(draft.parents, draft.tokens, strict=True))) == len(draft.tokens)
        return draft


class Counting:
    def propose(self, text, limits):
        last = text[-1] if text else 0
        return Draft.chain(range(last + 1, last + 4))


def passes(text, drafter):
    decoded = Replay(text, END).run(drafter and Checked(drafter))
    assert decoded.tokens == text
    return len(decoded.runs)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ([1, 2, 3, 4, 5, 6, 7, 8], 1),
        ([1, 2, 50, 4, 5, 6, 7, 8], 2),  # a misheard word
        ([1, 2, 50, 3, 4, 5, 6, 7, 8], 2),  # a comma
        ([1, 2, 4, 5, 6, 7, 8], 2),  # a word that was not there
        ([50, 2, 3, 4, 5, 6, 7, 8], 2),  # a capital
        ([6, 7, 8], 3),  # a long way off, one token could be chance
        ([1, 2, 50, 51, 4, 5, 6, 7, 8], 3),
    ],
)
def test_rejoins_after_a_correction(text, expected):
    assert passes(text, SequenceDrafter(GUESS)) == expected


def test_a_repeated_token_rejoins_at_the_nearer_place():
    drafter = SequenceDrafter([1, 2, 9, 3, 4, 9, 5, END])
    assert drafter.propose([1, 9], LIMITS).tokens[:2] == (3, 4)


def test_a_doubt_is_drafted_beside_the_guess():
    doubts = {5: [(50, 1, 0.45)]}
    assert passes([1, 2, 3, 4, 5, 50, 7, 8], SequenceDrafter(GUESS, doubts=doubts)) == 1
    assert passes(GUESS[:-1], SequenceDrafter(GUESS, doubts=doubts)) == 1


def test_the_draft_stops_where_the_guess_is_not_trusted():
    trust = [1, 1, 0.1, *[1] * 6]
    assert SequenceDrafter(GUESS, trust=trust).propose([], LIMITS) == Draft.chain([1, 2])


def test_the_fallback_drafts_without_a_guess_and_beside_one_that_was_left():
    assert SequenceDrafter([], Counting()).propose([20], LIMITS) == Draft.chain([21, 22, 23])
    drafter = SequenceDrafter(GUESS, Counting())
    assert 51 not in drafter.propose([1, 50], LIMITS).tokens
    draft = drafter.propose([1, 50, 60], LIMITS)
    first = {t for t, parent in zip(*draft, strict=True) if parent == ROOT}
    assert 61 in first
    assert first & {2, 3, 4}


def test_it_starts_again_for_another_text():
    drafter = SequenceDrafter(GUESS)
    drafter.propose([1, 2, 3, 4], LIMITS)
    assert drafter.propose([], LIMITS) == Draft.chain(GUESS)


def test_habits_are_counted_by_alignment():
    table = count_habits([([1, 2, 3, END], [1, 50, 51, END])] * 2 + [([1, END], [7, 1, END])])
    assert table.tolist() == [
        [EDGE, 1, 1, 1, 2],
        [EDGE, 1, 7, 0, 1],
        [1, 2, 50, 1, 2],
        [1, END, END, 1, 1],
        [7, 1, 1, 1, 1],
        [50, 3, 51, 1, 2],
        [51, END, END, 1, 2],
    ]


def test_habits_reword_the_guess_as_the_model_does():
    written = [1, 2, 50, 51, 52, 4, 60, 5, 7, 8]
    habits = Habits(count_habits([(GUESS, [*written, END])] * 20))
    assert passes(written, SequenceDrafter(GUESS, habits=habits)) == 1
    assert passes(written, SequenceDrafter(GUESS)) > 3


@pytest.mark.parametrize("seed", range(40))
def test_drafts_are_trees_whatever_the_guess(seed):
    chance = random.Random(seed)

    def some(most):
        return [chance.randrange(1, 9) for _ in range(chance.randrange(most))]

    guess = [*some(120), END]
    doubts = {chance.randrange(len(guess)): [(t, chance.randrange(3), 0.4)] for t in some(9)}
    habits = Habits(count_habits([([*some(9), END], [*some(9), END]) for _ in range(9)]))
    text = some(120) if seed % 2 else guess[:-1]
    drafter = SequenceDrafter(guess, Counting(), doubts, None, habits if seed % 3 else None)
    assert passes(text, drafter) <= len(text) + 1
