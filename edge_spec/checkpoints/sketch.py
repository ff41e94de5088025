"""A 1-bit sketch of the vocabulary projection, for a first look at every token.

The projection is over half of the decoder's bytes, and all but a few dozen of its logits are too
low to matter. The sketch finds those few at an eighth of the bytes; their logits are then computed
from the real weights.

The embeddings are centred, their strongest directions are evened out, and they are rotated at
random. Only the signs are kept. After the rotation an estimate's error is normally distributed,
with a deviation that is known for each token and row (Gao and Long, arXiv 2405.12497). It is
about 1.3 in a logit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_CHUNK = 4096  # rows held as floats at a time
# Each direction is divided by this power of its variance. A half would whiten the embeddings, and
# leave all of the unevenness to the hidden rows. The error is least when the two share it.
_EVENING = 0.3


class Sketch(NamedTuple):
    """logits ≈ scales * (signs @ (turn @ hidden)) + mean @ hidden"""

    turn: np.ndarray  # [width, width]
    is_positive: np.ndarray  # [vocabulary, width]: the signs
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
    spread = np.maximum(variances, 1e-6 * variances.max()) ** _EVENING
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0]
    to_even = ((axes / spread) @ rotation).astype(np.float32)

    is_positive, sign_scales = [], []
    for chunk in chunks():
        even = (chunk - mean) @ to_even
        is_positive.append(even > 0)
        # This scale makes a row exact along its own direction, which is where it scores high.
        sign_scales.append(np.square(even).sum(axis=1) / (np.abs(even).sum(axis=1) + 1e-20))
    turn = ((axes * spread) @ rotation).T.astype(np.float32)
    return Sketch(turn, np.concatenate(is_positive), np.concatenate(sign_scales), mean)
