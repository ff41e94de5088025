"""Fit the verdict's weights, write the file that ships, and check them on held-out examples.

The examples come from the `train` files alone. The held-out ones have the speakers, voices and
texts of the `dev` files, and each has its own grammar. It needs espeak-ng and flite.
"""

import argparse
import math
from collections.abc import Sequence

import numpy as np

from edge_spec.benchmark.tables import Table
from edge_spec.commands import weights
from edge_spec.commands.evidence import OF_HEADS, Evidence
from edge_spec.commands.interpreter import opinion_of
from edge_spec.commands.verdict import INCOMPLETE
from edge_spec.commands.weights import (
    GATE,
    LEAST,
    NO_HEAD,
    OTHER,
    SEARCH,
    SECOND,
    WITH_LETTERS,
    WITH_PHONEMES,
    Opinions,
    Weights,
    log_odds,
)
from edge_spec.drafting.letters import EARLY
from edge_spec.options import CAUTION
from edge_spec.pipeline.grammar_mode import HOPELESS
from edge_spec.results import ACCEPT
from edge_spec.training.fits.hearing import Heard, Store
from edge_spec.training.fits.logit import Choice, Choices, write
from edge_spec.training.fits.outcomes import HEADER, counts, outcomes
from edge_spec.training.fits.wording import CONJUNCTION

TRAINING = {"base": 5200, "tiny": 1500, "small": 600}  # examples that each model hears
HELD_OUT = 2400
_FEATURES = Evidence._fields
# Only these can raise a probability. The fit holds every other weight at zero or below.
_SUPPORTING = frozenset(
    "bias free_doubt lead length same_sounds same_phonemes gap_in_changes rarity lost_start "
    "head_lead head_gain head_all_bad".split()
)
# These say how far the others can be trusted, so their weights may have either sign.
_UNSIGNED = frozenset(
    "head_blur head_brief_weakest head_brief_worst head_brief_blur head_exact "
    "head_value_word early_value_word value_doubt missing_slot repeat".split()
)
_KINSHIP = 10.0  # how strongly one model's weights are drawn towards those of all three
_WARINESS = 3.0  # times that a mistake counts, for an unknown model and in a wildcard
_UNFINISHED = 4.0  # times that a command without a value counts, with a head. There are few
_GATE_COST = 0.001  # the most wrong actions that a model's gates may add, for each example
_SEARCHED, _DRAFTED = 99.9, 97  # percent of the commands that are within each limit of the search
_NO_COMMAND = {"denial", "negation", "other talk", "part", "question", "sound", "statement"}
_FOLDS = 4

Columns = dict[str, Weights]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", type=int, default=2, help="processes (default: 2)")
    add("--parts", nargs="+", choices=_PARTS, default=["examples", "fit"], help="in this order")
    add("--models", nargs="+", choices=TRAINING, default=[*TRAINING], help="base is needed")
    add("--held-out", type=int, default=HELD_OUT, metavar="N", help="examples to check on")


def run(args: argparse.Namespace) -> None:
    store = Store(args.data, args.work / "verdict", args.jobs)
    for part in args.parts:
        print(_PARTS[part](store, args), flush=True)


def examples(store: Store, args: argparse.Namespace) -> str:
    store.make("train", count := max(TRAINING.values()))
    return f"Made {count} examples."


def fit(store: Store, args: argparse.Namespace) -> str:
    heard = {model: store.heard(model, "train", TRAINING[model]) for model in args.models}
    columns = _verdicts(heard)
    columns |= _gates(heard, columns) | {SEARCH: _limits(heard["base"])}
    if "small" in heard:
        columns[SECOND] = _second(store, heard["base"][: TRAINING["small"]], columns)
    write(columns)
    return f"Wrote {weights.FILE}."


