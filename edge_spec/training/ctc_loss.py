"""The CTC loss of one clip and its gradient (Graves et al., 2006). Class 0 is the blank."""

import math

import numba
import numpy as np

_LEAST = -50.0  # nats behind the best class. Anything less would underflow


def frames_needed(label: np.ndarray) -> int:
    """A frame for each class of `label`, and a blank between equal neighbours."""
    return len(label) + int(np.count_nonzero(label[1:] == label[:-1]))


def ctc_loss(logits: np.ndarray, label: np.ndarray) -> tuple[float, np.ndarray]:
    """-ln P(label) for logits of [frames, classes], and its gradient with respect to them.

    A label that does not fit into the frames has an infinite loss and a gradient of zero.
    """
    if len(logits) < max(frames_needed(label), 1):
        return math.inf, np.zeros_like(logits)
    chances = _softmax(logits)
    log_prob, occupancy = _occupy(chances, label)
    return -log_prob, ((chances - occupancy) * math.isfinite(log_prob)).astype(logits.dtype)


def _softmax(logits: np.ndarray) -> np.ndarray:
    chances = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), _LEAST))
    return chances / chances.sum(axis=1, keepdims=True)


@numba.njit
def _occupy(chances: np.ndarray, label: np.ndarray) -> tuple[float, np.ndarray]:
    """ln P(label), and how likely each frame is to have each class given it."""
    states = np.zeros(2 * len(label) + 1, np.int64)  # the label, with a blank around each class
    states[1::2] = label
    forward, log_prob = _forward(chances, states)
    backward = _forward(chances[::-1], states[::-1])[0][::-1, ::-1]
    occupancy, shares = np.zeros(chances.shape), np.zeros(len(states))
    for frame in range(len(chances)):
        for state, kind in enumerate(states):  # both directions have counted the frame's own chance
            shares[state] = forward[frame, state] * backward[frame, state] / chances[frame, kind]
        total = shares.sum()
        if total == 0:  # too unlikely for a float, so this frame teaches nothing
            occupancy[frame] = chances[frame]
            continue
        for state, kind in enumerate(states):
            occupancy[frame, kind] += shares[state] / total
    return log_prob, occupancy


@numba.njit
def _forward(chances: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, float]:
    """[frames, states]: the alignments that reach each, scaled to a sum of 1 in each frame, which
    spares a logarithm for each state. With it comes ln P(label)."""
    reached, log_prob = np.zeros((len(chances), len(states))), 0.0
    for frame in range(len(chances)):
        now, before = reached[frame], reached[frame - 1]
        # From an earlier state than this, too few frames are left to reach the end.
        for state in range(max(len(states) - 2 * (len(chances) - frame), 0), len(states)):
            total = before[state] if frame else 1.0 * (state < 2)
            if frame and state >= 1:
                total += before[state - 1]
            if frame and state >= 2 and states[state] != states[state - 2]:
                total += before[state - 2]
            now[state] = total * chances[frame, states[state]]
        scale = now.sum()
        if scale == 0:
            return reached, -math.inf
        now /= scale
        log_prob += math.log(scale)
    return reached, log_prob
