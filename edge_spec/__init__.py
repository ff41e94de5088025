"""Fast, accurate Whisper for voice commands on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge_spec.errors import EdgeSpecError
from edge_spec.results import Alternative, Intent, Segment, Stats, Transcript, Word, Wording

if TYPE_CHECKING:
    from edge_spec.commands.decorator import Commands, Dictation
    from edge_spec.compat.batched import BatchedInferencePipeline
    from edge_spec.compat.functions import (
        available_models,
        decode_audio,
        download_model,
        format_timestamp,
    )
    from edge_spec.compat.whisper_model import WhisperModel
    from edge_spec.grammar.grammar import Grammar
    from edge_spec.recognizer import Recognizer
    from edge_spec.stream.listener import Heard, Listener
    from edge_spec.stream.microphone import Microphone

__all__ = [
    "Alternative",
    "BatchedInferencePipeline",
    "Commands",
    "Dictation",
    "EdgeSpecError",
    "Grammar",
    "Heard",
    "Intent",
    "Listener",
    "Microphone",
    "Recognizer",
    "Segment",
    "Stats",
    "Transcript",
    "WhisperModel",
    "Word",
    "Wording",
    "available_models",
    "decode_audio",
    "download_model",
    "format_timestamp",
]

# Loaded on first use, so that `--help` and the builder do not pay for the runtime.
_MODULE_OF = {
    "BatchedInferencePipeline": "edge_spec.compat.batched",
    "Commands": "edge_spec.commands.decorator",
    "Dictation": "edge_spec.commands.decorator",
    "Grammar": "edge_spec.grammar.grammar",
    "Heard": "edge_spec.stream.listener",
    "Listener": "edge_spec.stream.listener",
    "Microphone": "edge_spec.stream.microphone",
    "Recognizer": "edge_spec.recognizer",
    "WhisperModel": "edge_spec.compat.whisper_model",
    "available_models": "edge_spec.compat.functions",
    "decode_audio": "edge_spec.compat.functions",
    "download_model": "edge_spec.compat.functions",
    "format_timestamp": "edge_spec.compat.functions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import_module("edge_spec.kernels.cpu").check_baseline()
    return getattr(import_module(_MODULE_OF[name]), name)
