"""`Grammar.match`: the syntax, spelling, numbers, codes, and lists that change."""

import pytest
from grammar_tools import document, grammar, numbers

from edge_spec import EdgeSpecError, Grammar, Intent
from edge_spec.grammar.grammar import network_of


def value(body, text, language="en"):
    found = grammar("{x}", language, x=body).match(text)
    return found and found.slots["x"]


@pytest.mark.parametrize(
    ("language", "listed", "text"),
    [
        ("en", "Mum's lamp", "MUMS LAMP!"),
        ("en", "living room", "Living-room"),
        ("en", "twelve ounce", "12 oz."),
        ("en", "room 101", "room one hundred and one"),
        ("en", "fifty percent", "50%"),
        ("fr", "Rez-de-chaussée", "rez de chaussee"),
        ("de", "Wohnzimmerlicht", "Wohnzimmer Licht"),
        ("de", "Straße", "strasse"),
        ("ru", "ёлка", "Елка"),
        ("zh", "客厅灯", "客廳燈。"),
    ],
)
def test_spelling_never_decides(language, listed, text):
    assert value([listed, "other"], text, language) == listed


def test_an_accent_counts_where_it_alone_tells_two_entries_apart():
    assert [value(["côte", "côté"], text, "fr") for text in ("Côté.", "côte")] == ["côté", "côte"]


@pytest.mark.parametrize(
    ("body", "text", "number"),
    [
        (numbers(0, 200), "a hundred and ten", 110),
        (numbers(0, 99), "4.5", None),
        (numbers(0, 99), "point five", None),
        (numbers(0, 99), "-5", None),
        (numbers(0, 99), "one hundred", None),
        (numbers(0, 9), "fourteen", None),
        (numbers(-20, 20), "minus five", -5),
        (numbers(0, 9, fractions="tenths"), "point five", 0.5),
        (numbers(0, 9, fractions="halves"), "two and a half", 2.5),
        (numbers(0, 9, fractions="halves"), "2.3", None),
        (numbers(0, 100, step=10), "35", None),
        (numbers(0, 100, multiplier=0.01), "fifty", 0.5),
        (numbers(0, 10**6), "nine hundred thousand and twelve", 900_012),
        (numbers(0, 10**6), "1,000,000", 10**6),
    ],
)
def test_numbers_as_people_say_them(body, text, number):
    found = value(body, text)
    assert (found, type(found)) == (number, type(number))


@pytest.mark.parametrize("body", [{"code": "[A-Z]-[0-9]{4}"}, ["A-4471", "D-4471", "A-4071"]])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("A4471", "A-4471"),
        ("Delta 4-4-7-1", "D-4471"),
        ("alpha dash double four seven one", "A-4471"),
        ("A forty-four seventy-one", "A-4471"),
        ("A four oh seven one", "A-4071"),
        ("A 447", None),
    ],
)
def test_codes_as_people_say_them(body, text, code):
    assert value(body, text) == code


def test_a_word_is_no_code():
    serials = grammar("serial {serial}", serial={"code": "[A-Z0-9]{4,16}"})
    assert serials.match("Serial killers are scary") is None
    assert serials.match("Serial Bravo Delta 407").slots == {"serial": "BD407"}


def test_a_listed_value_wins_over_a_wildcard():
    sentences = {"Any": "play {query}", "Station": "play {station}"}
    music = grammar(sentences, query={"wildcard": True}, station=["radio one"])
    assert music.match("Play Radio 1.") == Intent("Station", {"station": "radio one"})
    assert music.match("Play Blue Train.") == Intent("Any", {"query": "Blue Train"})


def test_a_permutation_of_nine_is_never_written_out():
    words = "the kitchen lights please now all again upstairs slowly".split()
    permuted = grammar(f"turn on ({';'.join(f'[{word}]' for word in words)})")
    assert permuted.match("turn on " + " ".join(reversed(words)))
    assert not permuted.match("turn on now now")
    assert permuted._network._automaton.size < 50_000


