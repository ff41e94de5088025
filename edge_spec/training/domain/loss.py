"""The CTC loss of one clip and its gradient (Graves et al., 2006). Class 0 is the blank."""

import math

import numba
import numpy as np

_NEGLIGIBLE = -16.0  # a log-probability that float32 would round away


def frames_needed(label: np.ndarray) -> int:
    """A frame for each class of `label`, and a blank between equal neighbours."""
    return len(label) + int(np.count_nonzero(label[1:] == label[:-1]))


def ctc_loss(logits: np.ndarray, label: np.ndarray) -> tuple[float, np.ndarray]:
    """-ln P(label) for logits of [frames, classes], and its gradient with respect to them.

    A label that does not fit into the frames has an infinite loss and a gradient of zero.
    """
    if len(logits) < max(frames_needed(label), 1):
        return math.inf, np.zeros_like(logits)
    log_probs, gradient = _log_softmax(logits), np.zeros_like(logits)
    log_prob, _ = _occupy(log_probs, label, gradient)
    return -log_prob, np.exp(log_probs) - gradient


def aligned_frames(logits: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The likeliest frame of each class of a label that fits."""
    return _occupy(_log_softmax(logits), label, np.zeros_like(logits))[1]


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


@numba.njit
def _occupy(log_probs: np.ndarray, label: np.ndarray, out: np.ndarray) -> tuple[float, np.ndarray]:
    """Add to `out` how likely each frame is to have each class, given the label."""
    states = np.zeros(2 * len(label) + 1, np.int64)  # the label, with a blank around each class
    states[1::2] = label
    forward = _forward(log_probs, states)
    backward = _forward(log_probs[::-1], states[::-1])[::-1, ::-1]
    total = _log_add(forward[-1, -1], forward[-1, -2] if len(label) else -math.inf)
    peaks, frames = np.zeros(len(states)), np.zeros(len(states), np.int64)
    for frame in range(len(log_probs)):
        for state, kind in enumerate(states):
            # Both directions have counted the frame's own score.
            share = forward[frame, state] + backward[frame, state] - log_probs[frame, kind] - total
            if share > _NEGLIGIBLE:
                share = math.exp(share)
                out[frame, kind] += share
                if share > peaks[state]:
                    peaks[state], frames[state] = share, frame
    return total, frames[1::2]


@numba.njit
def _forward(log_probs: np.ndarray, states: np.ndarray) -> np.ndarray:
    """For each frame and state, ln of the summed probability of the alignments that reach it."""
    reached = np.full((len(log_probs), len(states)), -math.inf)
    for state in range(min(2, len(states))):
        reached[0, state] = log_probs[0, states[state]]
    for frame in range(1, len(log_probs)):
        for state in range(len(states)):
            total = reached[frame - 1, state]
            if state >= 1:
                total = _log_add(total, reached[frame - 1, state - 1])
            if state >= 2 and states[state] != states[state - 2]:
                total = _log_add(total, reached[frame - 1, state - 2])
            reached[frame, state] = total + log_probs[frame, states[state]]
    return reached


@numba.njit
def _log_add(a: float, b: float) -> float:
    high, below = max(a, b), -abs(a - b)
    return high + math.log1p(math.exp(below)) if below > _NEGLIGIBLE else high
