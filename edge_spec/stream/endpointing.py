"""Where commands start and end, from each frame's probability of speech. Counts frames only."""

import math
from dataclasses import dataclass, replace
from heapq import nlargest
from statistics import median
from typing import NamedTuple

from edge_spec.audio.vad import HOLD, START

PRE_ROLL = 16  # frames: the detector can be this late for a soft first word
TAIL = 4  # frames kept after the speech, for a last consonant
LONGEST = 930  # frames: just under Whisper's 30 s
LONG = 780  # frames; from here on any short pause will do, so that no word is cut at LONGEST
# Powers. A sound this near the speech, and this far over the background, may be a missed word.
_NEAR_SPEECH, _OVER_BACKGROUND = 1 / 30, 8

# A voice's level is the power that it reaches in a vowel's worth of frames. A bang is shorter.
_VOWEL, SURELY_SPEECH = 4, 0.85
_OTHER_VOICE = 50  # a ratio of levels, 17 dB: one speaker's own words stay closer than this
_OTHER_TALK = 32  # frames of such talk show that it is someone else's
_SOFT_SYLLABLE = 6  # frames that may be as quiet as that, at either end of a command
# The detector lets go of a word up to 200 ms late, which would add to every wait. So a frame is
# quiet already if it is 30 dB under the voice, or 17 dB under it while the detector's doubt grows.
_FAINT, _IN_DOUBT = 1000, 0.95
_LAST_CONSONANT = 7  # frames after that, in which a soft "f" or a late "p" may still sound

# Frames: how soon speech must resume to belong to a fragment, and how much of that is kept.
RESUMES_WITHIN, _KEPT_OF_FRAGMENT = 63, 125


@dataclass(frozen=True)
class Span:
    """A command in frames: the audio to recognise, and the speech within it."""

    start: int
    end: int
    speech_start: int
    speech_end: int


class _Fragment(NamedTuple):
    span: Span
    level: float


