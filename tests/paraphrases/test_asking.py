"""From synthetic speech to a question, and from its "yes" to a wording that is known."""

import json
import subprocess
from dataclasses import replace

import pytest
from grammar_tools import EXAMPLE_GRAMMAR, example
from live_support import EDGE_SPEC, TINY, audio, pcm

from edge_spec import Alternative, EdgeSpecError, Intent, Recognizer, Stats, Transcript
from edge_spec.paraphrases import asking

TEN, TWENTY_FIVE = (Intent("StartTimer", {"minutes": n}) for n in (10, 25))
UNLISTED = "Give me ten minutes on the timer."


def started(paraphrases):
    return Recognizer("tiny", grammar=example(), threads=1, paraphrases=paraphrases)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "said.csv"


def test_a_confirmed_wording_is_known_after_a_restart_until_its_row_is_deleted(file):
    with started(file) as recognizer:
        asked = recognizer.transcribe(audio("unlisted"))
        assert (asked.verdict, asked.verdict_reason) == ("confirm", "paraphrase")
        assert (asked.intent, asked.alternatives[0].intent) == (None, TEN)
        assert asked.alternatives[0].text in asked.explanation and not file.exists()
        assert recognizer.transcribe(audio("yes"), answering=asked).intent == TEN
    with started(file) as recognizer:
        again = audio("unlisted-again")
        assert recognizer.transcribe(again).intent == TWENTY_FIVE
        assert recognizer.transcribe(again, paraphrases=False).intent is None
        file.write_text(file.read_text().splitlines()[0])
        assert recognizer.transcribe(again).verdict_reason == "paraphrase"


def test_only_a_final_yes_stores_a_wording(file):
    with started(file) as recognizer:
        asked = recognizer.transcribe(audio("unlisted"))
        recognizer.learn(asked)
        assert recognizer.transcribe(audio("cancel"), answering=asked).verdict_reason == "declined"
        assert recognizer.transcribe(audio("timer"), answering=asked).intent == TEN
        cut = replace(asked, verdict_reason="lost_start")
        assert recognizer.transcribe(audio("yes"), answering=cut).intent == TEN
        early = recognizer.transcribe(audio("yes"), answering=asked, learn=False)
        assert not file.exists()
        recognizer.learn(early)
    assert "[10](minutes)" in file.read_text()


def test_a_paraphrase_that_a_value_completes_still_needs_its_yes(file):
    with started(file) as recognizer:
        asked = recognizer.transcribe(audio("unlisted-no-value"))
        assert (asked.verdict, asked.missing) == ("reject", ["minutes"])
        whole = recognizer.transcribe(audio("number"), answering=asked)
        assert (whole.verdict, whole.verdict_reason, whole.intent) == (
            "confirm",
            "paraphrase",
            None,
        )
        assert recognizer.transcribe(audio("yes"), answering=whole).intent == TWENTY_FIVE
    assert not file.exists()


def test_an_accepted_command_does_not_wait_for_a_suggestion(monkeypatch):
    with started(True) as recognizer:
        monkeypatch.setattr(asking, "suggestions", None)
        assert recognizer.transcribe(audio("timer")).intent == TEN


def test_listen_hears_the_reply(file):
    command = [*EDGE_SPEC, "listen", *TINY, "--json", "--grammar", EXAMPLE_GRAMMAR, "--stdin"]
    sound = pcm(audio(0.5, "unlisted", 2, "yes", 2, "unlisted-again", 2))
    done = subprocess.run([*command, "--paraphrases", file], input=sound, capture_output=True)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    slots = [each["intent"] and each["intent"]["slots"] for each in results]
    assert slots == [None, TEN.slots, TWENTY_FIVE.slots], done.stderr


def reconsidered(text, verdict, reason, *alternatives, wake=()):
    judged = {"verdict": verdict, "verdict_reason": reason, "alternatives": list(alternatives)}
    result = Transcript(text, [], "en", 1.0, [], Stats(), free_text=text, **judged)
    return asking.Paraphraser(None, None).reconsidered(result, example(), None, wake)


@pytest.mark.parametrize(
    "reason", ["declined", "several_commands", "lost_start", "other_number", "other_name"]
)
def test_a_result_that_has_been_understood_or_distrusted_stays(reason):
    assert reconsidered(UNLISTED, "reject", "no_sentence").verdict_reason == "paraphrase"
    assert reconsidered(UNLISTED, "reject", reason).verdict_reason == reason


def test_a_doubted_sentence_stays_if_it_has_a_value_that_the_free_text_misspells():
    heard = Alternative("stop the music in the porch", Intent("Stop", {"room": "porch"}), 0.3)
    text = "Stop the music on the parch."
    assert reconsidered(text, "reject", "far_from_free_text").verdict_reason == "paraphrase"
    assert reconsidered(text, "confirm", "far_from_free_text", heard).alternatives == [heard]


def test_a_wake_phrase_is_no_part_of_the_wording():
    asked = reconsidered(f"Hey Brunno, {UNLISTED}", "reject", "no_sentence", wake=["hey bruno"])
    assert asked.wording.sentence == "Give me [10](minutes) minutes on the timer"


@pytest.mark.parametrize("given", [3, "", None])
def test_a_bad_setting_is_refused(given):
    with pytest.raises(EdgeSpecError, match="paraphrases must be"):
        started(given)
