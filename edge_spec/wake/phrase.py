"""A wake phrase from its text: where the head spots it, and the evidence that confirms it.

training/fits/wake.py fits the weights, and the doubt up to which a spot is worth confirming.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from edge_spec.commands.evidence import Evidence
from edge_spec.commands.posteriors import Posteriors, worst_stretch
from edge_spec.commands.verdict import Judgement
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar
from edge_spec.text.letters import in_letters
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import speech
from edge_spec.whisper.folding import ROWS_PER_SECOND
from edge_spec.whisper.tokenizer import Tokenizer

STOCK_PHRASES = (
    "okay nabu",
    "hey jarvis",
    "hey mycroft",
    "hey rhasspy",
    "alexa",
)  # Home Assistant's
_MOST_LETTERS, _FEW_SYLLABLES, _COMMON_TOKEN = 40, 3, 2000  # ids are in the order of frequency
_NEAR = round(0.3 * ROWS_PER_SECOND)  # frames
_OUT_OF_REACH = Evidence(
    doubt=3.0, worst_token=20.0
)  # where the decoder does not get to the phrase


class Phrase:
    """It is read as English, whatever the language of the commands."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, in_letters(anyascii(text), "en")
        if not 2 <= len(self.words) <= _MOST_LETTERS:
            raise EdgeSpecError(
                f"The wake phrase {text!r:.60} must have 2 to {_MOST_LETTERS} letters. "
                'Write it as it sounds in English, such as "hey bruno".'
            )
        self.seconds = 0.65 + 0.09 * len(self.words.replace(" ", ""))  # for a slow call to be over

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(
            {"intents": {"Wake": {"data": [{"sentences": [self.words]}]}}}, language="en"
        )

    def opens(self, words: Sequence[str]) -> int:
        """How many of these words, from the first, sound like it. 0 if it is not their start."""
        english = speech("en")
        own = sounds(self.words.replace(" ", ""), english)
        starts = accumulate(words[: self.words.count(" ") + 2])
        heard = (sounds(english.alphabet.key(start), english) for start in starts)
        distances = [Levenshtein.distance(own, each) for each in heard]
        return distances.index(least) + 1 if (least := min(distances, default=2)) < 2 else 0

    def is_spelled(self, text: str) -> bool:
        return speech("en").is_same(text, self.words)

    def warnings(self, tokenizer: Tokenizer) -> Iterator[str]:
        advice = "so other speech will wake the listener. Choose one of three syllables or more"
        if len(re.findall("[aeiouy]+", re.sub(r"(?<=\w\w)e\b", "", self.words))) < _FEW_SYLLABLES:
            yield f"The wake phrase {self.text!r} is short, {advice}."
        elif max(tokenizer.phrase(self.words)) < _COMMON_TOKEN:
            yield f"The wake phrase {self.text!r} has only common words, {advice}, with a name."


phrase_of = lru_cache(256)(Phrase)


class Spot(NamedTuple):
    """In frames of the head's output."""

    phrase: Phrase
    length: int  # its symbols
    doubt: float  # for each of those
    worst: float  # its most doubtful stretch
    first: int  # of its first symbol
    last: int
    earlier: np.ndarray  # of the other symbols that are heard, before it and after it
    later: np.ndarray

    @property
    def before(self) -> int:
        """Frames to the nearest other symbol, up to _NEAR."""
        return int((self.first - self.earlier).min(initial=_NEAR))

    @property
    def after(self) -> int:
        return int((self.later - self.last).min(initial=_NEAR))


def spots(posteriors: Posteriors, phrases: Sequence[Phrase], most_doubt: float) -> list[Spot]:
    """The best place for each phrase that is worth confirming, best first."""
    found, heard = [], posteriors.symbol_frames
    for phrase in phrases:
        if place := posteriors.find(phrase.words):
            (doubts, frames), length = place, len(posteriors.lexicon.usual(phrase.words))
            first, last = int(frames[0]), int(frames[-1])
            if (doubt := float(doubts.sum()) / length) < most_doubt:
                others = heard[heard < first - 1], heard[heard > last + 1]
                found.append(
                    Spot(phrase, length, doubt, worst_stretch(doubts), first, last, *others)
                )
    return sorted(found, key=lambda each: each.doubt)


class WakeEvidence(NamedTuple):
    bias: float
    doubt: float  # as in `Evidence`, for the cut-out sound as a command that is only the phrase
    worst_token: float
    spot_doubt: float
    spot_worst: float
    spot_length: float  # the logarithm of its symbols
    room_before: float  # from 0 to 1. Nobody calls a device in the middle of a sentence
    room_after: float
    longer_word: float  # a few sounds lie between it and the next pause, as in "computers"

    @classmethod
    def of(cls, spot: Spot, judgement: Judgement | None, is_longer: bool) -> "WakeEvidence":
        heard = judgement.ranked[0].evidence if judgement and judgement.ranked else _OUT_OF_REACH
        spotted = spot.doubt, math.log1p(spot.worst), math.log(spot.length)
        rooms = spot.before / _NEAR, spot.after / _NEAR
        return cls(1.0, heard.doubt, heard.worst_token, *spotted, *rooms, is_longer)
