"""Commands whose start is lost, as with a gated microphone. It needs the `tts` extra and flite.

Each sentence begins with a prefix that turns it into its opposite. The speech is synthetic.
"""

import argparse
from collections import Counter
from itertools import cycle, islice, product
from random import Random

import numpy as np

from bench import harness
from edge_spec import Grammar, Recognizer
from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.training.voices import Voices

_VERBS = "un lock, un mute, un pause, de activate, dis connect, dis arm, un load, re open"
_THINGS = "the side door", "the speaker", "the left pump"
_LOST_SECONDS, _SENTENCES = (0.05, 0.25), 96


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser, data=False)


def run(args: argparse.Namespace) -> None:
    random, verbs = Random(0), [each.split() for each in _VERBS.split(", ")]
    voices, silence = Voices(random, (0.5, 0.4)), np.zeros(SAMPLE_RATE // 2, np.float32)
    names = [name for prefix, verb in verbs for name in (verb, prefix + verb)]
    intents = {name: {"data": [{"sentences": [f"{name} {{thing}}"]}]} for name in names}
    grammar = Grammar({"intents": intents, "lists": {"thing": {"values": _THINGS}}}, language="en")
    recognizer = Recognizer(args.model, threads=args.threads, grammar=grammar)
    counts: dict[str, Counter[str]] = {}
    for thing, (prefix, verb) in islice(cycle(product(_THINGS, verbs)), args.limit or _SENTENCES):
        plain, whole = (voices.say(f"{each} {thing}") for each in (verb, prefix + verb))
        powers = step_powers(whole)
        start = STEP * int(np.argmax(powers > powers.max() / 1000))
        cut = whole[start + int(random.uniform(*_LOST_SECONDS) * SAMPLE_RATE) :]
        for name, meant, samples in (
            ("the recording begins late", prefix + verb, cut),
            ("a gate opens late", prefix + verb, np.r_[silence, cut]),
            ("whole, with no prefix, after digital silence", verb, np.r_[silence, plain]),
        ):
            intent = recognizer.transcribe(np.r_[samples, silence]).intent
            outcome = "neither" if not intent else "right" if intent.name == meant else "wrong"
            counts.setdefault(name, Counter())[outcome] += 1
    rows = [[name, own.total(), own["right"], own["wrong"]] for name, own in counts.items()]
    harness.show(["speech", "clips", "accepted right", "accepted wrong"], rows)
