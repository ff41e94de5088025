"""Which words of a free text are a command's."""

import random

import pytest
from grammar_tools import grammar, numbers

from edge_spec.commands.utterance import Utterance, opening_words
from edge_spec.grammar.grammar import network_of
from edge_spec.text.dialogue_words import dialogue_words

OVEN = network_of(
    grammar(
        {
            "Timer": "set a timer for {n:minutes} minute[s]",
            "Power": "turn the oven {state}",
            "Heat": "heat to {n:level} [{unit}]",
            "Drink": "a coffee [with {milk}] [and {sweet}]",
            "Note": "note {words}",
        },
        n=numbers(1, 120),
        state=["on", "off"],
        milk=["milk", "cream"],
        unit=["degrees"],
        sweet=["sugar"],
        words={"wildcard": True},
    )
)
ON, OFF = {"state": "on"}, {"state": "off"}


def read(text, **given):
    """The slots and the clause of each way to read the whole, and of each part."""
    words = [f" {word}" for word in text.split()]

    def meant(clause):
        found = OVEN.parse("".join(words[at] for at in clause.words).strip(), True)
        return found[0].intent.slots if found else None, clause

    paths = Utterance(words, OVEN.speech, lambda text: OVEN.parse(text, True)).paths(**given)
    return list(map(meant, paths.whole)), list(map(meant, paths.parts))


@pytest.mark.parametrize(
    ("text", "slots", "constructions"),
    [
        ("Turn the oven on.", ON, ""),
        ("Okay, turn the oven on, thanks.", ON, "filler"),
        ("Could you please turn the, um, oven off?", OFF, "filler"),
        ("T- turn the oven off.", OFF, "repeat"),
        ("Turn the, turn the oven off.", OFF, "repeat"),
        ("Hey Jarvis, turn the oven on.", ON, "wake"),
        ("Note thanks.", {"words": "thanks"}, ""),
        ("Set a timer for 10 minutes, no 20 minutes.", {"minutes": 20}, "repair"),
        ("Set a timer for 10 minutes, no, sorry, 20.", {"minutes": 20}, "repair"),
        ("Set a timer for 10, I mean 20 minutes.", {"minutes": 20}, "repair"),
        ("Heat to 40. No. 50 degrees.", {"level": 50, "unit": "degrees"}, "repair"),
        ("Turn the oven on, no, off.", OFF, "repair"),
        ("Turn the oven on, no, set a timer for 5 minutes.", {"minutes": 5}, "repair"),
    ],
)
def test_what_people_say_around_a_command(text, slots, constructions):
    (((found, clause),), parts) = read(text)
    assert (found, clause.constructions, parts) == (slots, set(constructions.split()), [])
    assert not clause.may_deny


@pytest.mark.parametrize(
    "text",
    [
        "Okay, nobody turn the oven off.",
        "Do- don't turn the oven on.",
        "Turn the oven on or turn the oven off.",
        "If it's cold, turn the oven on.",
        "A coffee with milk, no sugar.",
        "Turn the oven on, no, don't.",
        "Turn the oven on, no, on.",
        "Turn the oven on, no thanks.",
        "Turn the oven on. No. Note that.",
        "He told me no, turn the oven off.",
        "Set a timer for 20, 20 minutes.",
    ],
)
def test_words_that_could_change_the_meaning_stay(text):
    whole, parts = read(text)
    assert not any(slots for slots, _ in whole)
    assert not parts or not all(slots for slots, _ in parts)


def test_a_bare_no_before_a_listed_value_may_deny_it():
    (((slots, clause),), _) = read("A coffee with milk, no cream.")
    assert slots == {"milk": "cream"} and clause.may_deny


def test_two_commands_share_no_word_and_leave_only_the_joiner():
    _, ((first, one), (second, other)) = read(
        "Turn the oven on and then set a timer for 5 minutes."
    )
    assert (first, second) == (ON, {"minutes": 5})
    assert sorted((*one.words, *one.marks, *other.words)) == list(range(12))


@pytest.mark.parametrize(
    ("text", "count"), [("Okay, Naboo, turn", 2), ("Okay, now don't", 2), ("Never turn", 0)]
)
def test_a_denial_is_never_taken_for_part_of_a_wake_phrase(text, count):
    assert opening_words("okay nabu", [f" {word}" for word in text.split()])[1] == count


@pytest.mark.parametrize("seed", range(10))
def test_no_mix_of_fillers_and_joiners_hides_a_denial(seed):
    chance, own = random.Random(seed), dialogue_words("en")
    for _ in range(20):
        words = ["turn the oven on", *chance.sample(own.opening + own.anywhere + own.joining, 2)]
        words.append(chance.choice(["don't", "never", "do not", "unless", "not"]))
        chance.shuffle(words)
        whole, parts = read(" ".join(words))
        assert not any(slots for slots, _ in whole), words
        assert not parts or not all(slots for slots, _ in parts), words
