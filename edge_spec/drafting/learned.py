"""Utterances that the map kept missing: a bounded layer over it, and a file for `update`."""

import math
import os
from collections import Counter, deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from edge_spec.drafting.pieces import Pieces
from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.reading import Place
from edge_spec.tokenmap.rows import COUNTS, ENTRY, MASKS, OFFSET, STEPS, entries
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import Tokenizer

MAX_UTTERANCES = 500
MAX_TOKENS = 64  # anything longer is dictation, not a command
_WEIGHT = 3.0  # Whisper's own words, from this user, count for more than a line of the corpus


class LearnedLayer:
    """The n-grams of the latest utterances, added to the rows of a map."""

    def __init__(self, token_map: TokenMap, tokenizer: Tokenizer) -> None:
        self._map, self._pieces, self._end = token_map, Pieces(tokenizer), tokenizer.end
        self._counts: dict[int, Counter[int]] = {}
        self.utterances: deque[Sequence[int]] = deque()

    def add(self, tokens: Sequence[int]) -> None:
        self.utterances.append(tuple(tokens))
        self._count(tokens, 1)
        if len(self.utterances) > MAX_UTTERANCES:
            self._count(self.utterances.popleft(), -1)

    def row(self, context: int) -> bytes | None:
        stored, learned = self._map.row(context), self._counts.get(context)
        if not learned:
            return stored
        counts = dict(entries(stored or b""))
        for token, count in learned.items():
            counts[token] = counts.get(token, 0.0) + count * _WEIGHT
        ranked = sorted(counts, key=counts.__getitem__, reverse=True)
        packed = (ENTRY.pack(token, _code(counts[token])) for token in ranked)
        return bytes([_code(sum(counts.values()))]) + b"".join(packed)

    def _count(self, tokens: Sequence[int], change: int) -> None:
        reader, place = self._map.reader, Place()
        for token in (*tokens, self._end):
            longest = reader.context(place)
            for context in {longest & mask for mask in MASKS[1:]}:
                # A new Counter each time, since another thread may be reading the old one.
                counts = self._counts.get(context, Counter()) + Counter({token: change})
                self._counts[context] = counts
                if not counts:
                    del self._counts[context]
            place = reader.step(place, self._pieces[token])


class LearnedFile:
    """Plain UTF-8 text, one utterance a line. It is created for its owner alone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if path.suffix.lower() != ".txt":
            raise EdgeSpecError(f"Learned text is plain text. Give a .txt file, not {path}.")
        self.append("")

    def append(self, text: str) -> None:
        line = " ".join(text.split())
        try:
            with open(self._path, "a+b", opener=partial(os.open, mode=0o600)) as file:
                if line and file.tell():  # an editor may have left the last line open
                    file.seek(-1, 2)
                    line = line if file.read(1) == b"\n" else f"\n{line}"
                file.write(f"{line}\n".encode() if line else b"")
        except OSError as error:
            raise EdgeSpecError(
                f"Cannot write learned text to {self._path}: {error.strerror}. Choose another file."
            ) from error


def _code(count: float) -> int:
    return min(max(round(STEPS * math.log2(count)) + OFFSET, 0), len(COUNTS) - 1)
