"""Decimals, ordinals, units and prices, however they are said or written."""

from decimal import Decimal
from random import Random
from typing import Annotated

import pytest
from annotated_types import Ge, Gt, Interval, Lt, MultipleOf, Predicate
from grammar_tools import grammar, numbers

from edge_spec import Commands, EdgeSpecError
from edge_spec.grammar.grammar import network_of
from edge_spec.grammar.missing_slots import incomplete
from edge_spec.text.numbers import ordinals, spellings
from edge_spec.text.spoken import speech

# The decimal mark, the mark of thousands, and the words for a point and a minus.
WAYS = {
    "en": (".", ",", "point", "minus"),
    "de": (",", ".", "Komma", "minus"),
    "fr": (",", ".", "virgule", "moins"),
    "es": (",", ".", "coma", "menos"),
}


def values(made, text, slot="x"):
    return [each.intent.slots[slot] for each in network_of(made).parse(text, spoken=True)]


def forms(number, language):
    mark, group, point, minus = WAYS[language]
    whole, _, fraction = f"{abs(number):f}".partition(".")

    def said(figures):
        return spellings(int(figures), language)[0]

    written, spoken = {whole, f"{int(whole):,}".replace(",", group)}, {said(whole)}
    for digits in {fraction, fraction.rstrip("0")} - {""}:
        singly, size = " ".join(map(said, digits)), digits.lstrip("0")
        ends = {singly, singly.replace("zero", "oh"), digits}
        if 0 < len(size) <= 3:
            ends.add(" ".join([*map(said, digits[: -len(size)]), said(size)]))
        starts = {said(whole), whole, *[""] * (whole == "0")}
        spoken |= {f"{start} {point} {end}" for start in starts for end in ends}
        written |= {each + mark + digits for each in (whole, f"{int(whole):,}".replace(",", group))}
        written |= {f"{whole}{group}{digits}"} if len(digits) != 3 else set()
        written |= {f".{digits}"} if whole == "0" and language == "en" else set()
    if fraction.strip("0"):
        written, spoken = {w for w in written if w != whole}, spoken - {said(whole)}
        written.discard(f"{int(whole):,}".replace(",", group))
    if number >= 0:
        return written | spoken
    return {f"-{each}" for each in written} | {f"{minus} {each}" for each in written | spoken}


@pytest.mark.parametrize("language", WAYS)
def test_each_form_gives_its_own_value_and_only_in_a_range_that_has_it(language):
    random, tried = Random(language), 0
    for _ in range(12):
        unit = Decimal(10) ** -random.randint(0, 4)
        step, first = unit * random.choice([1, 1, 2, 5, 25]), unit * random.randint(-3000, 300)
        count = random.choice([9, 400, 10**4, 10**6])
        last = first + count * step
        made = grammar("is {x}", language, x=numbers(float(first), float(last), step=float(step)))
        inside = [first + step * random.randint(0, count) for _ in range(5)]
        near = [first - step, last + step, inside[0] + unit, -inside[1], inside[2] + unit / 10]
        for number in (first, last, *inside, *near, unit * random.randint(0, 99)):
            is_held = first <= number <= last and not (number - first) % step
            exact = number.quantize(unit) if not number % unit else number
            for text in forms(exact, language):
                assert values(made, f"Is {text}.") == [float(number)] * is_held, (text, first, step)
                tried += is_held
    assert tried > 400


@pytest.mark.parametrize("language", ["en", "de", "fr", "es"])
def test_each_ordinal_gives_its_own_value(language):
    made = grammar("{x}", language, x=numbers(1, 120, ordinal=True))
    for n in range(123):
        english = "th" if n % 100 // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
        end = {"en": english, "de": ".", "fr": "er" if n == 1 else "ème", "es": "º"}[language]
        for text in (*ordinals(n, language), spellings(n, language)[0], str(n), f"{n}{end}"):
            assert values(made, text) == [n] * (1 <= n <= 120), text


