"""Grammar search and its verdict, on real Whisper tiny."""

import json

import hassil
import numpy as np
import pytest
import yaml
from engine_tools import CORPUS, clip, recognizer
from grammar_tools import EXAMPLE_GRAMMAR, example, grammar, numbers
from live_support import EXAMPLE, TINY

from edge_spec import EdgeSpecError, Grammar, Intent, Recognizer
from edge_spec.cli.main import main

COMMANDS = {
    "kitchen": Intent("SwitchLights", {"state": "on", "room": "kitchen"}),
    "timer": Intent("StartTimer", {"minutes": 10}),
}


def heard(name, grammar, **settings):
    return recognizer(**settings).transcribe(clip(name), grammar=grammar)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"engine": "ctranslate2"},
        {"token_map": CORPUS, "mode": "guided"},
        {"token_map": CORPUS, "mode": "fast"},
        {"beam_size": 3, "timestamps": True, "word_timestamps": True},
    ],
    ids=str,
)
def test_a_command_is_accepted_as_the_templates_spell_it(name, settings):
    result = heard(name, example(), **settings)
    assert (result.verdict, result.intent) == ("accept", COMMANDS[name])
    assert result.free_text.lower().strip(".") == heard(name, None, **settings).text.lower().strip(
        "."
    )
    assert result.alternatives[0].text == result.text and result.alternatives[0].probability > 0.9
    templates = hassil.Intents.from_dict(yaml.safe_load((EXAMPLE / "grammar.yaml").read_bytes()))
    assert hassil.recognize(result.text, templates).intent.name == result.intent.name


@pytest.mark.parametrize("name", ["door", "alarm"])
def test_other_speech_is_rejected_and_keeps_its_free_text(name):
    result = heard(name, example())
    assert (result.verdict, result.intent) == ("reject", None)
    assert result.text == result.free_text == heard(name, None).text


@pytest.mark.parametrize(
    ("name", "near"),
    [
        ("kitchen", grammar("turn off the kitchen lights")),
        ("kitchen", grammar("turn on the {room} lights", room=["garden", "bedroom"])),
        ("kitchen", grammar("turn on")),
        ("timer", grammar("set a timer for {n} minutes", n=numbers(1, 9))),
        ("door", grammar("lock the front door")),
        ("door", grammar("unlock the front door and turn off the porch light")),
        ("door", grammar("{anything}", anything={"wildcard": True})),
    ],
)
def test_a_near_miss_is_not_accepted(name, near):
    result = heard(name, near)
    assert result.verdict != "accept" and result.intent is None
    assert result.alternatives or result.verdict_reason == "far_from_free_text"


def test_the_search_finds_a_name_that_whisper_spells_its_own_way():
    lights = grammar("turn on the {room} lights", room=["Kitchin", "garden"])
    assert not lights.match(heard("kitchen", None).text)
    assert heard("kitchen", lights).alternatives[0].intent.slots == {"room": "Kitchin"}


def test_two_meanings_of_the_same_words_are_asked_about():
    result = heard("kitchen", grammar(dict.fromkeys("AB", "turn on the kitchen lights")))
    assert (result.verdict, result.verdict_reason) == ("confirm", "other_meaning")
    assert sorted(each.intent.name for each in result.alternatives) == ["A", "B"]


def test_a_wildcard_keeps_the_free_words():
    wild = grammar("lock the {what} and turn off the porch light", what={"wildcard": True})
    assert heard("door", wild).intent == Intent("A", {"what": "front door"})


def test_a_wildcard_keeps_no_hyphen_of_a_word_that_was_broken_off():
    assert grammar("play {x}", x={"wildcard": True}).match("Play hip-hop-").slots == {
        "x": "hip-hop"
    }


def test_a_grammar_that_reads_a_sentence_in_too_many_ways_runs_out_of_budget():
    wild = grammar("lock ({w:a};{w:b};{w:c};{w:d};{w:e};{w:f})", w={"wildcard": True})
    result = heard("door", wild)
    assert (result.intent, result.verdict_reason) == (None, "out_of_budget")
    assert result.text == heard("door", None).text


def test_fast_mode_decodes_once_with_a_grammar():
    fast, exact = (heard("timer", example(), token_map=CORPUS, mode=m) for m in ("fast", "exact"))
    assert fast.stats.passes == exact.stats.passes


@pytest.mark.parametrize(
    ("inner", "caution", "verdict"),
    [("front", 0.9, "accept"), ("back", 0.9, "confirm"), ("front", {"Lock": 1}, "confirm")],
)
def test_a_delayed_command_must_be_a_command_and_pass_its_own_caution(inner, caution, verdict):
    sentences = {"Later": "{w:conversation_command} and turn off the porch light"}
    nested = grammar(sentences | {"Lock": f"lock the {inner} door"}, w={"wildcard": True})
    with Recognizer("tiny", grammar=nested, caution=caution) as careful:
        assert careful.transcribe(clip("door")).verdict == verdict


def test_caution_can_be_set_for_one_intent():
    with Recognizer("tiny", grammar=EXAMPLE_GRAMMAR, caution={"StartTimer": 1}) as careful:
        verdicts = [careful.transcribe(clip(name)).verdict for name in COMMANDS]
    assert verdicts == ["accept", "confirm"]
    with pytest.raises(EdgeSpecError, match="StartTimre"):
        Recognizer("tiny", grammar=example(), caution={"StartTimre": 0.99})


def test_a_prompt_does_not_sway_the_verdict():
    near, prompt = grammar("turn off the kitchen lights"), "Turn off the kitchen lights. " * 3
    prompted = recognizer().transcribe(clip("kitchen"), grammar=near, prompt=prompt)
    assert prompted.alternatives[0].gap == heard("kitchen", near).alternatives[0].gap


def test_the_grammar_drafts_what_it_forces():
    assert heard("timer", example()).stats.passes < len(heard("timer", None).tokens) / 2


def test_a_name_is_found_among_fifty_thousand():
    rooms = [f"store {n}" for n in range(50_000)] + ["kitchen"]
    assert heard("kitchen", example().with_lists(room=rooms)).intent == COMMANDS["kitchen"]


def test_silence_is_rejected_and_wrong_uses_are_errors():
    assert recognizer().transcribe(np.zeros(16_000, "f"), grammar=example()).verdict == "reject"
    with pytest.raises(EdgeSpecError, match="reference engine cannot search"):
        Recognizer("tiny", engine="reference", grammar=example())
    with pytest.raises(EdgeSpecError, match="grammar is in 'fr'"):
        heard("timer", Grammar("home-assistant", language="fr"))


def test_the_command_line_shows_why(capsys):
    main(["transcribe", *TINY, "--grammar", EXAMPLE_GRAMMAR, "--json", str(EXAMPLE / "door.flac")])
    shown = json.loads(capsys.readouterr().out)
    assert shown["verdict"] == "reject" and shown["verdict_reason"] and shown["intent"] is None
