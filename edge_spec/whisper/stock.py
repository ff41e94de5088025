"""Whisper as CTranslate2 itself runs it: the 30 s encoder, and `generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.errors import EdgeSpecError
from edge_spec.whisper.tokenizer import Tokenizer

_WINDOW_FRAMES = 3000


class StockWhisper:
    def __init__(self, folder: Path, tokenizer: Tokenizer, threads: int) -> None:
        file = ModelFile(folder)
        self._features = FeatureExtractor(feature_size=file.mel_bins)
        # -1 stands for the model's own list. No engine writes timestamps or other special tokens.
        self._suppressed = [-1, *range(tokenizer.end + 1, file.vocabulary_size)]
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads
            )
        except (RuntimeError, ValueError) as error:
            raise EdgeSpecError(f"CTranslate2 cannot load {folder}: {error}") from error

    def encode(self, samples: np.ndarray) -> Any:
        """The encoder's output, [1, 1500, width], on the features that faster-whisper gives it."""
        mel = self._features(samples)[:, :-1]
        window = np.zeros((1, len(mel), _WINDOW_FRAMES), np.float32)
        window[0, :, : mel.shape[1]] = mel
        return self._model.encode(ctranslate2.StorageView.from_array(window))

    def detect_language(self, encoded: Any) -> str:
        token, _ = self._model.detect_language(encoded)[0][0]
        return token.strip("<|>")

    def generate(
        self, encoded: Any, opening: Sequence[int], max_tokens: int
    ) -> tuple[list[int], float]:
        """Greedy tokens, and the sum of their log-probabilities."""
        # CTranslate2 stops at half of max_length, or when the opening and the text fill it.
        max_length = max(2 * max_tokens, len(opening) + max_tokens)
        (result,) = self._model.generate(
            encoded,
            [list(opening)],
            beam_size=1,
            max_length=max_length,
            length_penalty=0,
            return_scores=True,
            suppress_tokens=self._suppressed,
        )
        return result.sequences_ids[0][:max_tokens], result.scores[0]
