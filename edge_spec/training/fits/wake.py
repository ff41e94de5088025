"""Fit the score that confirms a wake phrase, and write it into the file that ships.

It hears only the `train` files and synthetic voices, which need espeak-ng and flite.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.loudness import step_powers
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.audio.vad import FRAME, SpeechDetector
from edge_spec.benchmark.tables import Table
from edge_spec.commands.weights import SPOTTER, WAKE, Weights, log_odds
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.results import Stats
from edge_spec.training.fits.calls import Calls
from edge_spec.training.fits.logit import Choice, Choices, write
from edge_spec.training.keeping import kept
from edge_spec.wake import detection
from edge_spec.wake.phrase import Phrase, phrase_of
from edge_spec.wake.schedule import Schedule
from edge_spec.wake.verifier import WakeEvidence

_PARTS, _CALLS, _SIMILAR, _NEAR_WORDS, _LONGER = 5, 160, 60, 60, 60  # and each kind's in a part
_MOST_DOUBT = 1.4  # nats for each symbol: no spot beyond this has a chance
_TALK_SECONDS, _PHRASES = 75, 100  # in a part
_FALSE_WAKES, _WOKEN_BY_SIMILAR = 0.25, 0.025  # at most: in an hour for each phrase, and a share
_SUPPORTING = {"spot_length", "room_before", "room_after"}


class Trial(NamedTuple):
    """The glances at one place in a recording. Any of them may wake."""

    kind: str  # "call", "similar", "longer" or "talk"
    text: str
    glances: list[WakeEvidence]

    def best(self, weights: Weights) -> float:
        return max((log_odds(each, weights) for each in self.glances), default=-np.inf)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: 2)")


def run(args: argparse.Namespace) -> None:
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        parts = pool.map(partial(_part, args.data, args.work), range(_PARTS))
        trials = [trial for part in parts for trial in part]
    weights, hours = fitted(trials), _PARTS * _PHRASES * _TALK_SECONDS / 3600
    talk, similar, longer, calls = (
        np.sort([each.best(weights) for each in trials if each.kind == kind])[::-1]
        for kind in ("talk", "similar", "longer", "call")
    )
    # The threshold goes into the bias, so that the listener wakes above 0.
    limits = talk[int(_FALSE_WAKES * hours)], similar[int(_WOKEN_BY_SIMILAR * len(similar))]
    weights = {**weights, "bias": weights["bias"] - (threshold := max(limits))}
    woken = (each.glances for each in trials if each.kind == "call" and each.best(weights) > 0)
    doubts = [min(each.spot_doubt for each in own if log_odds(each, weights) > 0) for own in woken]
    write({WAKE: weights, SPOTTER: {"most_doubt": (most := float(np.percentile(doubts, 99.5)))}})
    heard = sum(min(e.spot_doubt for e in t.glances) < most for t in trials if t.kind == "talk")
    rows = [
        ["calls missed", f"{(calls <= threshold).mean():.1%}"],
        ["similar phrases that wake", f"{(similar > threshold).mean():.1%}"],
        ["longer words that wake", f"{(longer > threshold).mean():.1%}"],
        ["places in talk that the decoder hears, an hour", f"{heard / hours:.1f}"],
        ["false wakes an hour", f"{(talk > threshold).sum() / hours:.2f}"],
    ]
    print(Table("", ["on the examples of the fit", ""], rows).as_text())


def fitted(trials: Sequence[Trial]) -> Weights:
    """A trial counts by its best glance, which the fit itself decides."""
    weights: Weights = {"worst_token": -1.0}
    for _ in range(3):
        odds = partial(log_odds, weights=weights)
        heard = (each for each in trials if each.glances)
        choices = [Choice([max(each.glances, key=odds)], [each.kind == "call"]) for each in heard]
        weights = Choices(choices, WakeEvidence._fields).fit(WakeEvidence._fields, _SUPPORTING)
    return weights


def _part(data: Path, work: Path, number: int) -> list[Trial]:
    return kept(work / "wake" / f"{number}.pickle", partial(_trials, data, number))


def _trials(data: Path, number: int) -> list[Trial]:
    calls, trials = Calls(data, "train", number), []
    glances = partial(_glances, Pipeline(Options("base", threads=1)))
    for kind, make, times in (
        ("call", calls.call, _CALLS),
        ("similar", calls.similar, _SIMILAR),
        ("similar", calls.near_word, _NEAR_WORDS),
        ("longer", calls.longer, _LONGER),
    ):
        for text, samples in (make() for _ in range(times)):
            found = glances(calls.in_a_room(samples), [phrase_of(text)])
            trials.append(Trial(kind, text, [each for _, _, each in found]))
    phrases = [phrase_of(calls.phrase()) for _ in range(_PHRASES)]
    return [*trials, *_in_talk(calls, phrases, glances)]


def _in_talk(calls: Calls, phrases: list[Phrase], glances: Callable) -> Iterator[Trial]:
    seconds = 0.0
    while seconds < _TALK_SECONDS:
        text, samples = calls.talk()
        seconds += len(samples) / SAMPLE_RATE
        places: dict[tuple[str, int], list[WakeEvidence]] = {}
        for phrase, end, each in glances(samples, [p for p in phrases if p.words not in text]):
            places.setdefault((phrase.text, end // (2 * SAMPLE_RATE)), []).append(each)
        yield from (Trial("talk", f"{phrase}: {text}", own) for (phrase, _), own in places.items())


def _glances(
    pipeline: Pipeline, samples: np.ndarray, phrases: list[Phrase]
) -> Iterator[tuple[Phrase, int, WakeEvidence]]:
    """As a sleeping listener takes them, but it never wakes."""
    sleep = Schedule(phrases)
    frames = zip(SpeechDetector().feed(samples), step_powers(samples, FRAME), strict=False)
    for position, frame in enumerate(frames, 1):
        if window := sleep.step(position, *frame):
            audio = Analysis(samples[window.start : window.end], trim=False)
            for spot in detection.spotted(pipeline, audio, phrases, _MOST_DOUBT, Stats()):
                if not detection.is_settled(spot, audio):
                    sleep.look_again()
                else:
                    yield (
                        spot.phrase,
                        window.end,
                        detection.evidence(pipeline, spot, audio, Stats()),
                    )
