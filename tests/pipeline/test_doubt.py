"""Recordings that start late, and a second model's opinion, on real Whisper tiny."""

import numpy as np
import pytest
from engine_tools import clip, recognizer
from grammar_tools import example, grammar

from edge_spec import EdgeSpecError, Intent, Recognizer

REST = "the front door and turn off the porch light"
LOCKS = grammar({"Lock": f"lock {REST}", "Unlock": f"unlock {REST}"})
KITCHEN = Intent("SwitchLights", {"state": "on", "room": "kitchen"})


def from_its_first_loud_moment(samples):
    return samples[np.argmax(abs(samples) > 0.3 * abs(samples).max()) :]


def test_a_sentence_that_ends_in_what_was_heard_is_a_rival_if_the_start_is_cut():
    whole = np.pad(clip("door"), (3200, 0))
    assert recognizer().transcribe(whole, grammar=LOCKS).intent == Intent("Lock", {})
    cut = from_its_first_loud_moment(whole)
    result = recognizer().transcribe(cut, grammar=LOCKS)
    assert (result.verdict, result.verdict_reason) == ("confirm", "lost_start")
    assert {each.intent.name for each in result.alternatives} == {"Lock", "Unlock"}
    assert recognizer().transcribe(cut, grammar=grammar(f"lock {REST}")).verdict == "accept"


@pytest.mark.parametrize("dither", [0, 1 / 32768])
@pytest.mark.parametrize("fade", [1, 80])
def test_a_gate_that_opens_inside_a_word_has_lost_its_start(dither, fade):
    cut = from_its_first_loud_moment(clip("door"))
    gated = np.pad(cut * np.minimum(np.arange(1, len(cut) + 1) / fade, 1), 12_000)
    gated += dither * np.random.default_rng(0).uniform(-1, 1, len(gated))
    result = recognizer().transcribe(gated.astype("f"), grammar=LOCKS)
    assert (result.verdict, result.verdict_reason) == ("confirm", "lost_start")


def test_a_gate_that_opens_on_the_room_has_lost_nothing():
    room = np.pad(clip("door"), 3200)
    room = room + np.random.default_rng(0).normal(0, 0.003, len(room)).astype("f")
    assert recognizer().transcribe(np.pad(room, 12_000), grammar=LOCKS).intent == Intent("Lock", {})


def test_a_wildcard_is_no_rival_for_every_command_that_begins_abruptly():
    given = grammar({"A": "turn on the {room} lights", "B": "play {room}"}, room={"wildcard": True})
    result = recognizer().transcribe(clip("kitchen")[int(0.3 * 16_000) :], grammar=given)
    assert "B" not in [each.intent.name for each in result.alternatives[:1]]
    assert result.alternatives[0].probability > 0.55


def with_second(samples, given, **settings):
    """The second model has another tokenizer."""
    return recognizer(second_model="tiny.en", **settings).transcribe(samples, grammar=given)


@pytest.mark.parametrize("samples", [clip("kitchen"), clip("alarm"), np.zeros(16_000, "f")])
def test_a_clear_verdict_does_not_wait_for_the_second_model(samples):
    alone = recognizer().transcribe(samples, grammar=example())
    result = with_second(samples, example())
    assert (result.stats.second_opinions, result.alternatives) == (0, alone.alternatives)


def test_the_second_model_rescores_a_doubtful_command_in_few_passes():
    alone = recognizer(caution=0.99999).transcribe(clip("kitchen"), grammar=example())
    result = with_second(clip("kitchen"), example(), caution=0.99999)
    assert alone.verdict == "confirm" and result.stats.second_opinions == 1
    first = result.alternatives[0]
    assert first.intent == KITCHEN and 0.9 < first.probability != alone.alternatives[0].probability
    assert result.stats.passes - alone.stats.passes <= 2 and result.free_text == alone.free_text


@pytest.mark.parametrize("sentence", ["turn off the kitchen lights", "turn on the kitten lights"])
def test_the_second_model_does_not_talk_a_near_miss_into_a_command(sentence):
    assert with_second(clip("kitchen"), grammar(sentence)).verdict != "accept"


def test_a_second_model_that_cannot_serve_is_refused_at_the_start():
    with pytest.raises(EdgeSpecError, match="second_model must be"):
        Recognizer("tiny", second_model=True)
    with pytest.raises(EdgeSpecError, match="reference engine"):
        Recognizer("tiny", second_model="tiny", engine="reference")
