"""The cache folder, and writes that survive an interruption or a second process."""

import atexit
import logging
import os
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from edge_spec.errors import EdgeSpecError

T = TypeVar("T")
_log = logging.getLogger(__name__)
_ACCESS_LIST = "system.posix_acl_access"
_BLOCK = 1 << 18  # bytes that stay in the CPU's cache between reading and hashing


def cache_folder() -> Path:
    """Where converted models, packed weights, kernels and maps of corpora are kept."""
    import platformdirs

    chosen = os.environ.get("EDGE_SPEC_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("edge-spec", False)


@contextmanager
def replacing(target: Path, durable: bool = True, private: bool = False) -> Iterator[Path]:
    """Yield a path beside `target`; what is written there becomes `target` in one step.

    A file that is replaced keeps its permissions, unless the new one is `private`: its owner's
    alone. In both cases the path is an empty file that nobody else can open. Write into that file,
    and do not make it anew.
    """
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        if private or target.is_file():
            partial.touch(0o600, exist_ok=False)
        yield partial
        # Without this, a power cut can leave the new name on contents that never reached the disk.
        files = partial.iterdir() if partial.is_dir() else [partial]
        for file in files if durable else ():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if not private and target.is_file():
            _copy_permissions(target, partial)
        partial.replace(target)
    finally:
        _remove(partial)


def _copy_permissions(old: Path, new: Path) -> None:
    if sys.platform == "win32":  # a file has its folder's there
        return
    status = old.stat()
    for owner, group in (-1, status.st_gid), (status.st_uid, -1):
        with suppress(OSError):  # only root may give a file away
            os.chown(new, owner, group)
    mode = stat.S_IMODE(status.st_mode) & 0o777
    if new.stat().st_gid != status.st_gid:
        mode &= 0o707 | (mode & 0o007) << 3  # another group gets no more than everybody had
    elif sys.platform == "linux":
        with suppress(OSError):  # with an access list, the group's bits are only its mask
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    with suppress(OSError):  # FAT has no modes
        new.chmod(mode)


def cached(name: str, create: Callable[[Path], None]) -> Path:
    """The cache entry `name`, a file or a folder. One process makes it with `create(path)`."""
    entry = cache_folder() / name
    if entry.exists():
        return entry
    return _made(_stand_in(cache_folder()) / name if _is_read_only(entry) else entry, create)


def loaded(name: str, create: Callable[[Path], None], load: Callable[[Path], T]) -> T:
    """`load` of a cache entry, which is made again if that finds it damaged."""
    entry = cached(name, create)
    with suppress(OSError, ValueError, LookupError, TypeError, EdgeSpecError):
        return load(entry)
    _log.warning("%s is damaged, and is made again.", entry)
    with suppress(OSError):
        _remove(entry)
    # It cannot be removed from a read-only cache, nor on Windows while a process has it open.
    return load(_made(_stand_in(cache_folder()) / name if entry.exists() else entry, create))


def checksum_of(path: Path) -> str:
    import xxhash

    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def _is_read_only(entry: Path) -> bool:
    """Only of a cache that is there. One that cannot be made is a mistake to report."""
    nearest = next((folder for folder in entry.parents if folder.exists()), None)
    return bool(nearest and cache_folder().is_dir() and not os.access(nearest, os.W_OK))


@cache
def _stand_in(folder: Path) -> Path:
    _log.warning("%s cannot be changed, so what it lacks is made anew at each start.", folder)
    temporary, owner = Path(tempfile.mkdtemp(prefix="edge-spec-")), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # and not a forked child
            _remove(temporary)

    return temporary


def _made(entry: Path, create: Callable[[Path], None]) -> Path:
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
