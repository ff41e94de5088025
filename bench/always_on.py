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
_PHRASES = """computer, jarvis, smart mirror, alexa, snowboy, view glass, hey bruno, hey jarvis,
okay nabu, hey mycroft, hey rhasspy, hello oven, hey kitchen, okay robot, hey marvin, hi barista,
porcupine, bumblebee, hey edison, terminator""".replace("\n", " ").split(", ")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, missed, false_wakes, similar, asleep, amid_talk, dialogues)
    parser.add_argument("--split", choices=["dev", "train"], default="dev", help="for amid_talk")


def run(args: argparse.Namespace) -> None:
    logging.disable(logging.WARNING)  # about short phrases, for each clip
    harness.run_parts(args)


def missed(args: argparse.Namespace) -> Iterator[str]:
    """The wait is the audio after the phrase's end, and the time to compute."""
    clips = list(rows(args.data / "wake" / "dev.jsonl"))
    clips = clips[:: -(-len(clips) // (args.limit or len(clips)))]
    for room in ("quiet", "dishes and babble in turn, at 10 dB"):
        misses, waits = dict.fromkeys((row["text"] for row, _ in clips), 0), []
        for index, (row, clean) in enumerate(clips):
            samples = _padded(clean)
            if room != "quiet":
                noise, power = (dishes, babble)[index % 2](args.data), np.mean(clean**2)
                samples = mixed(samples, noise, index, power / 10)
            woke = next(
                (at for heard, at in _heard(args, samples, wake=row["text"]) if heard.woke), None
            )
            misses[row["text"]] += woke is None
            waits += [1e3 * (woke - 0.5 - speech_end(clean))] if woke else []
        yield f"{room}: {sum(misses.values())} of {len(clips)} missed {misses}"
        yield "  the wait: p50 {:.0f} ms, p95 {:.0f} ms".format(*np.percentile(waits, [50, 95]))


def false_wakes(args: argparse.Namespace) -> Iterator[str]:
    """One listener has all the phrases, and is put back to sleep at once."""
    talk = _talk(args, "dev")[: args.limit and args.limit * SAMPLE_RATE]
    listener, woken, memory = (
        Listener(_recognizer(args.model, args.threads), wake=_PHRASES, partials=False),
        [],
        [],
    )
    for start in range(0, len(talk), _BLOCK):
        for heard in listener.feed(talk[start : start + _BLOCK]):
            woken += [heard.woke] if heard.woke else []
            listener._stream.attention.rest()
        if start % (60 * SAMPLE_RATE) == 0:
            memory.append(psutil.Process().memory_info().rss >> 20)
    hours = len(talk) / SAMPLE_RATE / 3600
    yield f"{len(woken)} false wakes of {len(_PHRASES)} phrases in {hours:.2f} hours {woken}"
    yield f"  {len(woken) / hours / len(_PHRASES):.2f} an hour for each. MB: {memory[::5]}"


def similar(args: argparse.Namespace) -> Iterator[str]:
    from bench.fitting.calls import Calls

    calls = Calls(args.data, "dev", 0)
    pairs = [calls.similar() for _ in range(args.limit or 200)]
    woken = sum(any(h.woke for h, _ in _heard(args, _padded(s), wake=text)) for text, s in pairs)
    yield f"synthetic phrases that differ by a syllable: {woken} of {len(pairs)} wake it"


def asleep(args: argparse.Namespace) -> Iterator[str]:
    """CPU time as a share of the audio's length."""
    talk = _talk(args, "dev")[: 120 * SAMPLE_RATE]
    for name, samples in ("silence", _padded(np.zeros_like(talk))), ("continuous talk", talk):
        list(_heard(args, samples[: 5 * SAMPLE_RATE], wake="hey bruno"))
        began = time.process_time()
        list(_heard(args, samples, wake="hey bruno"))
        yield f"{name}: {(time.process_time() - began) * SAMPLE_RATE / len(samples):.1%} of a core"


def amid_talk(args: argparse.Namespace) -> Iterator[str]:
    """Each order lies in read speech that is 10 dB weaker, and so does a real "computer"."""
    orders = list(sets.coffee(args.data, args.split))[: args.limit]
    calls = [s for row, s in rows(args.data / "wake" / "dev.jsonl") if row["text"] == "computer"]
    talk = _talk(args, args.split, "librispeech")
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


def _talk(args: argparse.Namespace, split: str, source: str | None = None) -> np.ndarray:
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
