"""From a plain word to its phonemes: by a language's dictionary, or else by its rules.

The rules are a decision tree over a letter and its neighbours, nearest first (Daelemans's IGTree).
docs/training.md says how the files in edge_spec/lexicons are made.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from edge_spec.text.phonemes import PHONEMES

FOLDER = Path(__file__).parents[1] / "lexicons"
CONTEXT = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)  # the letters that the tree asks about, in turn
CODES = 256  # a letter is its byte in Latin-1, and a word has spaces around it
BETWEEN_WORDS, BETWEEN_WAYS = " " * max(CONTEXT), len(PHONEMES)
_AS_TEXT = dict(enumerate(PHONEMES + "|")) | {0: None}


class Pronouncer(NamedTuple):
    hashes: np.ndarray  # uint32 [words], sorted
    starts: np.ndarray  # [words + 1], in `entries`
    entries: np.ndarray  # uint8 classes, with BETWEEN_WAYS between a word's pronunciations
    branches: np.ndarray  # [nodes - 1], sorted: each node's parent * CODES + its letter's code
    sounds: np.ndarray  # uint8 [nodes, 2, 2]: the two likeliest sounds, of up to two phonemes each
    doubts: np.ndarray  # uint8 [nodes]: the second's share in percent, or 0 if it is not worth it

    @classmethod
    def load(cls, language: str) -> "Pronouncer":
        with np.load(FOLDER / f"{language}.npz") as arrays:
            return cls(**arrays)

    def listed(self, words: Sequence[str]) -> list[list[str]]:
        """Each word's pronunciations in the dictionary, the usual one first. It may have none."""
        wanted = hashes_of(words)
        places = self.hashes.searchsorted(wanted).clip(max=len(self.hashes) - 1)
        starts, ends = self.starts[places].tolist(), self.starts[places + 1].tolist()
        entries = self.entries.data
        return [
            _as_text(entries[start:end]).split("|") if is_listed else []
            for start, end, is_listed in zip(
                starts, ends, self.hashes[places] == wanted, strict=True
            )
        ]

    def by_rules(self, words: Sequence[str]) -> list[list[str]]:
        """The likeliest pronunciation, and one that has the other sound for its least sure letter.
        All the words go down the tree together, so a long list costs little."""
        codes, places = letter_codes(words)
        nodes, going = np.zeros(len(places), np.int64), np.arange(len(places))
        for offset in CONTEXT:
            wanted = nodes[going] * CODES + codes[places[going] + offset]
            wanted = wanted.astype(self.branches.dtype)
            found = self.branches.searchsorted(wanted).clip(max=len(self.branches) - 1)
            is_found = self.branches[found] == wanted
            going = going[is_found]
            nodes[going] = found[is_found] + 1
        firsts, seconds = (self.sounds[nodes, which].tobytes() for which in (0, 1))
        doubts, start, ways = self.doubts[nodes].tobytes(), 0, []
        for word in words:
            own, end = doubts[start : start + len(word)], start + len(word)
            ways.append([_as_text(firsts[2 * start : 2 * end])])
            if most := max(own, default=0):
                at = 2 * (start + own.index(most))
                other = firsts[2 * start : at] + seconds[at : at + 2] + firsts[at + 2 : 2 * end]
                ways[-1].append(_as_text(other))
            start = end
        return ways


def hashes_of(words: Sequence[str]) -> np.ndarray:
    return np.array([xxh32_intdigest(word.encode()) for word in words], np.uint32)


def letter_codes(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words in one row, and where their letters are."""
    text = BETWEEN_WORDS.join(["", *words, ""]).encode("latin-1", "replace")
    codes = np.frombuffer(text, np.uint8)
    return codes, np.flatnonzero(codes != ord(" "))


def _as_text(classes: bytes | memoryview) -> str:
    return str(classes, "latin-1").translate(_AS_TEXT)
