"""Error rates as Whisper's authors count them: jiwer, after their text normalisers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import jiwer
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from edge_spec.text.words import UNSPACED_LANGUAGES


@dataclass(frozen=True)
class Errors:
    """Substitutions, deletions and insertions, and the reference's words or characters."""

    count: int
    length: int

    @property
    def rate(self) -> float:
        return self.count / max(self.length, 1)


def units(text: str, language: str = "en", by_characters: bool = False) -> list[str]:
    """What is compared: normalised words, or characters if asked or if words have no spaces."""
    words = _normaliser(language == "en")(text).split()
    return list("".join(words)) if by_characters or language in UNSPACED_LANGUAGES else words


def count_errors(
    reference: str, hypothesis: str, language: str = "en", by_characters: bool = False
) -> Errors:
    expected, heard = (units(text, language, by_characters) for text in (reference, hypothesis))
    if not expected:
        return Errors(len(heard), 0)
    edits = jiwer.process_words(" ".join(expected), " ".join(heard))
    return Errors(edits.substitutions + edits.deletions + edits.insertions, len(expected))


def pooled(errors: Iterable[Errors]) -> Errors:
    each = list(errors)
    return Errors(sum(one.count for one in each), sum(one.length for one in each))


@cache
def _normaliser(english: bool) -> Callable[[str], str]:
    return EnglishTextNormalizer() if english else BasicTextNormalizer()
