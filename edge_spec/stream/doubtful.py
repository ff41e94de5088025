"""Keeps the commands that were asked about, as a manifest whose labels are yet to be written."""

import json
import logging
import os
import time
import uuid
import wave
from pathlib import Path
from typing import BinaryIO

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
        with self._opened(name) as file, wave.open(file, "wb") as writer:
            writer.setparams((1, 2, SAMPLE_RATE, len(sound) // 2, "NONE", ""))
            writer.writeframes(sound)
        with self._opened(MANIFEST) as file:
            file.write(line)

    def _opened(self, name: str) -> BinaryIO:
        """For its owner alone."""
        return open(
            self._folder / name, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)
        )  # noqa: PTH123
