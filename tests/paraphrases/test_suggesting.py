"""`Grammar.suggest` and `check --log`, with the real models. A model wrote the requests."""

import json
from functools import cache

import numpy as np
import pytest
from grammar_tools import EXAMPLE_GRAMMAR, document, example, grammar, numbers

from edge_spec import EdgeSpecError, Grammar, Intent, storage
from edge_spec.checkpoints import hub
from edge_spec.cli.main import main
from edge_spec.paraphrases import encoder, multilingual
from edge_spec.paraphrases.evidence import Evidence
from edge_spec.paraphrases.suggesting import fitted


@cache
def home():
    return grammar(
        {
            "On": "turn on the [{room}] light[s]",
            "Off": "turn off the [{room}] light[s]",
            "Brighter": "(brighten|turn up) the [{room}] light[s]",
            "Dimmer": "(dim|turn down) the [{room}] light[s]",
            "Lock": "lock the door",
            "Unlock": "unlock the door",
            "Volume": "set the volume to {level}",
            "Timer": "set a timer for {minutes} minutes",
            "Train": "book a train from {city:origin} to {city:goal}",
            "Part": "look up part {code}",
            "Note": "take a note {words}",
            "Coffee": "make coffee",
        },
        room=["kitchen", "hall", "attic", "porch", {"in": "living room", "out": "lounge"}],
        city=["Paris", "Rome", "Oslo", "Bern", "Riga"],
        level=numbers(0, 100),
        minutes=numbers(1, 120),
        code={"code": "[A-Z]-[0-9]{3}"},
        words={"wildcard": True},
    )


@pytest.mark.parametrize(
    ("text", "name", "slots"),
    [
        ("Could you make it a bit brighter in here?", "Brighter", {}),
        ("the lights are too bright", "Dimmer", {}),
        ("I want the lights on in the living room", "On", {"room": "lounge"}),
        ("I want the lights off on the porch", "Off", {"room": "porch"}),
        ("get the door unlocked", "Unlock", {}),
        ("count down twenty five minutes on the timer", "Timer", {"minutes": 25}),
        ("I need one cup of coffee", "Coffee", {}),
        ("get me a train to Rome from Oslo", "Train", {"origin": "Oslo", "goal": "Rome"}),
        ("search for part B 417", "Part", {"code": "B-417"}),
    ],
)
def test_an_unlisted_wording_gets_the_grammars_sentence(text, name, slots):
    first, *others = home().suggest(text)
    assert home().match(text) is None
    assert first.intent == Intent(name, slots) == home().match(first.text)
    assert first.probability + sum(each.probability for each in others) <= 1


@pytest.mark.parametrize(
    "text",
    [
        "don't unlock the door",
        "Is the kitchen light on?",
        "I turned off the lights",
        "the hall light is off",
        "make coffee in the kitchen",  # each of these five would drop or change a value
        "dim the lights to 40 percent",
        "change the volume to two hundred",
        "set a timer for 5 hours",
        "raise the volume by ten",
        "write a note buy milk",
        "kill the lights and brew some coffee",
        "play some jazz",
        "",
        "lights on " * 60,
    ],
)
def test_what_is_no_such_order_gets_none(text):
    assert home().suggest(text) == []


def test_the_opposite_is_not_suggested_where_the_grammar_lacks_the_command():
    assert home().only("On", "Coffee").suggest("I want the lights off") == []


def test_a_value_that_was_not_said_is_missing():
    (first,) = home().only("Volume", "Coffee").suggest("change the volume to a new one")
    assert (first.text, first.intent) == ("set the volume to …", Intent("Volume", {}))


def test_a_question_may_mean_a_template_that_is_one():
    first = example().suggest("how warm is it in the bedroom")[0]
    assert first.intent == Intent("GetTemperature", {"room": "bedroom"})


def test_a_match_is_its_own_suggestion_and_a_changed_list_counts():
    assert [(a.text, a.probability) for a in home().suggest("Lock the door!")] == [
        ("lock the door", 1)
    ]
    changed = home().with_lists(room=["den", "shed", "loft", "barn", "yard"])
    assert changed.suggest("I want the shed lights off")[0].intent.slots == {"room": "shed"}


def test_rows_of_examples_are_evidence(tmp_path):
    rows = "intent,sentence\nScene,scene four\nCoffee,make coffee\n"
    (table := tmp_path / "rows.csv").write_text(rows)
    assert Grammar(table).suggest("it's time to watch a movie") == []
    table.write_text(rows + "Scene,let's watch a film\nScene,movie time\n")
    assert Grammar(table).suggest("it's time to watch a movie")[0].intent.name == "Scene"


def test_german_goes_through_the_multilingual_model():
    sentences = {"An": "schalte das Licht ein", "Aus": "schalte das Licht aus"}
    german = grammar(sentences | {"Kaffee": "koche Kaffee"}, language="de")
    assert german.suggest("bitte die Lampe ausmachen")[0].intent.name == "Aus"
    assert german.suggest("bitte die Lampe anmachen")[0].intent.name == "An"
    assert german.suggest("mach die Lampe nicht aus") == german.suggest("spiel Jazz") == []


def test_the_multilingual_pieces_are_those_of_the_models_own_tokenizer():
    from tokenizers import Tokenizer

    encoder.encoder(encoder.MULTILINGUAL)
    (folder,) = storage.cache_folder().glob("paraphrases/sentence-transformers*-1")
    ours = multilingual.Vocabulary(folder)
    theirs = Tokenizer.from_file(str(hub.fetch(multilingual.REPOSITORY, "tokenizer.json")))
    for text in ("küchenlicht auf 50 prozent", "éteins l'éclairage", "¿apaga la lámpara"):
        assert ours.ids(text) == theirs.encode(text).ids


def test_vectors_are_kept_for_the_next_start_and_a_damaged_store_is_survived(tmp_path, monkeypatch):
    model = encoder.encoder(encoder.ENGLISH)
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path))
    first = model.kept_vectors(["lights on"])
    with monkeypatch.context() as patch:
        patch.setattr(model, "_session", None)
        assert np.array_equal(model.kept_vectors(["lights on"]), first)
    next(tmp_path.glob("paraphrases/*.sqlite")).write_bytes(b"damaged" * 99)
    assert np.array_equal(model.kept_vectors(["lights on"]), first)


def test_every_feature_has_a_fitted_weight():
    assert [tuple(each["weights"]) for each in fitted().values()] == [Evidence._fields] * 2


def test_bad_input_is_refused():
    with pytest.raises(EdgeSpecError, match="Only text"):
        home().suggest(None)
    with pytest.raises(EdgeSpecError, match="cannot tell a denial"):
        Grammar(document("sytytä valo", language="fi")).suggest("valo päälle")


def test_check_groups_a_log_under_the_suggested_intents(tmp_path, capsys):
    lines = ["stop the music", "I need a ten minute timer", "i need a ten minute timer.", "", "hi"]
    (log := tmp_path / "log.txt").write_text("\r\n".join(lines), "utf-16")
    command = ["check", EXAMPLE_GRAMMAR, "--log", str(log)]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)["log"]
    assert (report["share"], [row["text"] for row in report["unlike"]]) == (0.25, ["hi"])
    assert [row["count"] for row in report["suggested"]["StartTimer"]] == [2]
    main(command)
    assert "1 of 4 requests match (25%).\n\nThese may mean StartTimer:" in capsys.readouterr().out
    log.write_text("\n")
    assert main(command) and "has no requests" in capsys.readouterr().err
