"""A map's LMDB section as a file of its own, which is written once and then found in the cache.

LMDB cannot open a part of a file. And mapping the user's own file would stop Windows from replacing
it, and elsewhere would kill the process as soon as someone copied another file over it.
"""

import os
import tempfile
import threading
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path

import lmdb

from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder, checksum_of, replacing
from edge_spec.tokenmap.container import Container

_KEPT = 4  # the most recently opened copies
_open: "weakref.WeakValueDictionary[str, Environment]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


class Environment:
    """With no lock table and no writer, this is a read-only mapping and one snapshot.

    Threads and forked children can share it.
    """

    def __init__(self, path: Path, temporary: bool = False) -> None:
        try:
            opened = lmdb.open(str(path), subdir=False, readonly=True, lock=False, readahead=False)
        finally:
            _remove(path if temporary else None)
        self.snapshot = opened.begin()
        weakref.finalize(self, _release, opened, path if temporary else None)


def unpacked(container: Container, section: str) -> Environment:
    deque(container.blocks(section), maxlen=0)  # a damaged map is refused, whatever the cache has
    checksum = container.header["sections"][section]["xxh3"]
    with _opening:  # LMDB lets a process open a file only once
        environment = _open.get(checksum) or _from_cache(container, section, checksum)
        _open[checksum] = environment
    return environment


def _from_cache(container: Container, section: str, checksum: str) -> Environment:
    path = cache_folder() / "open-maps" / f"{checksum}.mdb"
    with suppress(OSError, lmdb.Error):  # the cache may be read-only, or being cleared
        if not _is_whole(path, checksum):
            path.parent.mkdir(parents=True, exist_ok=True)
            # The map itself may be for its owner alone.
            with (
                replacing(path, durable=False, private=True) as partial,
                partial.open("wb") as file,
            ):
                file.writelines(container.blocks(section))
        with suppress(OSError):
            os.utime(path)
            for old in sorted(path.parent.glob("*.mdb"), key=os.path.getmtime)[:-_KEPT]:
                _remove(old)
        return Environment(path)
    try:
        with tempfile.NamedTemporaryFile(prefix="edge-spec-", delete=False) as copy:
            copy.writelines(container.blocks(section))
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot copy the map into {path.parent}: {error.strerror}. "
            "Set EDGE_SPEC_CACHE to a writable folder with free space."
        ) from error
    return Environment(Path(copy.name), temporary=True)


def _is_whole(path: Path, checksum: str) -> bool:
    with suppress(OSError):
        return checksum_of(path) == checksum
    return False


def _remove(path: Path | None) -> None:
    if path:
        with suppress(OSError):  # Windows refuses for as long as the file is mapped
            path.unlink()


def _release(environment: lmdb.Environment, temporary: Path | None) -> None:
    environment.close()
    _remove(temporary)


def _renew_lock() -> None:
    """A forked child has only one thread: a lock that another held would stay locked."""
    global _opening
    _opening = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
