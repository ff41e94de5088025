"""Gives the labels one style.

Whisper writes "12 ounce" for one speaker and "12-ounce," for the next. Nothing in the sound tells
them apart, so a head that was taught both would be unsure of both.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

# The marks between words that change no meaning. Those between digits do: "1,5", "2-3".
_GAP = re.compile(r"(,? |(?<=\w)-(?=[^\W\d])|[.?!]$)")


def in_one_style(texts: Sequence[str]) -> list[str]:
    """The texts, with each word and each gap between two words written in its commonest way."""
    ways: dict[tuple, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for role, written in _parts(text):
            ways[role][written] += 1

    def commonest(role: tuple) -> str:
        return max(ways[role], key=lambda written: (ways[role][written], written == " "))

    return ["".join(commonest(role) for role, _ in _parts(text)) for text in texts]


def _parts(text: str) -> Iterator[tuple[tuple, str]]:
    """Words and gaps in turn, each with a key that is equal where they should be written alike."""
    parts = _GAP.split(text)
    words = [word.casefold() for word in parts[::2]]
    for index, word in enumerate(words):
        opens = index == 0 or words[index - 1].endswith((".", "?", "!"))
        yield ("word", word, opens), parts[2 * index]
        if index + 1 < len(words):
            # The final mark goes with how the sentence began.
            around = (word, words[index + 1]) if words[index + 1] else (words[0], None)
            yield ("gap", *around), parts[2 * index + 1]
