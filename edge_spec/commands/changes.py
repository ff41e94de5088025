"""A text as words, and where two texts have other words."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.words import UNSPACED_CHARACTER

_BROKEN_OFF = re.compile(r"[^\W\d]-$")  # as in "t-turn"


class Worded(NamedTuple):
    text: Hypothesis
    starts: list[int]  # each word's first token, followed by the end
    keys: list[str]

    @classmethod
    def of(cls, text: Hypothesis, phonetic: PhoneticKey) -> "Worded":
        tokens, key, starts = text.tokens, phonetic.speech.alphabet.key, [0]
        for index in range(1, len(tokens)):
            word = phonetic.decode(tokens[starts[-1] : index])
            piece = phonetic.decode(tokens[index : index + 1])
            is_apart = piece[:1].isspace() or (_BROKEN_OFF.search(word) and piece[:1].isalpha())
            if key(word) and (is_apart or UNSPACED_CHARACTER.match(word[-1])):
                starts.append(index)
        starts.append(len(tokens))
        return cls(text, starts, [phonetic.key(tokens[a:b]) for a, b in pairwise(starts)])

    def texts(self, phonetic: PhoneticKey) -> list[str]:
        return [phonetic.decode(self.text.tokens[a:b]) for a, b in pairwise(self.starts)]

    def words(self, first: int, end: int) -> "Words":
        span = slice(self.starts[first], self.starts[end])
        log_prob = sum(self.text.log_probs[span])
        return Words(span, self.text.tokens[span], self.keys[first:end], log_prob)


class Words(NamedTuple):
    """Consecutive words of one text."""

    span: slice  # of its tokens
    tokens: list[int]
    keys: list[str]
    log_prob: float


def changes(old: Worded, new: Worded) -> Iterator[tuple[Words, Words]]:
    """Either side may be empty."""
    for _, a, b, c, d in SequenceMatcher(None, old.keys, new.keys, False).get_opcodes():
        if "".join(old.keys[a:b]) != "".join(new.keys[c:d]):
            yield old.words(a, b), new.words(c, d)
