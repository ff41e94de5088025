"""What a map expects next, and how likely Whisper is to agree."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from edge_spec.drafting.pieces import Pieces
from edge_spec.tokenmap.reading import FIRST_OPENING, START, WILDCARD, Place, Reader, extended
from edge_spec.tokenmap.rows import ANY_NAME, COUNTS, ENTRY, MASKS, ORDER, OTHER, entries, length_of
from edge_spec.whisper.tokenizer import Tokenizer

ENGLISH_QUESTION = re.compile(
    r"(can|could|may|would|will|should|is|are|was|were|does|did|has|do (i|you|we)|have (i|you|we)"
    r"|what|whats|which|who|when|where|why|how)\b",
    re.IGNORECASE,
)
_ENTRIES_READ = 12  # of each row. A head can choose among more than a map alone would draft
# Witten-Bell smoothing: each different token that a context has seen leaves this much count to
# the next shorter context.
_ESCAPE = 4.0
# A map's probabilities describe its corpus. This share of them holds for Whisper's output, by the
# length of the match: a short one means that the text has just done something new.
_TRUST = (0.0, 0.5, 0.8, 0.88, 0.95)
_USUAL_MARK = 0.9  # how often the way that an English sentence opens foretells its final mark


class Match(NamedTuple):
    """A place, cut down to what the map knows of it. Equal matches have equal futures."""

    context: int
    trust: float
    place: Place

    @property
    def is_sure(self) -> bool:
        """Whether more than the last word matches."""
        return self.trust > _TRUST[1]


BEGINNING = Match(START, _TRUST[ORDER], Place())
_LOST = Match(0, 0.0, Place(0))
Shares = dict[int, float]


class Predictor:
    def __init__(
        self, row: Callable[[int], bytes | None], reader: Reader, tokenizer: Tokenizer, size: int
    ) -> None:
        """Each cache holds at most `size` items."""
        self._reader, self._pieces = reader, Pieces(tokenizer)
        self._stop, self._query = (tokenizer.encode(mark)[0] for mark in ".?")
        self._has_wildcards = bool(row(WILDCARD))
        self._row = lru_cache(size)(row)
        self.likeliest = lru_cache(size)(self._likeliest)
        self.candidates = lru_cache(size)(self._candidates)
        self.after = lru_cache(size)(self._after)

    def asks(self, text: Sequence[int]) -> bool:
        opening = b"".join([self._pieces[token] for token in text[:2]])
        return bool(ENGLISH_QUESTION.match(opening.decode("latin-1").lstrip()))

    def _after(self, place: Place, token: int) -> tuple[Place, Match]:
        """The place after `token`, and its longest match."""
        place = self._reader.step(place, self._pieces[token])
        whole, own_symbols, inside_name = self._reader.view(place)
        context = self._longest(whole)
        if self._has_wildcards and context != whole:
            guessed = self._longest(self._with_wildcards(whole))
            context = guessed if length_of(guessed) > max(length_of(context), 1) else context
        if not context:
            return place, _LOST
        length = length_of(context)
        if inside_name:  # once the name is complete, what came before it will match again
            return place, Match(context, _TRUST[max(length, 2)], Place(*place[:3]))
        trust = _TRUST[ORDER if context >> 16 * (length - 1) == START else length]
        known = Place(context >> 16 * own_symbols, place.pending, place.chunk)
        return place, Match(context, trust, known)

    def _longest(self, context: int) -> int:
        if not self._row(context & MASKS[1]):  # the usual case outside the domain
            return 0
        length = length_of(context)
        while not self._row(context & MASKS[length]):
            length -= 1
        return context & MASKS[length]

    def _with_wildcards(self, context: int) -> int:
        """Words that the map has never seen may be what a template's wildcard stands for."""
        result = 0
        for age in reversed(range(length_of(context))):
            symbol = context >> 16 * age & 0xFFFF
            result = extended(result, symbol if self._row(symbol) else WILDCARD)
        return result

    def distribution(self, context: int) -> Shares:
        """All next tokens, with their probabilities."""
        return self._smoothed(context, self.distribution, None)

    def _likeliest(self, context: int) -> Shares:
        """The head of the distribution, best first."""
        shares = self._smoothed(context, self.likeliest, _ENTRIES_READ)
        return dict(sorted(shares.items(), key=itemgetter(1), reverse=True)[:_ENTRIES_READ])

    def _smoothed(self, context: int, shorter: Callable[[int], Shares], most: int | None) -> Shares:
        """The first `most` entries of a context's row, over those of the next shorter context."""
        row, length = self._row(context), length_of(context)
        below = shorter(context & MASKS[length - 1]) if length > 1 else {}
        if not row:
            return below
        escape = _ESCAPE * (len(row) // ENTRY.size)
        scale = 1 / (COUNTS[row[0]] + escape)
        left = scale * escape
        shares = {token: share * left for token, share in below.items()}
        self._spread(row, scale, shares, most)
        return shares

    def _spread(self, row: bytes, scale: float, shares: Shares, most: int | None) -> None:
        for token, count in entries(row, most):
            if token < ANY_NAME:
                shares[token] = shares.get(token, 0.0) + count * scale
            elif token != OTHER and (names := self._row(FIRST_OPENING + token - ANY_NAME)):
                self._spread(names, count * scale / COUNTS[names[0]], shares, most)

    def _candidates(self, context: int, asking: bool | None) -> list[tuple[int, float]]:
        """The best next tokens, with their probabilities.

        Four words of context cannot see how a sentence opened, so `asking` says, if it is known.
        """
        shares = self.likeliest(context) if context else {}
        if asking is not None and self._stop in shares and self._query in shares:
            ending = shares[self._stop] + shares[self._query]
            query = ending * (_USUAL_MARK if asking else 1 - _USUAL_MARK)
            shares = shares | {self._query: query, self._stop: ending - query}
        return sorted(shares.items(), key=itemgetter(1), reverse=True)
