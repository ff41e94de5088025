"""The gate, which accepts a clear command on the head's word alone, and the decoder's primer."""

import re

import pytest
from engine_tools import base, recognizer, tokenizer
from grammar_tools import example, grammar, numbers
from live_support import SENTENCES, audio

from bench import second_thoughts
from edge_spec import Grammar
from edge_spec.commands.primer import primer_of
from edge_spec.grammar.grammar import network_of
from edge_spec.grammar.tokens import Spelling
from edge_spec.text.symbols import alphabet
from edge_spec.whisper.session import MOST_PRIMER_TOKENS
from edge_spec.whisper.vocabulary import Candidates

CLEAR = "kitchen"


def heard(*names, given=None, settings=None, **more):
    own = base(**settings or {})
    return own.transcribe(audio(*names), grammar=given or example(), **more)


def test_a_clear_command_needs_no_pass_of_the_decoder():
    gated, decoded = heard(CLEAR), heard(CLEAR, settings={"gate": False})
    assert (gated.stats.ended_by, gated.stats.passes, gated.verdict) == ("ctc_gate", 0, "accept")
    assert gated.free_text == gated.text == tokenizer().decode(gated.tokens).strip()
    assert decoded.stats.passes and (decoded.intent, decoded.text) == (gated.intent, gated.text)


def test_the_gate_stays_shut_for_what_only_the_decoder_gives():
    timed = heard(CLEAR, word_timestamps=True)
    assert timed.stats.passes and timed.segments[0].words
    asked = heard(CLEAR, settings={"caution": 1})
    assert asked.stats.passes and asked.verdict == "confirm"
    free = heard(CLEAR, given=grammar("turn on the {room} lights", room={"wildcard": True}))
    assert free.stats.passes and free.alternatives[0].intent.slots == {"room": "kitchen"}


@pytest.mark.parametrize("names", [("do-not", CLEAR), (CLEAR, "cancel"), ("denied",), ("two",)])
def test_other_words_beside_a_command_shut_the_gate(names):
    result = heard(*names)
    assert result.stats.passes and not result.intent


def test_a_primer_has_the_grammars_rare_words_and_follows_its_lists():
    def primer(given):
        return primer_of(network_of(given), Spelling(tokenizer(), alphabet("en")))

    first = grammar("feed {pet}", pet=["Kwiznook", "Rex"])
    assert "Kwiznook" in tokenizer().decode(primer(first))
    changed = primer(first.with_lists(pet=[f"Pet {n}" for n in range(500)]))
    assert "Kwiznook" not in tokenizer().decode(changed) and len(changed) <= MOST_PRIMER_TOKENS
    assert not primer(Grammar("home-assistant", language="en"))


def test_a_primer_does_not_put_its_own_words_in_the_free_text():
    result = heard(CLEAR, given=grammar("turn on the {room} lights", room=["kitten", "chicken"]))
    assert "kitchen" in result.free_text and not result.intent


def test_a_long_list_leaves_the_primer_room_for_fixed_words_and_numbers():
    names = [f"{first}{second}nook" for first in "BDFGKLMPRSTVZ" for second in "aeiou"]
    sentences = {"Pick": "pick {name}", "Set": "torque {n} newton meters"}
    given = grammar(sentences, name=names, n=numbers(1, 9))
    text = tokenizer().decode(primer_of(network_of(given), Spelling(tokenizer(), alphabet("en"))))
    assert re.search(r"Torque \d newton meters\.", text) and "nook" in text


def test_a_primer_does_not_swallow_a_denial():
    result = heard("quick-denial", given=Grammar(second_thoughts.GRAMMAR))
    assert not result.intent and not result.free_text.startswith("Switch")


def test_a_primed_decoder_does_not_go_on_with_its_list(monkeypatch):
    """Here it would never end by itself, and each copy would be a command."""
    (start, *_), best = tokenizer().encode(" Turn"), Candidates.best
    monkeypatch.setattr(
        Candidates,
        "best",
        lambda own: (start, -1.0) if best(own)[0] == tokenizer().end else best(own),
    )
    result = heard(CLEAR, settings={"gate": False})
    assert result.free_text.lower().count("kitchen") == 1 and not result.parts


@pytest.mark.parametrize("model", [recognizer, base])
@pytest.mark.parametrize(
    ("name", "word"), [("timer", "timer"), ("music", "music"), ("alarm", "wake")]
)
def test_a_primer_of_short_sentences_does_not_take_the_place_of_the_speech(model, name, word):
    result = model(gate=False).transcribe(audio(name), grammar=Grammar(SENTENCES))
    assert word in result.free_text.lower()
