"""Where commands start and end, from each frame's probability of speech. Counts frames only."""

import math
from dataclasses import dataclass, replace
from heapq import nlargest

# Speech must reach START once, and then goes on for as long as it stays above HOLD.
START, HOLD = 0.5, 0.35
PRE_ROLL = 16  # frames: the detector can be this late for a soft first word
TAIL = 4  # frames kept after the speech, for a last consonant. Recognition starts after them.
LONGEST = 930  # frames: just under Whisper's 30 s
_LONG = 780  # frames; from here on any short pause will do, so that no word is cut at LONGEST
# Powers. A sound this near the speech, and this far over the background, may be a missed word.
_NEAR_SPEECH, _OVER_BACKGROUND = 1 / 30, 8

# A voice's level is the power that it reaches in a vowel's worth of frames. A bang is shorter.
_VOWEL, _SURELY_SPEECH = 4, 0.85
_OTHER_VOICE = 50  # a ratio of levels, 17 dB: one speaker's own words stay closer than this
_OTHER_TALK = 32  # frames of such talk show that it is someone else's
_SOFT_SYLLABLE = 6  # frames that may be as quiet as that, at either end of a command


@dataclass(frozen=True)
class Span:
    """A command in frames: the audio to recognise, and the speech within it."""

    start: int
    end: int
    speech_start: int
    speech_end: int


class Endpointer:
    """Ends a command after `pause` frames without speech, or with only much quieter talk."""

    def __init__(self, pause: int) -> None:
        self.pause = pause  # at least TAIL
        self.commands_only = False  # whether quiet talk is dropped when someone speaks over it
        self.position = 0  # frames so far
        self._free_from = 0  # the frames before this belong to earlier commands
        self._speech: tuple[int, int] | None = None
        self._loudest: list[float] = []  # powers, in the current command
        self._loud_until = 0
        self._louder: list[float] = []  # the latest frames, while they are far above that level

    @property
    def current(self) -> Span | None:
        """The command so far. Once it has paused, it stays the same unless speech resumes."""
        if self._speech is None:
            return None
        first, last = self._speech
        start = max(first - PRE_ROLL, self._free_from)
        return Span(start, min(last + TAIL, self.position), first, last)

    @property
    def quiet(self) -> int:
        """Frames since the current command's last speech."""
        return self.position - self._speech[1] if self._speech else 0

    @property
    def needed_from(self) -> int:
        """No command, now or later, includes a frame before this one."""
        span = self.current
        return span.start if span else max(self.position - PRE_ROLL, self._free_from)

    def step(self, probability: float, power: float = 0.0) -> Span | None:
        """Take one frame. Returns the command that it ends, if any."""
        self.position += 1
        if probability >= (HOLD if self._speech else START):
            self._hear()
            self._follow_level(probability, power)
        length = self.position - self.needed_from
        if length >= LONGEST or self.quiet >= (TAIL if length >= _LONG else self.pause):
            return self.finish()
        if self._speech and self.position - self._loud_until >= max(self.pause, _OTHER_TALK):
            self._speech = self._speech[0], min(self._speech[1], self._loud_until + _SOFT_SYLLABLE)
            return self.finish()
        return None

    def finish(self) -> Span | None:
        """End the current command here."""
        span, self._speech, self._loudest, self._louder = self.current, None, [], []
        if span:
            self._free_from = span.end
        return span

    def _hear(self) -> None:
        self._speech = (self._speech[0] if self._speech else self.position - 1, self.position)

    def _follow_level(self, probability: float, power: float) -> None:
        assert self._speech
        level = self._loudest[-1] if len(self._loudest) == _VOWEL else 0.0
        if power * _OTHER_VOICE >= level:
            self._loud_until = self.position
        has_talked = self.commands_only and self.position - self._speech[0] > _OTHER_TALK
        is_over_it = has_talked and probability > _SURELY_SPEECH and power > level * _OTHER_VOICE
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
