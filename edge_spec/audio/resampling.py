"""Samples of any rate, width and channel count, as float32 mono at Whisper's rate."""

import math
from numbers import Real
from typing import Any

import numpy as np

from edge_spec.errors import EdgeSpecError

SAMPLE_RATE = 16000
_LOWEST_RATE, _HIGHEST_RATE = 1000, 768_000
_MOST_CHANNELS = 64
# Mixing and gain overshoot 1 a little. Far above it, integers were cast without being scaled.
_HIGHEST_PEAK = 100.0
_NOTHING = np.zeros(0, np.float32)


class Resampler:
    """Converts a stream block by block. Where the blocks are cut does not change the result.

    `width` and `channels` describe blocks of bytes: interleaved little-endian PCM, signed except
    at one byte, as in a WAV file. An array carries its own type and channels.
    """

    def __init__(self, rate: int, width: int = 2, channels: int = 1) -> None:
        known = isinstance(rate, Real) and _LOWEST_RATE <= rate <= _HIGHEST_RATE
        if not known or rate != int(rate):
            raise EdgeSpecError(
                f"A sample rate of {rate!r} is not supported. "
                f"Give a whole number of hertz from {_LOWEST_RATE} to {_HIGHEST_RATE}."
            )
        if width not in (1, 2, 3, 4):
            raise EdgeSpecError(f"Samples of {width!r} bytes are not supported. Use 1 to 4 bytes.")
        if channels not in range(1, _MOST_CHANNELS + 1):
            raise EdgeSpecError(
                f"{channels!r} channels are not supported. Use 1 to {_MOST_CHANNELS} channels."
            )
        self.rate, self._width, self._channels = int(rate), int(width), int(channels)
        self._split_frame = b""
        self._filter: Any = None

    def feed(self, block: bytes | bytearray | memoryview | np.ndarray) -> np.ndarray:
        """The samples that are ready. The filter holds about a millisecond back until `flush`."""
        samples = _mono(block if isinstance(block, np.ndarray) else self._unpack(bytes(block)))
        if self.rate == SAMPLE_RATE or not len(samples):
            return samples

        import av

        self._filter = self._filter or av.AudioResampler("flt", "mono", SAMPLE_RATE)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = self.rate
        return _joined(self._filter.resample(frame))

    def flush(self) -> np.ndarray:
        """The end of the stream. The next block starts a new one."""
        rest = _joined(self._filter.resample(None)) if self._filter else _NOTHING
        self._split_frame, self._filter = b"", None
        return rest

    def _unpack(self, data: bytes) -> np.ndarray:
        data = self._split_frame + data
        whole = len(data) - len(data) % (self._width * self._channels)
        self._split_frame = data[whole:]
        # As the top bytes of an int32, every width has the same full scale.
        widened = np.zeros((whole // self._width, 4), np.uint8)
        widened[:, 4 - self._width :] = np.frombuffer(data, np.uint8, whole).reshape(
            -1, self._width
        )
        if self._width == 1:
            widened[:, 3] ^= 0x80
        return widened.view("<i4").reshape(-1, self._channels) * np.float32(2.0**-31)


def _mono(samples: np.ndarray) -> np.ndarray:
    """Checked float32 samples, with no copy if they are that already."""
    if samples.dtype.kind == "i" and samples.dtype.itemsize == 2:
        samples = samples * np.float32(2.0**-15)
    elif samples.dtype.kind != "f":
        raise EdgeSpecError(
            f"Samples of type {samples.dtype} have no known full scale. "
            "Give int16, or floats from -1 to 1."
        )
    elif samples.size:
        _check_range(float(max(samples.max(), -samples.min())))
    if samples.ndim == 2:
        channels = samples.shape[1]
        samples = sum(samples[:, index].astype(np.float32) for index in range(channels)) / channels
    return np.ascontiguousarray(samples, np.float32)


def _check_range(peak: float) -> None:
    if not math.isfinite(peak):
        raise EdgeSpecError(
            "The audio has NaN or infinite samples. Check the step that produced it."
        )
    if peak > _HIGHEST_PEAK:
        raise EdgeSpecError(
            f"The audio's float samples reach {peak:g}, but full scale is 1. "
            "If they were 16-bit integers, divide them by 32768."
        )


def _joined(frames: list[Any]) -> np.ndarray:
    return np.concatenate([_NOTHING, *(frame.to_ndarray()[0] for frame in frames)])
