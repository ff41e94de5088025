"""The arguments of faster-whisper's `transcribe`, as our settings."""

import inspect
from dataclasses import fields
from typing import Any

import faster_whisper

from edge_spec.audio.splitting import WINDOW
from edge_spec.errors import EdgeSpecError
from edge_spec.options import WIDEST_BEAM, DecodeOptions


def defaults_of(call: inspect.Signature) -> dict[str, Any]:
    return {name: each.default for name, each in call.parameters.items()} | {"beam_size": 1}


THEIR_CALL = inspect.signature(faster_whisper.WhisperModel.transcribe)
_THEIR_DEFAULTS = defaults_of(THEIR_CALL)
# The quickest way to decode. A call that asks for nothing else gets it.
_PLAIN = _THEIR_DEFAULTS | {
    "temperature": 0,
    "log_prob_threshold": None,
    "no_speech_threshold": None,
    "compression_ratio_threshold": None,
    "condition_on_previous_text": False,
    "without_timestamps": True,
}
OUR_CALL = THEIR_CALL.replace(
    parameters=[each.replace(default=_PLAIN[name]) for name, each in THEIR_CALL.parameters.items()]
)
_FOR_WORDS = ("prepend_punctuations", "append_punctuations", "hallucination_silence_threshold")
_ALWAYS_PLAIN = {
    *("language", "task", "log_progress", "hotwords", "vad_filter", "vad_parameters"),
    # In faster-whisper too, these act only on beams, sampling or word times.
    *("best_of", "patience", "length_penalty", "prompt_reset_on_temperature", *_FOR_WORDS),
}
_RARE = ("multilingual", "chunk_length", "language_detection_segments")
_SAME_NAMES = {each.name for each in fields(DecodeOptions)}


def completed(given: dict[str, Any], sample_count: int) -> dict[str, Any]:
    """A call that asks for more than plain decoding gets faster-whisper's other defaults too."""
    plain = all(_is_plain(name, value, sample_count) for name, value in given.items())
    return (_PLAIN if plain else _THEIR_DEFAULTS) | given


def beyond_us(options: dict[str, Any], reference: bool) -> list[str]:
    """The arguments for which a call is handed to faster-whisper."""
    if reference:
        return [name for name, value in options.items() if not _is_plain(name, value, 0)]
    rare = (*_RARE, *(_FOR_WORDS if options["word_timestamps"] else ()))
    names = [name for name in rare if options[name] != _THEIR_DEFAULTS[name]]
    names += ["beam_size"] * (options["beam_size"] > WIDEST_BEAM)
    return names + ["initial_prompt"] * (not isinstance(options["initial_prompt"], str | None))


def settings_of(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords for `Recognizer.transcribe_segments`."""
    settings = {name: options[name] for name in (*_SAME_NAMES & options.keys(), "language", "task")}
    clips = options["clip_timestamps"]
    try:
        clips = (
            [float(time) for time in clips.split(",") if time] if isinstance(clips, str) else clips
        )
    except ValueError as error:
        raise EdgeSpecError(f"clip_timestamps must be seconds with commas: {error}") from error
    return settings | {
        "prompt": options["initial_prompt"] or "",
        "timestamps": not options["without_timestamps"],
        "suppress_tokens": list(options["suppress_tokens"] or ()),
        "clip_timestamps": None if not clips or list(clips) == [0] else list(clips),
    }


def _is_plain(name: str, value: Any, sample_count: int) -> bool:
    if name == "initial_prompt":
        return value is None or isinstance(value, str)
    if name == "condition_on_previous_text" and sample_count <= WINDOW:
        return True  # there is no previous text
    if name == "temperature" and isinstance(value, list | tuple):
        return list(value) == [0]
    return name in _ALWAYS_PLAIN or value == _PLAIN.get(name, value)
