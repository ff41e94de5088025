"""faster-whisper's `WhisperModel`. docs/faster-whisper.md says which calls take the fast path."""

import inspect
import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import faster_whisper
import numpy as np
from faster_whisper import transcribe as theirs
from faster_whisper import vad
from tqdm import tqdm

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.audio.splitting import WINDOW
from edge_spec.audio.vad import import_onnxruntime
from edge_spec.checkpoints.finding import INT8_COMPUTE_TYPES, find_model
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript
from edge_spec.subtitles import whisper_fields

_log = logging.getLogger(__package__)

_THEIR_CALL = inspect.signature(faster_whisper.WhisperModel.transcribe)
_THEIR_DEFAULTS = {name: value.default for name, value in _THEIR_CALL.parameters.items()}
_OUR_SETTINGS = inspect.signature(Recognizer).parameters.keys() - {"model"}

# How the fast path decodes, in faster-whisper's terms. Asking for anything else hands the call on.
_FAST_PATH = _THEIR_DEFAULTS | {
    "beam_size": 1,
    "temperature": 0,
    "log_prob_threshold": None,
    "no_speech_threshold": None,
    "compression_ratio_threshold": None,
    "condition_on_previous_text": False,
    "without_timestamps": True,
}
_ANY_VALUE = {
    *("self", "audio", "language", "task", "log_progress", "hotwords"),
    *("vad_filter", "vad_parameters"),
    # In faster-whisper too, these act only on beams, sampling or word times.
    *("best_of", "patience", "length_penalty", "prompt_reset_on_temperature"),
    *("prepend_punctuations", "append_punctuations", "hallucination_silence_threshold"),
}


