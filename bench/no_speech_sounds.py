"""Seeded sounds with no speech in them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE

Random = np.random.Generator


def at_peak(samples: np.ndarray, decibels: float) -> np.ndarray:
    """`samples` with their peak at this many dBFS, as a 16-bit microphone would deliver them."""
    gain = 10 ** (decibels / 20) / max(float(np.abs(samples).max()), 1e-12)
    return (np.round(samples * gain * 32767) / 32768).astype(np.float32)


def beep(random: np.random.Generator) -> np.ndarray:
    """A plain, square or fading tone."""
    time = np.arange(int(random.uniform(0.08, 0.6) * SAMPLE_RATE)) / SAMPLE_RATE
    pitch = random.uniform(400, 3000)
    odd_harmonics = range(1, int(SAMPLE_RATE / 2 / pitch) + 1, 2)
    square = np.sum([np.sin(2 * np.pi * pitch * n * time) / n for n in odd_harmonics], axis=0)
    plain = np.sin(2 * np.pi * pitch * time)
    return (plain, square, plain * np.exp(-4 * time / time[-1]))[random.integers(3)]


def click(random: np.random.Generator) -> np.ndarray:
    length = int(random.integers(16, 400))
    return random.standard_normal(length) * np.exp(-5 * np.arange(length) / length)


def without_speech(
    count: int, noise: np.ndarray, seed: int = 0
) -> Iterator[tuple[str, np.ndarray]]:
    """`count` clips of 1 to 8 s at many levels, with their kinds. `noise` is a recording."""
    random = np.random.default_rng(seed)
    kinds = [*_STEADY, *_EVENTS, *["recorded noise", "recorded noise at another speed"] * 2]
    for index in range(count):
        kind, length = kinds[index % len(kinds)], int(random.uniform(1, 8) * SAMPLE_RATE)
        if kind in _STEADY:
            samples = _STEADY[kind](np.arange(length) / SAMPLE_RATE, random)
        elif kind in _EVENTS:
            samples = _scattered(*_EVENTS[kind], length, random)
        else:  # slower dishes are larger ones, in a larger room
            speed = random.uniform(0.4, 1.5) if kind.endswith("speed") else 1
            places = random.integers(len(noise) - 2 * length) + speed * np.arange(length)
            samples = np.interp(places, np.arange(len(noise)), noise)
        yield kind, at_peak(samples, random.uniform(-50, -3))


def _coloured(time: np.ndarray, random: Random, slope: float) -> np.ndarray:
    spectrum = np.fft.rfft(random.standard_normal(len(time)))
    return np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 20) ** slope, len(time))


def _harmonics(pitch: np.ndarray, random: Random, count: int = 8) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    return np.sum([np.sin(n * phase) * random.uniform() / n for n in range(1, count + 1)], axis=0)


def _hum(time: np.ndarray, random: Random) -> np.ndarray:
    return _harmonics(np.full(len(time), random.choice([50, 60, 100, 120])), random)


def _siren(time: np.ndarray, random: Random) -> np.ndarray:
    return _harmonics(800 + 300 * np.sin(random.uniform(2, 12) * time), random, 3)


def _motor(time: np.ndarray, random: Random) -> np.ndarray:
    surge = 1 + 0.4 * np.sin(random.uniform(1, 9) * time)
    roar = _harmonics(random.uniform(70, 200) * surge, random, 20)
    return surge * (roar + 0.1 * random.standard_normal(len(time)))


def _ringing(random: Random, lowest: float, highest: float, seconds: float) -> np.ndarray:
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    modes = np.sin(2 * np.pi * np.outer(random.uniform(lowest, highest, 5), time)).sum(axis=0)
    hit = 3 * random.standard_normal(len(time)) * np.exp(-200 * time)
    return hit + modes * np.exp(-random.uniform(4, 12) * time / seconds)


def _note(random: Random) -> np.ndarray:
    pitch = np.full(int(0.6 * SAMPLE_RATE), 110 * 2 ** (random.integers(30) / 12))
    return _harmonics(pitch, random) * np.exp(-np.linspace(0, 4, len(pitch)))


def _chirp(random: Random) -> np.ndarray:
    first, last = random.uniform(1500, 5000, 2)
    pitch = np.linspace(first, last, int(random.uniform(0.05, 0.25) * SAMPLE_RATE))
    return _harmonics(pitch, random, 1) * np.hanning(len(pitch))


def _scattered(
    event: Callable[[Random], np.ndarray], rate: float, length: int, random: Random
) -> np.ndarray:
    samples = random.standard_normal(length) * random.choice([0, 1e-3, 1e-2])
    for _ in range(1 + random.poisson(rate * length / SAMPLE_RATE)):
        sound = event(random) * random.uniform(0.2, 1)
        start = random.integers(length - len(sound))
        samples[start : start + len(sound)] += sound
    return samples


_STEADY: dict[str, Callable[[np.ndarray, Random], np.ndarray]] = {
    "zeros": lambda time, _: 0 * time,
    "white noise": partial(_coloured, slope=0),
    "pink noise": partial(_coloured, slope=0.5),
    "wind": lambda time, random: _coloured(time, random, 1) * (1.2 + np.sin(3 * time)),
    "hum": _hum,
    "siren": _siren,
    "motor": _motor,
}
# Each with how often it comes in a second.
_EVENTS: dict[str, tuple[Callable[[Random], np.ndarray], float]] = {
    "beeps": (beep, 0.4),
    "clicks": (click, 0.4),
    "typing": (click, 7),
    "clatter": (partial(_ringing, lowest=600, highest=6000, seconds=0.4), 3),
    "knocks": (partial(_ringing, lowest=80, highest=700, seconds=0.2), 2),
    "music": (_note, 4),
    "birds": (_chirp, 3),
}
