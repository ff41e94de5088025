"""In a room where people keep talking, which frames belong to a voice that is clearly louder."""

from collections import deque

_MEMORY = 190  # frames
# Frames of speech in those that make it talk: see bench/far_speech.py. Until there are plenty, a
# voice must be louder still, since a speaker may well begin softly.
ENOUGH, _PLENTY = 30, 70
_USUAL = 0.92  # the talk's level is the power that this share of its frames stay under
_LOUDER, _VOWEL, _SYLLABLES = 3.0, 4, 10  # a voice begins with 4 frames of 10 at 3 times that level
_STILL_LOUDER = 1.5  # it goes on while it is this many times that level
_GONE = 45  # frames


class Foreground:
    """A speaker's own soft words are safe: only talk that has gone on for a while is background."""

    def __init__(self) -> None:
        self._talk: deque[float] = deque(maxlen=_MEMORY)  # powers, with 0 where nobody spoke
        self._latest: deque[float] = deque(maxlen=_SYLLABLES)  # not yet counted as talk
        self._voice: list[float] = []  # the louder voice's powers
        self._since = 0  # frames since the last of those
        self.level = 0.0  # of the talk, or 0 if there is none

    @property
    def is_speaking(self) -> bool:
        return bool(self._voice)

    def step(self, is_speech: bool, power: float) -> int:
        """Take one frame. If the louder voice begins with it, how many frames ago that was."""
        if self._voice:
            self._follow(is_speech, power)
            return 0
        if len(self._latest) == _SYLLABLES:
            self._talk.append(self._latest[0])
        self._latest.append(power * is_speech)
        spoken = sorted(filter(None, self._talk))
        self.level = spoken[int(_USUAL * len(spoken))] if len(spoken) >= ENOUGH else 0.0
        least = self.level * _LOUDER * max(_PLENTY / (len(spoken) or 1), 1)
        loud = [n for n, each in enumerate(self._latest) if each > least > 0]
        if len(loud) < _VOWEL:
            return 0
        self._voice, self._since = [self._latest[n] for n in loud], 0
        began = len(self._latest) - loud[0]
        self._latest.clear()
        return began

    @property
    def is_loud(self) -> bool:
        """Whether the latest frame is the louder voice's."""
        return bool(self._voice) and not self._since

    @property
    def is_surely_loud(self) -> bool:
        """Otherwise it may as well be a loud word of the talk."""
        return self.is_loud and self._voice[-1] > self.level * _LOUDER

    def stands_out(self, powers: list[float]) -> bool:
        """Whether these frames are a louder voice's. If not, the talker is the speaker."""
        is_louder = sum(power > self.level * _LOUDER > 0 for power in powers) >= _VOWEL
        if not is_louder:
            self.forget_talk()
        return is_louder

    def forget_talk(self) -> None:
        self._talk.clear()
        self._voice, self.level = [], 0.0

    def _follow(self, is_speech: bool, power: float) -> None:
        self._since += 1
        if is_speech and power > self.level * _STILL_LOUDER:
            self._voice, self._since = [*self._voice, power], 0
        # One who speaks for this long has become the talk.
        if len(self._voice) > _MEMORY:
            self._talk.extend(self._voice)
        if self._since > _GONE or len(self._voice) > _MEMORY:
            self._voice = []
