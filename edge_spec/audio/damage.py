"""Signs that a microphone or a network has destroyed part of the sound."""

import math

import numpy as np

from edge_spec.audio.loudness import Loudness, extended

_SILENT, _LOUD = 1e-8, 1e-3  # of the highest power
_AT_THE_PEAK = 0.98


def damage_of(loudness: Loudness) -> dict[str, float]:
    """Each is 0 for whole sound, and about 1 where it is bad."""
    samples, powers = loudness.samples, loudness.steps
    peak, near = powers.max(initial=0), extended(powers, 2, 2) if len(powers) else powers
    is_hole = (powers <= peak * _SILENT) & (np.maximum(near[:-4], near[4:]) > peak * _LOUD)
    clipped = np.count_nonzero(samples > samples.max(initial=0) * _AT_THE_PEAK) / (len(samples) + 1)
    return {"clipping": math.log1p(100 * clipped), "dropouts": math.log1p(is_hole.sum()) / 2}
