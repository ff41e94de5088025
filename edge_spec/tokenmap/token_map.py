"""An open map: immutable, and independent of its file from the moment that it has been read."""

import json
import re
import zlib
from functools import cached_property
from pathlib import Path

import lmdb

from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.container import Container
from edge_spec.tokenmap.reading import Reader, Slots
from edge_spec.tokenmap.tiers import HotTier, WarmTier
from edge_spec.tokenmap.unpacking import unpacked

_HOT_SECTIONS = ("hot.contexts", "hot.ends", "hot.rows")


class TokenMap:
    def __init__(self, path: Path, hot_budget: float | None = None) -> None:
        """Read and check the file. The hot tier takes at most `hot_budget` bytes."""
        self.path = path
        try:
            with path.open("rb") as file:
                self._load(Container(path, file), hot_budget)
        except OSError as error:
            raise EdgeSpecError(
                f"Cannot read the token map {path}: {error.strerror}. Check the path."
            ) from error
        except (LookupError, TypeError, ValueError, AttributeError, re.error) as error:
            raise EdgeSpecError(
                f"The token map {path} is damaged ({error!r:.100}). "
                "Rebuild it with 'tokenmap build'."
            ) from error

    def _load(self, container: Container, hot_budget: float | None) -> None:
        self.header, self.version, self.size = container.header, container.version, container.size
        self.language: str | None = self.header["language"]
        # Sections that a later release added are checked and kept too, so that `update` has them.
        self.sections = {n: container.read(n) for n in self.header["sections"] if n != "warm"}
        contexts, ends, rows = (self.sections.pop(name) for name in _HOT_SECTIONS)
        self.hot = HotTier(contexts, ends, rows, hot_budget)
        self.slots = Slots(**json.loads(self.sections.pop("slots")))
        self.reader = Reader(self.slots)
        self._sentences = self.sections.pop("sentences")
        try:
            self.warm = WarmTier(unpacked(container, "warm"))
        except lmdb.Error as error:
            raise container.damaged(f"LMDB cannot open it: {error}") from error

    def row(self, context: int) -> bytes | None:
        return self.hot.get(context) or self.warm.get(context)

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        """A sample of the corpus that covers its words."""
        return tuple(json.loads(zlib.decompress(self._sentences)))

    def require_tokenizer(self, fingerprint: str, model: str) -> None:
        if fingerprint != self.header["tokenizer"]:
            raise EdgeSpecError(
                f"{self.path} was built for the tokenizer of '{self.header['model']}', and "
                f"'{model}' has another. Rebuild it with 'tokenmap build --model {model}'."
            )

    def close(self) -> None:
        self.warm.close()
