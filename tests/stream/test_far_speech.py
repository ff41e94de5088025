"""Whispers, and commands beside talk that has only just begun. Both are simulated."""

import numpy as np
import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from listening_tools import events, listener, spoken
from live_support import audio

from bench.no_speech_sounds import without_speech
from edge_spec.audio.analysis import Analysis
from edge_spec.audio.vad import START, SpeechDetector
from edge_spec.stream.faint import Faint


def raised(frames):
    faint = Faint()
    return [faint.raised(*frame) for frame in [(0, 1e-6)] * 5 + frames][-1]


def test_only_a_doubtful_sound_that_stands_out_is_taken_for_speech():
    assert raised([(0.2, 1e-4)]) == START
    assert raised([(0.2, 2e-6)]) == 0.2 and raised([(0.02, 1e-4)]) == 0.02
    assert raised([(0.99, 1e-2), (0.2, 1e-4)]) == 0.2  # a clear voice ends as it always has
    assert raised([(0.2, 1e-4)] * 300) == 0.2  # a steady sound becomes the background


@pytest.fixture
def unsure_detector(monkeypatch):
    """As it is of a whisper."""
    feed = SpeechDetector.feed
    monkeypatch.setattr(SpeechDetector, "feed", lambda *given, **more: feed(*given, **more) / 4)
    monkeypatch.setattr(Analysis, "is_voiced", False)


def in_a_room(*parts):
    samples = audio(1, *parts, 3)
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples)).astype("f")


def test_a_command_that_the_detector_misses_is_heard_with_a_grammar(unsure_detector):
    assert events(listener(None), in_a_room("kitchen")) == ["SwitchLights"]
    assert recognizer().transcribe(audio("kitchen")).reason == "no_speech"


@pytest.mark.parametrize("names", [("alarm",), ("denied",), ("do-not", "kitchen")])
def test_other_speech_that_it_misses_gives_nothing(names, unsure_detector):
    assert events(listener(None), in_a_room(*names)) == []


def test_a_grammar_gives_no_more_text_for_noise():
    sounds = [each for _, each in without_speech(36, np.random.default_rng(0).normal(size=300_000))]
    for samples in sounds:
        heard = recognizer(grammar=EXAMPLE_GRAMMAR).transcribe(samples)
        assert not heard.intent and (not heard.text or Analysis(samples).has_speech)


@pytest.mark.parametrize(("resumes", "event"), [(1.2, "StartTimer"), (None, "confirm")])
def test_a_command_waits_for_softer_talk_to_show_that_it_is_anothers(resumes, event):
    before = spoken("alarm")[:24_000] * 0.15
    after = [resumes, spoken("alarm") * 0.15] if resumes else []
    assert events(listener(None), 1, before, 0.5, spoken("timer"), *after, 3)[0] == event


@pytest.mark.parametrize("level", [0.1, 0.25, 0.5])
@pytest.mark.parametrize("pause", [0, 0.3])
def test_a_soft_denial_of_a_second_is_not_taken_for_talk(level, pause):
    denial = np.concatenate([spoken("do-not")] * 3) * level
    assert "SwitchLights" not in events(listener(None), 1, denial, pause, spoken("kitchen"), 3)
