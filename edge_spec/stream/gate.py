"""Which frames may be a command: none while asleep, and none of the talk behind a louder voice."""

import math
from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from edge_spec.audio.vad import HOLD, START
from edge_spec.stream.endpointing import PRE_ROLL, TAIL, Endpointer, Span
from edge_spec.stream.foreground import Foreground
from edge_spec.stream.lost_words import Cut
from edge_spec.stream.playback import Playback
from edge_spec.wake.schedule import Excerpt, Schedule

# In frames.
_AWAKE, _UNANSWERED = 156, 470  # until it sleeps, or else until a question lapses
_SOFT_END = 5  # that belong to a louder voice, after its loud frames
_SOFT_WORDS = 30  # after its last frame that cannot be the talk's
_LAG = 8  # by which the detector outlasts a wake phrase. A command that begins then is still whole
_REMEMBERED, _MOST_CUTS = 200, 8
_WORD = 50  # a ratio of powers. A sound this near to the loudest of a wake phrase may be a word
_STILL, _CREEP = 2.0, 1.02  # times the background's power, which may rise this much in a batch

Frame = tuple[float, float]  # its probability of speech, and its power


class Gate:
    """It hands frames to the endpointer. On waking, it goes back to the end of the phrase."""

    def __init__(self, endpointer: Endpointer, sleep: Schedule | None) -> None:
        self._endpointer, self.sleep, self._foreground = endpointer, sleep, Foreground()
        self.frames: deque[Frame] = deque()  # that wait for their turn
        self.hears_over_talk = self.has_urgent = False  # the latter: intents that are `at_once`
        self._past: deque[Frame] = deque(maxlen=_REMEMBERED)
        self._seen = 0  # frames that have had their first turn
        self.playback = Playback()
        self.runs_on = False  # whether speech went on straight after the latest wake phrase
        self._called: int | None = None  # the frame of the latest call, until that lapses
        self._asked: int | None = None  # likewise, of a question
        self.cuts: deque[Cut] = deque(maxlen=_MOST_CUTS)
        self._unheard: Cut | None = None  # speech that was slept through, or taken for talk
        self._over_talk = False  # whether only the louder voice counts
        self._loud: deque[int] = deque(maxlen=_REMEMBERED)  # its latest frames
        self._surely_loud = 0  # the latest that cannot be the talk's
        self._background, self._phrase_until, self._phrase_power = math.inf, 0, 0.0

    @property
    def is_asleep(self) -> bool:
        return bool(self.sleep) and not (self._waits(self._called) or self.awaits_reply)

    @property
    def awaits_reply(self) -> bool:
        return self._waits(self._asked)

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

    def step(self) -> Excerpt | Span | None:
        """Take the next frame. Returns audio to look at, or the command that the frame ends."""
        endpointer, (probability, power) = self._endpointer, self.frames.popleft()
        position, glance = endpointer.position + 1, None
        self._past.append((probability, power))
        self._called = self._called if self._waits(self._called) else None
        if self._asked is not None and not self.awaits_reply:
            self._asked = None
        if position > self._seen:
            self._seen = position
            began = self.hears_over_talk and self._foreground.step(probability >= HOLD, power)
            self._note_loud(position, began)
            # After a few rejected words or a question, the speaker may well begin with the phrase.
            is_unsure = endpointer.has_fragment or self.awaits_reply
            is_unsure = is_unsure or self.playback.is_audible(position)
            if self.sleep and (self.is_asleep or is_unsure):
                glance = self.sleep.step(position, probability, power)
            if began and not glance and self._listens(position):
                endpointer.position, self._over_talk = position, True
                if (talk := endpointer.current) and talk.speech_start < position - began - PRE_ROLL:
                    self._unheard = Cut(position - began - PRE_ROLL, is_the_speakers=False)
                self._go_back(position - began, PRE_ROLL)
                return None
        is_heard = self._listens(position) and self._is_the_speaker(position)
        if probability >= START and not is_heard:
            self._note_unheard(position)
        if is_heard and position <= self._phrase_until:
            is_heard = False
            if probability >= HOLD and power * _WORD > self._phrase_power:  # a quick "don't"?
                endpointer.keep_lead_in()
                self.runs_on = True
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
        self._phrase_until, self._phrase_power = end + _LAG, max(powers, default=0.0)
        self._called, self._unheard = max(position, end), None
        self.runs_on = False
        self.cuts.clear()
        self._go_back(min(end, position), 0)

    def rest(self, stays_awake: bool = False) -> None:
        """After speech that has had its result. Whatever that was, a question is closed."""
        self._asked = None
        if not stays_awake:
            self._called = None
        if self.sleep:
            self.sleep.forget(self._endpointer.position - PRE_ROLL)

    def ask(self, position: int | None) -> None:
        """Await a reply from this frame on, or none."""
        self._asked = position

    def cuts_before(self, span: Span, level: float) -> list[Cut]:
        """The speech that was cut away, and may have been the start of this."""
        return [cut for cut in (*self.cuts, self._unheard) if cut and cut.bears_on(span, level)]

    def follows_talk(self, span: Span) -> bool:
        """Whether softer talk was cut away, and has yet to show that it is another's."""
        return bool(self._over_talk and self._unheard and self._unheard.bears_on(span, 0))

    def without_last_words(self, span: Span) -> Span | None:
        """A command may have run on into the talk. None if its last words are surely its own."""
        if not span.speech_start < self._surely_loud < span.speech_end:
            return None
        frames = [at for at in self._loud if self._surely_loud <= at <= span.speech_end]
        ends = [at + _SOFT_END for at, later in pairwise(frames) if later - at > _SOFT_END]
        return replace(span, speech_end=ends[-1], end=ends[-1] + TAIL) if ends else None

    def _waits(self, since: int | None) -> bool:
        """Speech that begins in time may go on for longer."""
        if since is None:
            return False
        span = self._endpointer.current
        now = span.speech_start if span else self._endpointer.position
        return now < self.playback.end_of_prompt(since) + (_AWAKE if self.sleep else _UNANSWERED)

    def _listens(self, position: int) -> bool:
        return not self.is_asleep or (self.has_urgent and self.playback.is_audible(position))

    def _note_unheard(self, position: int) -> None:
        if not self._listens(position):
            self._unheard = Cut(position - PRE_ROLL, is_the_speakers=False)
        elif self._endpointer.quiet > _LAG:
            self._unheard = None  # the talk outlasts the louder voice, so it is someone else's

    def _note_loud(self, position: int, began: int) -> None:
        self._loud.extend(range(position - began, position))
        if began or self._foreground.is_surely_loud:
            self._surely_loud = position
        if self._foreground.is_loud and position - self._surely_loud <= _SOFT_WORDS:
            self._loud.append(position)

    def _is_the_speaker(self, position: int) -> bool:
        foreground = self._foreground
        is_called = self._waits(self._called) and foreground.level
        self._over_talk &= bool(foreground.is_speaking or is_called or self._endpointer.current)
        return not self._over_talk or any(0 <= position - at <= _SOFT_END for at in self._loud)

    def _after_the_devices_voice(self) -> Span | None:
        """A reply may follow sooner than a pause would end the question."""
        endpointer, span = self._endpointer, self._endpointer.current
        if not (span and self.playback.overlaps(span)) or endpointer.quiet < TAIL:
            return None
        if self.playback.is_on(endpointer.position):
            return None
        self._foreground.forget_talk()
        return endpointer.close()

    def _go_back(self, position: int, lead_in: int) -> None:
        for _ in range(min(self._endpointer.position - position, len(self._past))):
            self.frames.appendleft(self._past.pop())
        self._endpointer.restart(position, position - lead_in)
