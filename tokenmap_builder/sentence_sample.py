"""A bounded sample of a corpus that covers its words, and then as many word pairs as it can."""

from collections.abc import Iterable
from itertools import pairwise

from edge_spec.drafting.forms import UNSPACED_CHARACTER

MAX_SENTENCES = 20_000
_NO_DIGITS = dict.fromkeys(map(ord, "0123456789.,?!"))  # a new number is not a new word


class SentenceSample:
    def __init__(self) -> None:
        self._words: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        self._for_words: list[str] = []
        self._for_pairs: list[str] = []
        self._others: dict[str, None] = {}

    def add(self, sentences: Iterable[str]) -> None:
        if len(self._for_words) >= MAX_SENTENCES:
            return
        sentences = list(sentences)
        plain_lines = "\n".join(sentences).lower().translate(_NO_DIGITS).split("\n")
        for sentence, plain in zip(sentences, plain_lines, strict=False):
            unspaced = not plain.isascii() and UNSPACED_CHARACTER.search(plain)
            words = list(plain) if unspaced else plain.split()
            wants_pairs = len(self._for_pairs) < MAX_SENTENCES
            if not self._words.issuperset(words):
                self._for_words.append(sentence)
            elif wants_pairs and not self._pairs.issuperset(pairwise(words)):
                self._for_pairs.append(sentence)
            else:
                if len(self._others) < MAX_SENTENCES:
                    self._others[sentence] = None
                continue
            self._words.update(words)
            self._pairs.update(pairwise(words))

    def sentences(self) -> list[str]:
        """Those that cover most come first, so the list can be cut anywhere."""
        return [*dict.fromkeys([*self._for_words, *self._for_pairs, *self._others])][:MAX_SENTENCES]