FINE = numbers(-5, 5000, step=0.001)


@pytest.mark.parametrize(
    ("language", "body", "text", "value"),
    [
        ("en", FINE, "4.225", 4.225),
        ("en", FINE, "4,225", 4225.0),
        ("de", FINE, "4.225", 4225.0),
        ("de", FINE, "4,225", 4.225),
        ("en", numbers(0, 5000), "4.225", None),
        ("en", numbers(0, 5000), "1.000", None),
        ("en", FINE, "oh point oh five", 0.05),
        ("en", FINE, "plus two and a half", 2.5),
        ("en", FINE, "one twenty point five", 120.5),
        ("en", FINE, "four twenty-five", None),
        ("en", FINE, "four point", None),
        ("en", FINE, "1.2.3", None),
        ("en", numbers(0, 5000), "three fifty", 350),
        ("en", numbers(0, 5000), "fifteen hundred", 1500),
        ("en", numbers(1900, 1999), "nineteen oh five", 1905),
        ("en", numbers(0, 5000), "three five", None),
        ("en", numbers(1, 31), "3rd", None),
        ("en", [{"in": "twenty first", "out": 21}, "twenty"], "21st", 21),
        ("en", ["3rd", "3"], "third", "3rd"),
        ("en", ["second"], "2", None),
        ("en", ["thirty second timer"], "30 second timer", "thirty second timer"),
        ("en", ["0.05", "0.5"], "point oh five", "0.05"),
        ("de", ["2.5", "25"], "2,5", "2.5"),
        ("en", ["4.225"], "4,225", None),
        ("en", ["50 milligrams", "50 grams"], "50mg", "50 milligrams"),
        ("en", ["mg", "g"], "grams", "g"),
        ("de", ["Milligramm"], "mg", "Milligramm"),
        ("en", ["M"], "meters", None),
        ("en", [{"in": "meter[s]", "out": "m"}], "m", "m"),
        ("en", [{"in": "meter[s]", "out": "m"}], "ms", None),
        ("en", {"code": r"\d{1,2}\.\d{1,2}"}, "1.23", "1.23"),
        ("en", {"code": r"\d{1,2}\.\d{1,2}"}, "one two point three", "12.3"),
        ("en", {"code": "[A-Z].[0-9]{2}"}, "A.12", "A.12"),
        ("en", {"code": "[A-Z].[0-9]{2}"}, "alpha dot twelve", "A.12"),
        ("en", {"code": "[0-9]{3}"}, "1.23", None),
    ],
)
def test_a_text_has_one_value_or_none(language, body, text, value):
    found = values(grammar("{x}", language, x=body), text)
    assert [(each, type(each)) for each in found] == [(value, type(value))] * (value is not None)


