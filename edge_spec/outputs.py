"""The one rule for every file that a command writes, so that no command destroys a user's file.

An input of the command is never replaced. Any other file is replaced only on `--overwrite`, unless
it is empty or its content shows that it is an earlier output of the same kind.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_spec.errors import EdgeSpecError
from edge_spec.storage import replacing

_SIGNATURE_BYTES = 4096


def add_overwrite_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace an existing file, unless it is an input"
    )


def clip_files(sources: Iterable[Path | None], recordings: Iterable[Path]) -> list[Path]:
    """The inputs of a command that reads clips: its manifests, recordings and their labels."""
    manifests = [source for source in sources if source and source.is_file()]
    clips = [path for path in recordings if path.is_file()]
    return [*manifests, *clips, *(path.with_suffix(".txt") for path in clips)]


class Outputs:
    """The files that one run of a command may write.

    `inputs` are the files and folders that it reads, and `flag` is the option that names an
    output. `signature` is a regular expression for the first bytes of the command's own output.
    """

    def __init__(
        self,
        inputs: Iterable[str | Path | None],
        overwrite: bool,
        signature: bytes | None = None,
        flag: str = "-o",
    ) -> None:
        self._overwrite, self._signature, self._flag = overwrite, signature, flag
        self._inputs: set[object] = set()
        self._in_folders: set[object] = set()
        for source in filter(None, inputs):
            self._inputs.add(_identity(source))
            for folder, _, names in os.walk(os.path.expanduser(source)):  # noqa: PTH111
                self._in_folders.update(_identity(Path(folder, name)) for name in names)

    def check(self, path: Path) -> Path:
        """Refuse `path`, or give the file behind its links. Call this before the long work."""
        target = Path(os.path.realpath(path))
        with self._explaining(path):
            if refusal := self._refusal(path):
                raise EdgeSpecError(f"{path} {refusal}. Choose another place with {self._flag}.")
            tempfile.TemporaryFile(dir=target.parent).close()
        return target

    def write_text(self, path: Path, text: str) -> None:
        # The file may have appeared during the work, so it is checked again.
        with self._explaining(path), replacing(self.check(path)) as partial:
            partial.write_text(text, encoding="utf-8", errors="backslashreplace")

    def _refusal(self, path: Path) -> str | None:
        is_input = "is one of the inputs, which are never replaced"
        if _identity(path) in self._inputs:
            return is_input
        if not path.exists():
            return None
        if not path.is_file():
            return "is a folder or a device, and not a file"
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
        if not start or (self._signature and re.match(self._signature, start, re.DOTALL)):
            return None
        if _identity(path) in self._in_folders:
            return is_input
        return None if self._overwrite else "exists already, and only --overwrite replaces it"

    @contextmanager
    def _explaining(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise EdgeSpecError(
                f"Cannot write {path}: {error.strerror}. Choose another place with {self._flag}."
            ) from error


def _identity(path: str | Path) -> object:
    """The same for every link to a file and every spelling of its path."""
    path = os.path.expanduser(path)  # noqa: PTH111 (pathlib raises if there is no such user)
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116
        if status.st_ino:  # some network drives give every file 0
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