def test_with_lists_takes_literal_names_and_changes_no_other_grammar():
    first = grammar({"Pick": "pick {product}", "Stop": "stop"}, product=["hex bolt"])
    second = first.with_lists(product={"(a|b) <c>": [], "Knipex": ["nip ex"]})
    assert second.match("pick a b c").slots == {"product": "(a|b) <c>"}
    assert second.match("pick nip ex").slots == {"product": "Knipex"}
    assert not second.match("pick a") and not second.match("pick hex bolt")
    assert first.match("pick hex bolt") and not first.match("pick Knipex")
    assert second.only("Stop").intents == ["Stop"] and not second.only("Stop").match("pick Knipex")
    assert first.with_lists(product=[]).intents == ["Stop"]


@pytest.mark.parametrize(
    "change", [lambda g: g.only("B"), lambda g: g.with_lists(y=[]), lambda g: g.with_lists(x="ab")]
)
def test_a_mistaken_change_is_refused(change):
    with pytest.raises(EdgeSpecError):
        change(grammar("{x}", x=["a"]))


@pytest.mark.parametrize(
    ("sentences", "warning"),
    [
        ({"A": "go {where}", "B": "stop"}, "{where}, which they do not define"),
        ({"A": "go {where}", "B": "stop"}, "A can never be reached"),
        ({"A": "[please] stop", "B": "stop"}, "'stop' means both A and B"),
    ],
)
def test_loading_tells_the_author(sentences, warning):
    assert warning in " ".join(grammar(sentences).warnings)
    assert not grammar({"A": "go {where}", "B": "stop"}, where=[]).warnings


def test_home_assistants_kinds_of_device_tell_open_from_close():
    names = {"lists": {"name": {"values": [{"in": "persiana", "context": {"domain": "cover"}}]}}}
    home = Grammar("home-assistant", names, language="es")
    intents = [home.match(f"{verb} la persiana").name for verb in ("abre", "cierra")]
    assert intents == ["HassTurnOn", "HassTurnOff"]


def test_regional_variants_stay_apart():
    variants = document({"A": "licht an"}, "de"), document({"B": "liecht aa"}, "de-CH")
    assert Grammar(*variants, language="de").intents == ["A"]
    assert "B" in Grammar(*variants, language="de-CH").intents
    for language in ("no", "zh", "it-IT"):
        assert "HassGetCurrentTime" in Grammar("home-assistant", language=language).intents


def test_a_checkout_of_the_source_layout(tmp_path):
    files = {
        "intents.yaml": "HassTurnOn: {slot_combinations: {}}",
        "sentences/en/HassTurnOn/name.yaml": "{language: en, data: [{sentences: ['open {name}'], "
        "name_domains: [cover]}]}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    kinds = {"blind": "cover", "lamp": "light"}
    home = Grammar(tmp_path).with_lists(
        name=[{"in": name, "context": {"domain": kind}} for name, kind in kinds.items()]
    )
    assert home.match("open blind").name == "HassTurnOn" and not home.match("open lamp")


@pytest.mark.parametrize(
    ("units", "text", "unit"),
    [
        (["mm"], "2.8 mm/s", None),
        (["millimeter"], "2.8mm / s", None),
        (["ms"], "2.8 m/s", None),
        (["ml", "mg"], "2.8 mg/l", None),
        (["mm", "mm/s"], "2.8 mm/s", "mm/s"),
        (["ms", "m/s"], "2.8 m/s", "m/s"),
        (["mm"], "2.8 millimeters", "mm"),
        (["AC"], "2.8 A/C", "AC"),
    ],
)
def test_a_rate_is_not_its_unit(units, text, unit):
    made = grammar("it is {n} {unit}[s]", n=numbers(0, 9, fractions="tenths"), unit=units)
    found = made.match(f"It is {text}.")
    assert (found and found.slots["unit"]) == unit


def test_codes_of_one_length_share_their_states_and_keep_their_values():
    given = grammar("part {code}", code={"code": "[A-Z]{2}[0-9]{3}"})
    start = network_of(given).start()
    assert start.after("part AB #1") is start.after("part XY #7") is not None
    assert given.match("part XY seven one two").slots == {"code": "XY712"}
