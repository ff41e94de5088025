"""A wake phrase as it was typed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from anyascii import anyascii

from edge_spec.errors import EdgeSpecError
from edge_spec.text.letters import in_letters
from edge_spec.whisper.tokenizer import Tokenizer

_MOST_LETTERS, _FEW_SYLLABLES, _COMMON_TOKEN = 40, 3, 2000  # ids are in the order of frequency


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

    def warnings(self, tokenizer: Tokenizer) -> Iterator[str]:
        advice = "so other speech will wake the listener. Choose one of three syllables or more"
        if len(re.findall("[aeiouy]+", re.sub(r"(?<=\w\w)e\b", "", self.words))) < _FEW_SYLLABLES:
            yield f"The wake phrase {self.text!r} is short, {advice}."
        elif max(tokenizer.phrase(self.words)) < _COMMON_TOKEN:
            yield f"The wake phrase {self.text!r} has only common words, {advice}, with a name."


phrase_of = lru_cache(256)(Phrase)
