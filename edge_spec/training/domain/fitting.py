"""Fits one linear layer to the CTC loss, with AdamW."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import trange

from edge_spec.checkpoints.model_file import quantize_rows
from edge_spec.drafting.ctc_file import Layer, frames_of
from edge_spec.training.ctc_loss import ctc_loss
from edge_spec.training.domain.optimisers import Adam


class Recipe(NamedTuple):
    span: int = 8  # encoder rows that a frame reads
    hop: int = 4  # rows from one frame to the next: 80 ms
    steps: int = 800
    batch: int = 8
    rate: float = 1e-3
    decay: float = 0.05
    dropout: float = 0.4
    blank_bias: float = 6.0


def fit(
    clips: Sequence[np.ndarray],
    labels: Sequence[np.ndarray],
    classes: int,
    recipe: Recipe,
    seed: int,
) -> Layer:
    """`clips` are encoder rows. `labels` hold classes from 1 up, since 0 is the blank."""
    random = np.random.default_rng(seed)
    mean, gain = standardisation(clips)
    # From random weights, training often settles on alignments that have nothing to do with the
    # sound. From zeros and a likely blank, each token goes to the frames that tell it apart.
    weights = np.zeros((classes, recipe.span * len(mean)), np.float32)
    bias = np.zeros(classes, np.float32)
    bias[0] = recipe.blank_bias
    weight_steps, bias_steps = Adam(weights), Adam(bias)
    masks = dropout_masks(2 * max(map(len, clips)), len(mean), recipe.dropout, random) * gain

    def varied(rows: np.ndarray) -> np.ndarray:
        rows = rows[random.integers(recipe.hop) :]  # frames can fall anywhere on the sounds
        mask = masks[random.integers(len(masks) - len(rows)) :][: len(rows)]
        return frames_of((rows - mean) * mask, recipe.span, recipe.hop)

    order: list[int] = []
    progress = trange(recipe.steps, desc="Training", unit="step", leave=False, mininterval=1)
    for step in progress:
        if len(order) < recipe.batch:
            order += random.permutation(len(clips)).tolist()
        batch, order = order[: recipe.batch], order[recipe.batch :]
        frames = [varied(clips[index]) for index in batch]
        inputs = np.concatenate(frames)
        logits = np.split(inputs @ weights.T + bias, np.cumsum([len(f) for f in frames[:-1]]))
        losses, gradients = zip(*map(ctc_loss, logits, (labels[i] for i in batch)), strict=True)
        gradient = np.concatenate(gradients) / len(batch)

        rate = recipe.rate * min((step + 1) / 20, 1, 2 * (1 - step / recipe.steps))
        weights *= 1 - rate * recipe.decay
        weight_steps.take(gradient.T @ inputs, rate)
        bias_steps.take(gradient.sum(axis=0), rate)
        progress.set_postfix(loss=f"{np.median(losses):.2f}", refresh=False)
    return Layer(mean, gain, *quantize_rows(weights), bias, np.array(recipe.hop, np.int32))


def standardisation(clips: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    count = sum(map(len, clips))
    mean = sum(rows.sum(axis=0, dtype=np.float64) for rows in clips) / count
    variance = sum(np.square(rows - mean).sum(axis=0) for rows in clips) / count
    return np.asarray(mean, np.float32), np.asarray((variance + 1e-6) ** -0.5, np.float32)


def dropout_masks(rows: int, width: int, share: float, random: np.random.Generator) -> np.ndarray:
    """Drawn once and read at random offsets: fresh ones would cost more than the product."""
    kept = random.random((rows + 4096, width), np.float32) >= share
    return kept * np.float32(1 / (1 - share))
