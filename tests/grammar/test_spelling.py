"""Texts as Whisper spells them, matched against templates that spell them otherwise."""

import pytest
from live_support import SENTENCES

from edge_spec import EdgeSpecError, Grammar, Intent


@pytest.fixture(scope="module")
def matcher(tmp_path_factory):
    file = tmp_path_factory.mktemp("intents") / "more.yaml"
    file.write_text("""
intents:
  Order: {data: [{sentences: ["a {size} latte"]}]}
  Dim: {data: [{sentences: ["dim lamp 2 to {0..100:level} percent"], inferred_domain: light}]}
  Heat: {data: [{sentences: ["set it to {degrees} degrees"]}]}
lists: {size: {values: [twelve ounce]}, degrees: {range: {from: -10, to: 30}}}
""")
    return Grammar(SENTENCES, file)


@pytest.mark.parametrize(
    ("text", "name", "slots"),
    [
        (
            "Turn the living-room lights off!",
            "SwitchLights",
            {"room": "living room", "state": "off"},
        ),
        ('"Set a timer for twenty-five minutes."', "StartTimer", {"minutes": 25}),
        ("A 12-ounce latte.", "Order", {"size": "twelve ounce"}),
        ("A 12oz latte.", "Order", {"size": "twelve ounce"}),
        ("Dim lamp two to 50%.", "Dim", {"level": 50, "domain": "light"}),
        ("Set it to -5°.", "Heat", {"degrees": -5}),
    ],
)
def test_intents_match_whispers_spelling(matcher, text, name, slots):
    assert matcher.match(text) == Intent(name, slots)


@pytest.mark.parametrize(
    "text", ["", "Don't turn on the kitchen lights.", "Set a timer for 500 minutes.", "a " * 999]
)
def test_other_text_has_no_intent(matcher, text):
    assert matcher.match(text) is None


@pytest.mark.parametrize(
    ("templates", "cause"),
    [
        ("{intents: {A: {data: [{sentences: [<a>]}]}}, expansion_rules: {a: x <a>}}", "itself"),
        ("lists: {a: {values: [b]}}", "no intent"),
    ],
)
def test_faulty_templates_are_refused_before_any_command(tmp_path, templates, cause):
    (tmp_path / "t.yaml").write_text(templates)
    with pytest.raises(EdgeSpecError, match=cause):
        Grammar(tmp_path)
