"""Fit the verdict's weights, write the file that ships, and check them on held-out examples.

The examples come from the `train` files alone. The held-out ones have the speakers, voices and
texts of the `dev` files, and each has its own grammar. It needs the `tts` extra and flite.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

from bench import harness
from bench.fitting.hearing import Heard, Store, is_meant
from bench.fitting.logit import Choice, Choices, write
from edge_spec.benchmark.commands import calibration_error, reliability
from edge_spec.pipeline.judging import HOPELESS
from edge_spec.results import ACCEPT
from edge_spec.understanding import weights
from edge_spec.understanding.evidence import SUPPORTING, Evidence
from edge_spec.understanding.judge import opinion_of
from edge_spec.understanding.weights import OTHER, SECOND, WITH_LETTERS, Opinions, Weights

TRAINING = {"tiny": 3000, "base": 4000, "small": 1500}  # examples that each model hears
HELD_OUT = 4000
_FEATURES = Evidence._fields
_NAMES = {"": [name for name in _FEATURES if not name.startswith("head_")], WITH_LETTERS: _FEATURES}
_KINSHIP = 10.0  # how strongly one model's weights are drawn towards those of all three
_WARINESS = 3.0  # for an unknown model, what should not happen counts this many times
_FOLDS = 4

Columns = dict[str, Weights]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=harness.absolute, metavar="DATA", help="the evaluation data")
    add("work", type=harness.absolute, metavar="WORK", help="a folder for the examples, 1.2 GB")
    add("--jobs", type=int, default=2, help="processes (default: 2)")
    add("--models", nargs="+", choices=TRAINING, default=[*TRAINING], help="to check")
    add("--held-out", type=int, default=HELD_OUT, metavar="N", help="examples to check on")
    harness.add_parts(parser, fit, ablation, held_out)


def run(args: argparse.Namespace) -> None:
    args.store = Store(args.data, args.work, args.jobs)
    harness.run_parts(args)


def fit(args: argparse.Namespace) -> Iterator[str]:
    heard = _training(args.store)
    columns = fitted(heard)
    columns[SECOND] = _second(args.store, heard["base"][: TRAINING["small"]], columns)
    write(columns)
    yield f"Wrote {weights.FILE}."


def ablation(args: argparse.Namespace) -> Iterator[str]:
    """By cross-validation on the training examples, so that it may choose the features."""
    heard, rises = _training(args.store), dict[str, list[str]]()
    for head, names in _NAMES.items():
        folds = [
            [_choices(_part(heard, fold, is_inside), head) for is_inside in (False, True)]
            for fold in range(_FOLDS)
        ]
        whole = [rest.fit(names, SUPPORTING) for rest, _ in folds]

        def loss(names: Sequence[str], folds: list = folds, whole: list = whole) -> float:
            pairs = zip(folds, whole, strict=True)
            return sum(own.loss(rest.fit(names, SUPPORTING, start=w)) for (rest, own), w in pairs)

        least = loss(names)
        for name in _FEATURES[1:]:
            rise = name in names and loss([n for n in names if n != name]) / least - 1
            rises.setdefault(name, []).append(f"{rise:.1%}" if name in names else "")
    title = "How much the log loss rises without a feature"
    rows = [[name, *cells] for name, cells in rises.items()]
    yield harness.table(["feature", "without the letter head", "with it"], rows, title)


def held_out(args: argparse.Namespace) -> Iterator[str]:
    args.store.make("dev", args.held_out)
    rows = []
    for model in args.models:
        heard = args.store.heard(model, "dev", args.held_out)
        rows += [[model, *_counts(heard, model)], [f"{model} as unknown", *_counts(heard, None)]]
        orders = [each for each in heard if each.kind != "statement"]
        rows.append([f"{model} without statements", *_counts(orders, model)])
    header = ["commands", "accepted right", "accepted wrong", "near misses", "accepted"]
    yield harness.table(["model", *header, "calibration error"], rows)


def fitted(heard: dict[str, list[Heard]]) -> Columns:
    """Two columns for each model, and two for any other."""
    columns, pooled = {}, [each for own in heard.values() for each in own]
    for head, names in _NAMES.items():
        shared = _choices(pooled, head).fit(names, SUPPORTING)
        for model, own in heard.items():
            columns[model + head] = _choices(own, head).fit(names, SUPPORTING, shared, _KINSHIP)
        columns[OTHER + head] = _choices(pooled, head, _WARINESS).fit(names, SUPPORTING)
    return columns


def _training(store: Store) -> dict[str, list[Heard]]:
    store.make("train", max(TRAINING.values()))
    return {model: store.heard(model, "train", count) for model, count in TRAINING.items()}


def _part(heard: dict[str, list[Heard]], fold: int, is_inside: bool) -> list[Heard]:
    """An example is in the same fold whichever model heard it."""
    numbered = (pair for own in heard.values() for pair in enumerate(own))
    return [each for index, each in numbered if (index % _FOLDS == fold) == is_inside]


def _choices(heard: Sequence[Heard], head: str, wariness: float = 1.0) -> Choices:
    usable = (each for each in heard if each.n_best and (each.has_letters or not head))
    choices = [Choice(e.evidence, e.right, 1.0 if any(e.right) else wariness) for e in usable]
    return Choices(choices, _FEATURES)


def _second(store: Store, heard: Sequence[Heard], columns: Columns) -> Weights:
    """Small rescores what base doubts."""
    first = [each.judged(columns["base" + WITH_LETTERS * each.has_letters]) for each in heard]
    doubtful = {
        index: each
        for index, each in enumerate(first)
        if each.verdict != ACCEPT and any(a.probability > HOPELESS for a in each.alternatives)
    }
    choices = []
    for index, again in store.rescored("small", doubtful).items():
        ranked = again.judged(columns["small" + WITH_LETTERS * again.has_letters]).ranked
        both = [Opinions.of(opinion_of(r, first[index].ranked), odds) for r, _, odds in ranked]
        choices.append(Choice(both, [is_meant(r.intent, again.slots) for r, _, _ in ranked]))
    return Choices(choices, Opinions._fields).fit(Opinions._fields, Opinions._fields)


def _counts(heard: Sequence[Heard], size: str | None) -> list[object]:
    counts, stated = Counter[tuple[bool, bool]](), []
    for each in heard:
        judgement = each.judged(weights.weights_of(size, each.has_letters))
        for first in judgement.alternatives[:1]:
            stated.append((first.probability, is_meant(first.intent, each.slots)))
            counts[each.slots is not None, stated[-1][1]] += judgement.verdict == ACCEPT
    commands = sum(each.slots is not None for each in heard)
    accepted = counts[True, True], counts[True, False]
    error = f"{calibration_error(reliability(stated)):.3f}"
    return [commands, *accepted, len(heard) - commands, counts[False, False], error]
