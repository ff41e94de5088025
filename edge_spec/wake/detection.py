"""Finds a wake phrase in a moment of audio. The head spots it, and the decoder confirms it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.loudness import STEP
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.trimming import runs
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.weights import SPOTTER, WAKE, log_odds, weights_of
from edge_spec.engines.protocol import Encoded
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.wake.phrase import Phrase, Spot, WakeEvidence, spots
from edge_spec.whisper.folding import ROWS_PER_SECOND

_OVER, _PAUSE = 30, 9  # a pause has this many times less power, for more steps than a "t" takes
_OWN_SOUND = 2  # frames, by which a sound outlasts the frame that has its symbol
_LONGEST_ENDING, _MOST_ENDING = (
    24,
    3,
)  # of a word: in frames with the pause after it, and in symbols
PADDING = SAMPLE_RATE // 5  # of silence, around speech that is cut out


class Detection(NamedTuple):
    phrase: str
    start: int  # in samples
    end: int
    is_confirmed: bool  # otherwise the audio ends too soon to tell


def detected(
    pipeline: Pipeline, samples: np.ndarray, phrases: Sequence[Phrase]
) -> Detection | None:
    audio, encoded = encoded_excerpt(pipeline, samples)
    for spot in spotted(pipeline, encoded, phrases):
        found = Detection(spot.phrase.text, *bounds(spot, audio), is_confirmed=False)
        if not is_settled(spot, audio):
            return found
        if is_confirmed(pipeline, spot, audio):
            return found._replace(is_confirmed=True)
    return None


def end_of_leading_phrase(
    pipeline: Pipeline, audio: Analysis, encoded: Encoded, phrase: Phrase, is_exact: bool
) -> int | None:
    """In samples. None if the phrase does not open this audio. `is_exact` says that the free text
    opens with its very letters. Any other spelling must be a call that would wake a listener."""
    for spot in spotted(pipeline, encoded, [phrase], phrase.seconds + 1):
        if len(spot.earlier) < 2 and (is_exact or is_confirmed(pipeline, spot, audio)):
            return bounds(spot, audio)[1]
    return None


def is_confirmed(pipeline: Pipeline, spot: Spot, audio: Analysis) -> bool:
    return log_odds(evidence(pipeline, spot, audio), weights_of(WAKE)) > 0


def encoded_excerpt(pipeline: Pipeline, samples: np.ndarray) -> tuple[Analysis, Encoded]:
    """On the calling thread alone, since threads that spin would cost more CPU time in all."""
    audio = Analysis(samples, trim=False)
    return audio, pipeline.engine.encode(audio.trimmed, fold=True)


def spotted(
    pipeline: Pipeline,
    encoded: Encoded,
    phrases: Sequence[Phrase],
    seconds: float = 30,
    most_doubt: float | None = None,
) -> list[Spot]:
    model = pipeline.letters
    if not (model and (lexicon := model.lexicon("en"))):
        return []
    logits = model.head.logits(encoded.audio_rows[: int(seconds * ROWS_PER_SECOND)])
    most_doubt = most_doubt or weights_of(SPOTTER)["most_doubt"]
    return spots(Posteriors.of_audio(logits, lexicon, model), phrases, most_doubt)


def is_settled(spot: Spot, audio: Analysis) -> bool:
    """Whether its word is over. Until then it may be the start of a longer one."""
    is_long_past = spot.last + _LONGEST_ENDING < len(audio.trimmed) / SAMPLE_RATE * ROWS_PER_SECOND
    return is_long_past or _pause_after(spot, audio) is not None


def evidence(pipeline: Pipeline, spot: Spot, audio: Analysis) -> WakeEvidence:
    """The decoder hears the phrase, with any ending that its last word may have."""
    (start, end), pause = bounds(spot, audio), _pause_after(spot, audio)
    ending = [frame for frame in spot.later if pause and _step_at(frame, audio) < pause]
    is_longer = 0 < len(ending) <= _MOST_ENDING
    end = pause * STEP if pause and is_longer else end
    sound = np.pad(audio.loudness.samples[start:end], PADDING)
    request = Request("en", learn=False, grammar=spot.phrase.grammar, asks_twice=False)
    return WakeEvidence.of(spot, pipeline.recognize(sound, request).judgement, is_longer)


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
