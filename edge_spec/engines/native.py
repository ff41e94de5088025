"""The engines that decode on our kernels."""

import json
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.checkpoints.packing import decoder_arrays, encoder_arrays
from edge_spec.checkpoints.weights import Weights
from edge_spec.engines.protocol import Encoded
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.team import Team
from edge_spec.whisper.decoder import Decoder
from edge_spec.whisper.encoder import Encoder
from edge_spec.whisper.folding import WINDOW_ROWS, rows_to_encode
from edge_spec.whisper.mel import SAMPLES_PER_ROW
from edge_spec.whisper.padding import padding_arrays
from edge_spec.whisper.session import START, Session
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.whisper.stock import StockWhisper

# Past this, CTranslate2 encodes a whole window sooner than the portable kernels encode the audio.
_MOST_PORTABLE_ROWS = 650


def _stock(folder: Path, tokenizer: Tokenizer, threads: int) -> "StockWhisper":
    from edge_spec.whisper.stock import StockWhisper  # loads CTranslate2

    return StockWhisper(folder, tokenizer, threads)


class NativeEngine:
    """Our decoder, with our encoder (native), CTranslate2's (ctranslate2) or either (auto)."""

    def __init__(
        self, folder: Path, tokenizer: Tokenizer, team: Team, engine: str, merge: bool = True
    ) -> None:
        self._tokenizer, self.team, self.merge = tokenizer, team, merge
        self._stock = cache(lambda: _stock(folder, tokenizer, team.threads))
        weights, padding = Weights(folder, "decoder", lambda: decoder_arrays(folder)), None
        portable = engine == "auto" and self.team.library.path == "portable"
        self._most_native_rows = _MOST_PORTABLE_ROWS if portable else WINDOW_ROWS
        self.encoder: Encoder | None = None
        if engine != "ctranslate2":
            heard = Weights(folder, "encoder", lambda: encoder_arrays(folder))
            padding = Weights(
                folder, "padding", lambda: padding_arrays(heard, weights, team), team.library.path
            )
            self.encoder = Encoder(heard, padding, self.team)
        else:
            self._stock()
        self.suppressed, not_first = _suppression(folder)
        specials = range(tokenizer.end + 1, len(weights["projection"]))
        self.decoder = Decoder(weights, padding, self.team, [*self.suppressed, *specials])
        self.not_first = [token for token in not_first if token <= tokenizer.end]

    def working(self) -> AbstractContextManager[None]:
        return self.team.awake()

    def encode(self, samples: np.ndarray, fold: bool) -> Encoded:
        count = rows_to_encode(len(samples) // SAMPLES_PER_ROW) if fold else WINDOW_ROWS
        seconds = len(samples) / SAMPLE_RATE
        if self.encoder and count <= self._most_native_rows:
            rows, sizes = self.encoder.encode(samples, fold, merge=fold and self.merge)
            return Encoded(rows.copy(), seconds, len(rows) < WINDOW_ROWS, sizes.copy())
        with self.team.asleep():  # CTranslate2's threads need the cores
            return Encoded(np.array(self._stock().encode(samples))[0], seconds, folded=False)

    def open(self, encoded: Encoded) -> Session:
        return Session(self.decoder, encoded.rows, encoded.sizes)

    def detect_language(self, session: Session) -> str:
        codes, tokens = zip(*self._tokenizer.languages.items(), strict=True)
        (node,) = session.extend([START], [self._tokenizer.start])
        return codes[session.logits(session.hidden(node), tokens).argmax()]


def _suppression(folder: Path) -> tuple[list[int], list[int]]:
    """The tokens that the model's settings rule out: always, and as the first one."""
    file = folder / "config.json"
    try:
        config = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise EdgeSpecError(f"Cannot read {file}: {error}. Get the model again.") from error
    return config.get("suppress_ids") or [], config.get("suppress_ids_begin") or []
