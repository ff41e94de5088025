"""A table of examples means what its rows mean."""

import csv
import re
from itertools import pairwise, product
from random import Random

import pytest

from edge_spec import Grammar
from edge_spec.grammar.expressions import Choice, Series, Term
from edge_spec.grammar.grammar import network_of


def table(tmp_path, rows):
    with (path := tmp_path / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["intent", "sentence"], *(["Do", row] for row in rows)])
    return Grammar(path)


TABLES = {
    "the word before decides": (
        ["a bagel with [jam](add)", "a bagel without [salt](omit)"]
        + ["a bagel with [ham](add) but no [egg](omit)"],
        {
            "a bagel with jam but no salt": {"add": "jam", "omit": "salt"},
            "a bagel without ham": None,
            "a bagel with salt": None,
        },
    ),
    "the word after decides": (
        ["set [20](heat) degrees", "make it [40](damp) percent", "make it [40](heat) degrees"],
        {"make it 40 percent": {"damp": 40}, "set 40 degrees": {"heat": 40}, "set 40": None},
    ),
    "a word far before decides": (
        ["set the heat in the [hall](room) to [20](heat)", "set the heat in the [den](room)"]
        + ["set the damp in the [den](room) to [40](damp)"]
        + ["set the heat in the [den](room) to [21](heat) and the damp to [50](damp)"],
        {
            "set the heat in the den to 20": {"room": "den", "heat": 20},
            "set the heat in the den to 40": None,
            "set the damp in the den to 20": None,
        },
    ),
    "a short row gains no number": (
        ["raise the heat in the [hall](room)", "set the damp in the [den](room) to [40](damp)"],
        {"raise the heat in the den": {"room": "den"}, "raise the heat in the den to 40": None},
    ),
    "a word in the middle decides": (
        ["from [Rome](city) leave on [Monday](day) at [noon](out)", "from [Oslo](city)"]
        + ["from [Oslo](city) return on [Friday](day) at [dusk](back)"],
        {
            "from Oslo leave on Friday at noon": {"city": "Oslo", "day": "Friday", "out": "noon"},
            "from Oslo leave on Friday at dusk": None,
        },
    ),
    "a word far after decides": (
        ["[20](heat) in the [hall](room) for heating", "[40](damp) in the [den](room)"],
        {
            "40 in the hall": {"damp": 40, "room": "hall"},
            "40 in the hall for heating": None,
            "20 in the hall": None,
        },
    ),
    "the verb follows": (
        ["[hall](room) [fan](thing) off", "turn off the [den](room) [lamp](thing)"],
        {"den fan off": {"room": "den", "thing": "fan"}, "den fan": None},
    ),
    "the verb is in the middle": (
        ["[hall](room) [fan](thing) off [now](when)", "stop [den](room) [tv](thing) [soon](when)"],
        {"stop den fan now": {"room": "den", "thing": "fan", "when": "now"}, "den fan now": None},
    ),
    "a row goes on as a longer one does": (
        ["can I get a [large](size) [latte](drink)?"]
        + ["I want a [small](size) [mocha](drink) with [cream](milk)"],
        {
            "can I get a small latte with cream": {
                "size": "small",
                "drink": "latte",
                "milk": "cream",
            }
        },
    ),
    "a role is the slot, and its entity has the values": (
        [
            'fly from [Rome]{"entity": "city", "role": "origin"} '
            'to [Oslo]{"entity": "city", "role": "end-city"}'
        ]
        + ['fly to [Bern]{"entity": "city", "role": "end-city"}'],
        {
            "fly from Oslo to Rome": {"origin": "Oslo", "end-city": "Rome"},
            "fly to Rome": {"end-city": "Rome"},
            "fly from Rome": None,
        },
    ),
    "a name has a hyphen, and a value is zero": (
        ['fan [off]{"entity": "fan-speed", "value": 0}', "fan [high](fan-speed:3)"],
        {"fan off": {"fan-speed": 0}, "fan high": {"fan-speed": 3}},
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_sentence_has_the_slots_that_the_rows_give_it(tmp_path, name):
    rows, meant = TABLES[name]
    match = table(tmp_path, rows).match
    assert {text: (found := match(text)) and found.slots for text in meant} == meant


def ways(part):
    """Every way to say an expression, as words and "{slots}"."""
    if isinstance(part, Term):
        return [(f"{{{part.slot}}}" if part.slot else part.reader.example(0),)]
    if isinstance(part, Choice):
        return [way for item in part.items for way in ways(item)]
    items = part.items if isinstance(part, Series) else ()
    return [sum(each, ()) for each in product(*map(ways, items))]


def cut(sentence):
    """The slots, and the words before, between and after them."""
    parts = [each.strip() for each in re.split(r"\{(\w+)}", sentence)]
    return parts[1::2], parts[::2]


def sides(sentence):
    slots, words = cut(sentence)
    around = zip(slots, pairwise(words), strict=True)
    return {(slot, *side) for slot, pair in around for side in enumerate(pair)}


def drawn(chance):
    """Few words and slots, so that rows have much in common."""
    phrases = ["", "", "set", "set the", "off", "with", "without", "to", "light off"]
    phrases = chance.sample(phrases, chance.randint(2, 6))
    for _ in range(chance.randint(2, 9)):
        slots = chance.sample(["red", "blue", "green", "pink"], chance.randint(1, 3))
        said = [f"{chance.choice(phrases)} {{{slot}}}" for slot in slots]
        yield " ".join(" ".join([*said, chance.choice(phrases)]).split())


def test_a_slot_comes_only_with_the_words_of_its_rows_and_no_row_loses_its_verb(tmp_path):
    new = 0
    for seed in range(400):
        rows = list(drawn(Random(seed)))
        made = table(tmp_path, [re.sub(r"\{(\w+)}", r"[\1ish](\1)", row) for row in rows])
        sentences = {" ".join(w) for s in network_of(made).sentences for w in ways(s.expression)}
        beside = set().union(*map(sides, rows))
        assert sentences >= set(rows), seed
        for sentence in sentences:
            assert sides(sentence) <= beside, (seed, sentence)
            has = {"", *cut(sentence)[1]}
            assert any(has >= set(cut(row)[1]) for row in rows), (seed, sentence)
        new += len(sentences - set(rows))
    assert new > 400  # or the rows alone would pass


def test_a_table_with_too_many_combinations_keeps_its_rows(tmp_path):
    chance, names = Random(0), [f"slot{letter}" for letter in "abcdefghijkl"]
    orders = [chance.sample(names, 4) for _ in range(100)]
    rows = ["go " + " ".join(f"[{name}]({name})" for name in order) for order in orders]
    made = table(tmp_path, rows)
    assert all(list(made.match("go " + " ".join(order)).slots) == order for order in orders)
    assert len(network_of(made).sentences) <= len(rows)
