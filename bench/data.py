"""The evaluation data: its clips, noisy copies of them, and transcripts kept between runs."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from edge_spec.audio.loudness import step_powers
from edge_spec.audio.reading import read_samples


@dataclass(frozen=True)
class Clip:
    name: str
    samples: np.ndarray
    language: str
    text: str | None
    slots: dict[str, str] | None


def clips(data: Path, name: str) -> Iterator[Clip]:
    """The clips of a set such as "home-dev", "coffee-dev-noisy" or "coffee-dev-untrimmed"."""
    folder, split, *change = name.split("-")
    noise = read_samples(data / "noise" / "dishes.flac") if change == ["noisy"] else None
    lines = (data / folder / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    for index, row in enumerate(map(json.loads, lines)):
        path = data / folder / row["audio"]
        if change == ["untrimmed"]:
            path = data / folder / "untrimmed" / path.name
            if not path.exists():
                continue
        samples = read_samples(path)
        if noise is not None:
            samples = with_noise(samples, noise, seed=index)
        yield Clip(path.stem, samples, row["language"], row.get("text"), row.get("slots"))


def with_noise(samples: np.ndarray, noise: np.ndarray, seed: int, snr_db: float = 10) -> np.ndarray:
    start = np.random.default_rng(seed).integers(len(noise) - len(samples))
    stretch = noise[start : start + len(samples)]
    gain = np.sqrt(np.mean(samples**2) / np.mean(stretch**2) / 10 ** (snr_db / 10))
    return (samples + gain * stretch).astype(np.float32)


def in_noise(data: Path, samples: np.ndarray, index: int) -> np.ndarray:
    """At 6 to 24 dB, with babble and dishes in turn. The ratio is between the loudest 128 ms."""
    noise = _noises(data)[index % 2]
    start = np.random.default_rng(index).integers(len(noise) - len(samples))
    stretch = noise[start : start + len(samples)]
    speech_power, noise_power = (step_powers(each, 2048).max() for each in (samples, stretch))
    gain = np.sqrt(speech_power / noise_power / 10 ** ((6 + 3 * (index % 7)) / 10))
    return (samples + gain * stretch).astype(np.float32)


@cache
def _noises(data: Path) -> tuple[np.ndarray, np.ndarray]:
    read = np.concatenate([clip.samples for clip in clips(data, "librispeech-dev")])
    babble = np.sum([np.roll(read, copy * len(read) // 8) for copy in range(8)], axis=0)
    return babble, read_samples(data / "noise" / "dishes.flac")


def kept(file: Path, make: Callable[[], dict[str, str]]) -> dict[str, str]:
    """Transcripts by clip name, made once and then read from `file`."""
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(make(), indent=0), encoding="utf-8")
    return json.loads(file.read_text(encoding="utf-8"))
