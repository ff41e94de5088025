"""How long a pause must be to end a command. With a grammar, that follows the words."""

import math
from typing import NamedTuple

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.vad import FRAME
from edge_spec.options import USUAL_PAUSE_MS
from edge_spec.results import Transcript
from edge_spec.search.verdict import ACCEPT

FRAME_SECONDS = FRAME / SAMPLE_RATE
QUICK = 3  # frames; the detector dips for less than this inside a word such as "fourteen"
_THINKING_MS = 1250
_BEYOND_DOUBT = 0.995
_ENDING = 3  # sounds


class Pauses(NamedTuple):
    """In frames."""

    usual: int
    thinking: int

    @classmethod
    def of(cls, pause_ms: float | None, by_meaning: bool, patience: float = 1.0) -> "Pauses":
        """A pause that the user has chosen is fixed."""
        usual = pause_ms or USUAL_PAUSE_MS * patience
        thinking = _THINKING_MS * max(patience, 1) if by_meaning and not pause_ms else usual
        return cls(*(math.ceil(ms / 1e3 / FRAME_SECONDS) for ms in (usual, thinking)))

    @property
    def by_meaning(self) -> bool:
        return self.thinking > self.usual

    def after(self, heard: Transcript) -> int:
        if not heard.can_go_on:
            return QUICK if heard.verdict == ACCEPT else self.usual
        is_whole = heard.verdict == ACCEPT and not _may_be_broken_off(heard)
        return self.usual if is_whole else self.thinking


def _may_be_broken_off(accepted: Transcript) -> bool:
    """Half a word can pass for another whole one: "a l-" for "a latte", before "arge"."""
    from edge_spec.text.sounds import sounds  # a listener without a grammar never needs these
    from edge_spec.text.spoken import speech

    if accepted.alternatives[0].probability > _BEYOND_DOUBT:
        return False
    spoken = speech(accepted.language or "en")
    texts = accepted.text, accepted.free_text
    said, heard = (sounds(spoken.alphabet.key(text), spoken)[-_ENDING:] for text in texts)
    return said != heard
