"""Missing values, replies, corrections and several commands in one breath."""

from dataclasses import replace

import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR, example, grammar, numbers
from live_support import audio

from edge_spec import EdgeSpecError, Grammar, Intent, Recognizer
from edge_spec.grammar import missing_slots
from edge_spec.grammar.grammar import network_of

KITCHEN = Intent("SwitchLights", {"state": "on", "room": "kitchen"})
TIMER = Intent("StartTimer", {"minutes": 25})
OVEN = grammar(
    {
        "Timer": "set a timer for {n:minutes} minute[s]",
        "Power": "turn the oven {state}",
        "Drink": "a coffee [with {milk}] [and {sweet}]",
        "Note": "note {words}",
        "Later": "{words} in {n:minutes} minutes",
    },
    n=numbers(1, 120),
    state=["on", "off"],
    milk=["milk", "cream"],
    sweet=["sugar"],
    words={"wildcard": True},
)


def heard(name, answering=None, **settings):
    return recognizer(**settings).transcribe(audio(name), grammar=example(), answering=answering)


@pytest.mark.parametrize("name", ["no-value", "too-long"])
def test_a_missing_value_is_named_and_the_reply_completes_the_command(name):
    asked = heard(name)
    assert (asked.verdict, asked.missing, asked.intent) == ("reject", ["minutes"], None)
    assert "minutes" in asked.explanation
    whole = heard("number", asked, caution=0.7)  # tiny is none too sure of either half
    assert (whole.intent, whole.text) == (TIMER, "set a timer for 25 minutes")
    assert whole.alternatives[0].probability < asked.alternatives[0].probability
    assert not whole.missing and heard("number").verdict == "reject"
    assert heard("yes", asked).verdict == "reject"


def test_a_doubtful_first_half_makes_the_whole_doubtful():
    asked = heard("no-value")
    asked = replace(asked, alternatives=[replace(asked.alternatives[0], probability=0.6)])
    whole = heard("number", asked)
    assert (whole.verdict, whole.alternatives[0].intent) == ("confirm", TIMER)


def test_a_question_is_answered_with_yes_or_no_or_another_command():
    asked = heard("timer", caution=1)
    assert asked.verdict == "confirm"
    assert heard("yes", asked, caution=1).intent == asked.alternatives[0].intent
    declined = heard("cancel", asked)
    assert (declined.verdict, declined.verdict_reason) == ("reject", "declined")
    other = heard("kitchen", asked)
    assert other.intent == KITCHEN and all(a.intent.name[0] != "@" for a in other.alternatives)


def test_yes_confirms_only_what_was_asked():
    for earlier in (None, heard("timer"), heard("alarm")):
        assert heard("yes", earlier).verdict == "reject"
    asked, lights = heard("timer", caution=1), example().only("SwitchLights")
    assert not recognizer().transcribe(audio("yes"), grammar=lights, answering=asked).intent
    with pytest.raises(EdgeSpecError, match="an earlier result"):
        heard("yes", "set a timer")


def test_a_correction_gives_the_corrected_meaning():
    result = heard("slip")
    assert result.intent == TIMER and "10" in result.free_text


def test_two_commands_have_a_verdict_each_and_the_whole_has_no_intent():
    result = heard("two")
    assert (result.verdict, result.intent) == ("reject", None)
    assert [part.intent for part in result.parts] == [Intent("Stop", {}), KITCHEN]
    assert not heard("denied").parts and heard("denied").verdict == "reject"


def test_no_command_is_accepted_after_one_that_is_not():
    first, second = (
        Recognizer("tiny", grammar=example(), caution={"Stop": 1}).transcribe(audio("two")).parts
    )
    assert (first.verdict, second.verdict, second.intent) == ("confirm", "reject", None)
    assert second.verdict_reason == "after_doubtful_command" and "before" in second.explanation


@pytest.mark.parametrize("name", ["slip", "two", "no-value", "too-long", "nabu", "denied", "yes"])
def test_an_utterance_is_encoded_once_whatever_it_holds(name):
    assert heard(name, heard("timer", caution=1)).stats.encodes == 1


def test_other_words_before_a_command_are_never_passed_over():
    result = recognizer().transcribe(audio("cancel", "kitchen"), grammar=example())
    assert result.verdict != "accept" and "never" in result.free_text.lower()


def test_a_grammar_can_add_reply_words(tmp_path):
    file = tmp_path / "replies.yaml"
    file.write_text("reply_words:\n  yes: [twenty five minutes]\n")
    own = Grammar(EXAMPLE_GRAMMAR, file)
    asked = heard("kitchen", caution=1)
    assert heard("number", asked).verdict == "reject"
    reply = recognizer().transcribe(audio("number"), grammar=own, answering=asked)
    assert (reply.intent, reply.is_reply) == (KITCHEN, True)


def test_a_no_with_another_value_corrects_the_question():
    asked = heard("timer", caution=1)
    corrected = heard("other-number", asked)
    assert corrected.alternatives[0].intent == TIMER != asked.alternatives[0].intent
    assert not heard("other-number").intent


def test_a_satellites_wake_phrase_may_come_first():
    assert heard("nabu").intent == KITCHEN and heard("nabu").free_text.lower().startswith("ok")
    called = audio("bruno", "kitchen")
    results = (
        recognizer().transcribe(called, grammar=example(), wake=w) for w in ("hey bruno", ())
    )
    assert [each.intent for each in results] == [KITCHEN, None]


def test_a_rejection_names_the_word_that_is_in_no_list():
    lights = grammar("turn on the {room} lights", room=["garden"])
    result = recognizer().transcribe(audio("kitchen"), grammar=lights)
    assert result.explanation == '"kitchen" is not in the list for room.'
    assert heard("kitchen").explanation is None and "not like any" in heard("alarm").explanation


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("Set a timer.", [("minutes",)]),
        ("Set a timer for 0 minutes.", [("minutes",)]),
        ("Turn the oven.", [("state",)]),
        ("Note.", [("words",)]),
        ("Set a timer for 10 minutes.", []),
        ("A coffee.", []),
        ("What a lovely day.", []),
    ],
)
def test_missing_slots(text, slots):
    assert [
        each.slots[0].names for each in missing_slots.incomplete(network_of(OVEN), text)
    ] == slots


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "Set a timer."), ("de", "Stelle einen Timer."), ("nl", "Zet een timer.")],
)
def test_missing_slots_need_no_words_of_their_own(language, text):
    found = missing_slots.incomplete(network_of(Grammar("home-assistant", language=language)), text)
    assert "minutes" in {slot for each in found for slot in each.slots[0].names}
