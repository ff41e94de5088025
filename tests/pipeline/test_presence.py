"""The detector and the model together: short words are speech, and clatter is not."""

import numpy as np
import pytest
from engine_tools import clip, recognizer

from bench.no_speech_sounds import at_peak, without_speech
from edge_spec.audio.analysis import Analysis
from edge_spec.pipeline.limits import is_suspect
from edge_spec.search.hypothesis import Hypothesis


def test_noise_that_the_detector_takes_for_speech_gives_no_text(monkeypatch):
    hiss = np.random.default_rng(0).standard_normal(300_000)
    sounds = [samples for kind, samples in without_speech(54, hiss) if kind != "music"]
    monkeypatch.setattr(Analysis, "has_speech", True)
    assert sum(bool(recognizer().transcribe(samples).text) for samples in sounds) <= 2


@pytest.mark.parametrize("level", [-3, -45])
@pytest.mark.parametrize(("name", "index"), [("door", 0), ("door", 3), ("timer", 2), ("music", 0)])
def test_one_word_that_is_cut_out_closely_gives_text(name, index, level):
    word = recognizer().transcribe(clip(name), word_timestamps=True).segments[0].words[index]
    samples = clip(name)[int(16_000 * word.start) : int(16_000 * (word.end + 0.05))]
    assert recognizer().transcribe(at_peak(samples, level)).text


@pytest.mark.parametrize(
    ("text", "log_prob", "suspect"),
    [
        ("6666", -0.6, True),
        ("six, six, six", -0.6, True),
        ("666", -0.1, False),
        ("667", -0.6, False),
    ],
)
def test_a_doubtful_count_of_equal_sounds_is_heard_again_unfolded(text, log_prob, suspect):
    assert (
        is_suspect(Hypothesis([1], [log_prob] * 2, True), text, Analysis(clip("timer"))) == suspect
    )


def test_very_quiet_speech_is_no_likelier_to_be_taken_for_silence():
    quiet, usual = (recognizer().transcribe(at_peak(clip("door"), level)) for level in (-55, -30))
    assert quiet.segments[0].no_speech_prob < usual.segments[0].no_speech_prob + 0.03
