"""Segments in other programs' formats: SubRip, WebVTT, and Whisper's own fields."""

import html
import math
from collections.abc import Iterable
from typing import Any

from edge_spec.options import SubtitleOptions
from edge_spec.results import Segment
from edge_spec.subtitles.cues import Cue, cues
from edge_spec.text.words import UNSPACED_CHARACTER, compression_ratio

# SubRip has no escapes. Players would obey <b> and {\an8}, and read an arrow as a cue's times.
_NO_MARKUP = str.maketrans("<>{}\\", "‹›❴❵⧵")


def srt(segments: Iterable[Segment], **limits: Any) -> str:
    """`limits` are those of `SubtitleOptions`."""
    return "".join(
        f"{number}\n{_times(cue, ',')}\n{_text(cue).translate(_NO_MARKUP)}\n\n"
        for number, cue in enumerate(cues(segments, SubtitleOptions(**limits)), 1)
    )


def vtt(segments: Iterable[Segment], **limits: Any) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_times(cue, '.')}\n{html.escape(_text(cue), quote=False)}\n\n"
        for cue in cues(segments, SubtitleOptions(**limits))
    )


def whisper_fields(number: int, segment: Segment) -> dict[str, Any]:
    """A segment as OpenAI's API and faster-whisper both describe it."""
    return {
        "id": number,
        "seek": round(segment.start * 100),
        "start": round(segment.start, 3),
        "end": round(segment.end, 3),
        "text": spaced(segment.text),
        "tokens": segment.tokens,
        "temperature": segment.temperature,
        "avg_logprob": math.log(max(segment.confidence, 1e-30)),
        "compression_ratio": compression_ratio(segment.text),
        "no_speech_prob": segment.no_speech_prob,
    }


def spaced(text: str) -> str:
    """So that the texts of consecutive segments can simply be joined."""
    return text if UNSPACED_CHARACTER.match(text) else f" {text}"


def _text(cue: Cue) -> str:
    return "\n".join(cue.lines)


def _times(cue: Cue, mark: str) -> str:
    return f"{_clock(cue.start, mark)} --> {_clock(cue.end, mark)}"


def _clock(time: float, mark: str) -> str:
    seconds, milliseconds = divmod(round(time * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{mark}{milliseconds:03}"
