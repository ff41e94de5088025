"""The cache folder, and writes that survive an interruption or a second process."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_spec.errors import EdgeSpecError


def cache_folder() -> Path:
    """Where converted models, packed weights, kernels and maps of corpora are kept."""
    import platformdirs

    chosen = os.environ.get("EDGE_SPEC_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("edge-spec", False)


@contextmanager
def replacing(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a free path beside `target`; what is written there becomes `target` in one step."""
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
        # Without this, a power cut can leave the new name on contents that never reached the disk.
        files = partial.iterdir() if partial.is_dir() else [partial]
        for file in files if durable else ():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(target)
    finally:
        _remove(partial)


def cached(name: str, create: Callable[[Path], None]) -> Path:
    """The cache entry `name`, a file or a folder. One process makes it with `create(path)`."""
    entry = cache_folder() / name
    if entry.exists():
        return entry

    from filelock import FileLock

    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            if not entry.exists():
                for abandoned in entry.parent.glob(f".{entry.name}.*.partial"):
                    _remove(abandoned)
                with replacing(entry) as partial:
                    create(partial)
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot write {entry}: {error.strerror or error}. "
            "Set EDGE_SPEC_CACHE to a writable folder with free space."
        ) from error
    return entry


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
