"""A 2-bit sketch of the vocabulary projection, for a first look at every token.

The projection is over half of the decoder's bytes, and all but a few dozen of its logits are too
low to matter. The sketch finds those few at a quarter of the bytes; their logits are then computed
from the real weights.

Two bits are enough because the embeddings are centred and whitened first, which leaves an error of
about 0.7 in a logit. A random rotation then spreads a hidden row evenly over its columns. That
suits int8, and keeps the product's sums near 1,000, far inside the 16 bits that the tile uses.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_CHUNK = 4096  # rows held as floats at a time


class Sketch(NamedTuple):
    """logits ≈ scales * ((codes - 1.5) @ (whiten @ hidden)) + mean @ hidden"""

    whiten: np.ndarray  # [width, width]
    codes: np.ndarray  # [vocabulary, width], from 0 to 3
    scales: np.ndarray  # [vocabulary]
    mean: np.ndarray  # [width]


def sketch_of(weights: np.ndarray, scales: np.ndarray) -> Sketch:
    count, width = weights.shape

    def chunks() -> Iterator[np.ndarray]:
        for top in range(0, count, _CHUNK):
            yield weights[top : top + _CHUNK] * scales[top : top + _CHUNK, None]

    mean = np.sum([chunk.sum(axis=0) for chunk in chunks()], axis=0) / np.float32(count)
    covariance = np.zeros((width, width))
    for chunk in chunks():
        chunk -= mean
        covariance += chunk.T @ chunk / count
    variances, axes = np.linalg.eigh(covariance)
    spread = np.sqrt(np.maximum(variances, 1e-6 * variances.max()))
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0]
    to_white = ((axes / spread) @ rotation).astype(np.float32)

    codes, code_scales = [], []
    for chunk in chunks():
        white = (chunk - mean) @ to_white
        power = np.square(white).sum(axis=1) + 1e-20
        # For normally distributed values, the best step between four levels is their deviation.
        levels = np.clip(np.floor(white / np.sqrt(power / width)[:, None]), -2, 1) + 0.5
        codes.append((levels + 1.5).astype(np.uint8))
        # This scale makes a row exact along its own direction, which is where it scores high.
        code_scales.append(power / np.maximum((levels * white).sum(axis=1), 1e-10))
    whiten = ((axes * spread) @ rotation).T.astype(np.float32)
    return Sketch(whiten, np.concatenate(codes), np.concatenate(code_scales), mean)
