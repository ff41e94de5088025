"""Tokens as a language's letters and rough sounds.

Whisper, once forced off its own words, ends a text at little cost. So by its scores alone "next"
would fit a long sentence. A text therefore also pays for each sound by which it differs from the
free text.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import Speech

_SOUND_COST = 0.7  # nats. It only ranks the candidates, and the verdict has its own features


class PhoneticKey(NamedTuple):
    decode: Callable[[Sequence[int]], str]
    speech: Speech

    def key(self, tokens: Sequence[int]) -> str:
        return self.speech.alphabet.key(self.decode(tokens))

    def sounds(self, tokens: Sequence[int]) -> str:
        return sounds(self.key(tokens), self.speech)


def sound_penalty(said: str, heard: str) -> float:
    return _SOUND_COST * Levenshtein.distance(said, heard)
