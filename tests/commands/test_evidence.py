"""The evidence of a candidate, and what the fitted verdict makes of it."""

import math
import random

import pytest
from engine_tools import tokenizer

from edge_spec import Intent
from edge_spec.commands.evidence import OF_HEADS, Evidence, examine
from edge_spec.commands.nbest import NBest, Reading
from edge_spec.commands.verdict import Scored, judge
from edge_spec.commands.weights import log_odds, probabilities, weights_of
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.lexicon import lexicon

SIZES = ("tiny", "base", "small", None)


def hypothesis(text, doubt=0.3):
    tokens = list(tokenizer().phrase(text))
    return Hypothesis(tokens, [-doubt / len(tokens)] * len(tokens) + [0], True)


def evidence(free, sentence, language="en", doubt=0.3, **kind):
    reading = Reading(sentence, Intent("", {}), [hypothesis(sentence, doubt)], **kind)
    return examine(NBest(hypothesis(free), [reading], language), tokenizer().decode)[0]


def probability(given, size="base"):
    return probabilities([log_odds(given, weights_of(size))])[0]


@pytest.mark.parametrize(
    ("language", "free", "sentence", "faults"),
    [
        ("en", "Don't turn off the fan.", "turn off the fan", {"merged_words"}),
        ("en", "Turn off the fan later.", "turn off the fan", {"merged_words"}),
        ("en", "Lights not in the hall.", "lights on the hall", {"merged_words"}),
        ("en", "Unlock the door.", "lock the door", {"other_prefix"}),
        ("en", "Disarm the alarm.", "arm the alarm", {"other_prefix"}),
        ("de", "Licht ausschalten.", "Licht anschalten", {"other_prefix"}),
        ("ru", "Выключи свет.", "включи свет", {"other_prefix"}),
        ("en", "Set it to 60.", "set it to 16", {"other_figures"}),
        ("en", "Open valve E.", "open valve B", {"other_figures"}),
        ("en", "Set it to sixteen.", "set it to 16", set()),
        ("en", "A cap a chino.", "a cappuccino", set()),
    ],
)
def test_what_could_change_the_meaning_is_noticed(language, free, sentence, faults):
    found = evidence(free, sentence, language)._asdict()
    names = "merged_words", "other_prefix", "other_figures"
    assert {name for name in names if found[name]} == faults


@pytest.mark.parametrize(
    ("free", "code", "is_other"),
    [("Help!", "HELLP", True), ("K-E-L-L-Y", "K-E-L-O-Y", True), ("K-E-N.", "K E N", False)],
)
def test_a_code_that_opens_the_text_must_be_the_free_texts_too(free, code, is_other):
    assert evidence(free, code, has_code=True).other_figures == is_other


@pytest.mark.parametrize(
    ("free", "name", "doubt", "is_other"),
    [
        ("Turn off Mario's lamp.", "Maria's Lamp", 0.3, True),
        ("Turn off Mario's lamp.", "maria's lamp", 0.3, True),
        ("Turn off the torch light.", "the Porch Light", 0.3, True),
        ("Turn off John's lamp.", "Jon's Lamp", 0.3, False),
        ("Turn off Mario's lamp.", "Maria's Lamp", 9, False),  # the decoder only guesses
        ("Turn on Maria's lamp.", "Maria's Lamp", 0.3, False),
    ],
)
def test_a_name_that_the_free_text_contradicts_is_noticed(free, name, doubt, is_other):
    sentence = f"Turn off {name}"
    reading = Reading(sentence, Intent("", {}), [hypothesis(sentence)], names=(name,))
    (found,) = examine(NBest(hypothesis(free, doubt), [reading], "en"), tokenizer().decode)
    assert found.other_name == is_other


@pytest.mark.parametrize(
    ("language", "free", "alike", "unlike"),
    [
        ("ru", "Включи свет.", "включи свед", "включи фен"),
        ("el", "Άναψε το φως.", "άναψε το φος", "άναψε το νερό"),
        ("zh", "打开灯", "打开登", "打开锁"),
    ],
)
def test_sounds_are_compared_in_any_script(language, free, alike, unlike):
    near, far = (evidence(free, each, language, doubt=3) for each in (alike, unlike))
    assert near.same_sounds and near.far_change == 0 < far.far_change


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("head", [None, lexicon("en"), lexicon("en", phonemes=False)])
def test_the_weights_are_those_of_todays_features(size, head):
    weights = weights_of(size, head)
    assert set(weights) == {n for n in Evidence._fields if head or not n.startswith(OF_HEADS)}
    assert weights["doubt"] <= 0 <= weights["lead"]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("language", "free", "sentence"),
    [
        ("en", "Disarm the alarm.", "arm the alarm"),
        ("en", "Don't open the gate.", "open the gate"),
        ("de", "Das Licht ausschalten.", "das Licht anschalten"),
        ("ru", "Выключи свет.", "включи свет"),
    ],
)
def test_the_opposite_of_what_the_decoder_prefers_is_not_likely_enough(
    size, language, free, sentence
):
    assert probability(evidence(free, free, language), size) > 0.9
    assert probability(evidence(free, sentence, language, doubt=7), size) < 0.9


def test_an_unknown_model_is_trusted_less_than_any_known_one():
    given = evidence("Open the gait.", "open the gate", doubt=2)
    assert probability(given, None) < min(probability(given, size) for size in SIZES[:3])


@pytest.mark.parametrize("seed", range(20))
def test_probabilities_keep_the_order_and_leave_room_for_no_command(seed):
    chance = random.Random(seed)
    odds = sorted(chance.uniform(-1, 1) * chance.choice([5, 5000]) for _ in range(5))
    found = probabilities(odds)
    assert found == sorted(found) and found[0] >= 0 and sum(found) <= 1 + 1e-12


def verdict(*odds, caution=0.9, is_complete=True, given=Evidence()):  # noqa: B008
    readings = [Reading("", Intent(str(n), {}), [hypothesis("a")]) for n in range(len(odds))]
    scored = [Scored(reading, given, own) for reading, own in zip(readings, odds, strict=True)]
    return judge(scored, weights_of("base"), lambda _: caution, is_complete)


def test_rivals_share_the_probability():
    odds = 9, 9 + math.log(3)
    first, second = verdict(*odds).alternatives
    assert (first.probability, second.probability) == pytest.approx((0.75, 0.25), abs=1e-3)
    assert first.intent.name == "1" and verdict(*odds)[:2] == ("confirm", "other_meaning")
    assert verdict(*odds, caution=0.7).verdict == "accept"


def test_the_verdict_follows_the_probability():
    assert [verdict(odds).verdict for odds in (-3, 0, 3)] == ["reject", "confirm", "accept"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"is_complete": False}, "out_of_budget"),
        ({"given": Evidence(other_figures=1)}, "other_number"),
        ({"given": Evidence(other_name=1)}, "other_name"),
        ({"given": Evidence(wildcard_share=0.9)}, "mostly_wildcard"),
        ({"caution": None}, "unknown_command"),
    ],
)
def test_no_probability_overrules_an_invariant(fault, reason):
    assert verdict(50, **{"caution": 0} | fault)[:2] == ("confirm", reason)


def test_the_verdict_vouches_for_a_wildcards_words():
    text = "Put some rice on the shopping list."
    sure, unsure = (evidence(text, text, doubt=d, wildcards=("rice",)) for d in (0.1, 4))
    assert probability(sure) > 0.9 > probability(unsure) and unsure.wildcard_doubt > 0.3
    assert verdict(1, given=Evidence(wildcard_doubt=2)).reason == "unsure_wildcard"
