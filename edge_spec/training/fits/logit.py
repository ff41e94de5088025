"""A conditional logit: each example chooses one of its candidates, or none."""

import csv
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from edge_spec.commands.evidence import Evidence
from edge_spec.commands.weights import FILE, Weights, columns


class Choice(NamedTuple):
    evidence: Sequence[tuple[float, ...]]  # for each candidate
    right: Sequence[bool]
    weight: float = 1.0


class Choices:
    """As arrays of [example, option]. Option 0 is "no command", and its evidence is all zeros."""

    def __init__(self, choices: Sequence[Choice], features: Sequence[str]) -> None:
        shape = len(choices), 1 + max(len(each.right) for each in choices)
        self._features, self._values = list(features), np.zeros((*shape, len(features)))
        self._absent = np.full(shape, -np.inf)
        self._weights = np.array([each.weight for each in choices])
        self._chosen = np.array([np.flatnonzero([True, *each.right])[-1] for each in choices])
        for index, each in enumerate(choices):
            self._absent[index, : 1 + len(each.right)] = 0
            for option, evidence in enumerate(each.evidence, 1):
                self._values[index, option] = evidence
                if each.right[option - 1] and option != self._chosen[index]:
                    self._absent[index, option] = -np.inf  # the same command, read a worse way

    def fit(
        self,
        names: Sequence[str],
        supporting: Collection[str],
        unsigned: Collection[str] = (),
        prior: Weights | None = None,
        strength: float = 0.5,
        start: Weights | None = None,
    ) -> Weights:
        """The likeliest weights for `names`, drawn towards `prior` or zero by a ridge penalty.
        A weight is negative unless it is `supporting`, so that each reads as it is named."""
        values = self._columns(names)
        centre, first = (np.array([(w or {}).get(n, 0.0) for n in names]) for w in (prior, start))

        def penalized(weights: np.ndarray) -> tuple[float, np.ndarray]:
            (loss, slope), away = self._loss(values, weights), weights - centre
            return loss + strength / 2 * away @ away, slope + strength * away

        signs = ((0, None) if name in supporting else (None, 0) for name in names)
        free = ("bias", *unsigned)
        bounds = [(None, None) if n in free else own for n, own in zip(names, signs, strict=True)]
        found = minimize(penalized, first, method="L-BFGS-B", jac=True, bounds=bounds).x
        return dict(zip(names, found.tolist(), strict=True))

    def loss(self, weights: Weights) -> float:
        """The negative log-likelihood of all the examples, in nats."""
        return self._loss(self._columns(list(weights)), np.array(list(weights.values())))[0]

    def _columns(self, names: Sequence[str]) -> np.ndarray:
        return np.ascontiguousarray(self._values[..., list(map(self._features.index, names))])

    def _loss(self, values: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        flat, chosen = values.reshape(-1, len(weights)), (np.arange(len(values)), self._chosen)
        odds = (flat @ weights).reshape(self._absent.shape) + self._absent
        log_probs = odds - np.logaddexp.reduce(odds, axis=1, keepdims=True)
        excess = np.exp(log_probs)
        excess[chosen] -= 1
        slope = (excess * self._weights[:, None]).ravel() @ flat
        return float(-log_probs[chosen] @ self._weights), slope


def write(changed: dict[str, Weights]) -> None:
    """Into the file that ships, beside its other columns."""
    every = columns() | changed
    names = dict.fromkeys([*Evidence._fields, *(name for own in every.values() for name in own)])
    with FILE.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(["feature", *every])
        for name in names:
            writer.writerow(
                [name, *(f"{w[name]:.3f}" if name in w else "" for w in every.values())]
            )
    columns.cache_clear()
