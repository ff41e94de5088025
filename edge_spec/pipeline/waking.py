"""Finds a wake phrase in a moment of audio. The head spots it, and the decoder confirms it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.loudness import STEP, step_powers
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.engines.protocol import Encoded
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.understanding.hearing import Hearing
from edge_spec.understanding.wake import OWN_SOUND, Phrase, Spot, WakeEvidence, spots
from edge_spec.understanding.weights import WAKE, log_odds, weights_of
from edge_spec.whisper.folding import ROWS_PER_SECOND

_OVER, _QUIET = 30, 6  # a phrase has ended once its power is this many times lower, for some steps
PADDING = SAMPLE_RATE // 5  # of silence, around speech that is cut out


class Sighting(NamedTuple):
    phrase: str
    start: int  # in samples
    end: int
    is_confirmed: bool  # otherwise the audio ends too soon to tell


def sighting(pipeline: Pipeline, samples: np.ndarray, phrases: Sequence[Phrase]) -> Sighting | None:
    audio, encoded = glance(pipeline, samples)
    for spot in spotted(pipeline, encoded, phrases):
        found = Sighting(spot.phrase.text, *bounds(spot, audio), is_confirmed=False)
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
        if spot.letters_before < 2 and (is_exact or is_confirmed(pipeline, spot, audio)):
            return bounds(spot, audio)[1]
    return None


def is_confirmed(pipeline: Pipeline, spot: Spot, audio: Analysis) -> bool:
    return log_odds(evidence(pipeline, spot, audio), weights_of(WAKE)) > 0


def glance(pipeline: Pipeline, samples: np.ndarray) -> tuple[Analysis, Encoded]:
    """On the calling thread alone, since threads that spin would cost more CPU time in all."""
    audio = Analysis(samples, trim=False)
    return audio, pipeline.engine.encode(audio.trimmed, fold=True)


def spotted(
    pipeline: Pipeline, encoded: Encoded, phrases: Sequence[Phrase], seconds: float = 30
) -> list[Spot]:
    assert pipeline.letters
    log_probs = pipeline.letters.head.log_probs(
        encoded.audio_rows[: int(seconds * ROWS_PER_SECOND)]
    )
    return spots(Hearing.of_audio(log_probs, pipeline.letters), phrases)


def is_settled(spot: Spot, audio: Analysis) -> bool:
    """Whether its last sound is over. Until then it may be the start of another word."""
    if spot.last + spot.after + OWN_SOUND < len(audio.trimmed) / SAMPLE_RATE * ROWS_PER_SECOND:
        return True
    powers = step_powers(audio.loudness.samples[bounds(spot, audio)[0] :])
    return bool(powers[-_QUIET:].max(initial=0) * _OVER < powers.max(initial=0))


def evidence(pipeline: Pipeline, spot: Spot, audio: Analysis) -> WakeEvidence:
    sound = np.pad(audio.loudness.samples[slice(*bounds(spot, audio))], PADDING)
    request = Request("en", learn=False, grammar=spot.phrase.grammar, asks_twice=False)
    return WakeEvidence.of(spot, pipeline.recognize(sound, request).judgement)


def bounds(spot: Spot, audio: Analysis) -> tuple[int, int]:
    """In samples: the quietest moments between it and the letters around it."""
    powers = step_powers(audio.loudness.samples)

    def quietest(*frames: int) -> int:
        steps = (
            int(audio.seconds_at(each / ROWS_PER_SECOND) * SAMPLE_RATE) // STEP for each in frames
        )
        first, last = (min(each, len(powers) - 1) for each in steps)
        return (first + int(powers[first : last + 1].argmin())) * STEP

    before, after = max(spot.before, OWN_SOUND), max(spot.after, OWN_SOUND)
    start = quietest(spot.first - before, spot.first - OWN_SOUND)
    return start, quietest(
        spot.last + OWN_SOUND, spot.last + after + OWN_SOUND
    )  # the head writes a letter as it begins
