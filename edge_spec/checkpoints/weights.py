"""Packed weights: cached on disk and memory-mapped, so that processes share one copy."""

import json
import math
import mmap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from edge_spec.checkpoints.models import identity
from edge_spec.kernels.program import FloatMatrix, Int8Matrix
from edge_spec.storage import checksum_of, loaded

_LAYOUT = 8  # raise this whenever the stored arrays or their layouts change


Arrays = Iterator[tuple[str, np.ndarray]]


class Weights:
    """The named arrays of one part of a model. `make` yields them if they are not cached yet."""

    def __init__(
        self, folder: Path, part: str, make: Callable[[], Arrays], computed_by: str = ""
    ) -> None:
        """Paths round differently, so arrays that kernels compute name the path `computed_by`."""

        def pack(target: Path) -> None:
            from tqdm import tqdm

            label = f"Preparing the {part}, once"
            _write(tqdm(make(), label, leave=False, disable=None, unit=" arrays"), target)

        key = filter(None, [identity(folder), part, computed_by, str(_LAYOUT)])
        self._arrays = loaded(f"packed/{'-'.join(key)}", pack, _map)

    @property
    def width(self) -> int:
        return self["norm"].shape[1]

    @property
    def layers(self) -> int:
        return sum(name.endswith(".ffn.norm") for name in self._arrays)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def int8(self, name: str) -> Int8Matrix:
        return Int8Matrix(*(self[f"{name}.{field}"] for field in Int8Matrix._fields))

    def floats(self, name: str) -> FloatMatrix:
        return FloatMatrix(*(self[f"{name}.{field}"] for field in FloatMatrix._fields))


def _write(arrays: Iterable[tuple[str, np.ndarray]], folder: Path) -> None:
    """One file of arrays, each starting on a cache line, and its index."""
    index = {}
    folder.mkdir()
    with (folder / "arrays.bin").open("wb") as file:
        for name, array in arrays:
            file.write(bytes(-file.tell() % 64))
            index[name] = (array.dtype.str, array.shape, file.tell())
            file.write(np.ascontiguousarray(array).data)
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")
    (folder / "checksums").write_text(_checksums(folder), encoding="utf-8")


def _checksums(folder: Path) -> str:
    return " ".join(checksum_of(folder / name) for name in ("arrays.bin", "index.json"))


def _map(folder: Path) -> dict[str, np.ndarray]:
    if _checksums(folder) != (folder / "checksums").read_text("utf-8"):
        raise ValueError("wrong checksum")
    index = json.loads((folder / "index.json").read_bytes())
    with (folder / "arrays.bin").open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return {
        name: np.frombuffer(memory, dtype, math.prod(shape), offset).reshape(shape)
        for name, (dtype, shape, offset) in index.items()
    }
