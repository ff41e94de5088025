"""Speech as other speakers, rooms and microphones would give it."""

from collections.abc import Sequence

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE, read_samples

_ECHO = SAMPLE_RATE // 2  # samples
_TELEPHONE_SHARE, _TALK_SHARE, _CLATTER_SHARE = 0.2, 0.35, 0.2


def at_pace(speech: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Faster and higher, or slower and lower. With it comes how many times as fast it is."""
    rate = int(random.choice([14_000, 15_000, 16_000, 16_000, 17_000, 18_000]))
    return read_samples(speech, rate), rate / SAMPLE_RATE


def in_a_room(
    speech: np.ndarray, random: np.random.Generator, talk: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """With an echo, a microphone's colour and noise. Babble is made from `talk`, if any."""
    length = len(speech)
    size = -(-(length + _ECHO) // 4096) * 4096  # a length that the transform is quick for
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    colour = 10 ** np.interp(hertz, np.linspace(0, hertz[-1], 8), random.uniform(-0.3, 0.3, 8))
    echo = random.standard_normal(_ECHO) * _decay(_ECHO, random.uniform(0.01, 0.1))
    echo *= random.uniform(0, 1) / np.linalg.norm(echo)
    echo[0] = 1
    heard = np.fft.rfft(speech, size) * np.fft.rfft(echo, size)
    noise = _noise(size, random, talk)
    heard += noise * np.linalg.norm(heard) / (np.linalg.norm(noise) + 1e-9) * _noise_level(random)
    if random.random() < _TELEPHONE_SHARE:
        colour *= np.interp(hertz, [0, random.uniform(1, 300), 3400, 4000], [0, 1, 1, 0])
    samples = np.fft.irfft(heard * colour)[:length]
    peak = 10 ** (random.uniform(-25, -3) / 20)
    return (samples * peak / max(np.abs(samples).max(), 1e-9)).astype(np.float32)


def _noise_level(random: np.random.Generator) -> float:
    return 10 ** (-random.triangular(3, 12, 45) / 20)


def _noise(size: int, random: np.random.Generator, talk: Sequence[np.ndarray]) -> np.ndarray:
    """The spectrum of babble, of things that clink, or of a hiss from white to brown."""
    kind = random.random()
    if talk and kind < _TALK_SHARE:
        voices = (talk[index] for index in random.integers(len(talk), size=random.integers(3, 9)))
        shifted = (np.roll(v / (v.std() + 1e-6), random.integers(len(v))) for v in voices)
        return np.fft.rfft(sum(np.resize(voice, size) for voice in shifted))
    hiss = random.standard_normal(size)
    if kind > 1 - _CLATTER_SHARE:
        for start in random.integers(size - 4000, size=size // 4000):
            turns = 2 * np.pi * random.uniform(0.03, 0.45) * np.arange(4000)
            knock = np.sin(turns) + random.uniform() * hiss[:4000].clip(-2, 2)
            loudness = random.exponential(8) * _decay(4000, random.uniform(0.003, 0.05))
            hiss[start : start + 4000] += knock * loudness
        return np.fft.rfft(hiss)
    return np.fft.rfft(hiss) * (np.arange(size // 2 + 1) + 50.0) ** -random.uniform(0, 1)


def _decay(length: int, seconds: float) -> np.ndarray:
    return np.exp(-np.arange(length) / SAMPLE_RATE / seconds)
