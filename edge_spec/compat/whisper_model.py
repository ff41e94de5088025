"""faster-whisper's `WhisperModel`. docs/faster-whisper.md says which calls take the fast path."""

import inspect
import logging
import os
import threading
import warnings
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import faster_whisper
from faster_whisper import transcribe as theirs

from edge_spec.audio.reading import Spool, read_samples
from edge_spec.audio.vad import import_onnxruntime
from edge_spec.checkpoints.finding import INT8_COMPUTE_TYPES
from edge_spec.compat import arguments
from edge_spec.compat.functions import download_model
from edge_spec.compat.transcription import transcribe
from edge_spec.options import Options
from edge_spec.recognizer import Recognizer

_log = logging.getLogger(__package__)
_OUR_SETTINGS = {each.name for each in fields(Options)} - {"model"} | {"languages"}
Result = tuple[Iterable[theirs.Segment], theirs.TranscriptionInfo]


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
        if not files:
            given = local_files_only, download_root, revision, use_auth_token
            model = download_model(model, None, *given)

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

    def transcribe(self, audio: Any, *args: Any, **kwargs: Any) -> Result:
        """faster-whisper's `transcribe`, except that `beam_size` is 1 unless given."""
        given, spool = self._given(arguments.THEIR_CALL, args, kwargs), Spool(audio)
        options = arguments.completed(given, len(spool))
        if not self._hands_over(options) and self._recognizer:
            return transcribe(self._recognizer, spool, options)
        return self._stock().transcribe(read_samples(spool), **{"beam_size": 1} | given)

    # For `help`, and for wrappers that pass on only the arguments that a signature names.
    transcribe.__signature__ = arguments.OUR_CALL  # type: ignore[attr-defined]

    def __getattr__(self, name: str) -> Any:
        """The rest of faster-whisper's class, also for its own `BatchedInferencePipeline`."""
        if name.startswith("_") and name != "_split_segments_by_timestamps":
            raise AttributeError(name)
        return getattr(self._stock(), name)

    def _given(
        self, call: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        given = dict(call.bind(self, None, *args, **kwargs).arguments)
        del given["self"], given["audio"]
        for ours, name in {
            "language": "language",
            "task": "task",
            "prompt": "initial_prompt",
        }.items():
            if given.get(name) is None and self._ours.get(ours):
                given[name] = self._ours[ours]
        return given

    def _hands_over(self, options: dict[str, Any]) -> bool:
        reference = self._ours.get("engine") == "reference"
        reasons = self._always_handed or arguments.beyond_us(options, reference)
        if reasons:
            message = f"Handed to faster-whisper, because of {', '.join(reasons)}."
            _log.info(message)
            if self._ours.get("token_map") or self._ours.get("ctc_head"):
                warnings.warn(f"{message} It uses no map, CTC head or mode.", stacklevel=3)
        return bool(reasons)

    def _stock(self) -> faster_whisper.WhisperModel:
        with self._loading:
            self._loaded = self._loaded or self._load()
        return self._loaded
