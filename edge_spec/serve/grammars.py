"""A server's grammar in each language that is asked for, with the home's current names."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar, grammar_of, with_added_names
from edge_spec.grammar.sources import HOME_ASSISTANT, load_document
from edge_spec.text.languages import normal_tag

Names = Mapping[str, Sequence[Any]]  # values, by their list's name
_KEPT_LANGUAGES = 8


class Grammars:
    """`names` may be replaced from any thread. All else belongs to the one that recognises."""

    def __init__(self, sources: Sequence[str], language: str | None) -> None:
        self._sources, self.has_built_ins = sources, HOME_ASSISTANT in sources
        self.names: Names = {}
        self._named: Names = self.names
        self._loaded = lru_cache(_KEPT_LANGUAGES)(self._load)
        self._current = lru_cache(_KEPT_LANGUAGES)(self._with_names)
        # For a request that names no language. None leaves it to be detected.
        self.language = language or self._only_language()
        # A fault in a source is found now, before anyone speaks.
        if not self.get(self.language or "en") and self.language:
            raise EdgeSpecError(
                f"The grammar has no sentence in '{self.language}'. "
                f"Correct --language, or add --grammar {HOME_ASSISTANT}."
            )

    def get(self, language: str) -> Grammar | None:
        """None if no source has a sentence in this language."""
        if self._named is not self.names:
            self._named = self.names
            self._current.cache_clear()
        return self._current(normal_tag(language))

    def _only_language(self) -> str | None:
        own = [source for source in self._sources if source != HOME_ASSISTANT]
        found = load_document(own, "", skip_foreign=True).languages
        return found[0] if len(found) == 1 else None

    def _load(self, language: str) -> Grammar | None:
        document = load_document(self._sources, language, skip_foreign=True)
        return grammar_of(document) if document.intents else None

    def _with_names(self, language: str) -> Grammar | None:
        grammar = self._loaded(language)
        return with_added_names(grammar, self._named) if grammar and self._named else grammar
