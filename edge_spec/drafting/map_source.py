"""Where a recognizer's map comes from: a file that may be replaced, and what it learns."""

import logging
import math
import os
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path

from edge_spec.drafting.corpus_maps import Sources, map_of
from edge_spec.drafting.draft import Limits
from edge_spec.drafting.learned import MAX_TOKENS, LearnedFile, LearnedLayer
from edge_spec.drafting.map_drafter import BYTES_PER_CACHE_ITEM, CACHE_ITEMS, MapDrafter
from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import Tokenizer

_OPEN_SECONDS = 0.06  # what reading the file leaves of this is spent on warming the caches
_LEAST_WARMING_SECONDS = 0.01
_NEXT_TOKEN = Limits(depth=1, nodes=4, row_cost=0.05)
_log = logging.getLogger(__name__)
_sources: "weakref.WeakSet[MapSource]" = weakref.WeakSet()


class MapSource:
    def __init__(
        self,
        source: Sources,
        tokenizer: Tokenizer,
        model: str,
        language: str | None,
        memory_budget_mb: float | None = None,
        learn: str | os.PathLike[str] | None = None,
    ) -> None:
        self._tokenizer, self._model = tokenizer, model
        self._cache_items, self._hot_budget = _divide(memory_budget_mb)
        self._path = map_of(source, tokenizer, model, language)
        self._file = None if learn is None else LearnedFile(Path(learn).expanduser().absolute())
        self._drafter: MapDrafter
        self._lock = threading.Lock()
        self._stamp = _stamp(self._path)
        self._open(learned=())
        _sources.add(self)

    def current(self) -> MapDrafter:
        """The drafter for the next command. A replaced file is picked up here."""
        stamp = _stamp(self._path)
        if stamp != self._stamp:
            with self._lock:
                if stamp != self._stamp:
                    self._stamp = stamp
                    try:
                        self._open(self._layer.utterances)
                    except EdgeSpecError as error:
                        _log.warning("Keeping the previous map. %s", error)
        return self._drafter

    def learn(self, text: str, tokens: Sequence[int]) -> None:
        """Remember an utterance if learning is on and the map misses most of its tokens."""
        if not self._file or not text.strip() or len(tokens) > MAX_TOKENS:
            return
        drafts = (self._drafter.propose(tokens[:at], _NEXT_TOKEN) for at in range(len(tokens)))
        hits = sum(token in draft.tokens for token, draft in zip(tokens, drafts, strict=True))
        if 2 * hits >= len(tokens):
            return
        with self._lock:
            self._layer.add(tokens)
            self._drafter = self._new_drafter()  # the old one's caches are out of date
            try:
                self._file.append(text)
            except EdgeSpecError as error:  # the command itself has succeeded
                _log.warning("%s", error)

    def close(self) -> None:
        self._map.close()

    def _open(self, learned: Sequence[Sequence[int]]) -> None:
        # The map that this replaces closes itself once no command is using it.
        fingerprint, started = self._tokenizer.fingerprint, time.perf_counter()
        token_map = TokenMap(self._path, self._hot_budget)
        token_map.require_tokenizer(fingerprint, self._model)
        self._map = token_map
        self._layer: LearnedLayer = LearnedLayer(token_map, self._tokenizer)
        for tokens in learned:
            self._layer.add(tokens)
        self._drafter = self._new_drafter()
        left = _OPEN_SECONDS - (time.perf_counter() - started)
        self._drafter.warm(max(left, _LEAST_WARMING_SECONDS))

    def _new_drafter(self) -> MapDrafter:
        row = self._layer.row if self._file else None
        return MapDrafter(self._map, self._tokenizer, self._cache_items, row)


def _divide(budget_mb: float | None) -> tuple[int, float | None]:
    """Items in each cache, and bytes for the hot tier. The caches save more, so they get most."""
    if budget_mb is None:
        return CACHE_ITEMS, None
    if not isinstance(budget_mb, int | float) or not 0 <= budget_mb < math.inf:
        raise EdgeSpecError(f"The memory budget must be 0 MB or more, not {budget_mb!r}.")
    budget = budget_mb * 1e6
    items = min(int(0.75 * budget / BYTES_PER_CACHE_ITEM), CACHE_ITEMS)
    return items, budget - items * BYTES_PER_CACHE_ITEM


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _renew_locks() -> None:
    """A forked child has only one thread: a lock that another held would stay locked."""
    for source in _sources:
        source._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
