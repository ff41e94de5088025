"""The evidence of a candidate, and what the verdict makes of it."""

import math

import pytest
from engine_tools import tokenizer
from grammar_tools import grammar

from edge_spec import Intent
from edge_spec.grammar.grammar import network_of
from edge_spec.grammar.parsing import plain_meaning
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.spoken import speech
from edge_spec.understanding.anchoring import Ear
from edge_spec.understanding.evidence import Evidence, examine
from edge_spec.understanding.verdict import Reading, judge


def evidence(free, sentence, meaning=None, log_prob=-0.1):
    texts = [list(tokenizer().phrase(text)) for text in (sentence, free)]
    found, heard = (Hypothesis(tokens, [log_prob] * (len(tokens) + 1)) for tokens in texts)
    ear = Ear(tokenizer().decode, speech("en"))
    return examine(found, meaning or plain_meaning(sentence), heard, ear)


@pytest.mark.parametrize(
    ("free", "sentence", "faults"),
    [
        ("Don't turn off the fan.", "turn off the fan", {"dropped"}),
        ("Turn off the fan later.", "turn off the fan", {"dropped"}),
        ("Lights not in the hall.", "lights on the hall", {"dropped"}),
        ("Unlock the door.", "lock the door", {"other_prefix"}),
        ("Set it to 60.", "set it to 16", {"other_figures"}),
        ("Set it to sixteen.", "set it to 16", set()),
        ("A large large coffee.", "a large coffee", set()),
        ("Turn off fan.", "turn off the fan", set()),
        ("A cap a chino.", "a cappuccino", set()),
    ],
)
def test_what_could_change_the_meaning_is_noticed(free, sentence, faults):
    found = evidence(free, sentence)._asdict()
    assert {name for name in ("dropped", "other_prefix", "other_figures") if found[name]} == faults


@pytest.mark.parametrize(
    "fault", ["gap", "different", "uncovered", "sureness", "other_prefix", "dropped", "unheard"]
)
def test_each_fault_lowers_the_odds(fault):
    assert Evidence(length=20, **{fault: 1}).log_odds < Evidence(length=20).log_odds


def verdict(costs=(0,), caution=0.9, is_complete=True, given=None):
    readings = [Reading("", Intent(str(n), {}), n, cost, 0) for n, cost in enumerate(costs)]
    return judge(readings, given or Evidence(length=20), caution, is_complete)


def test_rivals_share_the_probability_by_their_costs():
    judgement = verdict([1, 1 + math.log(3)])
    first, second = (each.probability for each in judgement.alternatives)
    assert (first, second) == pytest.approx((0.75, 0.25), abs=1e-3)
    assert judgement[:2] == ("confirm", "other_meaning")
    assert verdict([1, 1 + math.log(3)], caution=0.7).verdict == "accept"


def test_a_search_that_ran_out_of_budget_never_accepts():
    assert verdict(caution=0.5, is_complete=False)[:2] == ("confirm", "out_of_budget")


@pytest.mark.parametrize(("log_prob", "reason"), [(-0.1, "clear"), (-1, "unsure_wildcard")])
def test_a_wildcard_whose_words_are_in_doubt_is_asked_about(log_prob, reason):
    text, wild = "put rice on the list", grammar("put {x} on the list", x={"wildcard": True})
    given = evidence(text, text, network_of(wild).parse(text)[0], log_prob)
    assert verdict(given=given).verdict_reason == reason
