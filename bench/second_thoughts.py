"""Synthetic sentences that begin or end with a whole command, and mean something else."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.training.speaker import VOICES, Speaker

GRAMMAR: dict[str, Any] = {
    "language": "en",
    "intents": {
        name: {"data": [{"sentences": [sentence]}]}
        for name, sentence in {
            "Switch": "(turn|switch) the {thing} {state} [in the {room}]",
            "Door": "{action} the (front|back) door",
            "Volume": "set the volume to {1..100:level}",
            "Timer": "set a timer for {1..90:minutes} minutes [and {1..59:seconds} seconds]",
        }.items()
    },
    "lists": {
        "thing": {"values": ["heater", "fan", "lights", "kettle"]},
        "state": {"values": ["on", "off"]},
        "room": {"values": ["hall", "office"]},
        "action": {"values": ["lock", "unlock"]},
    },
}
_COMMANDS = (
    "turn the heater on,switch the fan off,turn the lights off,switch the kettle on,"
    "unlock the front door,lock the back door,set the volume to thirty,"
    "set a timer for five minutes"
).split(",")
_AFTER = (
    "no wait,but not yet,when I get home,if it gets cold,tomorrow morning,actually never mind,"
    "sorry I didn't mean that,for half an hour,she said,after dinner"
).split(",")
_BEFORE = "do not,don't,please don't,never,I don't want you to,when I leave,in an hour".split(",")


def sentences() -> Iterator[tuple[str, str, dict[str, Any] | None]]:
    """Two parts, and the slots of the whole if it is a command."""
    yield from ((command, rest, None) for command, rest in product(_COMMANDS, _AFTER))
    yield from ((start, command, None) for start, command in product(_BEFORE, _COMMANDS))
    for tens, units in product((20, 40, 60, 70), range(1, 10)):
        yield f"set the volume to {tens}", str(units), {"level": tens + units}
    for thing, state, room in product(("heater", "fan"), ("on", "off"), ("hall", "office")):
        yield (
            f"turn the {thing} {state}",
            f"in the {room}",
            {"thing": thing, "state": state, "room": room},
        )
    for minutes, seconds in product((2, 5, 10, 12), (10, 15, 30, 45, 50)):
        slots = {"minutes": minutes, "seconds": seconds}
        yield f"set a timer for {minutes} minutes", f"and {seconds} seconds", slots


def spoken() -> Iterator[np.ndarray]:
    """With a pause of 200 to 600 ms. Each part is said as if it were the whole: the hardest way."""
    voices = [Speaker(voice, vary=False) for voice in VOICES]
    say = cache(lambda voice, text: _trimmed(voices[voice].say(f"{text}.")))
    for index, (first, second, _) in enumerate(sentences()):
        voice, pause = index % len(voices), np.zeros((2 + index % 5) * SAMPLE_RATE // 10, "f")
        yield np.concatenate([say(voice, first), pause, say(voice, second)])


def _trimmed(samples: np.ndarray) -> np.ndarray:
    """To the sound within 35 dB of the loudest, so that the pause has its stated length."""
    powers = step_powers(samples)
    steps = np.flatnonzero(powers > powers.max() / 3000)
    return samples[steps[0] * STEP : (steps[-1] + 1) * STEP]
