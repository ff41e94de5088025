"""From a batch of sentences to its 5-grams, with a sliding window over arrays."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, repeat

import numpy as np

from edge_spec.drafting.forms import UNSPACED_CHARACTER, Forms
from edge_spec.tokenmap.reading import NUMBER, START, Slots, symbol_of
from edge_spec.tokenmap.rows import ORDER
from edge_spec.whisper.tokenizer import Tokenizer
from tokenmap_builder.corpus import Row
from tokenmap_builder.counting import Counts
from tokenmap_builder.units import ENDING, FIRST, GLUED, SOME_NUMBER, SPACE, WILDCARD, Units

# Past this many different words, a new one is worked out only if it recurs within its batch. A log
# with a new id on every line would otherwise take a hundred times as long.
_MANY_UNITS = 30_000
_RECURRING = 2
_MOST_UNITS = 500_000  # then the table starts again, to bound its memory


class NgramWindow:
    def __init__(self, tokenizer: Tokenizer, forms: Forms, slots: Slots) -> None:
        self._tokenizer, self._forms, self._slots = tokenizer, forms, slots
        self._patterns = [re.compile(pattern) for pattern in slots.patterns]
        self._units, self._in_full = Units(tokenizer, forms, slots), True
        pairs = [pair for name in self._units.reader.names for pair in pairwise(name)]
        self._joins = [symbol_of(a) << 16 | symbol_of(b) for a, b in [*pairs, (NUMBER, NUMBER)]]

    def name(self, name: str, list_index: int, weight: float) -> Counts:
        events = self._units.name_events(name, list_index)
        return Counts(
            np.array([context for context, _ in events], np.uint64),
            np.array([token for _, token in events], np.uint16),
            np.array(list(events.values()), np.float32) * np.float32(weight),
        )

    def sentences(self, rows: Sequence[Row], in_full: bool) -> Counts:
        """Every token of these sentences, with its longest context.

        `in_full` works out every word, however many there are.
        """
        self._in_full = in_full
        if len(self._units) > _MOST_UNITS:
            self._units = Units(self._tokenizer, self._forms, self._slots)
        keys = " ".join([self._marked(text) for text, _ in rows]).split(" ")
        ids = self._joined(self._ids(keys))
        opens = np.roll(_view(self._units.is_ending)[ids], 1).astype(bool)
        weights = np.array([count for _, count in rows], np.float32)[np.cumsum(opens) - 1]
        return self._events(ids, self._contexts(ids, opens), weights)

    def _marked(self, line: str) -> str:
        text, mark = self._forms.sentence(line)
        for pattern in self._patterns:
            text = pattern.sub(lambda match: match[0].replace(" ", SPACE), text)
        if not text.isascii() and UNSPACED_CHARACTER.search(text):
            text = " ".join(self._cut(word, not i) for i, word in enumerate(text.split(" ")))
        return f"{FIRST}{text} {ENDING}{mark}"

    def _cut(self, word: str, first: bool) -> str:
        """Text without spaces is cut into units where the tokenizer cuts it."""
        offsets = self._tokenizer.backend.encode(word, add_special_tokens=False).offsets
        cuts = [
            start
            for (_, previous_end), (start, _) in pairwise(offsets)
            if start >= previous_end and UNSPACED_CHARACTER.match(word, start)
        ]
        parts = f" {GLUED}".join(word[a:b] for a, b in pairwise([0, *cuts, len(word)]))
        return GLUED + parts if first and UNSPACED_CHARACTER.match(word) else parts

    def _ids(self, keys: list[str]) -> np.ndarray:
        units = self._units
        if len(units) > _MANY_UNITS and not self._in_full:
            ids = np.fromiter(map(units.get, keys, repeat(-1)), np.int64, len(keys))
            new = [keys[index] for index in np.flatnonzero(ids < 0).tolist()]
            counts = Counter(new)
            ids[ids < 0] = [units[k if counts[k] >= _RECURRING else self._stand_in(k)] for k in new]
            return ids
        return np.fromiter(map(units.__getitem__, keys), np.int64, len(keys))

    def _stand_in(self, key: str) -> str:
        word = key.lstrip(FIRST)
        if word.startswith(ENDING) or any(pattern.search(word) for pattern in self._patterns):
            return key
        return SOME_NUMBER if word[-1:].isdigit() else WILDCARD

    def _joined(self, ids: np.ndarray) -> np.ndarray:
        """Make one unit of neighbours that may belong to one name or number."""
        units = self._units
        pairs = _view(units.last_word)[ids[:-1]] << 16 | _view(units.first_word)[ids[1:]]
        continues = np.concatenate([[False], np.isin(pairs, self._joins, kind="sort"), [False]])
        edges = np.flatnonzero(np.diff(continues))
        runs = [
            [units.texts[unit] for unit in ids[first : last + 1].tolist()]
            for first, last in edges.reshape(-1, 2).tolist()
        ]
        ids[edges[::2]] = self._ids(
            [SOME_NUMBER if SOME_NUMBER in run else " ".join(run) for run in runs]
        )
        return ids[~continues[:-1]]

    def _contexts(self, ids: np.ndarray, opens: np.ndarray) -> np.ndarray:
        """The context before each unit."""
        symbols, lengths = _view(self._units.symbols)[ids], _view(self._units.lengths)[ids]
        # Lay all symbols out in a row, with START and enough zeros before each sentence.
        ends = np.cumsum(lengths + opens * ORDER) + 1
        starts = ends - lengths
        row = np.zeros(ends[-1], np.uint64)
        row[starts[opens] - 1] = START
        for age in range(ORDER):
            has = lengths > age
            row[ends[has] - 1 - age] = symbols[has] >> np.uint64(16 * age) & np.uint64(0xFFFF)
        contexts = np.zeros(len(ids), np.uint64)
        for age in range(ORDER):
            contexts |= row[starts - 1 - age] << np.uint64(16 * age)
        return contexts

    def _events(self, ids: np.ndarray, before: np.ndarray, weights: np.ndarray) -> Counts:
        units = self._units
        starts = _view(units.starts)
        sizes = np.diff(starts)[ids]
        owner = np.repeat(np.arange(len(ids)), sizes)
        event = np.arange(len(owner)) + (starts[ids] - (np.cumsum(sizes) - sizes))[owner]
        follows_number = (before & np.uint64(0xFFFF)) == NUMBER
        applies = (_view(units.after_number)[event] == 0) | follows_number[owner]
        owner, event = owner[applies], event[applies]
        return Counts(
            before[owner] << _view(units.shifts)[event] | _view(units.contexts)[event],
            _view(units.tokens)[event],
            _view(units.weights)[event] * weights[owner],
        )


def _view(values: array) -> np.ndarray:
    return np.frombuffer(values, values.typecode)