def ablation(store: Store, args: argparse.Namespace) -> str:
    """By cross-validation on the training examples, so that it may choose the features."""
    heard, rises = store.heard("base", "train", TRAINING["base"]), dict[str, list[str]]()
    for head in NO_HEAD, WITH_PHONEMES:
        names = _names(head)
        folds = [
            [_choices(_part(heard, fold, is_inside), head) for is_inside in (False, True)]
            for fold in range(_FOLDS)
        ]
        whole = [_fit(rest, names) for rest, _ in folds]

        def loss(names: Sequence[str], folds: list = folds, whole: list = whole) -> float:
            pairs = zip(folds, whole, strict=True)
            return sum(own.loss(_fit(rest, names, start=w)) for (rest, own), w in pairs)

        least = loss(names)
        for name in _FEATURES[1:]:
            rise = name in names and loss([n for n in names if n != name]) / least - 1
            rises.setdefault(name, []).append(f"{rise:.1%}" if name in names else "")
    title = "How much the log loss rises without a feature"
    rows = [[name, *cells] for name, cells in rises.items()]
    return Table(title, ["feature", "without the head", "with it"], rows).as_text()


def held_out(store: Store, args: argparse.Namespace) -> str:
    store.make("dev", args.held_out)
    rows, columns = [], weights.columns()
    for model in args.models:
        heard = store.heard(model, "dev", args.held_out)
        english, others = ([e for e in heard if (e.language == "en") == own] for own in (1, 0))
        rows += [
            [model, *counts(heard, columns, model)],
            [f"{model} without the gate", *counts(heard, columns, model, has_gate=False)],
            [f"{model} in English", *counts(english, columns, model)],
            [f"{model} in other languages", *counts(others, columns, model)],
            [f"{model} as unknown", *counts(heard, columns, OTHER, has_gate=False)],
        ]
    return Table("", ["model", *HEADER], rows).as_text()


_PARTS = {part.__name__: part for part in (examples, fit, ablation, held_out)}


def _verdicts(heard: dict[str, list[Heard]]) -> Columns:
    """Two columns for each model, and three for any other: no bundled head has letters alone."""
    columns, pooled = {}, [each for own in heard.values() for each in own]
    for head in NO_HEAD, WITH_PHONEMES, WITH_LETTERS:
        names = _names(head)
        shared = _fit(_choices(pooled, head), names)
        for model, own in heard.items() if head != WITH_LETTERS else ():
            columns[model + head] = _fit(_choices(own, head), names, prior=shared)
        columns[OTHER + head] = _fit(_choices(pooled, head, _WARINESS), names)
    return columns


def _gates(heard: dict[str, list[Heard]], columns: Columns) -> Columns:
    """A model with few examples cannot show that its floor is safe, so none is below base's."""
    # For each head: what it has heard, and whether the decoder acts wrongly there anyway.
    heads: dict[str, list[tuple[Heard, bool]]] = {}
    for model, own in heard.items():
        for each in own:
            is_wrong = any(o.is_accepted and not o.is_right for o in outcomes(each, columns, model))
            for head, view in (model, each), (model + EARLY, each.early):
                if view and not view.damage.get("faint"):
                    heads.setdefault(head, []).append((view, is_wrong))
    choices = {head: _nominees([view for view, _ in own]) for head, own in heads.items()}
    pooled = [each for own in choices.values() for each in own]
    names = [name for n, name in enumerate(_FEATURES) if any(c.evidence[0][n] for c in pooled)]
    shared, gates = _fit(Choices(pooled, _FEATURES), names), Columns()
    for head, views in heads.items():
        gate = _fit(Choices(choices[head], _FEATURES), names, prior=shared)
        added = [
            log_odds(each.by_head, gate)
            for each, is_wrong in views
            if each.nominee
            and each.by_head
            and not (is_wrong or each.is_right(each.nominee.reading))
        ]
        model = head.removesuffix(EARLY)
        allowed = _GATE_COST * len(views) / (1 + (model + EARLY in heads))
        floor, is_first = sorted(added, reverse=True)[int(allowed)] + 0.01, model == "base"
        least = math.log(CAUTION / (1 - CAUTION)) if is_first else gates[f"base+{GATE}"][LEAST]
        gates[f"{head}+{GATE}"] = {**gate, LEAST: max(floor, least)}
    return gates


