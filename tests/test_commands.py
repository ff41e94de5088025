"""Commands as Python functions."""

import asyncio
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


def test_a_negative_literal_is_said_with_its_sign():
    commands = Commands()

    @commands.on("go to floor {n}")
    def lift(n: Literal[-1, 1, -12, -0.25]): ...

    said = {"minus 1": -1, "minus one": -1, "-1": -1, "negative one": -1, "1": 1}
    said |= {"negative 12": -12, "minus 0.25": -0.25}
    match = commands.grammar.match
    assert {text: match(f"go to floor {text}").slots["n"] for text in said} == said
    assert match("go to floor 12") is None


def test_an_async_command_runs_with_or_without_an_event_loop(caplog):
    commands, done = Commands(), []

    @commands.on("set a timer for {minutes} minutes")
    async def timer(minutes: Annotated[int, range(60)]):
        await asyncio.sleep(0)
        done.append(minutes)
        return minutes

    async def in_a_loop():
        commands.run(result)  # nobody awaits this one
        return await commands.run(result)

    async def leaving_at_once():
        commands.run(result)

    result = recognizer().transcribe(clip("timer"), grammar=commands.grammar)
    assert commands.run(result) == asyncio.run(in_a_loop()) == 10 and done == [10] * 3
    asyncio.run(leaving_at_once())
    assert "timer was cancelled" in caplog.text


async def stream():
    yield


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
        (stream, "go", "runs nothing"),
        (light, "go", "another command has that name"),
    ],
)
def test_a_mistake_is_an_error_when_the_function_is_defined(function, sentence, cause):
    commands = home()
    with pytest.raises(EdgeSpecError, match=f"{function.__name__}: .*{cause}"):
        commands.on(sentence)(function)
    assert commands.grammar.intents == ["light", "timer", "door"]
