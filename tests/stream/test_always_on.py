"""The wake phrase, the device's own voice, replies, and commands amid talk."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from listening_tools import WAKE, events, fed, listener, question
from live_support import EXAMPLES, audio

from edge_spec import EdgeSpecError, Listener, Recognizer
from edge_spec.benchmark.clips import find_clips
from edge_spec.stream import doubtful


@pytest.mark.parametrize("gap", [None, 0, 3])
def test_only_the_command_after_the_phrase_is_heard(gap):
    call = (
        [audio("bruno")[:-4500], audio("timer")[3500:]] if gap is None else ["bruno", gap, "timer"]
    )
    assert events(listener(), "kitchen", 1, *call, 1, "kitchen", 1) == [WAKE, "StartTimer"]


def test_it_sleeps_again_if_nobody_speaks():
    assert events(listener(), "bruno", 6, "timer", 1) == [WAKE]


def test_a_similar_phrase_does_not_wake_it_and_any_of_several_does():
    assert events(listener(), "juno", 1, "timer", 1) == []
    assert events(listener([WAKE, "Never mind!"]), "cancel", "timer", 1) == [
        "Never mind!",
        "StartTimer",
    ]


@pytest.mark.parametrize("size", [160, 4001, 10**6])
def test_results_do_not_depend_on_the_blocks(size):
    results = fed(listener(), audio(1, "bruno", 1, "timer", 1, "bruno", "kitchen", 1), size)
    assert [h.woke or h.text[:7].lower() for h in results] == [WAKE, "set a t", WAKE, "turn on"]
    assert 1 < results[0].start < results[0].end < 2.5 and not results[0].final


def test_asleep_nothing_is_shown_learned_or_logged(tmp_path, caplog):
    (corpus := tmp_path / "corpus.txt").write_text("a large latte")
    with Recognizer("tiny", corpus, language="en", learn=tmp_path / "learned.txt") as learner:
        ear = Listener(learner, wake=WAKE)
        with caplog.at_level("DEBUG", "edge_spec"):
            assert fed(ear, audio("alarm", 1, "door", 1)) == [] and not caplog.text
        assert fed(ear, audio("bruno", "kitchen", 1))[-1].text == "Turn on the kitchen lights."
    assert (tmp_path / "learned.txt").read_text().splitlines() == ["Turn on the kitchen lights."]


@pytest.mark.parametrize("wake", [WAKE, None])
def test_it_keeps_only_seconds_of_audio(wake):
    ear, samples = listener(wake=wake), audio(*["alarm", 1] * 3, 60)
    fed(ear, samples)
    tracemalloc.start()
    fed(ear, samples)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < samples.nbytes / 4


@pytest.mark.parametrize(
    ("phrase", "warning"), [("yo bob", "is short"), ("is it over", "common words"), (WAKE, None)]
)
def test_an_unsafe_phrase_gets_a_warning(phrase, warning, caplog):
    listener(phrase)
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize("phrase", ["", "?!", "a" * 100, 7, [None]])
def test_what_is_no_phrase_is_refused(phrase):
    with pytest.raises(EdgeSpecError, match="wake"):
        listener(phrase)


def test_the_devices_own_voice_and_its_echo_are_not_obeyed():
    ear, own = listener(None), audio("kitchen")
    with ear.speaking():
        assert events(ear, "timer", 1, own[:9000]) == []
    assert events(ear, own[9000:], 0.1, "timer", 1) == ["StartTimer"]


@pytest.mark.parametrize("sounds", [1, 4])
def test_a_voice_that_waited_in_the_microphones_queue_is_not_obeyed_either(clock, sounds):
    ear = listener(None)
    for _ in range(sounds):
        with ear.speaking():
            clock.seconds += 4 / sounds
    assert events(ear, 2, "kitchen", 3, "timer", 1) == ["StartTimer"]


def test_while_it_speaks_the_phrase_and_urgent_intents_count():
    ear = listener(at_once=["Stop"])
    with ear.speaking():
        assert events(ear, "kitchen", 1, "music", 1, "bruno", 1) == ["Stop", WAKE]
    assert events(ear, 1, "timer", 1, "music", 1) == ["StartTimer"]


@pytest.mark.parametrize("wake", [WAKE, None])
@pytest.mark.parametrize("wait", [1, 16])
def test_a_reply_needs_no_phrase_and_a_question_lapses(wake, wait):
    ear = listener(wake)
    ear.answering = question()
    assert ("StartTimer" in events(ear, wait, "yes", 1.5)) == (wait == 1)
    assert ear.answering is None


def test_two_commands_give_two_results():
    assert events(listener(None), "two", 1) == ["Stop", "SwitchLights"]


@pytest.mark.parametrize("wake", [WAKE, None])
def test_a_command_is_heard_over_talk_that_goes_on(wake):
    talk = np.concatenate([audio(name)[4000:-4000] for name in ("alarm", "door") * 4]) * 0.25
    spoken = audio(5, *["bruno", 0.5] * bool(wake), "timer")
    talk[: len(spoken)] += spoken
    (command,) = [h for h in fed(listener(wake), talk) if h.transcript.intent]
    assert command.transcript.intent.name == "StartTimer"
    assert command.end + command.latency_ms / 1e3 < len(talk) / 16_000 - 2


def test_the_speakers_own_soft_words_are_not_background():
    before, command = audio("denied")[:16_000] * 0.25, audio("kitchen")[4000:-4000]
    after = audio("alarm")[4000:] * 0.25
    for parts in ([before, command], [command, after]):
        assert "SwitchLights" not in events(listener(None), 1, *parts, 2)


def test_the_oven():
    files = [EXAMPLES / "oven" / name for name in ("oven.py", "synthetic-dialogue.flac")]
    lines = subprocess.check_output([sys.executable, *files], text=True)
    assert lines.splitlines() == [
        "(awake)",
        "Please give the minutes.",
        "Done: Timer {'minutes': 25}",
        "(awake)",
        "Did you say set the oven to 200 degrees?",
        "Done: Heat {'degrees': 200}",
    ]


def test_doubtful_commands_are_kept_for_the_owner_and_within_a_size(tmp_path, monkeypatch):
    careful = recognizer(grammar=EXAMPLE_GRAMMAR, caution=1)
    ear = Listener(careful, wake=WAKE, partials=False, keep_doubtful=tmp_path / "kept")
    assert events(ear, "kitchen", "bruno", "timer", 1, "bruno", "alarm", 1) == [
        WAKE,
        "confirm",
        WAKE,
        "reject",
    ]
    (clip,) = find_clips(tmp_path / "kept" / "doubtful.jsonl")
    assert (clip.text, clip.row["guess"]) == (None, "set a timer for 10 minutes")
    assert recognizer().transcribe(clip.path).text == "Set a timer for 10 minutes."
    modes = {each.stat().st_mode & 0o077 for each in tmp_path.rglob("*")}
    assert modes == {0} or sys.platform == "win32"
    monkeypatch.setattr(doubtful, "MOST_BYTES", 2 * clip.path.stat().st_size)
    assert events(ear, "bruno", "timer", 1) == [WAKE, "confirm"]
    assert len(list((tmp_path / "kept").iterdir())) == 2


def test_a_grammar_that_is_set_later_loses_no_audio():
    ear = Listener(recognizer(), partials=False)
    fed(ear, audio(2))
    ear.grammar = recognizer(grammar=EXAMPLE_GRAMMAR).grammar
    assert events(ear, "timer", 1) == ["StartTimer"]