class WhisperModel:
    """Takes faster-whisper's arguments, and `Recognizer`'s as keywords."""

    def __init__(
        self,
        model_size_or_path: str | os.PathLike[str],
        device: str = "auto",
        device_index: int | list[int] = 0,
        compute_type: str = "default",
        cpu_threads: int = 0,
        num_workers: int = 1,
        download_root: str | None = None,
        local_files_only: bool = False,
        files: dict[str, Any] | None = None,
        revision: str | None = None,
        use_auth_token: str | bool | None = None,
        **settings: Any,
    ) -> None:
        import_onnxruntime()  # before faster-whisper does, to switch its telemetry off
        self._ours = {name: settings.pop(name) for name in _OUR_SETTINGS & settings.keys()}
        threads = self._ours.setdefault("threads", cpu_threads or None)
        model = os.fspath(model_size_or_path)
        if (revision or use_auth_token) and not files and not Path(model).is_dir():
            model = faster_whisper.download_model(
                model, None, local_files_only, download_root, revision, use_auth_token
            )
        if not files:
            folders = [Path(download_root)] if download_root else []
            model = str(find_model(model, folders, local_files_only))

        self._loading = threading.Lock()
        self._loaded: faster_whisper.WhisperModel | None = None
        self._load = lambda: faster_whisper.WhisperModel(
            model,
            "cpu" if device == "auto" else device,
            device_index,
            "int8" if compute_type == "default" and device != "cuda" else compute_type,
            threads or 0,
            num_workers,
            files=files,
            **settings,
        )
        beyond_us = {
            "device": device not in ("auto", "cpu"),
            "device_index": device_index not in (0, [0]),
            "compute_type": compute_type not in INT8_COMPUTE_TYPES,
            "files": bool(files),
        }
        self._always_handed = [*(name for name in beyond_us if beyond_us[name]), *settings]
        self._recognizer = None if self._always_handed else Recognizer(model, **self._ours)
        if self._always_handed:
            self._stock()  # so that a bad argument fails here, as it does in faster-whisper
        elif num_workers > 1:
            warnings.warn(
                "num_workers applies only to calls handed to faster-whisper. "
                "On the fast path, calls take turns.",
                stacklevel=2,
            )

    @property
    def supported_languages(self) -> list[str]:
        return self._recognizer.languages if self._recognizer else self._stock().supported_languages

    def transcribe(
        self, audio: Any, *args: Any, **kwargs: Any
    ) -> tuple[Iterable[theirs.Segment], theirs.TranscriptionInfo]:
        """faster-whisper's `transcribe`, except that `beam_size` is 1 unless given."""
        given = dict(_THEIR_CALL.bind(self, audio, *args, **kwargs).arguments)
        del given["self"], given["audio"]
        for ours, name in (
            ("language", "language"),
            ("task", "task"),
            ("prompt", "initial_prompt"),
        ):
            if given.get(name) is None and self._ours.get(ours):
                given[name] = self._ours[ours]
        samples = read_samples(audio)
        reasons = self._always_handed or [
            name for name, value in given.items() if not _on_fast_path(name, value, len(samples))
        ]
        if self._recognizer and not reasons:
            return self._transcribe_fast(self._recognizer, samples, _FAST_PATH | given)

        message = f"Handed to faster-whisper, because of {', '.join(reasons)}."
        _log.info(message)
        if self._ours.get("token_map") or self._ours.get("ctc_head"):
            warnings.warn(f"{message} It uses no map, CTC head or mode.", stacklevel=2)
        return self._stock().transcribe(samples, **{"beam_size": 1} | given)

    # For `help`, and for wrappers that pass on only the arguments that a signature names.
    transcribe.__signature__ = _THEIR_CALL.replace(  # type: ignore[attr-defined]
        parameters=[
            parameter.replace(default=_FAST_PATH[name])
            for name, parameter in _THEIR_CALL.parameters.items()
        ]
    )

    def __getattr__(self, name: str) -> Any:
        """The rest of faster-whisper's class, such as `detect_language`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._stock(), name)

    def _stock(self) -> faster_whisper.WhisperModel:
        with self._loading:
            self._loaded = self._loaded or self._load()
        return self._loaded

    def _transcribe_fast(
        self, recognizer: Recognizer, samples: np.ndarray, options: dict[str, Any]
    ) -> tuple[Iterable[theirs.Segment], theirs.TranscriptionInfo]:
        duration, chunks, vad_options = len(samples) / SAMPLE_RATE, None, options["vad_parameters"]
        if options["vad_filter"]:
            if not isinstance(vad_options, vad.VadOptions):
                vad_options = vad.VadOptions(**vad_options or {})
            chunks = vad.get_speech_timestamps(samples, vad_options)
            samples = np.concatenate(vad.collect_chunks(samples, chunks)[0])

        prompt = " ".join(filter(None, (options["hotwords"], options["initial_prompt"])))
        parts = recognizer.transcribe_segments(
            samples, language=options["language"], prompt=prompt, task=options["task"]
        )
        languages = recognizer.languages
        language = options["language"] if len(languages) > 1 else languages[0]
        detect = None
        if language is None:
            first = next((part for part in parts if part.text), None)
            parts = chain([first] if first else [], parts)
            language = (first and first.language) or "en"
            start = int(first.segments[0].start * SAMPLE_RATE) if first else 0
            heard = samples[start : start + WINDOW] if len(samples) else np.zeros(1600, np.float32)
            detect = _detector(self._stock, heard)

        segments = _segments(parts, len(samples) / SAMPLE_RATE, options["log_progress"])
        if chunks:
            segments = theirs.restore_speech_timestamps(segments, chunks, SAMPLE_RATE)
        options["temperatures"] = [0.0]
        used = {field.name: options[field.name] for field in fields(theirs.TranscriptionOptions)}
        info = _Info(
            language=language,
            language_probability=1,
            duration=duration,
            duration_after_vad=len(samples) / SAMPLE_RATE,
            all_language_probs=None,
            transcription_options=theirs.TranscriptionOptions(**used),
            vad_options=vad_options,
        )
        if detect:
            info.defer(detect)
        return segments, info


class _Info(theirs.TranscriptionInfo):
    """The fast path finds the language without its probabilities, so they wait until asked for."""

    def defer(self, detect: Callable[[], list[tuple[str, float]]]) -> None:
        self._detect = detect
        del self.language_probability, self.all_language_probs

    @cached_property
    def all_language_probs(self) -> list[tuple[str, float]]:
        return self._detect()

    @cached_property
    def language_probability(self) -> float:
        return dict(self.all_language_probs)[self.language]


def _detector(stock: Callable[[], Any], samples: np.ndarray) -> Callable[[], Any]:
    return lambda: stock().detect_language(samples)[2]


def _on_fast_path(name: str, value: Any, sample_count: int) -> bool:
    if name == "initial_prompt":
        return value is None or isinstance(value, str)
    if name == "condition_on_previous_text" and sample_count <= WINDOW:
        return True  # there is no previous text
    if name == "temperature" and isinstance(value, list | tuple):
        return list(value) == [0]
    return name in _ANY_VALUE or value == _FAST_PATH[name]


def _segments(
    parts: Iterable[Transcript], seconds: float, progress: bool
) -> Iterator[theirs.Segment]:
    with tqdm(total=seconds, unit="seconds", disable=not progress) as bar:
        spoken = (segment for part in parts for segment in part.segments)
        for number, segment in enumerate(spoken, 1):
            bar.update(segment.end - bar.n)
            yield theirs.Segment(**whisper_fields(number, segment), words=None)
        bar.update(seconds - bar.n)
