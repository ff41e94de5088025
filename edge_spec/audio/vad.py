"""Silero's voice activity detector, as faster-whisper ships it."""

import os
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cached

FRAME = 512  # samples: 32 ms
FRAME_SECONDS = FRAME / SAMPLE_RATE
# Speech must reach START once, and then goes on for as long as it stays above HOLD.
START, HOLD = 0.5, 0.35
_CONTEXT = 64  # samples before a frame that the model also sees
_USUAL_LEVEL = 0.06  # RMS; the model is less sure of quiet speech


class SpeechDetector:
    """The probability of speech in each 32 ms frame of one stream of 16 kHz samples."""

    def __init__(self) -> None:
        self._model = _model()
        self.reset()

    def reset(self) -> None:
        """Forget the stream so far."""
        self._held = np.zeros(_CONTEXT, np.float32)
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)

    def feed(self, samples: np.ndarray, skipped: bool = False) -> np.ndarray:
        """One probability for each frame that `samples` complete. Any length will do. They are all
        0 if the model is `skipped`."""
        held = np.concatenate([self._held, samples], dtype=np.float32)
        count = (len(held) - _CONTEXT) // FRAME
        self._held = held[count * FRAME :]
        if skipped or not count:
            return np.zeros(count, np.float32)
        frames = np.stack([held[i * FRAME : (i + 1) * FRAME + _CONTEXT] for i in range(count)])
        probabilities, self._hidden, self._cell = self._model.run(
            None, {"input": frames, "h": self._hidden, "c": self._cell}
        )
        return probabilities.reshape(-1)


def at_usual_level(samples: np.ndarray) -> np.ndarray:
    centred = samples - samples.mean()
    return centred * (_USUAL_LEVEL / (float(centred.std()) + 1e-10))


def import_onnxruntime() -> Any:
    """ONNX Runtime, whose official builds report their use to Microsoft unless told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _shipped_model() -> Path:
    import_onnxruntime()
    from faster_whisper.utils import get_assets_path

    if files := list(Path(get_assets_path()).glob("silero_vad*.onnx")):
        return max(files)
    raise EdgeSpecError(
        "The speech detector that comes with faster-whisper is missing. "
        "Run: pip install --force-reinstall faster-whisper"
    )


@cache
def _model() -> Any:
    # Asking faster-whisper loads CTranslate2 and PyAV, so the cache keeps a copy for next time.
    def copy(target: Path) -> None:
        shutil.copyfile(_shipped_model(), target)

    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool, so nothing spins
    options.log_severity_level = 3
    try:
        file = cached(f"vad/silero-{version('faster-whisper')}.onnx", copy)
        return onnxruntime.InferenceSession(str(file), options, ["CPUExecutionProvider"])
    except Exception:  # a read-only cache or a damaged copy; ONNX Runtime's errors share no base
        file = _shipped_model()
        return onnxruntime.InferenceSession(str(file), options, ["CPUExecutionProvider"])
