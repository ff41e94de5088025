"""CTranslate2 from end to end."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.engines.protocol import Encoded, IsEnough, T
from edge_spec.whisper.stock import StockWhisper
from edge_spec.whisper.tokenizer import Tokenizer


class StockSession:
    """CTranslate2 searches by itself, and takes a pass for each token."""

    def __init__(self, stock: StockWhisper, encoded: Encoded) -> None:
        self._stock, self.encoded, self.passes = stock, encoded, 0

    def generate(self, opening: Sequence[int], max_tokens: int) -> tuple[list[int], float]:
        """Greedy tokens, and the sum of their log-probabilities."""
        tokens, log_prob = self._stock.generate(self.encoded.rows, opening, max_tokens)
        self.passes += min(len(tokens) + 1, max_tokens)
        return tokens, log_prob


class ReferenceEngine:
    def __init__(self, folder: Path, tokenizer: Tokenizer, threads: int) -> None:
        self._stock = StockWhisper(folder, tokenizer, threads)

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    def encode(self, samples: np.ndarray, fold: bool, is_enough: IsEnough | None = None) -> Encoded:
        return Encoded(self._stock.encode(samples), len(samples) / SAMPLE_RATE, folded=False)

    def open(
        self, encoded: Encoded, suppressed: Sequence[int] = (), primer: Sequence[int] = ()
    ) -> StockSession:
        return StockSession(self._stock, encoded)

    def language_probabilities(self, session: StockSession) -> dict[str, float]:
        session.passes += 1
        return self._stock.language_probabilities(session.encoded.rows)

    def no_speech_prob(self, session: StockSession) -> None:
        return None

    def together(self, jobs: Sequence[Callable[[], T]], lanes: int) -> list[T]:
        return [job() for job in jobs]
