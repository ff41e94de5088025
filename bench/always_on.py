"""A `Listener` that is left on: its wake phrase, commands amid talk, and dialogues.

Audio comes in blocks of 20 ms. `similar` and `dialogues` need the `tts` extra, flite and espeak-ng.
"""

import argparse
import logging
import time
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

import numpy as np
import psutil

from bench import harness, sets
from bench.data import babble, dishes, mixed, rows, speech_end
from edge_spec import Heard, Listener, Recognizer
from edge_spec.audio.reading import SAMPLE_RATE

_BLOCK, _ROOM_NOISE = 320, 3e-4  # samples, and RMS
ROOMS = "quiet", "dishes and babble in turn, at 10 dB"
PHRASES = """computer, jarvis, smart mirror, alexa, snowboy, view glass, hey bruno, hey jarvis,
okay nabu, hey mycroft, hey rhasspy, hello oven, hey kitchen, okay robot, hey marvin, hi barista,
porcupine, bumblebee, hey edison, terminator""".replace("\n", " ").split(", ")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, missed, false_wakes, similar, asleep, all_day, amid_talk, dialogues)
    parser.add_argument("--split", choices=["dev", "train"], default="dev", help="for amid_talk")


def run(args: argparse.Namespace) -> None:
    logging.disable(logging.WARNING)  # about short phrases, for each clip
    harness.run_parts(args)


