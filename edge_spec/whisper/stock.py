"""Whisper as CTranslate2 itself runs it: the 30 s encoder, and `generate`."""

import ctypes
import os
import weakref
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.errors import EdgeSpecError
from edge_spec.whisper.settings import ModelSettings
from edge_spec.whisper.tokenizer import Tokenizer

_WINDOW_FRAMES = 3000


def _keep_for_ever(stock: "weakref.ref[StockWhisper]") -> None:
    """Freeing the model in a forked process would wait for threads that are not there."""
    if (alive := stock()) is not None:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(alive))


class StockWhisper:
    def __init__(self, folder: Path, tokenizer: Tokenizer, threads: int) -> None:
        file = ModelFile(folder)
        self._features = FeatureExtractor(feature_size=file.mel_bins)
        self._suppressed = [
            *ModelSettings(folder, tokenizer).suppressed,
            *range(tokenizer.end + 1, file.vocabulary_size),
        ]
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads
            )
        except (RuntimeError, ValueError) as error:
            raise EdgeSpecError(f"CTranslate2 cannot load {folder}: {error}") from error
        self._process = os.getpid()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=partial(_keep_for_ever, weakref.ref(self)))

    def encode(self, samples: np.ndarray) -> Any:
        """The encoder's output, [1, 1500, width], on the features that faster-whisper gives it."""
        if os.getpid() != self._process:
            raise EdgeSpecError(
                "CTranslate2's threads do not survive a fork. Make the recognizer after it, "
                "start processes with 'spawn', or use the native engine."
            )
        mel = self._features(samples)[:, :-1]
        window = np.zeros((1, len(mel), _WINDOW_FRAMES), np.float32)
        window[0, :, : mel.shape[1]] = mel
        return self._model.encode(ctranslate2.StorageView.from_array(window))

    def language_probabilities(self, encoded: Any) -> dict[str, float]:
        return {token.strip("<|>"): p for token, p in self._model.detect_language(encoded)[0]}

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
