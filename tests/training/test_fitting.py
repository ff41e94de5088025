"""The fit behind the verdict's weights, and the measure of its calibration."""

import numpy as np
import pytest

from edge_spec.benchmark.commands import calibration_error, reliability
from edge_spec.commands.weights import probabilities
from edge_spec.training.fits.logit import Choice, Choices

NAMES = "bias", "good", "bad"


def drawn(weights):
    chance, choices = np.random.default_rng(0), []
    for count in chance.integers(1, 5, 3000):
        evidence = np.c_[np.ones(count), chance.normal(size=(count, 2))]
        shares = probabilities((evidence @ weights).tolist())
        chosen = chance.choice(count + 1, p=[*shares, 1 - sum(shares)])
        choices.append(Choice(evidence, [n == chosen for n in range(count)]))
    return Choices(choices, NAMES)


def test_the_fit_finds_the_weights_that_made_the_examples():
    found = drawn([-1, 2, -0.5]).fit(NAMES, {"good"})
    assert list(found.values()) == pytest.approx([-1, 2, -0.5], abs=0.12)


def test_a_fault_never_gets_a_weight_that_supports():
    assert drawn([0, 1, 1]).fit(NAMES, {"good"})["bad"] == 0


def test_the_calibration_error_weighs_each_bin_by_its_clips():
    bins = reliability([(1.0, True), (0.9, False), (0.95, True), (0.2, False)])
    assert [each["clips"] for each in bins] == [1, 3]
    assert calibration_error(bins) == pytest.approx((3 * (0.95 - 2 / 3) + 0.2) / 4)
