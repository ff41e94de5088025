"""What one client has sent and the server has not yet heard, within the server's limits."""

import time
from collections import deque
from dataclasses import dataclass

from edge_spec.serve.service import Limits, Refusal
from edge_spec.serve.socket_messages import Control

_TURN_SECONDS = 1  # of audio, before the next client has its turn
_LEAST_SECONDS = 0.001  # that any message counts for, so that empty ones are no free flood
_MOST_WAITING = 256  # messages that are not audio


@dataclass
class Sound:
    pcm: bytearray
    arrived: float  # when its last sample did


Item = Sound | Control | Refusal  # a refusal waits in line too, so that answers keep their order


class Inbox:
    """Audio that has had to wait is joined, so a client that is behind skips partial results."""

    def __init__(self, limits: Limits, sample_rate: int) -> None:
        self._limits, self._bytes_per_second = limits, 2 * sample_rate
        self._items: deque[Item] = deque()
        self._bytes = self._others = 0
        self._ahead, self._then = 0.0, time.monotonic()  # seconds of audio ahead of the clock

    def __bool__(self) -> bool:
        return bool(self._items)

    def put_audio(self, pcm: bytes) -> None:
        seconds, limits = len(pcm) / self._bytes_per_second, self._limits
        if len(pcm) > limits.upload_bytes:
            message = f"A message is over {limits.upload_bytes} bytes. Send less in each."
            raise Refusal(413, "message_too_large", message)
        self.count(seconds)
        self._bytes += len(pcm)
        if self._bytes > min(limits.upload_bytes, limits.audio_seconds * self._bytes_per_second):
            raise _flood("More audio waits than --max-seconds or --max-upload-mb allows.")
        if not (self._items and isinstance(last := self._items[-1], Sound)):
            self._items.append(last := Sound(bytearray(), 0.0))
        last.pcm += pcm
        last.arrived = time.monotonic()

    def put(self, item: Control | Refusal) -> None:
        self.count()
        self._others += 1
        if self._others > _MOST_WAITING:
            raise _flood(f"Over {_MOST_WAITING} messages wait.")
        self._items.append(item)

    def count(self, seconds: float = 0.0) -> None:
        """Charge for a message. The clock pays it off."""
        now, most = time.monotonic(), self._limits.audio_seconds
        self._ahead = max(self._ahead - (now - self._then), 0) + max(seconds, _LEAST_SECONDS)
        self._then = now
        if self._ahead > most:
            raise _flood(f"The audio is over {most:g} s ahead of real time (--max-seconds).")

    def settle(self) -> None:
        """A flush ends a recording, and the next one has the whole allowance, as an upload has."""
        self._ahead = min(self._ahead, self._bytes / self._bytes_per_second)

    def take(self) -> Item:
        first, most = self._items[0], _TURN_SECONDS * self._bytes_per_second
        if not isinstance(first, Sound):
            self._others -= 1
            return self._items.popleft()
        piece = Sound(first.pcm[:most], first.arrived)
        del first.pcm[:most]
        self._bytes -= len(piece.pcm)
        if not first.pcm:
            self._items.popleft()
        return piece


def _flood(cause: str) -> Refusal:
    return Refusal(429, "flood", f"{cause} Send in real time, or flush and wait for the answer.")
