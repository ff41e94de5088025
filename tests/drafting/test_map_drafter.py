import random

import pytest
from map_tools import COMMANDS, LIMITS, best_guess, build, drafter_of, next_pieces, tokenizer

from edge_spec.drafting.draft import ROOT, Draft, Limits
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.search.window import Window, WindowPolicy
from edge_spec.tokenmap.token_map import TokenMap
from tokenmap_builder.evaluation import Replay

ORDERS = ["can i get a twelve ounce latte with some soy milk", "brew a 16 ounce latte with sugar"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return build(tmp_path_factory.mktemp("map"), (COMMANDS + ORDERS) * 8, "--hot-count=10")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Turn", " on the kitchen light."),
        (" TURN ON, the Kitchen", " light."),
        (" Please turn on the kitchen", " light."),
        (" What's the", " weather in Zürich?"),
        (" Can I get a 12-ounce", " latte with some soy milk?"),
        (" Can I get a 20 oz", " latte with some soy milk?"),
        (" Set the timer for 7342", " minutes and start the oven."),
        (" Set the timer for 2.5", " minutes and start the oven."),
        (" Set the timer for ninety-nine", " minutes and start the oven."),
        (" Margaret hesitated", ""),
    ],
)
def test_drafts_survive_the_ways_whisper_writes(path, text, expected):
    assert best_guess(drafter_of(path), text) == expected


def test_first_token_and_stop_are_drafted(tmp_path):
    drafter = drafter_of(build(tmp_path, ["open the door"] * 20))
    expected = (*tokenizer().encode(" Open the door."), tokenizer().end)
    assert drafter.propose([], LIMITS).tokens == expected


def test_numbers_are_counted_as_digits_and_as_words(path):
    drafter = drafter_of(path)
    assert {" 12", " twelve"} <= set(next_pieces(drafter, " Can I get a"))
    assert {" 15", " fifteen"} <= set(next_pieces(drafter, " Set the timer for"))


def test_continuations_are_a_distribution_best_first(path):
    length, tokens, shares = drafter_of(path).continuations(tokenizer().encode(" So turn on the"))
    assert (length, tokenizer().decode(tokens[:1])) == (3, " kitchen")
    assert sum(shares) == pytest.approx(1) and list(shares) == sorted(shares, reverse=True)


def test_trees_are_well_formed_and_the_same_under_any_memory_budget(path):
    roomy, chance = drafter_of(path), random.Random(0)
    roomy.warm(1.0)
    whole, half = TokenMap(path).hot.size, TokenMap(path, TokenMap(path).hot.size / 2)
    assert 0 < half.hot.size <= whole / 2
    others = [MapDrafter(half, tokenizer(), 3), MapDrafter(TokenMap(path, 0), tokenizer(), 0)]
    drafted = 0
    for _ in range(400):
        text = tokenizer().encode(" " + chance.choice(COMMANDS + ORDERS))[: chance.randrange(9)]
        text.insert(chance.randrange(9), chance.randrange(tokenizer().end))
        limits = Limits(chance.randint(1, 8), chance.randint(1, 12), chance.choice([0.001, 0.06]))
        draft = roomy.propose(text, limits)
        assert all(other.propose(text, limits) == draft for other in others)
        depths = {ROOT: 0}
        for node, parent in enumerate(draft.parents):
            depths[node] = depths[parent] + 1
            assert draft.parents.count(parent) <= 3
        assert len(set(zip(*draft, strict=True))) == len(draft.tokens) <= limits.nodes
        assert max(depths.values()) <= limits.depth
        drafted += len(draft.tokens)
    assert drafted > 400


def test_a_whole_sentence_takes_few_passes(path):
    tokens = tokenizer().encode(" Set the timer for 99 minutes and start the oven.")
    result = Replay(tokens, tokenizer().end).run(drafter_of(path))
    assert result.tokens == tokens and len(result.runs) <= 3


def test_window_widens_while_drafts_hold_and_narrows_after_a_miss():
    window, depths = Window(WindowPolicy(schedule=(1, 3, 5), start=0)), []
    for held in (True, True, True, False, False, False):
        window.record(accepted=1, held=held)
        depths.append(window.limits().depth)
    assert depths == [3, 5, 5, 3, 1, 1]


def test_a_drafter_that_is_lost_is_asked_less_often_until_it_is_right():
    window = Window(WindowPolicy(lost=2, glance=3))
    assert [window.asks() for _ in range(8)] == [1, 1, 0, 0, 1, 0, 0, 1]
    window.record(1, held=True)
    assert window.asks() and window.asks()


def test_kept_tokens_put_off_going_astray():
    def astray_after(kept):
        window = Window(WindowPolicy(astray=2))
        window.record(kept, held=False)
        return [window.asks() and window.limits().astray for _ in range(5)]

    assert astray_after(0) == [False, False, True, True, True]
    assert astray_after(2) == [False, False, False, False, True]


def test_text_that_is_astray_gets_drafts_only_after_two_familiar_tokens(path):
    drafter, astray = drafter_of(path), LIMITS._replace(astray=True)
    one, two = (tokenizer().encode(f" Margaret hesitated {end}") for end in ("on", "on the"))
    assert drafter.propose(one, LIMITS).tokens and not drafter.propose(one, astray).tokens
    assert drafter.propose(two, astray) == drafter.propose(two, LIMITS) != Draft()


def test_a_command_after_other_words_is_still_drafted(path):
    text = " Margaret hesitated, then said set the timer for 15 minutes and start the oven."
    tokens = tokenizer().encode(text)
    result = Replay(tokens, tokenizer().end).run(drafter_of(path))
    assert max(result.runs) >= 5


def test_window_reverts_after_misses_and_returns_when_the_text_rejoins():
    window, reverted = Window(WindowPolicy(patience=2, rejoin=2)), []
    for accepted in (0, 1, 0, 0):
        window.record(accepted, held=False)
        reverted.append(window.reverted)
    for foreseen in (True, False, True, True):
        window.watch(foreseen)
        reverted.append(window.reverted)
    assert reverted == [False, False, False, True, True, True, True, False]
