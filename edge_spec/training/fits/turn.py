"""Fit the probability that a speaker goes on after a pause, and check it on other speakers.

Half of the examples are whole sentences. The others stop after a word: at a reader's own pause, or
anywhere in an order, a learner's sentence or a synthetic request. It needs espeak-ng and flite.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.special import expit

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.turn import FILE, ending_of
from edge_spec.drafting.letters import EARLY
from edge_spec.training.augmentation import Surroundings, at_pace, in_a_room
from edge_spec.training.fits.hearing import pipeline_of
from edge_spec.training.fits.phrases import Phrase, Recorded
from edge_spec.training.keeping import kept
from edge_spec.training.texts import plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

_MODELS, _COUNTS = ("base", f"base{EARLY}", "tiny"), {"train": 1800, "dev": 300}
_RIDGE, _ROOM_SHARE = 150.0, 0.35
_LAST_SECONDS, _SOON, _LATE = 4, SAMPLE_RATE // 10, SAMPLE_RATE // 3  # a listener's cut


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    def endings(split: str) -> list[tuple[bool, list[np.ndarray]]]:
        examples = islice(_examples(args.data, split), _COUNTS[split])
        return [(goes_on, [_ending(m, samples) for m in _MODELS]) for goes_on, samples in examples]

    train, dev = (kept(args.work / f"turn-{s}.pickle", lambda s=s: endings(s)) for s in _COUNTS)  # type: ignore[misc]
    weights = {}
    for index, model in enumerate(_MODELS):
        given, checked = (np.array([own[index] for _, own in each]) for each in (train, dev))
        weights[model] = _fit(given, np.array([goes_on for goes_on, _ in train]))
        waits, goes_on = checked @ weights[model] > 0, np.array([each for each, _ in dev])
        shares = waits[goes_on].mean(), waits[~goes_on].mean()
        print("{} waits after {:.0%} of pauses and {:.0%} of ends.".format(model, *shares))
    save_file(weights, FILE)


def _fit(endings: np.ndarray, goes_on: np.ndarray) -> np.ndarray:
    """A logistic regression on standardised rows, as weights for the rows themselves."""
    mean, spread = endings.mean(axis=0), endings.std(axis=0)
    mean[-1], spread[-1] = 0, 1
    values = (endings - mean) / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = values @ weights
        total = (np.logaddexp(0, odds) - odds * goes_on).sum() + _RIDGE / 2 * weights @ weights
        return total, (expit(odds) - goes_on) @ values + _RIDGE * weights

    weights = minimize(loss, np.zeros(len(mean)), method="L-BFGS-B", jac=True).x / spread
    weights[-1] -= weights @ mean
    return weights.astype(np.float32)


def _ending(model: str, samples: np.ndarray) -> np.ndarray:
    pipeline, is_early = pipeline_of(model.removesuffix(EARLY)), model.endswith(EARLY)
    head, trimmed = (
        pipeline.early_head if is_early else pipeline.letters,
        pipeline.analysis(samples).trimmed,
    )
    assert head and (lexicon := head.lexicon("en"))
    rows = pipeline.engine.encode(trimmed, True, lambda _: is_early).audio_rows
    return ending_of(rows, Posteriors.of_audio(head.head.logits(rows), lexicon, head))


def _examples(data: Path, split: str) -> Iterator[tuple[bool, np.ndarray]]:
    random = Random(f"turn {split}")
    noise, around = np.random.default_rng(random.getrandbits(32)), Surroundings.of(data, split)
    recorded, voices = Recorded(data, split, random), Voices(random, (0.7, 0.3), *VOICES_OF[split])
    orders = find_clips(data / "coffee" / f"{split}.jsonl")
    requests = plain_lines(data / "text" / f"slurp-{split}.txt")

    def order() -> Phrase:
        samples, base = read_samples(random.choice(orders).path), pipeline_of("base")
        return Phrase(samples, base.recognize(samples, base.request).transcript.text, "orders")

    def request() -> Phrase:
        return Phrase(voices.say(text := random.choice(requests)), text, "synthetic")

    def reading() -> Phrase:
        return Phrase(
            read_samples((clip := random.choice(recorded.read)).path), clip.row["text"], "readers"
        )

    while True:
        phrase = random.choice([order, request, request, reading, recorded.learners.__next__])()
        bounds = recorded.boundaries(phrase)
        places = (
            recorded.pauses(phrase, bounds) if phrase.source == "readers" else range(len(bounds))
        )
        if not (inside := [bounds[at] for at in places if 1 < at < len(bounds) - 1]):
            continue
        for goes_on, end in (True, random.choice(inside)), (False, bounds[-1]):
            samples = at_pace(phrase.samples[:end][-_LAST_SECONDS * SAMPLE_RATE :], noise)[0]
            loud = np.flatnonzero(abs(samples) > abs(samples).max() / 30)[-1]
            length = loud + random.randrange(_SOON, _LATE)
            samples = np.pad(samples, (0, _LATE))[:length]
            samples += noise.normal(0, 10 ** random.uniform(-5, -3), length).astype("f")
            is_dry = random.random() > _ROOM_SHARE
            yield goes_on, samples if is_dry else in_a_room(samples, noise, (), around)
