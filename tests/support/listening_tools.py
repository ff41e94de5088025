"""Listeners with the example grammar, and what they make of some clips."""

import numpy as np
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from live_support import audio

from edge_spec import Listener

WAKE = "hey bruno"


def listener(wake=WAKE, **settings):
    return Listener(recognizer(grammar=EXAMPLE_GRAMMAR), wake=wake, partials=False, **settings)


def fed(ear, samples, size=320):
    return [h for at in range(0, len(samples), size) for h in ear.feed(samples[at : at + size])]


def events(ear, *parts):
    """The phrase for each waking, and the intent or the verdict of each command."""
    results = fed(ear, np.concatenate([audio(p) if np.ndim(p) == 0 else p for p in parts]))
    intents = (h.transcript.intent for h in results)
    return [
        h.woke or (i.name if i else h.transcript.verdict)
        for h, i in zip(results, intents, strict=True)
    ]


def question(name="timer"):
    """A clear command that is asked about all the same, so that no rounding can change it."""
    return recognizer(grammar=EXAMPLE_GRAMMAR, caution=1).transcribe(audio(name))


def spoken(name):
    """A clip without the silence around it."""
    samples = audio(name)
    loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 50)
    return samples[loud[0] : loud[-1]]
