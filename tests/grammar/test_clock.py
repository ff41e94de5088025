"""A time of day, however it is said or written."""

import pytest
from grammar_tools import grammar, numbers

from edge_spec.grammar.grammar import network_of
from edge_spec.text.numbers import spellings
from edge_spec.text.spoken import speech

HALVES = [{"in": "(am|a m)", "out": "am"}, {"in": "(pm|p m)", "out": "pm"}]


def times(template, language="en", hours=(1, 12), minutes=(0, 59), **more):
    return grammar(template, language, h=numbers(*hours), m=numbers(*minutes), half=HALVES, **more)


def meanings(made, text):
    return [each.intent.slots for each in network_of(made).parse(text, spoken=True)]


@pytest.mark.parametrize("template", ["at {h} {m}", "at {h}:{m}", "at {h} [[oh] {m}] [{half}]"])
def test_every_time_is_read_in_every_form(template):
    made = times(template, hours=(0, 23))
    for h, m in ((h, m) for h in range(24) for m in range(1, 60, 4)):
        hour, minute = (spellings(n, "en")[0] for n in (h, m))
        texts = [f"{h}:{m:02}", f"{h}.{m:02}", f"{h:02}:{m:02}", f"{h}h{m:02}"]
        texts += [f"{h}{m:02}", f"{hour} {'oh ' * (m < 10)}{minute}"][not h :]
        for text in texts:
            assert {"h": h, "m": m} in meanings(made, f"At {text}."), text
        assert meanings(made, f"at {h:02}{m:02}") == [{"h": h, "m": m}]


@pytest.mark.parametrize(
    ("template", "minutes", "text", "slots"),
    [
        ("{h} [{m}] [{half}]", (1, 59), "942 p.m.", {"h": 9, "m": 42, "half": "pm"}),
        ("{h} [{m}] [{half}]", (1, 59), "6:05AM", {"h": 6, "m": 5, "half": "am"}),
        ("{h} [{m}]", (1, 59), "six o five", {"h": 6, "m": 5}),
        ("{h} [{m}]", (1, 59), "7:00", {"h": 7}),
        ("{h} [{m}]", (1, 59), "seven o'clock", {"h": 7}),
        ("{h} [{m}]", (0, 59), "seven o'clock", {"h": 7, "m": 0}),
        ("{h} {m}", (0, 59), "700", {"h": 7, "m": 0}),
        ("{h} o'clock", (0, 59), "7:00", {"h": 7}),
        ("{h} [{m}]", (1, 59), "12", {"h": 12}),
        ("{h} [{m}]", (1, 59), "75", None),
        ("{h} [{m}]", (1, 59), "760", None),
        ("{h} [{m}]", (1, 59), "10 to 5", None),
        ("volume {h}", (1, 59), "volume 700", None),
        ("lamp 1 {m}", (1, 59), "lamp 130", None),
        ("{1..99:n} {m}", (1, 59), "730", None),
        ("wait {m} minutes", (0, 59), "wait o'clock minutes", None),
    ],
)
def test_only_an_hour_and_a_minute_are_read_as_a_time(template, minutes, text, slots):
    assert meanings(times(template, minutes=minutes), text) == ([slots] if slots else [])


@pytest.mark.parametrize("template", ["at {h} {m}", "at {h}:{m}", "at {h} [[oh] {m}] [{half}]"])
def test_two_numbers_that_nobody_means_as_a_time_are_none(template):
    made = times(template)
    texts = "10-6|10 - 6|10–6|10/6|10 6|10, 6|10:6|ten six|10 to 6|5-10|10-12|10/15|10/06|7:00 30"
    assert [text for text in texts.split("|") if meanings(made, f"At {text}.")] == []
    for text, minute in ("10-06", 6), ("10-30", 30), ("10 12", 12), ("ten-twelve", 12):
        assert meanings(made, f"At {text}.") == [{"h": 10, "m": minute}]


@pytest.mark.parametrize(
    ("template", "text"),
    [("{h} hours {m}", "10 hours 6"), ("{h}/{m}", "10/6"), ("{h}-{m}", "10-6")],
)
def test_a_template_may_say_what_two_numbers_are(template, text):
    assert meanings(times(template), text) == [{"h": 10, "m": 6}]


def test_ten_to_twelve_has_other_figures_than_twelve_past_ten():
    figures = speech("en").figures
    assert figures("At 10:12.") not in map(figures, ["At 10-12.", "At 10/12."])
    assert figures("At 10:30.") == figures("At 10-30.")


def test_a_whole_number_wins_over_a_time():
    assert meanings(times("set ({h} {m}|{100..200:n})"), "set 130") == [{"n": 130}]


def test_french_writes_its_hours_as_h():
    made = times("à {h} heure[s] {m}", "fr", hours=(0, 23))
    assert meanings(made, "À 19h05.") == [{"h": 19, "m": 5}]


def test_an_hour_that_could_take_a_clock_ending_is_still_a_whole_command():
    assert not network_of(times("volume {h}")).start().after("volume seven ").can_go_on