def _nominees(heard: Sequence[Heard]) -> list[Choice]:
    """To the head, a filler is as much speech left over as a denial is. So it must not learn that
    a command is right in spite of one."""
    return [
        Choice([each.by_head], [each.is_right(each.nominee.reading)])
        for each in heard
        if each.nominee and each.by_head and (each.source != "wording" or each.slots is None)
    ]


def _limits(heard: Sequence[Heard]) -> Weights:
    """How far from its grammar a command can seem."""
    listed = (each for each in heard if each.kind != "wildcard")  # no search by sound finds those
    found = (c for each in listed for c in each.commands if any(c.right))
    searched = [min(each.distance for each in command.n_bests) for command in found]
    nominees = ((each, each.nominee) for each in heard if each.nominee)
    drafted = [own.distance for each, own in nominees if each.is_right(own.reading)]
    return {
        "most_distance": float(np.percentile(searched, _SEARCHED)),
        "drafting_distance": float(np.percentile(drafted, _DRAFTED)),
    }


def _second(store: Store, heard: Sequence[Heard], columns: Columns) -> Weights:
    """Small rescores what base doubts."""
    first = {n: c.judged(columns, "base") for n, e in enumerate(heard) for c in e.commands[:1]}
    doubtful = {
        index: each
        for index, each in first.items()
        if each.verdict != ACCEPT and any(a.probability > HOPELESS for a in each.alternatives)
    }
    choices = []
    for index, again in store.rescored("small", doubtful).items():
        for ranked in (each.judged(columns, "small").ranked for each in again.commands[:1]):
            both = [
                Opinions.of(opinion_of(s.reading, first[index].ranked), s.log_odds) for s in ranked
            ]
            choices.append(Choice(both, [again.is_right(each.reading) for each in ranked]))
    return Choices(choices, Opinions._fields).fit(Opinions._fields, Opinions._fields)


def _fit(
    choices: Choices,
    names: Sequence[str],
    prior: Weights | None = None,
    start: Weights | None = None,
) -> Weights:
    return choices.fit(names, _SUPPORTING, _UNSIGNED, prior, _KINSHIP if prior else 0.5, start)


def _names(head: str) -> list[str]:
    return [name for name in _FEATURES if head or not name.startswith(OF_HEADS)]


def _part(heard: Sequence[Heard], fold: int, is_inside: bool) -> list[Heard]:
    return [each for index, each in enumerate(heard) if (index % _FOLDS == fold) == is_inside]


def _choices(heard: Sequence[Heard], head: str, wariness: float = 1.0) -> Choices:
    """Some labels would mislead. A part is only acted on if all the others are commands too, so
    its own evidence need not tell. And to ask for a value that was not made out is no mistake."""
    choices = []
    for each in heard:
        for command in each.commands[: None if each.kind == CONJUNCTION else 1]:
            may_ask = not any(command.right) and each.kind not in _NO_COMMAND
            readings = (reading for n_best in command.n_bests for reading in n_best.readings)
            kept = [n for n, own in enumerate(readings) if not (may_ask and own.is_incomplete)]
            if evidence := command.evidence.get(head):
                # Whisper is surer of misheard free words in clear speech than these examples show.
                is_misheard = each.kind == "wildcard"
                weight = 1.0 if any(command.right) else _WARINESS if is_misheard else wariness
                weight *= _UNFINISHED if head and each.kind == INCOMPLETE else 1
                own = [evidence[n] for n in kept], [command.right[n] for n in kept]
                choices.append(Choice(*own, weight))
    return Choices(choices, _FEATURES)
