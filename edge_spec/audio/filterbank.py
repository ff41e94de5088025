"""The two fixed matrices of Whisper's mel spectrogram."""

import numpy as np

HOP, WINDOW = 160, 400
# The filters give no weight to the lowest and highest of the 201 frequencies.
FREQUENCIES = np.arange(1, WINDOW // 2)


def fourier_basis() -> np.ndarray:
    """[2 * 199, 400]: windowed cosines, then windowed sines."""
    angles = np.outer(FREQUENCIES, np.arange(WINDOW)) * (2 * np.pi / WINDOW)
    return np.vstack([np.cos(angles), np.sin(angles)]) * np.hanning(WINDOW + 1)[:-1]


def filters_for_squares(bins: int) -> np.ndarray:
    """[bins, 2 * 199]: applied to the squared cosine and sine parts, they sum to mel power."""
    from faster_whisper.feature_extractor import FeatureExtractor

    return np.tile(FeatureExtractor(feature_size=bins).mel_filters[:, FREQUENCIES], 2)