class Endpointer:
    """Ends a command after `pause` frames without speech, or with only much quieter talk."""

    def __init__(self, pause: int) -> None:
        self.pause = pause  # at least TAIL
        self.commands_only = False  # whether quiet talk is dropped when someone speaks over it
        self.position = 0  # frames so far
        self._free_from = 0  # the frames before this belong to earlier commands
        self._whole_until = 0  # a command that begins before this has all the frames since then
        self._speech: tuple[int, int] | None = None
        self._loudest: list[float] = []  # powers, in the current command
        self._loud_until = 0
        self._louder: list[float] = []  # the latest frames, while they are far above that level
        self._probability = 0.0  # of the latest frame
        self._pause_powers: list[float] = []
        self._last: _Fragment | None = None  # the latest command
        self._fragment: _Fragment | None = None  # that, if the next speech may be its rest

    @property
    def current(self) -> Span | None:
        """The command so far. Once it has paused, it stays the same unless speech resumes."""
        if self._speech is None:
            return None
        first, last = self._speech
        start = self._start_for(first)
        if self._fragment:
            start, first = self._fragment.span.start, self._fragment.span.speech_start
        return Span(start, min(last + TAIL, self.position), first, last)

    @property
    def has_fragment(self) -> bool:
        return self._fragment is not None

    @property
    def quiet(self) -> int:
        """Frames since the current command's last speech."""
        return self.position - self._speech[1] if self._speech else 0

    @property
    def needed_from(self) -> int:
        """No command, now or later, includes a frame before this one."""
        span = self._fragment.span if self._fragment else self.current
        return span.start if span else self._start_for(self.position)

    def has_paused(self, frames: int) -> bool:
        """Only the whole pause shows its background, and so which of its frames were sounds."""
        if self.quiet < frames or not (powers := self._pause_powers):
            return False
        least = max(median(powers) * _OVER_BACKGROUND, self._level / _FAINT)
        sounds = (n for n, power in enumerate(powers[:_LAST_CONSONANT], 1) if power > least)
        # A sound that begins just as the time is up gets a moment to show that it is speech.
        return self.quiet >= frames + max(sounds, default=0) + TAIL * (powers[-1] > least)

    def step(self, probability: float, power: float = 0.0) -> Span | None:
        """Take one frame. Returns the command that it ends, if any."""
        self.position += 1
        if probability >= (HOLD if self._speech else START) and not self._fades(probability, power):
            self._hear()
            self._follow_level(probability, power)
        self._probability = probability
        self._pause_powers = [*self._pause_powers, power] if self.quiet else []
        if self._fragment and not self._may_belong_to(self._fragment):
            self._fragment = None
        length = self.position - self.needed_from
        if length >= LONGEST or (length >= LONG and self.quiet >= TAIL):
            return self.finish()
        if self.has_paused(self.pause):
            return self.finish()
        is_other_talk = self.position - self._loud_until >= max(self.pause, _OTHER_TALK) + TAIL
        if self._speech and is_other_talk:
            self._speech = self._speech[0], min(self._speech[1], self._loud_until + _SOFT_SYLLABLE)
            return self.close()  # what goes on is another voice
        return None

    def finish(self) -> Span | None:
        """End the current command here."""
        if span := self.current:
            self._free_from, self._last = span.end, _Fragment(span, self._level)
            self._whole_until = 0
        self._speech, self._fragment, self._loudest, self._louder = None, None, [], []
        return span

    def close(self) -> Span | None:
        """End the current command here, with nothing to follow it."""
        span, self._last = self.finish(), None
        return span

    def restart(self, position: int, free_from: int) -> None:
        """Forget all speech, and go on from this frame."""
        self.close()
        self.position, self._free_from, self._pause_powers = position, max(free_from, 0), []
        self._whole_until = 0

    def carry_on(self, span: Span) -> None:
        """A command that was cut for its length stays open, and its audio begins anew."""
        self._speech = span.speech_end, span.speech_end
        self._whole_until = self.position + LONGEST

    def keep_lead_in(self) -> None:
        """If speech begins soon, its command has all the audio since the restart."""
        self._whole_until = self.position + RESUMES_WITHIN

    def keep_as_fragment(self) -> None:
        """If speech resumes soon, the command that has just ended is heard again before it."""
        if self._last:
            span, level = self._last
            start = max(span.start, span.end - _KEPT_OF_FRAGMENT)
            kept = replace(span, start=start, speech_start=max(span.speech_start, start))
            self._fragment = _Fragment(kept, level)

    @property
    def _level(self) -> float:
        return self._loudest[-1] if len(self._loudest) == _VOWEL else 0.0

    def _start_for(self, first: int) -> int:
        return max(0 if first < self._whole_until else first - PRE_ROLL, self._free_from)

    def _fades(self, probability: float, power: float) -> bool:
        in_doubt = probability < min(self._probability, _IN_DOUBT)
        return power * (_OTHER_VOICE if in_doubt else _FAINT) < self._level

    def _may_belong_to(self, fragment: _Fragment) -> bool:
        if not self._speech:
            return self.position - fragment.span.speech_end <= RESUMES_WITHIN
        return not 0 < fragment.level * _OTHER_VOICE < self._level

    def _hear(self) -> None:
        self._speech = (self._speech[0] if self._speech else self.position - 1, self.position)

    def _follow_level(self, probability: float, power: float) -> None:
        assert self._speech
        level = self._level
        if power * _OTHER_VOICE >= level:
            self._loud_until = self.position
        has_talked = self.commands_only and self.position - self._speech[0] > _OTHER_TALK
        is_over_it = has_talked and probability > SURELY_SPEECH and power > level * _OTHER_VOICE
        self._louder = [*self._louder, power] if is_over_it else []
        if len(self._louder) == _VOWEL:
            self._speech = self.position - _VOWEL, self.position
            self._free_from = self._speech[0] - 2 * _SOFT_SYLLABLE
            self._loudest, self._louder = sorted(self._louder, reverse=True), []
        elif not is_over_it:
            self._loudest = nlargest(_VOWEL, [*self._loudest, power])


class ClientEndpointer(Endpointer):
    """The client says where its command starts and ends, so a pause only marks what to leave out.

    Nothing is lost by waiting, so a loud sound counts as speech: it may be a missed word.
    """

    def __init__(self) -> None:
        super().__init__(pause=0)
        self._speech_power, self._speech_frames, self._background = 0.0, 0, math.inf

    @property
    def current(self) -> Span | None:
        span = super().current
        return replace(span, start=0) if span and self.position <= LONGEST else None

    @property
    def needed_from(self) -> int:
        return 0

    def step(self, probability: float, power: float = 0.0) -> None:
        self.position += 1
        loud = power > max(self._speech_power * _NEAR_SPEECH, self._background * _OVER_BACKGROUND)
        if probability >= HOLD:
            self._speech_frames += 1
            self._speech_power += (power - self._speech_power) / self._speech_frames
        if probability >= HOLD or (self._speech and loud):
            self._hear()
        # It creeps up, so that digital silence at the start does not stand for the room.
        self._background = min(power, max(self._background * 1.1, power / 100))

    def finish(self) -> Span:
        """Without speech, or if it is too long for a command, that is all of the audio."""
        return self.current or Span(0, self.position, 0, self.position)
