"""Dialogues with an oven, in synthetic speech. The speaker answers up to three questions."""

from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from edge_spec import Grammar, Intent, Listener, Transcript
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.text.numbers import spellings
from edge_spec.training.speaker import VOICES
from edge_spec.training.voices import Voices

COUNTS = {"en": 100, "de": 50, "es": 50}


class _Words(NamedTuple):
    timer: str
    heat: str
    light: str
    without_value: str  # of the timer
    yes: str
    no: str
    joining: str


_WORDS = {
    "en": "set a timer for {} minutes|set the oven to {} degrees|turn on the light|set a timer|"
    "yes|no|and",
    "de": "stelle einen Timer auf {} Minuten|stelle den Ofen auf {} Grad|schalte das Licht ein|"
    "stelle einen Timer|ja|nein|und",
    "es": "pon un temporizador de {} minutos|pon el horno a {} grados|enciende la luz|"
    "pon un temporizador|sí|no|y",
}


def grammar(language: str) -> Grammar:
    words = _Words(*_WORDS[language].split("|"))
    sentences = {"Timer": words.timer.format("{2..90:n}"), "Light": words.light}
    sentences["Heat"] = words.heat.format("{50..280:n}")
    intents = {name: {"data": [{"sentences": [text]}]} for name, text in sentences.items()}
    return Grammar({"intents": intents}, language=language)


def held(listener: Listener, language: str, random: Random) -> bool | None:
    """Whether it ends in the right actions, or None if it ends in too few."""
    words, minutes, degrees = (
        _Words(*_WORDS[language].split("|")),
        random.randint(2, 90),
        random.randrange(50, 280, 10),
    )

    def said(sentence: str, number: int) -> str:
        return sentence.format(spellings(number, language)[0])

    def hear(text: str) -> list[Transcript]:
        sound = np.pad(_voices(random).say(text, language), (SAMPLE_RATE // 2, 2 * SAMPLE_RATE))
        return [heard.transcript for heard in listener.feed(sound)]

    timer, heat = Intent("Timer", {"n": minutes}), Intent("Heat", {"n": degrees})
    timer_value, heat_value = (
        said(s[s.index("{") :], n) for s, n in ((words.timer, minutes), (words.heat, degrees))
    )
    text, value, meant = random.choice(
        [
            (words.without_value, timer_value, [timer]),
            (said(words.heat, random.choice([400, 500, 600])), heat_value, [heat]),
            (
                f"{said(words.timer, minutes // 2 + 1 + (minutes < 3))}, {words.no}, {timer_value}",
                timer_value,
                [timer],
            ),
            (
                f"{said(words.heat, degrees)} {words.joining} {words.light}",
                heat_value,
                [heat, Intent("Light", {})],
            ),
            (said(words.timer, minutes), timer_value, [timer]),
        ]
    )
    results, actions, questions = hear(text), [], 0
    for result in results:  # it grows
        if result.intent:
            actions.append(result.intent)
        elif (result.missing or result.verdict == "confirm") and (questions := questions + 1) <= 3:
            listener.answering, is_meant = result, result.alternatives[0].intent in meant
            results += hear(value if result.missing else words.yes if is_meant else words.no)
    listener.answering = None
    listener.feed(np.zeros(2 * SAMPLE_RATE, np.float32))  # so that no fragment is left
    if any(each not in meant for each in actions):
        return False
    return len(actions) == len(meant) or None


@cache
def _voices(random: Random) -> Voices:
    return Voices(random, (0.7, 0.3), VOICES[:2], variants=["m1", "m3", "f2", "f3"])
