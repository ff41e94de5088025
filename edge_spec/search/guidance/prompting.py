"""Chooses, from what was heard, the few corpus sentences that are worth a prompt."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from edge_spec.search.guidance.domain import EDGE, Domain
from edge_spec.search.guidance.words import NUMBER, Phrase, Word
from edge_spec.whisper.tokenizer import Tokenizer

_PROMPT_TOKENS = 64  # each costs about as much as a row of audio
_LONGEST_RUN, _ALIKE, _MOST_ALIKE = 3, 0.6, 6
_MOST_EXPECTED = 12
_HEARD_WEIGHT = 0.05


class SoundAlike(NamedTuple):
    first: int  # the words that were heard
    last: int
    phrase: Phrase  # the domain's word or name
    likeness: float
    fits: int  # on how many of its two sides it makes a known pair


class Prompter:
    def __init__(self, domain: Domain, tokenizer: Tokenizer) -> None:
        self._domain, self._tokenizer = domain, tokenizer
        self._phrases = sorted({(key,) for key in domain.holding} | domain.names)
        self._sounds = [domain.language.sound(phrase) for phrase in self._phrases]
        self._holding = {key: np.array(at, np.int32) for key, at in domain.holding.items() if at}
        self._costs = np.sqrt([len(sentence) + 20 for sentence in domain.sentences])

    def sound_alikes(self, words: Sequence[Word], joints: Sequence[bool]) -> list[SoundAlike]:
        """The domain's words and names that sound like a run of words beside an unknown pair."""
        domain, found = self._domain, []
        kinds = [EDGE, *(word.kind for word in words), EDGE]
        for first in range(len(words)):
            for last in range(first + 1, min(first + _LONGEST_RUN, len(words)) + 1):
                if joints[last - 1] and joints[last]:
                    break
                heard = tuple(word.key for word in words[first:last])
                for _, likeness, index in process.extract(
                    domain.language.sound(heard),
                    self._sounds,
                    scorer=Indel.normalized_similarity,
                    score_cutoff=_ALIKE,
                    limit=4 * _MOST_ALIKE,
                ):
                    phrase = self._phrases[index]
                    opens, closes = (
                        NUMBER if k[0].isdigit() else k for k in (phrase[0], phrase[-1])
                    )
                    fits = domain.allows(kinds[first], opens) + domain.allows(
                        closes, kinds[last + 1]
                    )
                    if not set(phrase) <= set(heard):  # or else it would only drop a word
                        found.append(SoundAlike(first, last, phrase, likeness, fits))
        return found

    def prompt(
        self, words: Sequence[Word], joints: Sequence[bool], alikes: Sequence[SoundAlike]
    ) -> list[int]:
        """Sentences that cover what may have been said where the text leaves the domain."""
        wanted = self._wanted(words, joints, alikes)
        tokens: list[int] = []
        used: list[int] = []
        while wanted:
            gains = np.zeros(len(self._costs))
            for key, weight in wanted.items():
                gains[self._holding[key]] += weight
            gains[used] = 0
            best = int((gains / self._costs).argmax())
            text = self._domain.sentences[best]
            mark = "." if text[-1].isalnum() else ""
            sentence = self._tokenizer.encode(f" {text[0].upper()}{text[1:]}{mark}")
            if not gains[best] or len(tokens) + len(sentence) > _PROMPT_TOKENS:
                break
            tokens += sentence
            used.append(best)
            for word in self._domain.language.words(text):
                if word.key in wanted:
                    wanted[word.key] *= 0.2
        return tokens

    def _wanted(
        self, words: Sequence[Word], joints: Sequence[bool], alikes: Sequence[SoundAlike]
    ) -> dict[str, float]:
        wanted: dict[str, float] = defaultdict(float)
        for word in words:
            wanted[word.key] = _HEARD_WEIGHT
        for alike in alikes:
            for key in alike.phrase:
                wanted[key] = max(wanted[key], alike.likeness**4 * (0.2, 0.6, 1)[alike.fits])
        # What usually comes next where the text goes astray, however it sounds.
        keys = [EDGE, *(word.key for word in words)]
        for key, joint in zip(keys, joints, strict=True):
            if not joint and (following := self._domain.following.get(key)):
                total = following.total()
                for expected, count in following.most_common(_MOST_EXPECTED):
                    wanted[expected] += 0.5 * (count / total) ** 0.5
        return {key: weight for key, weight in wanted.items() if key in self._holding}
