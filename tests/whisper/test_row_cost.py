"""The cost of a row, from made-up times, and what it changes."""

import pytest
from engine_tools import CORPUS, TEXTS, clip
from grammar_tools import example

from edge_spec import Recognizer
from edge_spec.whisper.row_cost import RowCost


def after_passes(per_row, count=20, cost=None):
    cost = cost or RowCost("avx2")
    for index in range(count):
        for rows in (1, 4 + index % 9):
            cost.note(rows, 0.002 * (1 + per_row * (rows - 1)))
    return cost


@pytest.mark.parametrize(("per_row", "level"), [(0, 0.04), (0.06, 0.08), (0.1, 0.112), (5, 0.224)])
def test_the_cost_follows_the_times_within_a_factor_of_two(per_row, level):
    assert after_passes(per_row).measured == pytest.approx(level)


def test_a_few_passes_change_nothing():
    assert after_passes(0.5, count=7).measured == RowCost("avx2").usual < RowCost("portable").usual


def test_interrupted_and_very_long_passes_do_not_count():
    cost = after_passes(0.06)
    for rows in (1, 1, 8, 8, 8, *[200] * 50):
        cost.note(rows, 1.0)
    assert cost.measured == 0.08


def test_old_times_are_forgotten():
    assert after_passes(0, 32, after_passes(0.5, 500)).measured == 0.04


def test_real_passes_are_timed_but_for_the_first(monkeypatch):
    noted = []
    monkeypatch.setattr(RowCost, "note", lambda _, *each: noted.append(each))
    result = Recognizer("tiny", language="en", letters=False).transcribe(clip("door"))
    assert [rows for rows, _ in noted] == [1] * len(result.tokens)
    assert all(seconds > 0 for _, seconds in noted)


@pytest.mark.parametrize(
    ("settings", "follows"),
    [({}, True), ({"mode": "fast"}, False), ({"grammar": example()}, False)],
    ids=["exact", "fast", "grammar"],
)
def test_drafts_follow_the_clock_only_where_they_cannot_sway_the_result(
    settings, follows, monkeypatch
):
    recognizer, drafted, tokens = (
        Recognizer("tiny", token_map=CORPUS, language="en", **settings),
        [],
        [],
    )
    for cost in (0.04, 0.16):
        monkeypatch.setattr(RowCost, "measured", cost)
        results = [recognizer.transcribe(clip(name)) for name in TEXTS]
        drafted.append(sum(each.stats.drafted for each in results))
        tokens.append([each.tokens for each in results])
    assert tokens[0] == tokens[1]
    assert drafted[0] > drafted[1] if follows else drafted[0] == drafted[1]
