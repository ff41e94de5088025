"""The files of CTC heads and voices, in both directions. docs/formats.md describes the formats."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import replacing

_SAME_WEIGHTS = 0.01  # more than rounding to bfloat16 moves a weight, as a share of it
Arrays = dict[str, np.ndarray]


class Kind(NamedTuple):
    name: str
    key: str  # in the file's metadata
    command: str
    is_private: bool = False  # for its owner alone
    format: int = 1  # the latest


_TOKENS = Kind("CTC head", "edge-spec-ctc-head", "`tokenmap train-ctc`")
_LETTERS = Kind("general head", "edge-spec-letter-head", "`tokenmap train-ctc --letters`", format=2)


class LetterWeights(NamedTuple):
    """A general head. drafting/general_head.py says what its layers are."""

    model: str  # for messages, and to mark a bundled head as early
    languages: list[str]  # in which its letters are used
    credit: str  # to its training data
    arrays: Arrays  # signature, mean, gain, and each layer's NAME.weights, .scales and .bias
    phoneme_languages: Sequence[str] = ()  # format 1 has letters alone


class Layer(NamedTuple):
    """From encoder rows to logits. Class 0 is the blank."""

    mean: np.ndarray  # [width]
    gain: np.ndarray  # [width]; a row is standardised as (row - mean) * gain
    weights: np.ndarray  # int8 [classes, span * width]
    scales: np.ndarray  # [classes]
    bias: np.ndarray  # [classes]
    hop: np.ndarray  # a scalar: rows from one frame to the next

    @property
    def span(self) -> int:
        return self.weights.shape[1] // len(self.mean)


class Head(NamedTuple):
    model: str  # for messages only
    language: str
    tokenizer: str  # its fingerprint
    signature: np.ndarray  # see encoder_signature
    layer: Layer
    tokens: np.ndarray  # [classes - 1]: Whisper's id for each class after the blank
    pairs: np.ndarray  # [n, 2]: the tokens that are neighbours in the domain
    habits: np.ndarray  # [n, 5]: see habits.Habits


_TEXTS = ("model", "language", "tokenizer")
_ARRAYS = ("signature", "tokens", "pairs", "habits")


def frames_of(rows: np.ndarray, span: int, hop: int) -> np.ndarray:
    """A frame for every `hop` standardised rows: the `span` rows around them, side by side."""
    before = (span - hop) // 2
    padded = np.zeros((len(rows) + span - 1, rows.shape[1]), np.float32)
    padded[before : before + len(rows)] = rows
    return windows(padded, span, hop)


def windows(padded: np.ndarray, span: int, hop: int) -> np.ndarray:
    width = padded.shape[1]
    return sliding_window_view(padded.reshape(-1), span * width)[:: hop * width]


def encoder_signature(folder: Path) -> np.ndarray:
    """The largest weight of each row of one matrix, over 127.

    Fine-tuning moves these, whereas converting the model again, to any precision, hardly does.
    """
    file = ModelFile(folder)
    last = file.layers("encoder") - 1
    return file.quantized(f"encoder/layer_{last}/self_attention/linear_0/weight")[1]


def is_same(signature: np.ndarray, own: np.ndarray) -> bool:
    """Whether a head was trained on the encoder whose signature is `own`."""
    return own.shape == signature.shape and np.allclose(own, signature, _SAME_WEIGHTS, 0)


def write_head(head: Head, path: Path) -> None:
    arrays = head.layer._asdict() | {name: getattr(head, name) for name in _ARRAYS}
    write(_TOKENS, {name: getattr(head, name) for name in _TEXTS}, arrays, path)


def read_head(path: str | os.PathLike[str]) -> Head:
    facts, arrays = read(_TOKENS, path)
    layer = Layer(*(arrays.pop(name) for name in Layer._fields))
    return Head(**facts, layer=layer, **arrays)


def write_letters(head: LetterWeights, path: Path) -> None:
    facts = head._asdict()
    write(_LETTERS, facts, facts.pop("arrays"), path)


def read_letters(path: str | os.PathLike[str]) -> LetterWeights:
    facts, arrays = read(_LETTERS, path)
    return LetterWeights(**facts, arrays=arrays)


def write(kind: Kind, facts: dict[str, Any], arrays: Arrays, path: Path) -> None:
    facts = {"format": kind.format} | facts
    facts["sha256"] = _checksum(facts, arrays)
    try:
        with replacing(path, private=kind.is_private) as partial:
            partial.write_bytes(save(arrays, {kind.key: json.dumps(facts)}))
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot write {path}: {error.strerror}. Choose another place for it."
        ) from error


def read(kind: Kind, path: str | os.PathLike[str]) -> tuple[dict[str, Any], Any]:
    if not Path(path).is_file():
        raise EdgeSpecError(f"There is no {kind.name} at {path}. Train one with {kind.command}.")
    try:
        with safe_open(os.fspath(path), "numpy") as file:
            facts = json.loads(file.metadata()[kind.key])
            if facts["format"] > kind.format:
                raise EdgeSpecError(
                    f"{path} is a {kind.name} of format {facts['format']}, and this release reads "
                    f"formats up to {kind.format}. Upgrade edge-spec."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if facts.pop("sha256") != _checksum(facts, arrays):
            raise ValueError("wrong checksum")
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {path}: {error}. Check its permissions.") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise EdgeSpecError(
            f"{path} is damaged, or is not a {kind.name}. Copy it again, or train a new one with "
            f"{kind.command}."
        ) from error
    del facts["format"]
    return facts, arrays


def _checksum(facts: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {list(array.shape)}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
