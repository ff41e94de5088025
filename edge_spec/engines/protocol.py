"""What the pipeline asks of an engine."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numpy as np

from edge_spec.whisper.folding import ROWS_PER_SECOND


class Encoded(NamedTuple):
    rows: Any  # [rows, width], one for every 20 ms; `reference` keeps CTranslate2's own storage
    seconds: float  # of audio; the rows after those stand for padding
    folded: bool

    @property
    def audio_rows(self) -> np.ndarray:
        return self.rows[: int(self.seconds * ROWS_PER_SECOND)]


class Engine(Protocol):
    def working(self) -> AbstractContextManager[None]:
        """Inside this, the engine's threads are at hand."""

    def encode(self, samples: np.ndarray, fold: bool) -> Encoded:
        """Up to 30 s of 16 kHz samples. Nothing is left in the engine."""

    def open(self, encoded: Encoded) -> Any:
        """A decoder for this audio: a `Session`, or for `reference` a `StockSession`."""

    def detect_language(self, session: Any) -> str: ...
