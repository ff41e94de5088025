"""Drafts from a token map: the tree of continuations that is most likely to be accepted."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from operator import itemgetter

from edge_spec.drafting.draft import ROOT, Draft, Limits
from edge_spec.drafting.predictor import BEGINNING, Match, Predictor
from edge_spec.tokenmap.reading import Place
from edge_spec.tokenmap.rows import MASKS, entries, length_of
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import Tokenizer

CACHE_ITEMS = 16_384
BYTES_PER_CACHE_ITEM = 2_000  # one item in each of the caches, with the objects that it holds
# A node that fails wastes a row, and one that holds saves a part of a pass. So its odds must be at
# least this many times a row's cost. Between 2.5 and 4 the speed hardly changes.
_LEAST_ODDS = 3.0
_BRANCHES = 3
_MOST_FAMILIAR = 4096  # tokens; a longer list would slow down opening a large map


class MapDrafter:
    """Drafts depend on the text alone, so threads may share a drafter."""

    def __init__(
        self,
        token_map: TokenMap,
        tokenizer: Tokenizer,
        cache_items: int = CACHE_ITEMS,
        row: Callable[[int], bytes | None] | None = None,
    ) -> None:
        """`row` stands in for the map's own look-up, to lay learned text over it."""
        self.language = token_map.language
        self._map, self._end, self._cache_items = token_map, tokenizer.end, cache_items
        self._predictor = Predictor(row or token_map.row, token_map.reader, tokenizer, cache_items)
        self._tree = lru_cache(cache_items)(self._grow)
        self.asks = lru_cache(cache_items)(self._is_question)
        self.candidates = self._predictor.candidates
        self._last: tuple[list[int], Place, Match] = [], Place(), BEGINNING
        # Learned text may hold any token, so with it none counts as unfamiliar.
        frequent = [] if row else entries(token_map.row(0) or b"", _MOST_FAMILIAR)
        self._familiar = frozenset(token for token, _ in frequent)

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        if limits.astray:
            # Reading new words costs a tenth of a pass, and outside the domain it finds nothing.
            if self._familiar and not self._familiar.issuperset(text[-2:]):
                return Draft()
            limits = limits._replace(astray=False)  # the tree is the same, so share its cache entry
        return self._tree(self.follow(text), self.asks(tuple(text[:2])), limits)

    def continuations(self, text: Sequence[int]) -> tuple[int, Sequence[int], Sequence[float]]:
        """The length of the matched context in words, and all next tokens with probabilities.

        They come best first, from the matched context and the shorter ones inside it. A length
        of 0 means that nothing matched, and the tokens are then the corpus's, by frequency.
        """
        context = self.follow(text).context
        shares = self._predictor.distribution(context)
        best = sorted(shares.items(), key=itemgetter(1), reverse=True)
        total = sum(shares.values())
        return length_of(context), [token for token, _ in best], [p / total for _, p in best]

    def expects(self, text: Sequence[int], token: int) -> bool:
        """Whether the map has seen `token` after the last word of `text`."""
        last = self.follow(text).context & MASKS[1]
        return bool(last) and token in self._predictor.distribution(last)

    def sentences(self) -> Sequence[str]:
        """A sample of the corpus that covers its words, in its own spelling."""
        return self._map.sentences

    def names(self) -> Mapping[str, Sequence[str]]:
        """Each name list's values, in the corpus's spelling."""
        return self._map.slots.names

    def warm(self, seconds: float) -> None:
        """Fill the caches along the likeliest sentences."""
        deadline = time.perf_counter() + seconds
        waiting, seen = [(-1.0, 0, BEGINNING)], {BEGINNING}
        while waiting and len(seen) < self._cache_items and time.perf_counter() < deadline:
            chance, _, match = heappop(waiting)
            for token, share in self._predictor.likeliest(match.context).items():
                _, following = self._predictor.after(match.place, token)
                if token != self._end and following.context and following not in seen:
                    seen.add(following)
                    heappush(waiting, (chance * share, len(seen), following))

    def _is_question(self, opening: Sequence[int]) -> bool | None:
        return self._predictor.asks(opening) or (False if self.language == "en" else None)

    def follow(self, text: Sequence[int]) -> Match:
        """Slide on from the last call's text, if this one continues it."""
        text = list(text)
        known, place, match = self._last
        if text[: len(known)] != known:
            known, place, match = [], Place(), BEGINNING
        for token in text[len(known) :]:
            place, match = self._predictor.after(place, token)
        self._last = text, place, match
        return match

    def after(self, match: Match, token: int) -> Match:
        return self._predictor.after(match.place, token)[1]

    def _grow(self, match: Match, asking: bool | None, limits: Limits) -> Draft:
        """Add the likeliest node that is not yet in the tree, for as long as it pays for a row."""
        candidates, after = self._predictor.candidates, self._predictor.after
        tokens: list[int] = []
        parents: list[int] = []
        waiting: list[tuple[float, int, int, int, Place]] = []
        odds = _LEAST_ODDS * limits.row_cost
        node, chance, depth, floor = ROOT, 1.0, 0, odds / (1 + odds)
        while len(tokens) < limits.nodes:
            if depth < limits.depth and (node == ROOT or tokens[node] != self._end):
                for token, share in candidates(match.context, asking)[:_BRANCHES]:
                    if (estimate := chance * match.trust * share) > floor:
                        heappush(waiting, (-estimate, node, token, depth + 1, match.place))
            if not waiting:
                break
            negated, parent, token, depth, place = heappop(waiting)
            node, chance, match = len(tokens), -negated, after(place, token)[1]
            tokens.append(token)
            parents.append(parent)
        return Draft(tuple(tokens), tuple(parents))
