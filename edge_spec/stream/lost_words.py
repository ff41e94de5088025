"""Speech that was cut away may have been a "do not". So a command just after it is asked about."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge_spec.audio.vad import FRAME
from edge_spec.results import CONFIRM, Transcript
from edge_spec.stream.endpointing import LONG, RESUMES_WITHIN, Span

_AS_LOUD = 2  # a ratio of levels, within which two stretches of speech may well be one voice


class Cut(NamedTuple):
    """Speech that is in no later command's audio. In frames."""

    end: int
    reach: int = RESUMES_WITHIN  # speech that begins this soon may be its rest
    is_the_speakers: bool = True  # otherwise it only may have been, so urgent intents still count
    level: float = math.inf  # a much louder voice is another

    def bears_on(self, span: Span, level: float) -> bool:
        is_near = span.start >= self.end - 1 and span.speech_start <= self.end + self.reach
        return is_near and self.level * _AS_LOUD >= level


class Lead(NamedTuple):
    """A wake phrase, and its sound. A command that runs on from it is heard with that sound, so
    that no syllable is lost between them, as the "un" of "unlock" could be."""

    phrase: str
    samples: np.ndarray

    def before(self, samples: np.ndarray) -> tuple[np.ndarray, dict[str, str]]:
        """The audio, and its settings for `transcribe`. Speech too long for both has no lead."""
        if len(self.samples) + len(samples) > LONG * FRAME:
            return samples, {}
        return np.concatenate([self.samples, samples]), {"called": self.phrase}


def has_command(result: Transcript) -> bool:
    return any(each.intent for each in (result, *result.parts))


def with_lost_start(result: Transcript) -> Transcript:
    """The result, or each command among its parts, as one to ask about."""
    if result.parts:
        return replace(result, parts=[with_lost_start(p) if p.intent else p for p in result.parts])
    from edge_spec.commands.replies import unaccepted  # a plain listener never needs it

    return replace(
        unaccepted(result, CONFIRM, "lost_start", result.alternatives),
        explanation=f'Words may have been lost just before "{result.free_text}".',
    )
