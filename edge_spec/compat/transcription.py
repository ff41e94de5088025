"""One call on our own kernels, with its results in faster-whisper's classes."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np
from faster_whisper import transcribe as theirs
from faster_whisper import vad
from tqdm import tqdm

from edge_spec.audio.reading import SAMPLE_RATE, Spool, read_samples
from edge_spec.compat.arguments import settings_of
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript
from edge_spec.subtitles.formats import whisper_fields


def transcribe(
    recognizer: Recognizer, spool: Spool, options: dict[str, Any]
) -> tuple[Iterable[theirs.Segment], theirs.TranscriptionInfo]:
    settings, vad_options = settings_of(options), options["vad_parameters"]
    audio: Spool | np.ndarray = spool
    chunks = None
    if options["vad_filter"] and not settings["clip_timestamps"]:
        if not isinstance(vad_options, vad.VadOptions):
            vad_options = vad.VadOptions(**vad_options or {})
        chunks = vad.get_speech_timestamps(audio := read_samples(spool), vad_options)
        audio = np.concatenate(vad.collect_chunks(audio, chunks)[0])

    parts, languages = recognizer.transcribe_segments(audio, **settings), recognizer.languages
    language, first = options["language"] if len(languages) > 1 else languages[0], None
    if language is None:
        first = next((part for part in parts if part.text), None)
        parts = chain([first] if first else [], parts)
    segments = _segments(parts, len(audio) / SAMPLE_RATE, options["log_progress"])
    if chunks:
        segments = theirs.restore_speech_timestamps(segments, chunks, SAMPLE_RATE)

    temperature = options["temperature"]
    listed = list(temperature) if isinstance(temperature, list | tuple) else [float(temperature)]
    used = {
        each.name: options.get(each.name, listed) for each in fields(theirs.TranscriptionOptions)
    }
    detected = list(first.language_probabilities.items()) if first else [("en", 0.0)]
    info = theirs.TranscriptionInfo(
        language=language or (first and first.language) or "en",
        language_probability=(first.language_probability or 1) if first else int(bool(language)),
        duration=len(spool) / SAMPLE_RATE,
        duration_after_vad=len(audio) / SAMPLE_RATE,
        all_language_probs=None if language else detected,
        transcription_options=theirs.TranscriptionOptions(**used),
        vad_options=vad_options,
    )
    return segments, info


def _segments(
    parts: Iterable[Transcript], seconds: float, progress: bool
) -> Iterator[theirs.Segment]:
    with tqdm(total=seconds, unit="seconds", disable=not progress) as bar:
        spoken = (segment for part in parts for segment in part.segments)
        for number, segment in enumerate(spoken, 1):
            bar.update(segment.end - bar.n)
            words = segment.words and [
                theirs.Word(round(word.start, 3), round(word.end, 3), word.word, word.probability)
                for word in segment.words
            ]
            yield theirs.Segment(**whisper_fields(number, segment), words=words)
        bar.update(seconds - bar.n)
