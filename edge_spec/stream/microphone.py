"""Audio from an input device, through sounddevice and PortAudio."""

import logging
import queue
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.errors import EdgeSpecError

_log = logging.getLogger(__name__)

_BLOCK_SECONDS = 0.032  # one frame of the speech detector
_MOST_BLOCKS = 1000  # waiting to be read
_SILENT_DEVICE_SECONDS = 3.0
_SEE_DEVICES = "`edge-spec listen --list-devices` shows the devices, and --device chooses one."


def _sounddevice() -> Any:
    try:
        import sounddevice
    except Exception as error:  # OSError without the library; its own error if that cannot start
        raise EdgeSpecError(
            f"Cannot use PortAudio ({error}). Install it (Debian and Ubuntu: apt install "
            "libportaudio2), or send raw PCM to `edge-spec listen --stdin`."
        ) from error
    return sounddevice


def input_devices() -> list[dict[str, Any]]:
    """The devices that can record."""
    sounddevice = _sounddevice()
    return [
        {
            "index": device["index"],
            "name": device["name"],
            "channels": device["max_input_channels"],
            "sample_rate": int(device["default_samplerate"]),
            "default": device["index"] == sounddevice.default.device[0],
        }
        for device in sounddevice.query_devices()
        if device["max_input_channels"]
    ]


class Microphone:
    """An input device, by index or part of its name. Iterating records, and yields int16 blocks.

    It keeps recording while the caller is busy, and a block is all the audio that has come since.
    """

    def __init__(self, device: int | str | None = None) -> None:
        self._sounddevice = sounddevice = _sounddevice()
        try:
            found = sounddevice.query_devices(device, "input")
        except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
            wanted = "default microphone" if device is None else f"microphone {device!r}"
            cause = " ".join(str(error).split())
            raise EdgeSpecError(
                f"Cannot find the {wanted} ({cause}). Plug it in. {_SEE_DEVICES}"
            ) from error
        self.name: str = found["name"]
        self._index = found["index"]
        self.sample_rate, self.channels = self._choose_format(found)
        self.overflows = 0  # how often audio was lost

    def _choose_format(self, device: dict[str, Any]) -> tuple[int, int]:
        for rate in (SAMPLE_RATE, int(device["default_samplerate"]), 48000, 44100):
            for channels in (1, 2, device["max_input_channels"]):
                with suppress(self._sounddevice.PortAudioError):
                    self._sounddevice.check_input_settings(
                        self._index, channels, "int16", samplerate=rate
                    )
                    return rate, channels
        raise self._failure("it is busy, or offers no usual sample rate")

    def __iter__(self) -> Iterator[np.ndarray]:
        # Not queue.Queue: Ctrl-C can leave its lock held, and the stream could then never close.
        waiting: queue.SimpleQueue[tuple[np.ndarray, bool]] = queue.SimpleQueue()
        recording = True

        def receive(block: np.ndarray, frames: int, clock: Any, status: Any) -> None:
            # With the queue full this waits, and the device itself overflows and says so.
            while recording and waiting.qsize() >= _MOST_BLOCKS:
                time.sleep(_BLOCK_SECONDS)
            if not recording:
                raise self._sounddevice.CallbackAbort
            waiting.put((block.copy(), status.input_overflow))

        try:
            stream = self._sounddevice.InputStream(
                samplerate=self.sample_rate,
                blocksize=round(self.sample_rate * _BLOCK_SECONDS),
                device=self._index,
                channels=self.channels,
                dtype="int16",
                callback=receive,
            )
            with closing(stream):  # stopping first would wait for a device that may be gone
                try:
                    stream.start()
                    while True:
                        yield self._next_block(waiting)
                finally:
                    recording = False
        except self._sounddevice.PortAudioError as error:
            raise self._failure(str(error)) from error

    def _next_block(self, waiting: queue.SimpleQueue[tuple[np.ndarray, bool]]) -> np.ndarray:
        try:
            first = waiting.get(timeout=_SILENT_DEVICE_SECONDS)
        except queue.Empty:
            raise self._failure("it has stopped sending audio") from None
        blocks, lost = zip(first, *(waiting.get() for _ in range(waiting.qsize())), strict=True)
        if any(lost):
            self.overflows += 1
            _log.warning(
                "Input overflow: some audio from %s was lost. "
                "Use a smaller model or fewer threads, or close other programs.",
                self.name,
            )
        block = np.concatenate(blocks)
        # An array of microphones has its processed signal first.
        return block if self.channels <= 2 else block[:, :1]

    def _failure(self, cause: str) -> EdgeSpecError:
        return EdgeSpecError(
            f"Cannot record from {self.name}: {cause}. "
            f"Check that it is plugged in and that no other program holds it. {_SEE_DEVICES}"
        )
