"""Whether one piece of audio may run on into another, as two halves of a recording do."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_spec.audio.loudness import STEP

OPENING = 2 * STEP  # samples that are compared on each side
_ORDER, _AT_THE_SEAM = 16, 4  # samples: that predict the next, and that a break shows in
_JUMP, _LEVELS = 1.5, 30  # ratios: to the worst prediction nearby, and of the two powers
_FLOOR = 2.0**-14  # what rounding to 16 bits leaves uncertain


def is_seamless(before: np.ndarray, after: np.ndarray) -> bool:
    """Each sample of a sound follows from the last few. The first of another sound does not."""
    if min(len(before), len(after)) < OPENING:
        return False
    low, high = sorted(float(each.var()) + _FLOOR**2 for each in (before[-STEP:], after[:STEP]))
    if high > _LEVELS * low:
        return False
    sound = np.concatenate([before[-OPENING:], after[:OPENING]], dtype=np.float64)
    rows, seam = sliding_window_view(sound, _ORDER + 1), OPENING - _ORDER
    apart = np.concatenate([rows[:seam], rows[OPENING:]])  # the rows that lie on one side
    weights = np.append(np.linalg.lstsq(apart[:, :-1], apart[:, -1], rcond=1e-6)[0], -1)
    jump = np.abs(rows[seam : seam + _AT_THE_SEAM] @ weights).max()
    return bool(jump <= _JUMP * np.abs(apart @ weights).max() + _FLOOR)