def wake_calls(args: argparse.Namespace, room: str) -> list[tuple[str, np.ndarray, float]]:
    """Each call's phrase, its samples in one of the ROOMS, and the second at which it ends."""
    clips, calls = list(rows(args.data / "wake" / "dev.jsonl")), []
    for index, (row, clean) in enumerate(clips[:: -(-len(clips) // (args.limit or len(clips)))]):
        samples = _padded(clean)
        if room != "quiet":
            noise, power = (dishes, babble)[index % 2](args.data), np.mean(clean**2)
            samples = mixed(samples, noise, index, power / 10)
        calls.append((row["text"], samples, 0.5 + speech_end(clean)))
    return calls


def missed(args: argparse.Namespace) -> Iterator[str]:
    """The wait is the audio after the phrase's end, and the time to compute."""
    for room in ROOMS:
        clips = wake_calls(args, room)
        misses, waits = dict.fromkeys((text for text, _, _ in clips), 0), []
        for text, samples, end in clips:
            woke = next((at for heard, at in _heard(args, samples, wake=text) if heard.woke), None)
            misses[text] += woke is None
            waits += [1e3 * (woke - end)] if woke else []
        yield f"{room}: {sum(misses.values())} of {len(clips)} missed {misses}"
        yield "  the wait: p50 {:.0f} ms, p95 {:.0f} ms".format(*np.percentile(waits, [50, 95]))


def false_wakes(args: argparse.Namespace) -> Iterator[str]:
    """One listener has all the phrases, and is put back to sleep at once."""
    talk = read_speech(args, "dev")[: args.limit and args.limit * SAMPLE_RATE]
    listener = Listener(_recognizer(args.model, args.threads), wake=PHRASES, partials=False)
    woken = []
    for start in range(0, len(talk), _BLOCK):
        for heard in listener.feed(talk[start : start + _BLOCK]):
            woken += [heard.woke] if heard.woke else []
            listener._stream.gate.rest()
    hours = len(talk) / SAMPLE_RATE / 3600
    yield f"{len(woken)} false wakes of {len(PHRASES)} phrases in {hours:.2f} hours {woken}"
    yield f"  {len(woken) / hours / len(PHRASES):.2f} an hour for each"


def similar(args: argparse.Namespace) -> Iterator[str]:
    from edge_spec.training.fits.calls import Calls

    calls = Calls(args.data, "dev", 0)
    pairs = [calls.similar() for _ in range(args.limit or 200)]
    woken = sum(any(h.woke for h, _ in _heard(args, _padded(s), wake=text)) for text, s in pairs)
    yield f"synthetic phrases that differ by a syllable: {woken} of {len(pairs)} wake it"


def asleep(args: argparse.Namespace) -> Iterator[str]:
    """CPU time as a share of the audio's length."""
    talk = read_speech(args, "dev")[: 120 * SAMPLE_RATE]
    for name, samples in ("silence", _padded(np.zeros_like(talk))), ("continuous talk", talk):
        list(_heard(args, samples[: 5 * SAMPLE_RATE], wake="hey bruno"))
        began = time.process_time()
        list(_heard(args, samples, wake="hey bruno"))
        yield f"{name}: {(time.process_time() - began) * SAMPLE_RATE / len(samples):.1%} of a core"


def all_day(args: argparse.Namespace) -> Iterator[str]:
    """Eight hours. Each five minutes have one of talk, and then a real "computer" and an order."""
    orders, talk = list(sets.coffee(args.data)), read_speech(args, "dev")
    calls = [samples for text, samples, _ in wake_calls(args, "quiet") if text == "computer"]
    listener = Listener(_recognizer(args.model, args.threads), wake="computer")
    listener.grammar, minute, accepted, memory = orders[0].grammar, 60 * SAMPLE_RATE, 0, []
    for turn in range(8 * 12):
        chat = talk[turn * minute % (len(talk) - minute) :][:minute]
        spoken = np.concatenate([_padded(chat), calls[turn % len(calls)], orders[turn].samples])
        samples = np.concatenate([spoken, _padded(np.zeros(5 * minute - len(spoken), "f"))])
        for start in range(0, len(samples), _BLOCK):
            heard = listener.feed(samples[start : start + _BLOCK])
            accepted += sum(each.final and bool(each.transcript.intent) for each in heard)
        memory.append(psutil.Process().memory_info().rss >> 20)
    yield f"{accepted} of {len(memory)} orders accepted. MB after each hour: {memory[11::12]}"


def amid_talk(args: argparse.Namespace) -> Iterator[str]:
    """Each order lies in read speech that is 10 dB weaker, and so does a real "computer"."""
    orders = list(sets.coffee(args.data, args.split))[: args.limit]
    calls = [s for row, s in rows(args.data / "wake" / "dev.jsonl") if row["text"] == "computer"]
    talk = read_speech(args, args.split, "librispeech")
    for wake in (None, "computer"):
        right, wrong, waits = 0, 0, []
        for index, case in enumerate(orders):
            order, call = case.samples, calls[index % len(calls)]
            call = (
                call[: int((speech_end(call) + 0.1) * SAMPLE_RATE)] * np.ptp(order) / np.ptp(call)
            )
            spoken = np.pad(
                np.concatenate([call, order]) if wake else order, (5 * SAMPLE_RATE, 3 * SAMPLE_RATE)
            )
            end = (len(spoken) - len(order)) / SAMPLE_RATE - 3 + speech_end(order)
            samples, acts = mixed(spoken, talk, index, np.mean(order**2) / 10), []
            for heard, at in _heard(args, samples, case.grammar, wake=wake):
                if heard.transcript.intent and case.is_right:
                    acts.append(case.is_right(heard.transcript.alternatives[0]))
                    waits.append(at - end)
            right, wrong = right + (acts == [True]), wrong + (not all(acts))
        yield f"with {wake or 'no wake phrase'}: of {len(orders)}, {right} right and {wrong} wrong"
        yield "  the wait: p50 {:.2f} s, p95 {:.2f} s".format(*np.percentile(waits, [50, 95]))


def dialogues(args: argparse.Namespace) -> Iterator[str]:
    from bench import dialogues as synthetic

    for language, count in synthetic.COUNTS.items():
        listener = Listener(_recognizer(args.model, args.threads), partials=False, early=False)
        listener.grammar, random = synthetic.grammar(language), Random(language)
        ends = [synthetic.held(listener, language, random) for _ in range(args.limit or count)]
        yield f"{language}: of {len(ends)}, {ends.count(True)} right and {ends.count(False)} wrong"


@cache
def _recognizer(model: str, threads: int) -> Recognizer:
    return Recognizer(model, threads=threads)


def read_speech(args: argparse.Namespace, split: str, source: str | None = None) -> np.ndarray:
    """At one level. Training speech is cut at the length of the other."""
    every = rows(args.data / "speech" / f"{split}.jsonl")
    clips = (s * 0.05 / s.std() for row, s in every if source in (None, row["source"]))
    return np.concatenate(
        [clip for _, clip in zip(range(100 if source else 701), clips, strict=False)]
    )


def _padded(samples: np.ndarray) -> np.ndarray:
    samples = np.pad(samples, (SAMPLE_RATE // 2, SAMPLE_RATE))
    return samples + np.random.default_rng(0).normal(0, _ROOM_NOISE, len(samples)).astype("f")


def _heard(
    args: argparse.Namespace, samples: np.ndarray, grammar: Any = None, **more: Any
) -> Iterator[tuple[Heard, float]]:
    """With the second at which each would come."""
    listener = Listener(_recognizer(args.model, args.threads), partials=False, early=False, **more)
    listener.grammar = grammar
    for start in range(0, len(samples), _BLOCK):
        began = time.perf_counter()
        for heard in listener.feed(samples[start : start + _BLOCK]):
            yield heard, (start + _BLOCK) / SAMPLE_RATE + time.perf_counter() - began
