"""What the pipeline asks of an engine."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from edge_spec.whisper.folding import ROWS_PER_SECOND, WINDOW_ROWS

T = TypeVar("T")


class Encoded(NamedTuple):
    rows: Any  # [rows, width]; `reference` keeps CTranslate2's own storage
    seconds: float  # of audio; the rows after those stand for padding
    folded: bool  # or merged: only an approximation of the full window
    sizes: np.ndarray = np.ones(WINDOW_ROWS, np.int32)  # the steps of 20 ms in each row

    @property
    def audio_rows(self) -> np.ndarray:
        """One for every 20 ms."""
        return self.rows.repeat(self.sizes, axis=0)[: int(self.seconds * ROWS_PER_SECOND)]


IsEnough = Callable[[Encoded], bool]


class Engine(Protocol):
    def working(self) -> AbstractContextManager[None]:
        """Inside this, the engine's threads are at hand."""

    def encode(self, samples: np.ndarray, fold: bool, is_enough: IsEnough | None = None) -> Encoded:
        """Up to 30 s of 16 kHz samples. Nothing is left in the engine.

        Our own encoder shows `is_enough` its rows after two thirds of the layers. If the answer is
        yes, those are the result, and no decoder can read them.
        """

    def open(
        self, encoded: Encoded, suppressed: Sequence[int] = ..., primer: Sequence[int] = ()
    ) -> Any:
        """A decoder for this audio: a `Session`, or for `reference` a `StockSession`.

        The primer's keys and values are computed only if the last session had another.
        """

    def language_probabilities(self, session: Any) -> dict[str, float]: ...

    def no_speech_prob(self, session: Any) -> float | None:
        """None if the session's decoder has not said."""

    def together(self, jobs: Sequence[Callable[[], T]], lanes: int) -> list[T]:
        """Run jobs that open sessions, sharing decoder passes between up to `lanes` of them."""
