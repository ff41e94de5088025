"""What a slow step has made is kept in the work folder, so that a run goes on where it stopped."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from edge_spec.storage import replacing

T = TypeVar("T")


def kept(file: Path, make: Callable[[], T]) -> T:
    if not file.exists():
        save(file, make())
    return load(file)


def save(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as partial:
        partial.write_bytes(pickle.dumps(value))


def load(file: Path) -> Any:
    return pickle.loads(file.read_bytes())
