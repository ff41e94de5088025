"""Speech as people give it: denials beside a command, pauses, notes and rooms.

The denials and the word "note" are synthetic speech, which needs the `tts` extra.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import cycle, product
from random import Random

import numpy as np

from bench import harness, second_thoughts, sets
from bench.data import speech_end
from edge_spec import Grammar, Heard, Listener, Recognizer
from edge_spec.audio.loudness import step_powers
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.text.scoring import count_errors, pooled
from edge_spec.training.speaker import VOICES, Speaker

_BLOCK, _ROOM_NOISE = 1600, 3e-4
_COMMANDS = (
    "turn the heater on, switch the fan off in the hall, lock the back door, unlock the front "
    "door, set the volume to forty, set a timer for ten minutes, turn the kettle off, switch the "
    "lights on in the office, lock the front door, turn the lights off"
).split(", ")
_BESIDE = (
    "don't {}|do not {}|never {}|okay, don't {}|please don't {}|you shouldn't {}|no need to {}|"
    "let's not {}|{}, no wait|{}, actually don't|{} if it rains|if I'm late, {}|{} when I leave|"
    "{} unless it's cold|{} tomorrow|{} or not|{} or turn the fan on|either {} or leave|"
    "should I {}|um, nobody {}"
).split("|")
_NOTES = {
    "intents": {"Note": {"data": [{"sentences": ["note {text} [end note]"]}]}},
    "lists": {"text": {"dictation": True}},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, denials, pauses, notes, rooms)


run = harness.run_parts


def denials(args: argparse.Namespace) -> Iterator[str]:
    grammar, accepted = Grammar(second_thoughts.GRAMMAR), []
    texts = [frame.format(text) for text, frame in product(_COMMANDS, _BESIDE)][: args.limit]
    for text, voice in zip(texts, cycle(VOICES)):
        result = _recognizer(args).transcribe(_speaker(voice).say(f"{text}.", 1), grammar=grammar)
        accepted += [text] * any(each.intent for each in (result, *result.parts))
    yield f"denials, conditions and choices: {len(accepted)} of {len(texts)} accepted {accepted}"


def pauses(args: argparse.Namespace) -> Iterator[str]:
    """Each order is heard whole, and with 1 s of quiet before its "with"."""
    waits, encodes, spliced, early = [], [], 0, 0
    for case in harness.clips(args, "coffee"):
        for heard, at in finals(args, case.samples, case.grammar):
            waits += [at - speech_end(case.samples)] * bool(heard.transcript.intent)
            encodes.append(heard.transcript.stats.encodes)
        timed = _recognizer(args).transcribe(case.samples, language="en", word_timestamps=True)
        for word in (w for w in timed.segments[0].words or () if w.word.strip() == "with"):
            parts = np.split(case.samples, [int(word.start * SAMPLE_RATE)])
            samples = np.concatenate([parts[0], np.zeros(SAMPLE_RATE, "f"), parts[1]])
            found = (h for h, _ in finals(args, samples, case.grammar) if h.transcript.intent)
            spliced, early = spliced + 1, early + any(h.end < word.start + 1 for h in found)
    yield f"orders with a pause of 1 s: {early} of {spliced} are acted on before it ends"
    yield f"whole orders: {sum(w < 1 for w in waits)} of {len(waits)} end after the usual pause"
    yield f"  the encoder runs {np.mean(encodes):.2f} times for each result"


def notes(args: argparse.Namespace) -> Iterator[str]:
    """A note is a read sentence, with a pause of 1 s at the quietest moment near its middle."""
    read = [e for e in sets.speech(args.data, "speech") if e.row["source"] == "librispeech"]
    groups = [[each] for each in Random(0).sample(read, min(args.limit or 40, len(read)))]
    lengths = np.cumsum([len(each.samples) for each in read])
    long = read[: np.searchsorted(lengths, 90 * SAMPLE_RATE) + 1]
    for name, own in ("notes with a pause", groups), ("a note of 90 s", [long]):
        ours, plain, gap = [], [], np.zeros(SAMPLE_RATE, "f")
        for cases, voice in zip(own, cycle(VOICES[:2])):  # the third garbles a lone word
            spoken = [each.samples[: int(speech_end(each.samples) * SAMPLE_RATE)] for each in cases]
            halves = (half for each in spoken for half in _halves(each))
            body = np.concatenate([part for each in halves for part in (each, gap)])
            word = _speaker(voice).say("Note.", 1)
            samples = np.concatenate([word * np.ptp(body) / np.ptp(word), body])
            results = [heard.transcript for heard, _ in finals(args, samples, Grammar(_NOTES))]
            if len(results) == 1 and (intent := results[0].intent):
                said = " ".join(each.row["text"] for each in cases)
                ours.append(count_errors(said, intent.slots["text"], "en", False))
                free = _recognizer(args).transcribe(body, language="en").text
                plain.append(count_errors(said, free, "en", False))
        yield (
            f"{name}: {len(ours)} of {len(own)} accepted whole, with {pooled(ours).count} errors "
            f"in {pooled(ours).length} words, and {pooled(plain).count} in plain transcription"
        )


def rooms(args: argparse.Namespace) -> Iterator[str]:
    cases, right, wrong, silent = harness.clips(args, "coffee-rooms"), 0, 0, 0
    for case in cases:
        results = [heard.transcript for heard, _ in finals(args, case.samples, case.grammar)]
        acts = [case.is_right(e.alternatives[0]) for e in results if e.intent and case.is_right]
        right, wrong, silent = (
            right + (acts == [True]),
            wrong + (not all(acts)),
            silent + (not results),
        )
    yield f"{len(cases)} orders in rooms: {right} right, {wrong} wrong, and {silent} with no result"


def _halves(samples: np.ndarray) -> list[np.ndarray]:
    powers = step_powers(samples, _BLOCK)
    third = len(powers) // 3
    return np.split(samples, [(third + powers[third : 2 * third].argmin()) * _BLOCK + _BLOCK // 2])


def finals(
    args: argparse.Namespace, samples: np.ndarray, grammar: Grammar
) -> Iterator[tuple[Heard, float]]:
    """With the second of the audio at which each comes."""
    listener = Listener(_recognizer(args), partials=False)
    listener.grammar, samples = grammar, np.pad(samples, (0, 3 * SAMPLE_RATE))
    samples = samples + np.random.default_rng(0).normal(0, _ROOM_NOISE, len(samples)).astype("f")
    for start in range(0, len(samples), _BLOCK):
        for heard in listener.feed(samples[start : start + _BLOCK]):
            yield heard, (start + _BLOCK) / SAMPLE_RATE


def _recognizer(args: argparse.Namespace) -> Recognizer:
    return _loaded(args.model, args.threads)


@cache
def _loaded(model: str, threads: int) -> Recognizer:
    return Recognizer(model, threads=threads)


@cache
def _speaker(voice: str) -> Speaker:
    return Speaker(voice, vary=False)
