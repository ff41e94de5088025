"""Which frames may be a command: none while asleep, and none of the talk behind a louder voice."""

import math
from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from edge_spec.stream.endpointing import HOLD, PRE_ROLL, TAIL, Endpointer, Span
from edge_spec.stream.foreground import Foreground
from edge_spec.stream.sleep import Glance, Sleep

# In frames.
_AWAKE, _UNANSWERED = 156, 470  # without speech: until it sleeps, or else until a question lapses
_ECHO = 10  # of the device's own voice
_SOFT_END = 5  # that belong to a louder voice, after its loud frames
_SOFT_WORDS = 30  # after its last frame that cannot be the talk's
_LAG = 8  # by which the detector outlasts a wake phrase. A command that begins then is still whole
_REMEMBERED = 200
_STILL, _CREEP = 2.0, 1.02  # times the background's power, which may rise this much in a batch

Frame = tuple[float, float]  # its probability of speech, and its power


class Attention:
    """It hands frames to the endpointer. On waking, it goes back to the end of the phrase."""

    def __init__(self, endpointer: Endpointer, sleep: Sleep | None) -> None:
        self._endpointer, self.sleep, self._foreground = endpointer, sleep, Foreground()
        self.frames: deque[Frame] = deque()  # that wait for their turn
        self.hears_over_talk = self.has_urgent = False  # the latter: intents that are `at_once`
        self._past: deque[Frame] = deque(maxlen=_REMEMBERED)
        self._seen = 0  # frames that have had their first turn
        self._awake_until = self._reply_until = 0.0
        self._muted: list[tuple[float, float]] = []  # from and until. Any thread may add one
        self._over_talk = False  # whether only the louder voice counts
        self._loud: deque[int] = deque(maxlen=_REMEMBERED)  # its latest frames
        self._surely_loud = 0  # the latest that cannot be the talk's
        self._background, self._phrase_until = math.inf, 0

    @property
    def is_asleep(self) -> bool:
        return bool(self.sleep) and not self._waits(max(self._awake_until, self._reply_until))

    @property
    def awaits_reply(self) -> bool:
        return self._waits(self._reply_until)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is lost if frames wait a moment."""
        return not self._endpointer.current and not (self.sleep and self.sleep.is_looking)

    @property
    def needed_from(self) -> int:
        back = 2 * PRE_ROLL * self.hears_over_talk + (self.sleep.window if self.sleep else 0)
        return max(min(self._endpointer.needed_from, self._endpointer.position - back), 0)

    def is_still(self, powers: np.ndarray) -> bool:
        """Whether a sleeping stream's next frames are no more than the room's own sound."""
        if not (self.sleep and len(powers)):
            return False
        is_still = powers.max() <= _STILL * self._background < math.inf
        self._background = min(self._background * _CREEP + 1e-12, float(powers.mean()))
        return bool(is_still) and self.is_asleep and not self.sleep.is_stirring(self._seen)

    def step(self) -> Glance | Span | None:
        """Take the next frame. Returns audio to look at, or the command that the frame ends."""
        endpointer, (probability, power) = self._endpointer, self.frames.popleft()
        position, glance = endpointer.position + 1, None
        self._past.append((probability, power))
        self._awake_until *= self._waits(self._awake_until)
        self._reply_until *= self._waits(self._reply_until)
        if position > self._seen:
            self._seen = position
            began = self.hears_over_talk and self._foreground.step(probability >= HOLD, power)
            self._note_loud(position, began)
            # After a few rejected words, the speaker may well begin again with the phrase.
            is_unsure = self._is_playing(position) or endpointer.has_fragment
            if self.sleep and (self.is_asleep or is_unsure):
                glance = self.sleep.step(position, probability, power)
            if began and not glance and self._listens(position):
                endpointer.position, self._over_talk = position, True
                self._go_back(position - began, PRE_ROLL)
                return None
        is_heard = self._listens(position) and self._is_the_speaker(position)
        is_heard = is_heard and position > self._phrase_until
        span = endpointer.step(probability * is_heard, power)
        if span and glance:  # the glance can wait for a frame
            assert self.sleep
            self.sleep.look_again()
        return span or glance or self._after_the_devices_voice()

    def wake(self, start: int, end: int) -> None:
        """At the phrase that has these frames."""
        assert self.sleep
        position, foreground = self._endpointer.position, self._foreground
        powers = [power for _, power in self._past][start - position :][: end - start]
        self._over_talk = foreground.stands_out(powers)
        self.sleep.forget(end)
        self._phrase_until = end + _LAG
        self._awake_until = max(position, end) + _AWAKE
        self._go_back(min(end, position), 0)

    def rest(self, stays_awake: bool = False) -> None:
        """After speech that has had its result."""
        if not stays_awake:
            self._awake_until = self._reply_until = 0
        if self.sleep:
            self.sleep.forget(self._endpointer.position - PRE_ROLL)

    def await_reply(self, awaits: bool, position: int) -> None:
        since = max([position, *(until for _, until in self._muted if until < math.inf)])
        self._reply_until = since + self._patience if awaits else 0

    def mute(self, position: int) -> None:
        self._muted = [*self._muted[-15:], (position, math.inf)]

    def unmute(self, position: int) -> None:
        """The time for a reply or a command begins when the device has finished."""
        if self.awaits_reply:
            self._reply_until = position + self._patience
        if self._waits(self._awake_until):
            self._awake_until = position + _AWAKE
        index = max(n for n, (_, until) in enumerate(self._muted) if until == math.inf)
        self._muted[index] = self._muted[index][0], position

    def without_last_words(self, span: Span) -> Span | None:
        """A command may have run on into the talk. None if its last words are surely its own."""
        if not span.speech_start < self._surely_loud < span.speech_end:
            return None
        frames = [at for at in self._loud if self._surely_loud <= at <= span.speech_end]
        ends = [at + _SOFT_END for at, later in pairwise(frames) if later - at > _SOFT_END]
        return replace(span, speech_end=ends[-1], end=ends[-1] + TAIL) if ends else None

    def is_muted(self, span: Span) -> bool:
        """Whether the device's own voice may be in it."""
        first, last = span.speech_start, span.speech_end
        return any(last > start and first < until + _ECHO for start, until in self._muted)

    @property
    def _patience(self) -> int:
        return _AWAKE if self.sleep else _UNANSWERED

    def _waits(self, until: float) -> bool:
        """Speech that begins in time may go on for longer."""
        span = self._endpointer.current
        now = span.speech_start if span else self._endpointer.position
        return bool(until) and (now < until or self._is_playing(now))

    def _is_playing(self, position: int) -> bool:
        return any(start <= position < until + _ECHO for start, until in self._muted)

    def _listens(self, position: int) -> bool:
        return not self.is_asleep or (self.has_urgent and self._is_playing(position))

    def _note_loud(self, position: int, began: int) -> None:
        self._loud.extend(range(position - began, position))
        if began or self._foreground.is_surely_loud:
            self._surely_loud = position
        if self._foreground.is_loud and position - self._surely_loud <= _SOFT_WORDS:
            self._loud.append(position)

    def _is_the_speaker(self, position: int) -> bool:
        foreground = self._foreground
        is_called = self._waits(self._awake_until) and foreground.level
        self._over_talk &= bool(foreground.is_speaking or is_called or self._endpointer.current)
        return not self._over_talk or any(0 <= position - at <= _SOFT_END for at in self._loud)

    def _after_the_devices_voice(self) -> Span | None:
        """A reply may follow sooner than a pause would end the question."""
        endpointer, span = self._endpointer, self._endpointer.current
        if not (span and self.is_muted(span)) or endpointer.quiet < TAIL:
            return None
        if any(start <= endpointer.position < until for start, until in self._muted):
            return None
        self._foreground.forget_talk()
        return endpointer.close()

    def _go_back(self, position: int, lead_in: int) -> None:
        for _ in range(min(self._endpointer.position - position, len(self._past))):
            self.frames.appendleft(self._past.pop())
        self._endpointer.restart(position, position - lead_in)
