"""A speaker's own recordings as evidence: a command is likelier if it sounds as it did in those.

A recording's *print* is the encoder's rows, averaged over a few equal parts of its speech. It
is too coarse to tell one word from another, so a voice never gets a command accepted against the
free text.
"""

import math
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_spec.audio.loudness import step_powers
from edge_spec.drafting import ctc_file
from edge_spec.errors import EdgeSpecError
from edge_spec.results import Intent
from edge_spec.text.symbols import plain
from edge_spec.whisper.mel import SAMPLES_PER_ROW

_KIND = ctc_file.Kind("voice", "edge-spec-voice", "`edge-spec adapt`", is_private=True, format=2)
SIGNATURE = rb".{8}\{.*edge-spec-voice"
_PARTS = 6
_MOST = 6.0  # nats, so that a recording never outweighs what the model clearly hears
_A_HABIT = 2  # recordings. One may be a slip of the model, or a wrong label

Meaning = Callable[[str], object]  # of a text


def print_of(rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """[parts, width]. Quiet rows count little, so that pauses do not shift the parts."""
    loudness = np.resize(step_powers(samples, SAMPLES_PER_ROW), len(rows)) ** 0.25 + 1e-9
    places = (np.cumsum(loudness) - loudness / 2) / loudness.sum() * _PARTS - 0.5
    weights = loudness * np.exp(-2 * (places - np.arange(_PARTS)[:, None]) ** 2) + 1e-12
    return np.einsum("pr,rw->pw", weights / weights.sum(axis=1, keepdims=True), rows)


class Voice(NamedTuple):
    texts: list[str]
    prints: np.ndarray  # [texts, parts, width], less the mean and of unit length in each part
    mean: np.ndarray  # [width]
    least: float  # the likeness below which a recording shows nothing
    usual: float  # the lead of the right recording
    worth: float  # in nats: what such a lead says
    heard: Sequence[str] = ()  # each recording's free text, which format 1 lacks

    @classmethod
    def of(cls, texts: Sequence[str], meanings: Sequence[object], prints: np.ndarray) -> "Voice":
        """Its constants come from comparing each recording with the others."""
        mean = prints.mean(axis=(0, 1))
        voice = cls(list(texts), _unit(prints - mean), mean, 0.0, 1.0, 0.0)
        alike = np.stack([voice.likeness(each) for each in prints]) - 2 * np.eye(len(texts))
        is_same = np.array([[a == b for a in meanings] for b in meanings])
        own, other = (np.where(mask, alike, -1).max(axis=1) for mask in (is_same, ~is_same))
        if not (repeated := own > -1).any():
            raise EdgeSpecError("No command is among the clips twice. Record each several times.")
        # What a command reaches with the recordings of another must count for nothing.
        least = float(np.percentile(other if (other > -1).any() else own / 2, 75))
        leads = (own - np.maximum(other, least))[repeated]
        # How much likelier the nearest recording is of the right command than of a given other one.
        hits, rivals = int((own > other)[repeated].sum()), len(np.unique(is_same, axis=0)) - 1
        worth = math.log((hits + 1) / (repeated.sum() - hits + 1) * max(rivals, 1))
        usual = max(float(np.percentile(leads, 25)), 0.05)
        return voice._replace(least=least, usual=usual, worth=min(max(worth, 0.0), _MOST))

    def likeness(self, own: np.ndarray) -> np.ndarray:
        """To each recording. The least alike part counts most, since one word may be all that
        tells two commands apart."""
        cosines = np.einsum("tpw,pw->tp", self.prints, _unit(own - self.mean))
        return (cosines.mean(axis=1) + cosines.min(axis=1)) / 2

    def without(self, texts: Collection[str]) -> "Voice":
        kept = [index for index, text in enumerate(self.texts) if text not in texts]
        own, heard = ([each[index] for index in kept] for each in (self.texts, self.heard))
        return self._replace(texts=own, heard=heard, prints=self.prints[kept])


class Likeness(NamedTuple):
    """Of one recording to each of a voice's."""

    voice: Voice
    alike: np.ndarray

    def log_odds(self, intent: Intent, meaning: Meaning) -> float:
        """To add to a candidate's."""
        voice, alike = self
        if alike.max(initial=-1) <= voice.least:
            return 0.0
        order = np.argsort(-alike)
        own, other = (
            next((alike[n] for n in order if (meaning(voice.texts[n]) == intent) == is_own), None)
            for is_own in (True, False)
        )
        if own is None:  # it was never recorded
            return 0.0
        lead = max(own, voice.least) - max(other or 0.0, voice.least)
        return float(np.clip(lead / voice.usual, -1, 1)) * voice.worth

    def is_usual(self, free_text: str, intent: Intent, meaning: Meaning) -> bool:
        """Whether this is how the model has written that command before, and no other."""
        pairs = zip(self.voice.texts, self.voice.heard, strict=False)
        meant = [meaning(text) for text, heard in pairs if plain(heard) == plain(free_text)]
        return len(meant) >= _A_HABIT and all(each == intent for each in meant)


def write_voice(voice: Voice, signature: np.ndarray, path: Path) -> None:
    facts = {name: getattr(voice, name) for name in ("texts", "least", "usual", "worth", "heard")}
    arrays = {"prints": voice.prints.astype(np.float16), "mean": voice.mean, "signature": signature}
    ctc_file.write(_KIND, facts, arrays, path)


def read_voice(path: str | os.PathLike[str], folder: Path) -> Voice:
    """`folder` is the model's."""
    facts, arrays = ctc_file.read(_KIND, Path(path).expanduser())
    if not ctc_file.is_same(arrays["signature"], ctc_file.encoder_signature(folder)):
        raise EdgeSpecError(f"The voice {path} is for another model. Run `edge-spec adapt` again.")
    return Voice(prints=arrays["prints"].astype(np.float32), mean=arrays["mean"], **facts)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
