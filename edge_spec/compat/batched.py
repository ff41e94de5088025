"""faster-whisper's `BatchedInferencePipeline`."""

import inspect
from typing import Any

import faster_whisper

from edge_spec.audio.reading import Spool, read_samples
from edge_spec.compat.arguments import defaults_of
from edge_spec.compat.transcription import transcribe
from edge_spec.compat.whisper_model import Result, WhisperModel

_THEIR_CALL = inspect.signature(faster_whisper.BatchedInferencePipeline.transcribe)
# Our own check for speech stands in for their filter, unless that is asked for.
_DEFAULTS = defaults_of(_THEIR_CALL) | {"vad_filter": False}
_UNUSED = {  # by their batched pipeline
    "condition_on_previous_text": False,
    "compression_ratio_threshold": None,
    "log_prob_threshold": None,
    "no_speech_threshold": None,
    "hallucination_silence_threshold": None,
    "max_initial_timestamp": 0.0,
    "prefix": None,
}


class BatchedInferencePipeline:
    """Decodes several stretches of a recording in each pass."""

    def __init__(self, model: WhisperModel | faster_whisper.WhisperModel) -> None:
        self.model = model

    def transcribe(self, audio: Any, *args: Any, **kwargs: Any) -> Result:
        """faster-whisper's `transcribe`, except that `beam_size` is 1 unless given."""
        model = self.model
        if not isinstance(model, WhisperModel):
            return faster_whisper.BatchedInferencePipeline(model).transcribe(audio, *args, **kwargs)
        given, spool = model._given(_THEIR_CALL, args, kwargs), Spool(audio)
        options: dict[str, Any] = (
            _DEFAULTS | {"vad_filter": bool(given.get("vad_parameters"))} | given | _UNUSED
        )
        if isinstance(options["temperature"], list | tuple):
            options["temperature"] = options["temperature"][:1]
        clips = options["clip_timestamps"] or ()
        times = [float(clip[edge]) for clip in clips for edge in ("start", "end")]
        options["clip_timestamps"] = times or "0"
        if not model._hands_over(options) and model._recognizer and times == sorted(times):
            return transcribe(model._recognizer, spool, options)
        theirs = faster_whisper.BatchedInferencePipeline(model._stock())
        return theirs.transcribe(read_samples(spool), **{"beam_size": 1} | given)

    transcribe.__signature__ = _THEIR_CALL.replace(  # type: ignore[attr-defined]
        parameters=[
            each.replace(default=_DEFAULTS[name]) for name, each in _THEIR_CALL.parameters.items()
        ]
    )
