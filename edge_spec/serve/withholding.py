"""Which results a Wyoming client is not given, because Home Assistant would act on their text."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.grammar.network import LONGEST_COMMAND

_HERE = "satellite"  # stands for the room that the speaker is in, which only Home Assistant knows
# Home Assistant knows what "it" was and which room each device is in, so it may get past these.
_UNRESOLVED = ("anaphora_missing_target", "ambiguous")
_QUESTIONS = {
    "HassClimateGetTemperature",
    "HassGetCurrentDate",
    "HassGetCurrentTime",
    "HassGetState",
    "HassGetWeather",
    "HassTimerStatus",
}


def would_be_obeyed(text: str, grammar: Grammar, fuzzy: bool) -> bool:
    """Whether rejected speech reads as a command, as opposed to open speech.

    `fuzzy` says that the grammar has Home Assistant's own sentences. Where none of those fits an
    English text, Home Assistant skips a few words, and so obeys "do not unlock the front door".
    """
    try:
        if grammar.match(text):
            return True
    except OverBudget:
        return True
    is_english = grammar.language.partition("-")[0] == "en"
    return fuzzy and is_english and len(text) <= LONGEST_COMMAND and _fuzzy_matcher(grammar)(text)


@lru_cache(1)
def _fuzzy_matcher(grammar: Grammar) -> Callable[[str], bool]:
    """Tells whether Home Assistant may change something on hearing a text."""
    devices, areas, floors = (_values(grammar, name) for name in ("name", "area", "floor"))
    if sys.version_info < (3, 11):  # which Home Assistant's matcher needs
        names = [name.casefold() for name in (*devices, *areas, *floors)]
        return lambda text: any(name in text.casefold() for name in names)

    from gazetteer_matcher import GazetteerMatcher

    home: Any = {"entities": devices, "areas": {_HERE: {"name": _HERE}, **areas}, "floors": floors}
    matcher = GazetteerMatcher(home=home)

    def acts_on(text: str) -> bool:
        reading = matcher.interpret(text, context_area=_HERE)
        if reading.accepted:
            return any(frame.intent not in _QUESTIONS for frame in reading.frames)
        return reading.rejection_code in _UNRESOLVED

    return acts_on


def _values(grammar: Grammar, name: str) -> dict[str, dict[str, Any]]:
    """Each name in a list, with its domain and device class."""
    return {
        text: {**(entry.context or {}), "name": text}
        for phrases in network_of(grammar).lists[name].phrases()
        for text, entry in phrases.forms
    }
