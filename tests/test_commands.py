"""Commands as Python functions."""

from enum import Enum
from typing import Annotated, Literal

import pytest
from engine_tools import clip, recognizer

from edge_spec import Commands, EdgeSpecError


class Room(Enum):
    KITCHEN, LIVING_ROOM = 1, 2


def home():
    commands = Commands()

    @commands.on("turn {state} the [{room}] lights")
    def light(state: bool, room: Room | None = None):
        return state, room

    @commands.on("set a timer for {minutes} minute[s]", "wait {minutes}")
    def timer(minutes: Annotated[int, range(5, 61, 5)]):
        return minutes

    @commands.on("{verb} the {what} and turn off the porch light")
    def door(verb: Literal["lock", "unlock"], what: str):
        return verb, what

    return commands


@pytest.mark.parametrize(
    ("name", "returned"),
    [
        ("kitchen", (True, Room.KITCHEN)),
        ("timer", 10),
        ("door", ("lock", "front door")),
        ("alarm", None),
    ],
)
def test_an_accepted_result_calls_its_function_with_typed_values(name, returned):
    commands = home()
    assert commands.run(recognizer().transcribe(clip(name), grammar=commands.grammar)) == returned


def test_a_doubtful_result_calls_nothing():
    commands = home()
    result = recognizer(caution=1).transcribe(clip("timer"), grammar=commands.grammar)
    assert result.verdict == "confirm" and commands.run(result) is None


def test_the_annotations_are_the_lists():
    match = home().grammar.match
    assert match("turn off the living room lights").slots == {"state": False, "room": "LIVING_ROOM"}
    assert [bool(match(f"wait {n}")) for n in (5, 6, 60, 65)] == [True, False, True, False]


def unbounded(n: int): ...
def bare(n): ...
def one(n: Literal["a"]): ...
def light(): ...


@pytest.mark.parametrize(
    ("function", "sentence", "cause"),
    [
        (unbounded, "go {n}", "annotate the parameter n"),
        (bare, "go {n}", "annotate the parameter n"),
        (one, "go {m}", "needs a parameter"),
        (one, "go [{n}]", "may be said without"),
        (one, "go {n} {1..3:k}", "write the slot k"),
        (one, "go {n} <rule>", "not defined"),
        (one, "go ({n}", "lacks a"),
        (light, "go", "another command has that name"),
    ],
)
def test_a_mistake_is_an_error_when_the_function_is_defined(function, sentence, cause):
    commands = home()
    with pytest.raises(EdgeSpecError, match=f"{function.__name__}: .*{cause}"):
        commands.on(sentence)(function)
    assert commands.grammar.intents == ["light", "timer", "door"]
