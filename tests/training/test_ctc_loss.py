"""The CTC loss, against brute force and finite differences."""

import math
from itertools import groupby, product

import numpy as np
import pytest

from edge_spec.training.ctc_loss import ctc_loss


def case(seed):
    random = np.random.default_rng(seed)
    logits = 2 * random.standard_normal((random.integers(1, 7), 3))
    return logits, random.integers(1, 3, random.integers(0, 4))


@pytest.mark.parametrize("seed", range(40))
def test_the_loss_sums_every_alignment(seed):
    logits, label = case(seed)
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    total = sum(
        chances[range(len(logits)), alignment].prod()
        for alignment in product(range(3), repeat=len(logits))
        if [kind for kind, _ in groupby(alignment) if kind] == label.tolist()
    )
    assert ctc_loss(logits, label)[0] == pytest.approx(-math.log(total) if total else math.inf)


@pytest.mark.parametrize("seed", range(40))
def test_the_gradient_is_the_slope(seed):
    logits, label = case(seed)
    loss, gradient = ctc_loss(logits, label)
    slopes = np.zeros_like(logits)
    for index in np.ndindex(logits.shape) if loss < math.inf else ():
        nudge = np.zeros_like(logits)
        nudge[index] = 1e-5
        higher, lower = (ctc_loss(logits + sign * nudge, label)[0] for sign in (1, -1))
        slopes[index] = (higher - lower) / 2e-5
    np.testing.assert_allclose(gradient, slopes, atol=1e-6)


def test_a_long_unlikely_label_does_not_underflow():
    logits = np.zeros((375, 50), np.float32)
    logits[:, 0] = 200
    loss, gradient = ctc_loss(logits, np.arange(150) % 49 + 1)
    assert 7_000 < loss < 30_000  # each class is taken to be at most 50 nats behind
    np.testing.assert_allclose(gradient.sum(axis=1), 0, atol=1e-4)
