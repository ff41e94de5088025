"""Fit the verdict's weights, write the file that ships, and check them on held-out examples.

The examples come from the `train` files alone. The held-out ones have the speakers, voices and
texts of the `dev` files, and each has its own grammar. It needs espeak-ng and flite.
"""

import argparse
from collections import Counter
from collections.abc import Sequence

from edge_spec.benchmark.commands import calibration_error, reliability
from edge_spec.benchmark.tables import Table
from edge_spec.commands import weights
from edge_spec.commands.evidence import SUPPORTING, Evidence
from edge_spec.commands.judge import opinion_of
from edge_spec.commands.weights import (
    NO_HEAD,
    OTHER,
    SEARCH,
    SECOND,
    WITH_LETTERS,
    WITH_PHONEMES,
    Opinions,
    Weights,
)
from edge_spec.pipeline.grammar_mode import HOPELESS
from edge_spec.results import ACCEPT
from edge_spec.training.fits.hearing import Heard, Store, is_meant
from edge_spec.training.fits.limits import fitted_limits
from edge_spec.training.fits.logit import Choice, Choices, write

TRAINING = {"tiny": 3000, "base": 4000, "small": 1500}  # examples that each model hears
HELD_OUT = 4000
_FEATURES = Evidence._fields
_KINSHIP = 10.0  # how strongly one model's weights are drawn towards those of all three
_WARINESS = 3.0  # for an unknown model, what should not happen counts this many times
_FOLDS = 4

Columns = dict[str, Weights]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", type=int, default=2, help="processes (default: 2)")
    add("--parts", nargs="+", choices=_PARTS, default=["examples", "fit"], help="in this order")
    add("--models", nargs="+", choices=TRAINING, default=[*TRAINING], help="for held_out")
    add("--held-out", type=int, default=HELD_OUT, metavar="N", help="examples to check on")


def run(args: argparse.Namespace) -> None:
    store = Store(args.data, args.work / "verdict", args.jobs)
    for part in args.parts:
        print(_PARTS[part](store, args), flush=True)


def examples(store: Store, args: argparse.Namespace) -> str:
    """And the limits of the search, since those decide which candidates the fit gets."""
    store.make("train", max(TRAINING.values()))
    write({SEARCH: (limits := fitted_limits(store))})
    return ", ".join(f"{name} {value:.2f}" for name, value in limits.items())


def fit(store: Store, args: argparse.Namespace) -> str:
    heard = _training(store)
    columns = fitted(heard)
    columns[SECOND] = _second(store, heard["base"][: TRAINING["small"]], columns)
    write(columns)
    return f"Wrote {weights.FILE}."


def ablation(store: Store, args: argparse.Namespace) -> str:
    """By cross-validation on the training examples, so that it may choose the features."""
    heard, rises = _training(store), dict[str, list[str]]()
    for head in NO_HEAD, WITH_PHONEMES:
        names = _names(head)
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
    return Table(title, ["feature", "without the head", "with it"], rows).as_text()


def held_out(store: Store, args: argparse.Namespace) -> str:
    store.make("dev", args.held_out)
    rows = []
    for model in args.models:
        heard = store.heard(model, "dev", args.held_out)
        rows += [[model, *_counts(heard, model)], [f"{model} as unknown", *_counts(heard, OTHER)]]
        orders = [each for each in heard if each.kind != "statement"]
        rows.append([f"{model} without statements", *_counts(orders, model)])
        others = [each for each in heard if each.source == "languages"]
        rows.append([f"{model} in other languages", *_counts(others, model)])
    header = ["commands", "accepted right", "accepted wrong", "near misses", "accepted"]
    return Table("", ["model", *header, "calibration error"], rows).as_text()


_PARTS = {part.__name__: part for part in (examples, fit, ablation, held_out)}


def fitted(heard: dict[str, list[Heard]]) -> Columns:
    """Two columns for each model, and three for any other: no bundled head has letters alone."""
    columns, pooled = {}, [each for own in heard.values() for each in own]
    for head in NO_HEAD, WITH_PHONEMES, WITH_LETTERS:
        names = _names(head)
        shared = _choices(pooled, head).fit(names, SUPPORTING)
        for model, own in heard.items() if head != WITH_LETTERS else ():
            columns[model + head] = _choices(own, head).fit(names, SUPPORTING, shared, _KINSHIP)
        columns[OTHER + head] = _choices(pooled, head, _WARINESS).fit(names, SUPPORTING)
    return columns


def _names(head: str) -> list[str]:
    return [name for name in _FEATURES if head or not name.startswith("head_")]


def _training(store: Store) -> dict[str, list[Heard]]:
    return {model: store.heard(model, "train", count) for model, count in TRAINING.items()}


def _part(heard: dict[str, list[Heard]], fold: int, is_inside: bool) -> list[Heard]:
    """An example is in the same fold whichever model heard it."""
    numbered = (pair for own in heard.values() for pair in enumerate(own))
    return [each for index, each in numbered if (index % _FOLDS == fold) == is_inside]


def _choices(heard: Sequence[Heard], head: str, wariness: float = 1.0) -> Choices:
    usable = (each for each in heard if head in each.evidence)
    choices = [Choice(e.evidence[head], e.right, 1.0 if any(e.right) else wariness) for e in usable]
    return Choices(choices, _FEATURES)


def _second(store: Store, heard: Sequence[Heard], columns: Columns) -> Weights:
    """Small rescores what base doubts."""
    first = [each.judged(columns, "base") for each in heard]
    doubtful = {
        index: each
        for index, each in enumerate(first)
        if each.verdict != ACCEPT and any(a.probability > HOPELESS for a in each.alternatives)
    }
    choices = []
    for index, again in store.rescored("small", doubtful).items():
        ranked = again.judged(columns, "small").ranked
        both = [Opinions.of(opinion_of(r, first[index].ranked), odds) for r, _, odds in ranked]
        choices.append(Choice(both, [is_meant(r.intent, again.slots) for r, _, _ in ranked]))
    return Choices(choices, Opinions._fields).fit(Opinions._fields, Opinions._fields)


def _counts(heard: Sequence[Heard], size: str) -> list[str]:
    counts, stated = Counter[tuple[bool, bool]](), []
    for each in heard:
        judgement = each.judged(weights.columns(), size)
        for first in judgement.alternatives[:1]:
            stated.append((first.probability, is_meant(first.intent, each.slots)))
            counts[each.slots is not None, stated[-1][1]] += judgement.verdict == ACCEPT
    commands = sum(each.slots is not None for each in heard)
    accepted = counts[True, True], counts[True, False]
    error = f"{calibration_error(reliability(stated)):.3f}"
    return list(map(str, [commands, *accepted, len(heard) - commands, counts[False, False], error]))
