"""The detector is unsure of a whisper, and of a voice across a room. With a grammar, the verdict
can decide instead, so a sound that stands clear of the background needs less of a probability."""

import math

from edge_spec.audio.vad import START
from edge_spec.stream.endpointing import SURELY_SPEECH

# `python -m bench far_speech DATA --split train --parts sweep` shows what other values would do.
LEAST, CLEAR = 0.1, 10  # a probability, and a ratio of powers
_CREEP = 1.02  # by which the background's power may rise in a frame
_AFTER_A_VOICE = (
    45  # frames. The detector knows where a clear voice ends better than its level does
)


class Faint:
    def __init__(self) -> None:
        self._background, self._since_a_voice = math.inf, _AFTER_A_VOICE

    def raised(self, probability: float, power: float) -> float:
        """Take one frame."""
        if power:  # digital silence says nothing of the room
            self._background = min(self._background * _CREEP, power)
        self._since_a_voice = 0 if probability > SURELY_SPEECH else self._since_a_voice + 1
        is_faint = probability > LEAST and power > self._background * CLEAR
        is_raised = is_faint and self._since_a_voice > _AFTER_A_VOICE
        return max(probability, START) if is_raised else probability
