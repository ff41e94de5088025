"""Home Assistant gives the text that we send the meaning that we gave it."""

import random
import re

import hassil
import home_assistant_intents as package
import pytest

from edge_spec import Grammar, Intent
from edge_spec.grammar.checks import example
from edge_spec.grammar.grammar import network_of
from edge_spec.grammar.triggers import TRIGGER, trigger_source
from edge_spec.text.languages import NAMES, family

DOMAINS = "light switch fan cover lock climate media_player vacuum scene script todo sensor valve"
NAMED = [
    {"in": f"Zorb{chr(97 + n)}x", "context": {"domain": domain}}
    for n, domain in enumerate(DOMAINS.split())
]
LISTS = {"name": {"values": NAMED}, "area": {"values": ["Quimby"]}, "floor": {"values": ["Vexley"]}}
HERE = {"area": {"value": "here", "text": "here"}}


def theirs(language, custom=(), triggers=()):
    """What its default agent does with a text: a trigger, or else the best sentence."""
    document = package.get_intents(language)
    document["lists"] |= LISTS
    for name, sentence in dict(custom).items():
        document["intents"][name] = {"data": [{"sentences": [sentence], "metadata": {"own": True}}]}
    intents = hassil.Intents.from_dict(document)
    own = {each: {"data": [{"sentences": [each]}]} for each in triggers}
    wild = {"name": {"wildcard": True}}
    automations = hassil.Intents.from_dict({"language": language, "intents": own, "lists": wild})
    ranking = {"best_metadata_key": "own", "best_slot_name": "name", "language": language}

    def meaning(text):
        if found := hassil.recognize(text, automations):
            return Intent(TRIGGER, slots(found) | {"trigger": found.intent.name})
        found = hassil.recognize_best(text, intents, intent_context=HERE, **ranking)
        return found and Intent(found.intent.name, slots(found))

    def slots(found):
        return {name: each.value for name, each in found.entities.items() if each.value != "here"}

    return meaning


def plain(intent):
    """Home Assistant takes an Arabic or Hebrew prefix off a wildcard's word, and we do not."""
    values = (
        re.sub(r"\w+(?=something)", "", v.strip()) if isinstance(v, str) else v
        for v in intent.slots.values()
    )
    return intent.name, dict(zip(intent.slots, values, strict=True))


@pytest.mark.parametrize("language", [t for t in package.get_languages() if family(t) in NAMES])
def test_sentences_drawn_from_every_language(language):
    network = network_of(Grammar("home-assistant", {"lists": LISTS}, language=language))
    chance, meaning, wrong = random.Random(language), theirs(language), []
    for _ in range(12):
        text = example(chance.choice(network.sentences).expression, chance)
        found = network.parse(text, spoken=True)
        if len(found) == 1:  # several are never accepted
            their = meaning(found[0].text)
            if not their or plain(their) != plain(found[0].intent):
                wrong.append((text, found[0].text, found[0].intent, their))
    assert not wrong, "\n".join(map(str, wrong))


CUSTOM = {"Bedtime": "turn off the {area} lights", "Anything": "start {name}"}
TRIGGERS = ["please pause the Zorbgx", "turn on [the] Zorbax", "call {name}", "count to {1..9:n}"]


@pytest.mark.parametrize(
    ("said", "intent"),
    [
        ("Please, pause the Zorbgx.", TRIGGER),
        ("Pause the Zorbgx.", "HassMediaPause"),
        ("Could you pause the Zorbgx?", "HassMediaPause"),
        ("Turn on Zorbax, please.", TRIGGER),
        ("Turn on the Zorbbx, please.", "HassTurnOn"),
        ("Call my aunt.", TRIGGER),
        ("Count to seven.", TRIGGER),
        ("Turn off the Quimby lights.", "Bedtime"),
        ("Start Zorbhx.", "Anything"),
        ("Play some jazz, please.", "HassMediaSearchAndPlay"),
    ],
)
def test_triggers_come_first_and_then_custom_sentences(said, intent):
    custom = {name: {"data": [{"sentences": [text]}]} for name, text in CUSTOM.items()}
    sources = {"intents": custom, "lists": LISTS}, trigger_source([*TRIGGERS, "{all}", "a (b"])
    (ours,) = network_of(Grammar("home-assistant", *sources)).parse(said, spoken=True)
    assert ours.intent.name == intent
    assert plain(theirs("en", CUSTOM, TRIGGERS)(ours.text)) == plain(ours.intent)


def test_a_built_in_sentence_keeps_its_skip_words_for_a_trigger_that_we_do_not_know():
    grammar = network_of(Grammar("home-assistant", {"lists": LISTS}))
    assert grammar.parse("Please, pause the Zorbgx.")[0].text == "please pause the Zorbgx"
