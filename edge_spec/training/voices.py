"""Synthetic voices. They need the `tts` extra and the programs espeak-ng and flite."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.training.speaker import VOICES, Speaker

FLITE = ("slt", "rms", "awb", "kal16")
VARIANTS = "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3".split()
# Nothing that ships has heard the voices of the split "dev".
VOICES_OF = {
    "train": (VOICES[:2], FLITE[:2] + FLITE[3:], VARIANTS[::3] + VARIANTS[1::3]),
    "dev": (VOICES[2:], FLITE[2:3], VARIANTS[2::3]),
}
_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029")


class Voices:
    """English goes to Piper, Flite and eSpeak NG by `shares`, and other languages to eSpeak NG."""

    def __init__(
        self,
        random: Random,
        shares: tuple[float, float],
        piper: Sequence[str] = VOICES[:2],
        flite: Sequence[str] = FLITE,
        variants: Sequence[str] = VARIANTS,
    ) -> None:
        self._random, self._shares, self._flite, self._variants = random, shares, flite, variants
        self._pipers = [Speaker(voice) for voice in piper]

    def say(self, text: str, language: str = "en") -> np.ndarray:
        random, draw = self._random, self._random.random()
        if language == "en" and draw < self._shares[0]:
            return random.choice(self._pipers).say(f"{text}.", random.uniform(0.85, 1.2))
        if language == "en" and draw < sum(self._shares):
            return _run("flite", "-voice", random.choice(self._flite), "-t", text, "-o")
        accent = random.choice(_ACCENTS) if language == "en" else language
        voice, rate = f"{accent}+{random.choice(self._variants)}", random.randint(140, 200)
        return _run("espeak-ng", "-v", voice, "-s", str(rate), text, "-w")


def _run(*command: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, path := str(Path(folder, "speech.wav"))], check=True)
        return read_samples(path)
