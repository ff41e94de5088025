"""Speech as other speakers, rooms and microphones would give it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_spec.audio.reading import SAMPLE_RATE, read_samples

_ECHO = SAMPLE_RATE // 2  # samples
_TELEPHONE_SHARE, _TALK_SHARE, _CLATTER_SHARE = 0.2, 0.35, 0.2
_MEASURED_SHARE, _SOUND_SHARE = 0.5, 0.4  # where there are measured rooms and recorded sounds
_ENVELOPE = 32  # cepstral coefficients, which is fewer than any voice's period has samples


class Surroundings(NamedTuple):
    """Measured impulse responses, and recordings of everyday sounds."""

    rooms: Sequence[np.ndarray] = ()
    sounds: Sequence[np.ndarray] = ()

    @classmethod
    def of(cls, data: Path, split: str) -> "Surroundings":
        """The split "dev" has every second home, and every fifth sound."""
        rooms = sorted((data / "rooms").glob("*.flac"))
        homes = sorted({room.name.partition("-")[0] for room in rooms})[split != "dev" :: 2]
        sounds = enumerate(sorted((data / "noise" / "sounds").glob("*.opus")))
        return cls(
            [read_samples(room) for room in rooms if room.name.partition("-")[0] in homes],
            [read_samples(sound) for n, sound in sounds if (n % 5 == 0) == (split == "dev")],
        )

    def sound(self, length: int, random: np.random.Generator) -> np.ndarray:
        sound = self.sounds[int(random.integers(len(self.sounds)))]
        return np.resize(np.roll(sound, random.integers(len(sound))), length)


_NOWHERE = Surroundings()


def at_pace(speech: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, float]:
    """Faster and higher, or slower and lower. With it comes how many times as fast it is."""
    rate = int(random.choice([14_000, 15_000, 16_000, 16_000, 17_000, 18_000]))
    return read_samples(speech, rate), rate / SAMPLE_RATE


def in_a_room(
    speech: np.ndarray,
    random: np.random.Generator,
    talk: Sequence[np.ndarray] = (),
    around: Surroundings = _NOWHERE,
) -> np.ndarray:
    """With an echo, a microphone's colour and noise. Babble is made from `talk`, if any."""
    length, echo = len(speech), _echo(random, around.rooms)
    size = -(-(length + len(echo)) // 4096) * 4096  # a length that the transform is quick for
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    colour = 10 ** np.interp(hertz, np.linspace(0, hertz[-1], 8), random.uniform(-0.3, 0.3, 8))
    heard = np.fft.rfft(speech, size) * np.fft.rfft(echo, size)
    is_recorded = around.sounds and random.random() < _SOUND_SHARE
    noise = np.fft.rfft(around.sound(size, random)) if is_recorded else _noise(size, random, talk)
    heard += noise * _size(heard) / (_size(noise) + 1e-9) * _noise_level(random)
    if random.random() < _TELEPHONE_SHARE:
        colour *= np.interp(hertz, [0, random.uniform(1, 300), 3400, 4000], [0, 1, 1, 0])
    samples = np.fft.irfft(heard * colour)[:length]
    peak = 10 ** (random.uniform(-25, -3) / 20)
    return (samples * peak / max(np.abs(samples).max(), 1e-9)).astype(np.float32)


def _size(values: np.ndarray) -> float:
    """Not numpy's norm, which would wake BLAS's threads for every clip."""
    return float(np.square(np.abs(values)).sum() ** 0.5)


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


def whispered(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Noise takes the place of the voice, under the same envelope of the spectrum."""
    size, hop = 512, 128
    padded, window = np.pad(speech, size), np.hanning(size)

    def spectra(samples: np.ndarray) -> np.ndarray:
        return np.fft.rfft(sliding_window_view(samples, size)[::hop] * window)

    cepstra = np.fft.irfft(np.log(np.abs(spectra(padded)) + 1e-5))
    cepstra[:, _ENVELOPE : 1 - _ENVELOPE] = 0
    envelopes = np.exp(np.fft.rfft(cepstra).real)
    thin = np.interp(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), [150, 1000], [0.05, 1])
    frames = np.fft.irfft(spectra(random.standard_normal(len(padded))) * envelopes * thin) * window
    joined = np.zeros(len(padded))
    for index, frame in enumerate(frames):
        joined[index * hop : index * hop + size] += frame
    return (joined[size:-size] * speech.std() / (joined.std() + 1e-9)).astype(np.float32)


def clipped(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """From a microphone whose gain is 6 to 26 dB too high."""
    return (speech * 10 ** random.uniform(0.3, 1.3) / (np.abs(speech).max() + 1e-9)).clip(-1, 1)


def with_lost_blocks(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Blocks of 10 to 40 ms become silence, or are left out."""
    block = int(random.choice([160, 320, 512, 640]))
    is_lost = random.random(len(speech) // block + 1) < random.uniform(0.01, 0.08)
    is_kept = ~is_lost.repeat(block)[: len(speech)]
    return speech * is_kept if random.random() < 0.6 else speech[is_kept]


def _echo(random: np.random.Generator, rooms: Sequence[np.ndarray]) -> np.ndarray:
    """A measured room is made larger or smaller, and the speaker stands nearer or further off."""
    if rooms and random.random() < _MEASURED_SHARE:
        room = at_pace(rooms[int(random.integers(len(rooms)))], random)[0][:SAMPLE_RATE]
        direct = int(np.abs(room).argmax()) + SAMPLE_RATE // 400
        return np.r_[room[:direct], room[direct:] * 10 ** random.uniform(-0.5, 0.25)]
    echo = random.standard_normal(_ECHO) * _decay(_ECHO, random.uniform(0.01, 0.1))
    echo *= random.uniform(0, 1) / _size(echo)
    echo[0] = 1
    return echo
