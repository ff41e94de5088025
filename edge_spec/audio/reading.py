"""From a path, a file object or an array to float32 mono samples at 16 kHz."""

import gc
import io
import os
import weakref
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.errors import EdgeSpecError

__all__ = ["SAMPLE_RATE", "Audio", "Spool", "read_blocks", "read_samples"]

Audio = str | os.PathLike[str] | IO[bytes] | np.ndarray

_ARRAY_BLOCK_SECONDS = 30
_SPOOLED_IN_MEMORY = 8 << 20  # bytes: two minutes
# FFmpeg gets the bytes from us. With no protocol allowed, a playlist can open nothing else.
_NO_OTHER_INPUT = {"protocol_whitelist": "none"}
# It would search a WAV file's first second for a compressed stream, which takes 3 ms.
_OPTIONS = _NO_OTHER_INPUT | {"max_probe_packets": "1"}


class Spool:
    """Audio that has been decoded and measured. What is long waits on disk, not in memory."""

    def __init__(self, audio: Audio) -> None:
        self._file = SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for block in read_blocks(audio):
            self._file.write(block.tobytes())
        self._length = self._file.tell() // 4

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> np.ndarray:
        start, stop, _ = part.indices(self._length)
        self._file.seek(4 * start)
        return np.frombuffer(self._file.read(4 * (stop - start)), np.float32)


def read_blocks(audio: Audio | Spool, sample_rate: int = SAMPLE_RATE) -> Iterator[np.ndarray]:
    """Yield the audio in blocks, none empty. `sample_rate` is an array's; a file has its own."""
    if isinstance(audio, np.ndarray):
        blocks = _array_blocks(audio, sample_rate)
    elif isinstance(audio, Spool):
        step = _ARRAY_BLOCK_SECONDS * SAMPLE_RATE
        blocks = (audio[start : start + step] for start in range(0, len(audio), step))
    elif isinstance(audio, str | os.PathLike):
        blocks = _path_blocks(Path(audio))
    elif hasattr(audio, "read") and not isinstance(audio, io.TextIOBase):
        name = getattr(audio, "name", None)
        blocks = _file_blocks(audio, name if isinstance(name, str) else "the audio")
    else:
        raise EdgeSpecError(
            f"Cannot read audio from a {type(audio).__name__}. Give a path, a numpy array, "
            "or a file opened in binary mode (io.BytesIO for a file's bytes)."
        )
    return (block for block in blocks if len(block))


def read_samples(audio: Audio | Spool, sample_rate: int = SAMPLE_RATE) -> np.ndarray:
    """The whole audio as one array."""
    blocks = list(read_blocks(audio, sample_rate))
    return blocks[0] if len(blocks) == 1 else np.concatenate([np.zeros(0, np.float32), *blocks])


def _array_blocks(samples: np.ndarray, rate: int) -> Iterator[np.ndarray]:
    if samples.ndim == 0 or samples.shape[1:] not in ((), (1,), (2,)):
        raise EdgeSpecError(
            f"An array of shape {samples.shape} is not audio. "
            "Give (n,), (n, 1) or (n, 2); transpose it if the channels come first."
        )
    resampler = Resampler(rate)
    step = _ARRAY_BLOCK_SECONDS * resampler.rate
    for start in range(0, len(samples), step):
        yield resampler.feed(samples[start : start + step])
    yield resampler.flush()


def _path_blocks(path: Path) -> Iterator[np.ndarray]:
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        raise EdgeSpecError(
            f"Cannot open {path}: {_cause(error)}. Give the path of an audio file."
        ) from error
    with file:
        yield from _file_blocks(file, str(path))


def _file_blocks(file: IO[bytes], name: str) -> Iterator[np.ndarray]:
    import av

    _collect_before_forks()
    try:
        with av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise EdgeSpecError(f"There is no audio track in {name}. Give an audio file.")
            is_pcm = container.streams.audio[0].codec_context.name.startswith("pcm")
            # Files that were joined end to end can change their rate or channels on the way.
            for (rate, channels, _), frames in groupby(_frames(container), _frame_format):
                resampler = Resampler(rate, channels=channels)
                to_floats = av.AudioResampler("flt", frame_size=rate)
                for floats in _converted(frames, to_floats):
                    samples = floats.to_ndarray().reshape(-1, channels)
                    # A lossy decoder can overshoot by far, as FFmpeg's does in some Opus files.
                    yield resampler.feed(samples if is_pcm else samples.clip(-1, 1))
                yield resampler.flush()
    except (av.FFmpegError, OSError, ValueError) as error:
        raise EdgeSpecError(
            f"Cannot decode {name}: {_cause(error)}. "
            "Give a complete audio file, such as WAV, FLAC, MP3 or Ogg."
        ) from error


@cache
def _collect_before_forks() -> None:
    """A used converter waits for the garbage collector. Freed in a forked child, it would hang."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=gc.collect)


def _frames(container: Any) -> Iterator[Any]:
    import av

    stream = container.streams.audio[0]
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            # An MP3 may have tags between its frames. Elsewhere this means that sound is lost.
            if container.format.name != "mp3":
                raise


def _frame_format(frame: Any) -> tuple[int, int, str]:
    return frame.sample_rate, len(frame.layout.channels), frame.format.name


def _converted(frames: Iterator[Any], converter: Any) -> Iterator[Any]:
    for frame in frames:
        yield from converter.resample(frame)
    yield from converter.resample(None)


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
