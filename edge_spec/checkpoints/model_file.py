"""Reads the weights of a CTranslate2 Whisper model straight from its model.bin."""

import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from edge_spec.errors import EdgeSpecError

# In the order of CTranslate2's DataType. numpy has no bfloat16, so that one is read as raw bits.
_DTYPES = ("<f4", "i1", "<i2", "<i4", "<f2", "<u2")
_BFLOAT16 = np.dtype("<u2")
_OLDEST_VERSION, _NEWEST_VERSION = 4, 6
MULTILINGUAL_SIZE = 51865  # an English-only model has a smaller vocabulary


class _Variable(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int


class ModelFile:
    """An index of the variables. Each is read on request, so the model is never held whole."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "model.bin"
        self._variables: dict[str, _Variable] = {}
        try:
            with self.path.open("rb") as file:
                self._read_index(file)
        except OSError as error:
            raise EdgeSpecError(
                f"Cannot read {self.path}: {error.strerror}. Give a CTranslate2 Whisper folder."
            ) from error
        except (struct.error, ValueError, IndexError, KeyError) as error:
            raise EdgeSpecError(
                f"{self.path} is cut short or damaged. Delete its folder and get the model again."
            ) from error

    def _read_index(self, file: BinaryIO) -> None:
        def number(kind: str) -> int:
            return struct.unpack(f"<{kind}", file.read(struct.calcsize(kind)))[0]

        def text() -> str:
            return file.read(number("H"))[:-1].decode()

        version = number("I")
        if not _OLDEST_VERSION <= version <= _NEWEST_VERSION or text() != "WhisperSpec":
            raise EdgeSpecError(
                f"{self.path} is not a CTranslate2 Whisper model of binary version "
                f"{_OLDEST_VERSION} to {_NEWEST_VERSION}. Give another model."
            )
        number("I")  # the revision of the specification
        for _ in range(number("I")):
            name = text()
            shape = tuple(number("I") for _ in range(number("B")))
            dtype, size = np.dtype(_DTYPES[number("B")]), number("I")
            self._variables[name] = _Variable(shape, dtype, file.tell())
            file.seek(size, 1)
        for _ in range(number("I")):
            alias, original = text(), text()
            self._variables[alias] = self._variables[original]
            if f"{original}_scale" in self._variables:
                self._variables[f"{alias}_scale"] = self._variables[f"{original}_scale"]

    def __contains__(self, name: str) -> bool:
        return name in self._variables

    def shape(self, name: str) -> tuple[int, ...]:
        return self._variables[name].shape

    @property
    def vocabulary_size(self) -> int:
        return self.shape("decoder/embeddings/weight")[0]

    @property
    def mel_bins(self) -> int:
        return self.shape("encoder/conv1/weight")[1]

    def layers(self, part: str) -> int:
        """The number of layers of the "encoder" or the "decoder"."""
        count = 0
        while f"{part}/layer_{count}/ffn/linear_0/weight" in self:
            count += 1
        return count

    def _stored(self, name: str) -> np.ndarray:
        shape, dtype, offset = self._variables[name]
        values = np.fromfile(self.path, dtype, int(np.prod(shape)), offset=offset).reshape(shape)
        return (values.astype(np.uint32) << 16).view(np.float32) if dtype == _BFLOAT16 else values

    def floats(self, name: str) -> np.ndarray:
        """A variable as float32, however it is stored."""
        values = self._stored(name).astype(np.float32)
        if f"{name}_scale" in self:
            values /= self._stored(f"{name}_scale").reshape(-1, *[1] * (values.ndim - 1))
        return values

    def quantized(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Weights as int8 [outputs, ...], and the float32 [outputs] that multiply them."""
        if self._variables[name].dtype == np.int8:
            return self._stored(name), 1 / self._stored(f"{name}_scale").astype(np.float32)
        return quantize_rows(self.floats(name))


def quantize_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 rows and their scales, rounded as CTranslate2 rounds a model that it loads as int8."""
    rows = values.reshape(len(values), -1)
    largest = np.abs(rows).max(axis=1)
    scale = np.float32(127) / np.where(largest > 1e-30, largest, np.float32(127))
    return np.rint(rows * scale[:, None]).astype(np.int8).reshape(values.shape), 1 / scale