@pytest.mark.parametrize(
    ("template", "text", "slots"),
    [
        ("pay {x} dollars", "Pay $12.50.", {"x": 12.5}),
        ("pay {n} dollars [[and] {c} cents]", "Pay $12.05.", {"n": 12, "c": 5}),
        ("pay {n} dollars [[and] {c} cents]", "Pay $1,200.", {"n": 1200}),
        ("pay {c} cents", "Pay $0.50.", {"c": 50}),
        ("pay {n} dollars", "Pay $12.50.", None),
        ("pay {x} dollars", "Pay €12.50.", None),
        ("march {day} {n}", "March 3, 1967.", {"day": "third", "n": 1967}),
        ("room {day}", "Room 3.", None),
        ("({n}|{c} {c:d})", "three fifty", {"c": 3, "d": 50}),
    ],
)
def test_a_sentence_is_read_as_it_was_said(template, text, slots):
    lists = {"x": numbers(0, 99, step=0.01), "n": numbers(1, 5000), "c": numbers(1, 99)}
    found = grammar(template, day=["third"], **lists).match(text)
    assert (found and found.slots) == slots


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("4.25", "4225", False),
        ("4.225", "4,225", False),
        ("4225", "4,225", True),
        ("point oh five", "0.05", True),
        ("point oh five", "0.5", False),
        ("May twenty seventh 1967", "May 27th, 1967.", True),
        ("the second", "the 3rd", False),
        ("10 second", "10 seconds", True),
        ("$12.05", "12 dollars and 5 cents", True),
        ("$12.50", "1250 dollars", False),
    ],
)
def test_figures_tell_numbers_apart(one, other, is_same):
    assert (speech("en").figures(one) == speech("en").figures(other)) == is_same


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        (numbers(0, 9, step=0), "above 0"),
        (numbers(0, float("inf")), "12 digits"),
        (numbers(float("nan"), 1), "empty"),
        (numbers(0, 9, step=0.1 + 0.2), "Round"),
        (numbers(0, 9, step=0.1, fractions="halves"), "Take out"),
        (numbers(0, 9, step=0.1, ordinal=True), "whole numbers"),
        (numbers(0, 9, steps=2), "Did you mean 'step'"),
        ({"range": {"from": 1}}, "needs 'to'"),
        (numbers(0, 9) | {"values": ["a"]}, "no other key"),
    ],
)
def test_a_faulty_range_is_refused(limits, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        grammar("{x}", x=["a"]).with_lists(x=limits)


def test_each_step_has_its_own_limits():
    first = grammar("it is {x}", x=numbers(0, 100))
    step = first.with_lists(x=numbers(0, 16, step=0.1))
    assert [values(step, f"it is {n}") for n in (4.2, 17)] == [[4.2], []]
    assert values(first, "it is 17") == [17]
    assert values(first.with_lists(x={"range": ["stove"]}), "it is stove") == ["range"]


@pytest.mark.parametrize(
    ("body", "said"), [(numbers(0, 9, step=0.1), "4.2575"), (numbers(1, 31, ordinal=True), "32nd")]
)
def test_a_number_that_the_range_lacks_is_asked_for(body, said):
    (found,) = incomplete(network_of(grammar("it is {x} now", x=body)), f"it is {said} now")
    assert found.slots[0].names == ("x",)


@pytest.mark.parametrize(
    ("text", "can_go_on"), [("4", True), ("4.2", True), ("4.25", False), ("point oh two", False)]
)
def test_a_reading_is_whole_with_its_last_decimal(text, can_go_on):
    network = network_of(grammar("{x}", x=numbers(0, 9, step=0.01)))
    assert network.start().after(network.speech.alphabet.scan(text)[0] + " ").can_go_on == can_go_on


def commands_with(hint):
    def read(x): ...

    read.__annotations__["x"] = hint
    commands = Commands()
    commands.on("it is {x}")(read)
    return commands


@pytest.mark.parametrize(
    ("hint", "held", "others"),
    [
        (Annotated[float, Interval(ge=0, le=100), MultipleOf(0.01)], [0.0, 4.25], [4.255, 100.01]),
        (Annotated[float, Gt(0), Lt(1)] | None, [0.001, 0.999], [0, 1]),
        (Annotated[int, "a note", Interval(gt=-7, lt=15), MultipleOf(5)], [-5, 10], [-6, 15, 2.5]),
    ],
)
def test_annotations_bound_a_number(hint, held, others):
    made = commands_with(hint).grammar
    found = [each for n in held + others for each in values(made, f"it is {n}")]
    assert repr(found) == repr(held)
    assert values(made.with_lists(x=numbers(200, 300)), "it is 250") == [250]


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (float, "annotate"),
        (Annotated[float, Ge(0)], "both bounds"),
        (Annotated[float, Interval(ge=0, le=float("inf"))], "finite"),
        (Annotated[int, Interval(ge=0, le=9), MultipleOf(0.5)], "positive int"),
        (Annotated[int, Interval(ge=0, le=9), Predicate(bool)], "only bounds"),
    ],
)
def test_a_bound_that_cannot_be_kept_is_refused(hint, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        commands_with(hint)
