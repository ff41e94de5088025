"""A server's grammar in each language that is asked for, with the home's current names."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar, grammar_of, with_added_names
from edge_spec.grammar.sources import HOME_ASSISTANT, HOME_LISTS, Source, load_document
from edge_spec.grammar.triggers import trigger_source
from edge_spec.text.languages import family, normal_tag

Names = Mapping[str, Sequence[Any]]  # values, by their list's name or one of these:
TRIGGERS, UNEXPOSED = "triggers", "unexposed"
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
        own = load_document([s for s in sources if s != HOME_ASSISTANT], "", skip_foreign=True)
        self._tags, families = own.languages, list(set(map(family, own.languages)))
        self.language = language or (families[0] if len(families) == 1 else None)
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
        tag, own = normal_tag(language), normal_tag(self.language)
        # A client that names no variant gets the server's: "pt" must not override "pt-BR".
        return self._current(own if tag == family(own) else tag)

    def variants(self) -> list[str]:
        """The regional tags that have templates of their own."""
        import home_assistant_intents

        tags = {*self._tags, *home_assistant_intents.get_languages() * self.has_built_ins}
        return sorted({tag.replace("_", "-") for tag in tags if "-" in normal_tag(tag)})

    def _load(self, language: str, triggers: tuple[str, ...]) -> Grammar | None:
        sources: list[Source] = [*self._sources, trigger_source(triggers)]
        document = load_document(sources, language, skip_foreign=True)
        return grammar_of(document) if document.intents else None

    def _with_names(self, language: str) -> Grammar | None:
        grammar = self._loaded(language, tuple(self._named.get(TRIGGERS, ())))
        lists = {name: self._named[name] for name in HOME_LISTS if name in self._named}
        return with_added_names(grammar, lists) if grammar and lists else grammar
