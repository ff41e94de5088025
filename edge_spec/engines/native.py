"""The engines that decode on our kernels."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.checkpoints.packing import decoder_arrays, encoder_arrays
from edge_spec.checkpoints.weights import Weights
from edge_spec.engines.protocol import Encoded, IsEnough, T
from edge_spec.kernels.layout import HEAD
from edge_spec.kernels.team import Team
from edge_spec.whisper.alignment import token_starts
from edge_spec.whisper.decoder import Decoder
from edge_spec.whisper.encoder import Encoder
from edge_spec.whisper.folding import ROWS_PER_SECOND, WINDOW_ROWS, rows_to_encode
from edge_spec.whisper.mel import SAMPLES_PER_ROW
from edge_spec.whisper.padding import donor, padding_arrays
from edge_spec.whisper.session import START, Session
from edge_spec.whisper.settings import DEFAULT_SUPPRESSION, ModelSettings
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.whisper.batching import Batch
    from edge_spec.whisper.stock import StockWhisper

# Past this, CTranslate2 encodes a whole window sooner than the portable kernels encode the audio.
_MOST_PORTABLE_ROWS = 650
_TRIALS = 24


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
        self.settings = ModelSettings(folder, tokenizer)
        self._heads = self.settings.alignment_heads(weights.layers, weights.width // HEAD)
        self._wide_decoder = lru_cache(1)(partial(Decoder, weights, padding, team))
        self.decoder = Decoder(weights, padding, team, lanes=1)
        self._batch: Batch | None = None
        self._suppressing: tuple[Decoder, Sequence[int]] | None = None
        # All that may follow the start of a transcript: a language, no speech, or a first time.
        self._openers = np.arange(tokenizer.start + 1, tokenizer.first_time + ROWS_PER_SECOND)

    def working(self) -> AbstractContextManager[None]:
        return self.team.awake()

    def encode(self, samples: np.ndarray, fold: bool, is_enough: IsEnough | None = None) -> Encoded:
        count = rows_to_encode(len(samples) // SAMPLES_PER_ROW) if fold else WINDOW_ROWS
        seconds = len(samples) / SAMPLE_RATE

        def kept(rows: np.ndarray, sizes: np.ndarray) -> Encoded:
            return Encoded(rows.copy(), seconds, len(rows) < WINDOW_ROWS, sizes.copy())

        if self.encoder and count <= self._most_native_rows:
            begun = self.encoder.begin(samples, fold, merge=fold and self.merge)
            if is_enough and is_enough(early := kept(*begun)):
                return early
            return kept(*self.encoder.finish())
        with self.team.asleep():  # CTranslate2's threads need the cores
            return Encoded(np.array(self._stock().encode(samples))[0], seconds, folded=False)

    def open(
        self,
        encoded: Encoded,
        suppressed: Sequence[int] = (DEFAULT_SUPPRESSION,),
        primer: Sequence[int] = (),
    ) -> Session:
        batch = self._batch
        decoder = batch.decoder if batch else self.decoder
        lane = batch.lane if batch else decoder.lanes[0]
        if self._suppressing != (decoder, suppressed):
            decoder.vocabulary.suppress(self.settings.suppression(suppressed), self._tokenizer.end)
            self._suppressing = decoder, suppressed
        if primer and (primer := (self._tokenizer.special("startofprev"), *primer)) != lane.primer:
            # A prompt's keys depend little on the audio, so those of any speech serve all speech.
            lane.project_cross_attention(self._other_audio.rows, self._other_audio.sizes)
            lane.primer = ()
            (batch or decoder).forward({lane: lane.priming(primer)})
            lane.primer = primer
        lane.project_cross_attention(encoded.rows, encoded.sizes)
        return Session(decoder, lane, (batch or decoder).forward, self._tokenizer.start)

    def measured_row_cost(self) -> float:
        """See row_cost.py. This runs the passes that a few commands would have."""
        with self.working():
            session = self.open(self._other_audio)
            for rows in [1, 1, 8] * _TRIALS:
                session.extend([START] * rows, range(rows))
        return self.decoder.row_cost.measured

    @cached_property
    def _other_audio(self) -> Encoded:
        return self.encode(donor("kitchen.flac"), fold=True)

    def together(self, jobs: Sequence[Callable[[], T]], lanes: int) -> list[T]:
        if lanes == 1 or len(jobs) < 2:
            return [job() for job in jobs]
        from edge_spec.whisper.batching import Batch

        self._batch = Batch(self._wide_decoder(lanes))
        try:
            with self.working():
                return self._batch.run(jobs)
        finally:
            self._batch = None

    def language_probabilities(self, session: Session) -> dict[str, float]:
        codes, tokens = zip(*self._tokenizer.languages.items(), strict=True)
        (node,) = session.extend([START], [self._tokenizer.start], unscored=1)
        chances = _softmax(session.logits(session.hidden(node), tokens))
        return dict(zip(codes, chances.tolist(), strict=True))

    def no_speech_prob(self, session: Session) -> float | None:
        if session.after_start is None:
            return None
        chances = _softmax(session.logits(session.after_start, self._openers))
        return float(chances[self._tokenizer.no_speech - self._openers[0]])

    def token_times(
        self, session: Session, encoded: Encoded, opening: Sequence[int], text: Sequence[int]
    ) -> list[float]:
        """The second at which each token starts, and the one at which the last ends."""
        scores = session.audio_scores([*opening, *text, self._tokenizer.end], self._heads)
        steps = max(int(encoded.seconds * ROWS_PER_SECOND), 1)
        # A row looks at the sound of the token after it.
        starts = token_starts(scores, encoded.sizes, steps, slice(len(opening) - 1, -1))
        return (starts / ROWS_PER_SECOND).tolist()


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits.astype(float) - logits.max())
    return weights / weights.sum()
