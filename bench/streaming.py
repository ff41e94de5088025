"""How soon a `Listener` with a grammar answers, and whether it ever acts on half a sentence.

Audio comes in blocks of 20 ms. `latency` and `silence` run in real time, and `second_thoughts`
needs the `tts` extra.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from bench import harness, sets
from bench.data import Case, speech_end
from edge_spec import Grammar, Heard, Listener, Recognizer
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.stream.listener import warm_up

_BLOCK, _LEAD, _TAIL = 320, 4000, 24_000  # samples
_ROOM_NOISE = 3e-4  # RMS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, latency, accepted, second_thoughts, silence)


run = harness.run_parts


def latency(args: argparse.Namespace) -> Iterator[str]:
    """A sample of each set, from the end of the speech. Only accepted commands are counted."""
    for name, at_once in (("coffee", None), ("commands", None), ("words", ["Say"])):
        every = [case for case in sets.load(args.data, name) if case.is_right]
        waits: dict[str, list[float]] = {"expected": [], "final": []}
        for index in np.random.default_rng(0).permutation(len(every))[: args.limit or 30]:
            case = every[index]
            warm_up(_recognizer(args.model, args.threads), case.grammar)
            results = list(_heard(args, case.samples, case.grammar, True, at_once=at_once))
            finals = [(heard, at) for heard, at in results if heard.final]
            if len(finals) == 1 and (intent := finals[0][0].transcript.intent):
                end = _LEAD / SAMPLE_RATE + speech_end(case.samples)
                shown = [at for heard, at in results if heard.expected == intent]
                waits["expected"].append(1e3 * ([finals[0][1], *shown][-1] - end))
                waits["final"].append(1e3 * (finals[0][1] - end))
        for kind, own in waits.items():
            label = f"{name}{' at once' * bool(at_once)}, {kind}, of {len(own)}"
            yield "{}: p50 {:.0f} ms, p95 {:.0f} ms".format(label, *np.percentile(own, [50, 95]))


def accepted(args: argparse.Namespace) -> Iterator[str]:
    for name, cases in harness.each_set(args, ["coffee", "commands", "wrong-actions-live"]):
        acts = [_acts(args, case) for case in cases]
        right, wrong = acts.count([True]), sum(not all(each) for each in acts)
        yield f"{name}: of {len(cases)}, {right} accepted right and {wrong} wrong"


def second_thoughts(args: argparse.Namespace) -> Iterator[str]:
    from bench import second_thoughts as synthetic

    grammar, wrong, right = Grammar(synthetic.GRAMMAR), [], 0
    for (*parts, slots), samples in zip(synthetic.sentences(), synthetic.spoken(), strict=True):
        intents = [heard.transcript.intent for heard, _ in _heard(args, samples, grammar)]
        acts = [intent.slots for intent in intents if intent]
        wrong += [(parts, act) for act in acts if act != slots]
        right += acts == [slots]
    wholes = [slots for *_, slots in synthetic.sentences()]
    yield f"synthetic sentences with a pause: {len(wrong)} of {len(wholes)} wrong {wrong or ''}"
    yield f"of those that are commands: {right} of {sum(map(bool, wholes))} accepted right"


def silence(args: argparse.Namespace) -> Iterator[str]:
    grammar = harness.clips(args, "digits")[0].grammar
    warm_up(_recognizer(args.model, args.threads), grammar)
    used, began = time.process_time(), time.perf_counter()
    list(_heard(args, np.zeros(10 * SAMPLE_RATE, np.float32), grammar, True))
    yield f"silence: {(time.process_time() - used) / (time.perf_counter() - began):.1%} of a core"


@cache
def _recognizer(model: str, threads: int) -> Recognizer:
    return Recognizer(model, threads=threads)


def _acts(args: argparse.Namespace, case: Case) -> Sequence[bool]:
    """For each accepted result, whether it is right."""
    results = (heard.transcript for heard, _ in _heard(args, case.samples, case.grammar))
    return [bool(case.is_right and case.is_right(r.alternatives[0])) for r in results if r.intent]


def _heard(
    args: argparse.Namespace, samples: np.ndarray, grammar: Grammar, live: bool = False, **more: Any
) -> Iterator[tuple[Heard, float]]:
    """With the seconds from the first sample to each result."""
    samples = np.pad(samples, (_LEAD, _TAIL))
    samples += np.random.default_rng(0).normal(0, _ROOM_NOISE, len(samples)).astype(np.float32)
    # Partial and early results never change a final one, so only a timed run needs them.
    listener = Listener(_recognizer(args.model, args.threads), partials=live, early=live, **more)
    listener.grammar, began = grammar, time.perf_counter()
    for start in range(0, len(samples), _BLOCK):
        if live:
            time.sleep(max(began + (start + _BLOCK) / SAMPLE_RATE - time.perf_counter(), 0))
        for heard in listener.feed(samples[start : start + _BLOCK]):
            yield heard, time.perf_counter() - began
    yield from ((heard, time.perf_counter() - began) for heard in listener.flush())
