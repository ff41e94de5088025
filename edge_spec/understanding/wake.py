"""A wake phrase from its text: where the letter head spots it, and the evidence that confirms it.

`python -m bench fit-wake` fits the weights, and prints what the spotter's limit lets through.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar
from edge_spec.text.letters import in_letters
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import speech
from edge_spec.understanding.evidence import Evidence
from edge_spec.understanding.hearing import Hearing, unspaced, worst_stretch
from edge_spec.understanding.verdict import Judgement
from edge_spec.whisper.folding import ROWS_PER_SECOND
from edge_spec.whisper.tokenizer import Tokenizer

STOCK_PHRASES = (
    "okay nabu",
    "hey jarvis",
    "hey mycroft",
    "hey rhasspy",
    "alexa",
)  # Home Assistant's
MOST_DOUBT = 1.7  # nats for each letter. The decoder hears only what the head doubts less
_MOST_LETTERS, _FEW_SYLLABLES, _COMMON_TOKEN = 40, 3, 2000  # ids are in the order of frequency
_NEAR = round(0.3 * ROWS_PER_SECOND)  # frames
OWN_SOUND = 3  # frames around a letter. Other letters there only spell the same sound
_OUT_OF_REACH = Evidence(
    doubt=3.0, worst_token=20.0
)  # where the decoder does not get to the phrase
# The head spells a word that it does not know by its sound.
_BY_SOUND = (
    "x:ks ph:f qu:kw ck:k c(?=[eiy]):s c(?!h):k gh: ie?w:u (?<=[^aeiou])y:i ee|ea:i oo|ou:u "
    r"ow\b:o (?<=[aeiou][^aeiou])e\b: (?<=[^cst])h(?=\w):  (\w)\1:\1"
).split()


class Phrase:
    """It is read as English, whatever the language of the commands."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, in_letters(anyascii(text), "en")
        if not 2 <= len(self.words) <= _MOST_LETTERS:
            raise EdgeSpecError(
                f"The wake phrase {text!r:.60} must have 2 to {_MOST_LETTERS} letters. "
                'Write it as it sounds in English, such as "hey bruno".'
            )
        by_sound = self.words
        for rule in _BY_SOUND:
            by_sound = re.sub(*rule.split(":"), by_sound)  # type: ignore[call-overload]
        self.spellings = list(
            dict.fromkeys(unspaced(each, "en") for each in (self.words, by_sound))
        )
        self.seconds = 0.5 + 0.09 * len(self.spellings[0])  # that a slow speaker takes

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
    """Frames of the head's output."""

    phrase: Phrase
    doubt: float  # for each letter
    worst: float  # its most doubtful stretch
    first: int  # of its first letter
    last: int
    before: int  # frames to the nearest other letter, up to _NEAR
    after: int
    letters_before: int  # in all the audio


def spots(hearing: Hearing, phrases: Sequence[Phrase]) -> list[Spot]:
    """The best place for each phrase that is worth confirming, best first."""
    found, heard = dict[Phrase, Spot](), hearing.letter_frames
    for phrase, letters in [(each, letters) for each in phrases for letters in each.spellings]:
        if not (place := hearing.find(letters)):
            continue
        doubts, first, last = place
        doubt = float(doubts.sum()) / len(letters)
        if doubt < (found[phrase].doubt if phrase in found else MOST_DOUBT):
            earlier, later = (
                first - heard[heard < first - 1],
                heard[heard > last + OWN_SOUND] - last,
            )
            before, after = (int(each.min(initial=_NEAR)) for each in (earlier, later))
            worst = worst_stretch(doubts)
            found[phrase] = Spot(phrase, doubt, worst, first, last, before, after, len(earlier))
    return sorted(found.values(), key=lambda each: each.doubt)


class WakeEvidence(NamedTuple):
    bias: float
    doubt: float  # as in `Evidence`, for the cut-out sound as a command that is only the phrase
    worst_token: float
    spot_doubt: float
    spot_worst: float
    spot_length: float  # the logarithm of its letters
    room_before: float  # from 0 to 1. Nobody calls a device in the middle of a sentence
    room_after: float

    @classmethod
    def of(cls, spot: Spot, judgement: Judgement | None) -> "WakeEvidence":
        heard = judgement.ranked[0].evidence if judgement and judgement.ranked else _OUT_OF_REACH
        spotted = spot.doubt, math.log1p(spot.worst), math.log(len(spot.phrase.spellings[0]))
        rooms = spot.before / _NEAR, spot.after / _NEAR
        return cls(1.0, heard.doubt, heard.worst_token, *spotted, *rooms)
