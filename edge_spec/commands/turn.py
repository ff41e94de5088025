"""Whether a speaker who has paused sounds about to go on. training/fits/turn.py fits it."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.weights import probabilities

FILE = Path(__file__).with_name("turn.safetensors")
_STRETCHES = (-20, -8), (-8, 0), (0, 8)  # of rows, from the last sound that the head hears


def ending_of(rows: np.ndarray, heard: Posteriors) -> np.ndarray:
    """The encoder's mean row in each stretch, one after another, and a 1 for the bias."""
    last = heard.symbol_frames.max(initial=0)
    places = (np.arange(last + a, last + b).clip(0, len(rows) - 1) for a, b in _STRETCHES)
    return np.concatenate([*(rows[own].mean(axis=0) for own in places), [1.0]])


def chance_of_more(rows: np.ndarray, heard: Posteriors, size: str | None) -> float | None:
    """None for a model that it was not fitted on."""
    weights = _weights().get(size or "")
    return None if weights is None else probabilities([float(weights @ ending_of(rows, heard))])[0]


@cache
def _weights() -> dict[str, np.ndarray]:
    return load_file(FILE)
