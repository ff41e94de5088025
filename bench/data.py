"""Reading and writing the evaluation data, and adding noise to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve

from edge_spec import Alternative, Grammar
from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.benchmark.measuring import Row
from edge_spec.benchmark.runners import load_grammar
from edge_spec.training.augmentation import Surroundings


@dataclass(frozen=True)
class Case:
    """A clip, with what is needed to judge a result for it."""

    row: Row  # its line of the manifest
    samples: np.ndarray
    recipe: str | None = None  # of its grammar, from `grammar_recipe`
    is_right: Callable[[Alternative], bool] | None = None  # None if it is no command

    @property
    def grammar(self) -> Grammar:
        assert self.recipe
        return load_grammar(self.recipe)


def rows(manifest: Path) -> Iterator[tuple[Row, np.ndarray]]:
    """Each line of a manifest, with its samples."""
    return ((clip.row, read_samples(clip.path)) for clip in find_clips(manifest))


@cache
def dishes(data: Path) -> np.ndarray:
    return read_samples(data / "noise" / "dishes.flac")


@cache
def babble(data: Path) -> np.ndarray:
    read = np.concatenate([samples for _, samples in rows(data / "librispeech" / "dev.jsonl")])
    return np.sum([np.roll(read, copy * len(read) // 8) for copy in range(8)], axis=0)


def with_dishes(data: Path, samples: np.ndarray, index: int) -> np.ndarray:
    """At 10 dB. The ratio is between the mean powers."""
    return mixed(samples, dishes(data), index, _mean_power(samples) / 10)


def in_noise(data: Path, samples: np.ndarray, index: int) -> np.ndarray:
    """At 6 to 24 dB, with babble and dishes in turn. The ratio is between the loudest 128 ms."""
    noise, decibels = (babble, dishes)[index % 2](data), 6 + 3 * (index % 7)
    return mixed(samples, noise, index, _peak_power(samples) / 10 ** (decibels / 10), _peak_power)


def in_rooms(data: Path, samples: np.ndarray, index: int, split: str = "dev") -> np.ndarray:
    """In a measured room, with an everyday sound at 15 dB. Training never hears those of "dev"."""
    around = surroundings(data, split)
    room, sound = around.rooms[index % len(around.rooms)], around.sounds[index % len(around.sounds)]
    heard = fftconvolve(samples, room)[: len(samples) + SAMPLE_RATE // 4]
    heard *= np.ptp(samples) / np.ptp(heard)
    sound = np.resize(sound, len(heard))
    gain = np.sqrt(_mean_power(heard) / 10**1.5 / (_mean_power(sound) + 1e-12))
    return (heard + gain * sound).astype(np.float32)


surroundings = cache(Surroundings.of)


def _mean_power(samples: np.ndarray) -> float:
    return np.mean(samples**2)


def _peak_power(samples: np.ndarray) -> float:
    return step_powers(samples, 2048).max()


def mixed(
    samples: np.ndarray, noise: np.ndarray, seed: int, power: float, measure: Callable = _mean_power
) -> np.ndarray:
    """With a random stretch of the noise, at this power."""
    start = np.random.default_rng(seed).integers(len(noise) - len(samples))
    noise = noise[start : start + len(samples)]
    return (samples + np.sqrt(power / measure(noise)) * noise).astype(np.float32)


def speech_end(samples: np.ndarray) -> float:
    """In seconds: the last 10 ms within 30 dB of the loudest, and 10 dB over any background."""
    powers = step_powers(samples)
    has_background = len(samples) > SAMPLE_RATE  # shorter clips are cut to the word
    least = max(powers.max() / 1000, 10 * np.percentile(powers, 10) * has_background)
    return (np.flatnonzero(powers > least)[-1] + 1) * STEP / SAMPLE_RATE
