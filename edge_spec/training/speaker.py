"""Synthetic speech from Piper voices, made on this machine. Needs the `tts` extra."""

import json
from pathlib import Path

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.audio.vad import import_onnxruntime
from edge_spec.checkpoints import hub
from edge_spec.errors import EdgeSpecError

# English voices that were trained on public-domain recordings.
VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
_REPOSITORY = "rhasspy/piper-voices"


class Speaker:
    """One Piper voice: a name such as those in VOICES, or the path of its .onnx file.

    Piper samples its delivery, so each call sounds a little different. With `vary=False` the same
    text always gives the same, flatter, speech.
    """

    def __init__(self, voice: str = VOICES[0], vary: bool = True) -> None:
        onnxruntime = import_onnxruntime()
        try:
            from piper import PiperConfig, PiperVoice
        except ImportError as error:
            raise EdgeSpecError(
                'Speech synthesis needs Piper. In the project\'s folder, run: pip install ".[tts]"'
            ) from error

        model, config = (_voice_file(voice, suffix) for suffix in ("", ".json"))
        options = onnxruntime.SessionOptions()
        # A recognizer usually runs between calls, and needs the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._voice = PiperVoice(
            onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"]),
            PiperConfig.from_dict(json.loads(config.read_bytes())),
        )
        self._noise = None if vary else 0.0  # None is the voice's own amount

    def say(self, text: str, speed: float = 1.0) -> np.ndarray:
        """`text` as float32 samples at 16 kHz. A speed of 2 takes about half the time."""
        from piper import SynthesisConfig

        if not speed > 0:
            raise EdgeSpecError(f"A speed of {speed} is not possible. Give a number above 0.")
        settings = SynthesisConfig(
            length_scale=self._voice.config.length_scale / speed,
            noise_scale=self._noise,
            noise_w_scale=self._noise,
            volume=0.7,  # resampling overshoots a signal that is at full scale
        )
        sentences = [chunk.audio_float_array for chunk in self._voice.synthesize(text, settings)]
        samples = np.concatenate([np.zeros(0, np.float32), *sentences])
        return read_samples(samples, self._voice.config.sample_rate)


def _voice_file(voice: str, suffix: str) -> Path:
    file = None
    if voice.endswith(".onnx"):
        file = Path(voice + suffix)
    elif voice.count("-") == 2:
        locale, name, quality = voice.split("-")
        folder = f"{locale.partition('_')[0]}/{locale}/{name}/{quality}"
        file = hub.fetch(_REPOSITORY, f"{folder}/{voice}.onnx{suffix}")
    if file is None or not file.is_file():
        raise EdgeSpecError(
            f"There is no Piper voice '{voice}'. Give a name such as {VOICES[0]}, "
            "or an .onnx file that has its .onnx.json beside it."
        )
    return file
