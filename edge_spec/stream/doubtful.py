"""Keeps the commands that were asked about, as a manifest whose labels are yet to be written."""

import errno
import json
import logging
import os
import time
import uuid
import wave
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.errors import EdgeSpecError
from edge_spec.results import CONFIRM, Transcript, as_json

_log = logging.getLogger(__name__)

MANIFEST, MOST_BYTES = "doubtful.jsonl", 100 * 2**20


class Doubtful:
    """It never deletes: a full folder takes no more."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder, self._has_warned = Path(folder).expanduser(), False
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            self._opened(MANIFEST).close()
        except OSError as error:
            raise EdgeSpecError(
                f"Cannot keep recordings in {folder}: {error.strerror}. Choose another folder."
            ) from error

    def keep(self, samples: np.ndarray, result: Transcript) -> None:
        if asked := [each for each in (result, *result.parts) if each.verdict == CONFIRM]:
            try:
                self._write((samples.clip(-1, 1) * 32767).astype("<i2").tobytes(), result, asked[0])
            except OSError as error:  # listening goes on
                if not self._has_warned:
                    _log.warning("No more recordings are kept in %s: %s", self._folder, error)
                self._has_warned = True

    def _write(self, sound: bytes, result: Transcript, asked: Transcript) -> None:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}.wav"
        row = {"audio": name, "language": result.language, "text": None}
        row |= {"guess": asked.alternatives[0].text, "result": as_json(result)}  # type: ignore
        line = (json.dumps(row, ensure_ascii=False, default=str) + "\n").encode()
        used = sum(each.stat().st_size for each in os.scandir(self._folder))
        if used + len(sound) + len(line) + 44 > MOST_BYTES:  # with the WAV header
            raise OSError(f"it has reached {MOST_BYTES >> 20} MB.")
        try:
            with self._opened(name) as file, wave.open(file, "wb") as writer:
                writer.setparams((1, 2, SAMPLE_RATE, len(sound) // 2, "NONE", ""))
                writer.writeframes(sound)
            self._append(line)
        except OSError:
            (self._folder / name).unlink(missing_ok=True)
            raise

    def _append(self, line: bytes) -> None:
        """The whole row or none of it, and on a line of its own."""
        with self._opened(MANIFEST, "a+b", buffering=0) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            line = line if file.read(1) in (b"", b"\n") else b"\n" + line
            if (written := file.write(line)) < len(line):
                if file.tell() == os.fstat(file.fileno()).st_size:  # or another writer came after
                    file.truncate(file.tell() - written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _opened(self, name: str, mode: str = "ab", buffering: int = -1) -> IO[bytes]:
        """For its owner alone."""
        return open(self._folder / name, mode, buffering, opener=partial(os.open, mode=0o600))
