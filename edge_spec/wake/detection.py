"""Finds a wake phrase in a moment of audio. The head spots it, and the decoder verifies it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.loudness import STEP
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.trimming import runs
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.weights import SPOTTER, WAKE, log_odds, weights_of
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.results import Stats
from edge_spec.wake.phrase import Phrase
from edge_spec.wake.spotter import Spot, spots
from edge_spec.wake.verifier import WakeEvidence, examined
from edge_spec.whisper.folding import ROWS_PER_SECOND

_OVER, _PAUSE = 30, 9  # a pause has this many times less power, for more steps than a "t" takes
_OWN_SOUND = 2  # frames, by which a sound outlasts the frame that has its symbol
_LONGEST_ENDING, _MOST_ENDING = 24, 3  # of a word: in frames with its pause, and in symbols
_PADDING = SAMPLE_RATE // 5  # of silence, around the phrase that is cut out


class Detection(NamedTuple):
    phrase: str
    start: int  # in samples
    end: int
    is_confirmed: bool  # otherwise the audio ends too soon to tell
    stats: Stats


def detected(
    pipeline: Pipeline, samples: np.ndarray, phrases: Sequence[Phrase]
) -> Detection | None:
    audio, stats = Analysis(samples, trim=False), Stats()
    for spot in spotted(pipeline, audio, phrases, weights_of(SPOTTER)["most_doubt"], stats):
        is_over = is_settled(spot, audio)
        if not is_over or log_odds(evidence(pipeline, spot, audio, stats), weights_of(WAKE)) > 0:
            stats.total_ms = stats.encode_ms + stats.decode_ms
            return Detection(spot.phrase.text, *bounds(spot, audio), is_over, stats)
    return None


def spotted(
    pipeline: Pipeline, audio: Analysis, phrases: Sequence[Phrase], most_doubt: float, stats: Stats
) -> list[Spot]:
    """On the calling thread alone, since threads that spin would cost more CPU time in all."""
    model = pipeline.letters
    if not (model and (lexicon := model.lexicon("en"))):
        return []
    logits = model.head.logits(pipeline.encode(audio, True, stats).audio_rows)
    return spots(Posteriors.of_audio(logits, lexicon, model), phrases, most_doubt)


def is_settled(spot: Spot, audio: Analysis) -> bool:
    """Whether its word is over. Until then it may be the start of a longer one."""
    is_long_past = spot.last + _LONGEST_ENDING < len(audio.trimmed) / SAMPLE_RATE * ROWS_PER_SECOND
    return is_long_past or _pause_after(spot, audio) is not None


def evidence(pipeline: Pipeline, spot: Spot, audio: Analysis, stats: Stats) -> WakeEvidence:
    """The decoder hears the phrase, with any ending that its last word may have."""
    (start, end), pause = bounds(spot, audio), _pause_after(spot, audio)
    ending = [frame for frame in spot.later if pause and _step_at(frame, audio) < pause]
    is_longer = 0 < len(ending) <= _MOST_ENDING
    end = pause * STEP if pause and is_longer else end
    sound = pipeline.analysis(np.pad(audio.loudness.samples[start:end], _PADDING))
    return examined(pipeline, spot, sound, is_longer, stats)


def bounds(spot: Spot, audio: Analysis) -> tuple[int, int]:
    """In samples: the quietest moments between it and the symbols around it."""
    powers = audio.loudness.steps

    def quietest(*frames: int) -> int:
        first, last = (_step_at(each, audio) for each in frames)
        return (first + int(powers[first : last + 1].argmin())) * STEP

    before, after = max(spot.before, _OWN_SOUND), max(spot.after, _OWN_SOUND)
    start = quietest(spot.first - before, spot.first - _OWN_SOUND)
    return start, quietest(spot.last + _OWN_SOUND, spot.last + after)


def _pause_after(spot: Spot, audio: Analysis) -> int | None:
    """The step in the middle of the first pause, if one follows soon. The slope shows a hiss."""
    first, last, end = (
        _step_at(at, audio) for at in (spot.first, spot.last, spot.last + _LONGEST_ENDING)
    )
    is_quiet = np.ones(end + 1 - last, bool)
    for powers in audio.loudness.steps, np.append(audio.loudness.slope(0), 0):
        is_quiet &= powers[last : end + 1] * _OVER < powers[first : last + 1].max()
    pauses = (start for start, stop in runs(is_quiet) if stop - start >= _PAUSE)
    return next((last + start + _PAUSE // 2 for start in pauses), None)


def _step_at(frame: int, audio: Analysis) -> int:
    step = int(audio.seconds_at(frame / ROWS_PER_SECOND) * SAMPLE_RATE) // STEP
    return min(step, len(audio.loudness.steps) - 1)
