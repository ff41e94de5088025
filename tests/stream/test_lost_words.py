"""No command is accepted if words that may belong to it were cut away."""

from dataclasses import replace

import numpy as np
import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from listening_tools import WAKE, events, fed, listener, question, spoken
from live_support import audio, tiny

from edge_spec import Listener, Stats
from edge_spec.stream.endpointing import LONG, Endpointer, Span
from edge_spec.stream.machine import Stream
from edge_spec.stream.pauses import is_fragment
from edge_spec.wake.detection import Detection
from edge_spec.wake.phrase import phrase_of
from edge_spec.wake.schedule import Excerpt, Schedule


def after_speaking(ear, samples, seconds):
    """The first seconds are heard while the device speaks."""
    with ear.speaking():
        during = events(ear, samples[: int(seconds * 16_000)])
    return during + events(ear, samples[int(seconds * 16_000) :], 2)


@pytest.mark.parametrize("pause", [0.3, 1.2])
@pytest.mark.parametrize("late", [-0.7, -0.2, 0, 0.2])
def test_a_denial_that_begins_as_the_device_ends_is_not_lost(late, pause):
    said = np.concatenate([audio(2), spoken("do-not"), audio(pause), spoken("kitchen")])
    assert "SwitchLights" not in after_speaking(listener(None), said, 2 - late)


def test_it_is_asked_about_and_neither_expected_nor_urgent():
    ear = Listener(recognizer(grammar=EXAMPLE_GRAMMAR), at_once=["Stop"])
    with ear.speaking():
        fed(ear, audio(1))
    *partials, final = fed(ear, np.concatenate([audio(0.1), spoken("do-not"), audio("music", 2)]))
    assert (final.transcript.verdict, final.transcript.verdict_reason) == ("confirm", "lost_start")
    assert partials and not any(each.expected for each in partials)


def test_without_a_grammar_the_rest_is_not_given():
    said = np.concatenate([audio(1.1), spoken("do-not"), audio("kitchen", 3, "timer")])
    assert len(after_speaking(Listener(tiny(), partials=False), said, 1)) == 1


@pytest.mark.parametrize(("pause", "event"), [(0.5, "confirm"), (1.2, "SwitchLights")])
def test_the_devices_voice_may_have_covered_words_within_a_pause(pause, event):
    own = spoken("alarm")
    said = np.concatenate([own, audio(pause), spoken("kitchen")])
    assert after_speaking(listener(None), said, len(own) / 16_000) == [event]


@pytest.mark.parametrize("wake", [WAKE, None])
@pytest.mark.parametrize("own", ["alarm", "countdown", "do-not"])
def test_a_prompt_reply_is_accepted_whatever_the_device_said(own, wake):
    ear, own = listener(wake), spoken(own)
    ear.answering = question()
    said = np.concatenate([own, audio(0.45), spoken("yes")])
    assert after_speaking(ear, said, len(own) / 16_000) == ["StartTimer"]


def test_the_command_that_was_asked_about_is_no_reply():
    ear, denial = listener(None), spoken("do-not")
    ear.answering = question("kitchen")
    said = np.concatenate([denial, audio(0.5), spoken("kitchen")])
    assert after_speaking(ear, said, len(denial) / 16_000) == ["confirm"]


def test_words_that_were_slept_through_count_when_a_question_wakes_it():
    assert events(ear := listener(), 1, "do-not", 0.5) == []
    ear.answering = question()
    assert events(ear, "kitchen", 1) == ["confirm"]


def test_a_speakers_long_run_up_is_not_taken_for_talk():
    before = np.concatenate([spoken("alarm"), spoken("door"), spoken("do-not")]) * 0.3
    assert "SwitchLights" not in events(listener(None), 1, before, 0.55, spoken("kitchen"), 2)


@pytest.mark.parametrize("pause", [1.2, 1.7])
def test_a_denial_is_not_lost_in_the_talk_after_it(pause):
    talk = np.concatenate([spoken(name) for name in ("alarm", "door") * 4]) * 0.1
    said = np.concatenate([audio(5), spoken("do-not"), audio(pause), spoken("kitchen")])
    talk[: len(said)] += said
    assert "SwitchLights" not in events(listener(None), talk, 2)


def test_speech_that_was_cut_for_its_length_is_heard_with_its_rest():
    heard = recognizer(grammar=EXAMPLE_GRAMMAR).transcribe(audio("alarm"))
    assert is_fragment(heard, Span(0, LONG, 0, LONG)) and not is_fragment(heard, Span(0, 99, 0, 99))


def test_a_denial_is_a_fragment_even_if_it_is_asked_about():
    heard = replace(question(), text="Whatever you do, don't.")
    assert is_fragment(heard, Span(0, 99, 0, 99)) and not is_fragment(question(), Span(0, 9, 0, 9))


def test_a_quick_word_straight_after_the_phrase_stays_in_the_commands_audio():
    phrase, word = audio(0.5, "bruno")[:-4500], spoken("do-not")[-3500:]
    stream = Stream(Endpointer(22), False, Schedule([phrase_of(WAKE)]))
    stream.feed(np.concatenate([phrase, word, audio(1, "kitchen", 1)]))
    while isinstance(step := stream.advance(), Excerpt):
        if step.end > len(phrase):
            stream.sighted(step, Detection(WAKE, 0, len(phrase) - step.start, True, Stats()))
    assert step.span.start * 512 < len(phrase) + 1024 and step.span.speech_start > 2 * 31


@pytest.mark.parametrize(("between", "is_accepted"), [((), True), (("do-not",), False)])
def test_after_a_known_call_all_that_follows_the_phrase_is_judged(between, is_accepted):
    samples = np.concatenate([audio(0.3), *map(spoken, ("bruno", *between, "kitchen")), audio(0.3)])
    result = recognizer(grammar=EXAMPLE_GRAMMAR).transcribe(samples, called=WAKE)
    assert (result.verdict == "accept") == is_accepted and "bruno" not in result.free_text.lower()


def test_a_denial_that_was_cut_away_with_the_phrase_is_found(monkeypatch):
    call = np.concatenate([audio(0.5), spoken("bruno"), spoken("do-not")])
    ear = listener()

    def too_long(phrases, samples):
        end = glances[-1].start
        return (
            Detection(WAKE, 0, len(call) - end, True, Stats())
            if end + len(samples) > len(call)
            else None
        )

    glances, samples = [], ear._stream.samples
    monkeypatch.setattr(ear._stream, "samples", lambda at: glances.append(at) or samples(at))
    monkeypatch.setattr(ear._recognizer, "look_for", too_long)
    assert events(ear, call, 0.1, spoken("kitchen"), 2) in ([WAKE, "confirm"], [WAKE, "reject"])
