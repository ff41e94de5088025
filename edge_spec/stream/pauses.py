"""How long a pause must be to end a command. With a grammar, that follows the words."""

import math
from collections.abc import Collection
from typing import NamedTuple

from edge_spec.audio.vad import FRAME_SECONDS
from edge_spec.options import USUAL_PAUSE_MS
from edge_spec.results import REJECT, Transcript
from edge_spec.stream.endpointing import LONG, TAIL, Span
from edge_spec.text.dialogue_words import ends_in_a_denial
from edge_spec.text.words import QUESTION_MARKS

_THINKING_MS, _HESITATING_MS, _DICTATING_MS = 1250, 2000, 2500
_BEYOND_DOUBT = 0.995
_ENDING = 3  # sounds
_FEW_WORDS = 56  # frames
_FINAL_MARKS = tuple(".!。！।")


class Pauses(NamedTuple):
    usual: int  # in frames
    thinking: int
    at_once: Collection[str] = ()  # intents

    @classmethod
    def of(
        cls,
        pause_ms: float | None,
        by_meaning: bool,
        at_once: Collection[str] = (),
        patience: float = 1.0,
    ) -> "Pauses":
        """A pause that the user has chosen is fixed."""
        usual = pause_ms or USUAL_PAUSE_MS * patience
        thinking = _THINKING_MS * max(patience, 1) if by_meaning and not pause_ms else usual
        return cls(_frames(usual), _frames(thinking), at_once if by_meaning else ())

    @property
    def for_talk(self) -> int:
        """How long a command waits for the talk behind it to go on, rather than be asked about."""
        return _frames(_HESITATING_MS) if self.thinking > self.usual else 0

    def after(self, heard: Transcript) -> int:
        if heard.dictating:
            return max(_frames(_DICTATING_MS), self.usual)
        if not heard.can_go_on:
            return TAIL if heard.intent and heard.intent.name in self.at_once else self.usual
        if (heard.chance_of_more or 0) > 0.5 and self.thinking > self.usual:
            return max(_frames(_HESITATING_MS), self.thinking)
        is_whole = heard.intent and not _may_be_broken_off(heard)
        return self.usual if is_whole else self.thinking


def is_fragment(heard: Transcript, span: Span) -> bool:
    """Whether rejected speech may be the start of a sentence, as "do not" is.

    Whisper gives almost any words a full stop, so only a question mark closes a few words.
    """
    if span.end - span.start >= LONG - TAIL:  # it was cut for its length, and not by a pause
        return heard.verdict == REJECT
    if heard.missing or heard.parts or heard.is_reply:  # it has been understood
        return False
    if heard.verdict and not heard.intent and ends_in_a_denial(heard.text):
        return True  # also if it is near enough to a short command to be asked about
    if heard.verdict != REJECT or not heard.text or heard.text.endswith(QUESTION_MARKS):
        return False
    is_closed = heard.text.endswith(_FINAL_MARKS) and not heard.text.endswith("..")
    return heard.can_go_on or not is_closed or span.speech_end - span.speech_start <= _FEW_WORDS


def _frames(ms: float) -> int:
    return math.ceil(ms / 1e3 / FRAME_SECONDS)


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
