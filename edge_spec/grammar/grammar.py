"""`Grammar`: the public face of this package."""

import copy
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar import checks
from edge_spec.grammar.network import Network
from edge_spec.grammar.schema import Merged
from edge_spec.grammar.sources import Source, load_document
from edge_spec.results import Alternative, Intent

_log = logging.getLogger(__name__)


class Grammar:
    """The sentences that are commands, and what each means. It never changes.

    A source is a file, a folder or a dict in hassil's layout, or the word "home-assistant".
    """

    def __init__(self, *sources: Source, language: str | None = None) -> None:
        self._load(load_document(sources, language))

    def _load(self, document: Merged) -> None:
        self._network = network = Network(document)
        self._warnings = [
            *document.warnings,
            *(f"The templates use {name}, which they do not define." for name in network.undefined),
            *checks.unreachable(network.every_sentence),
            *checks.homonyms(network.lists),
            *checks.overlaps(network.sentences, network.parse),
        ]
        _report(self._warnings)

    @property
    def language(self) -> str:
        return self._network.language

    @property
    def intents(self) -> list[str]:
        """The names of the intents that can be said."""
        return list(dict.fromkeys(sentence.intent for sentence in self._network.sentences))

    @property
    def warnings(self) -> list[str]:
        """What was logged when this grammar was made."""
        return list(self._warnings)

    def match(self, text: str) -> Intent | None:
        """The meaning of the whole of `text`, or None."""
        return self._network.match(text)

    def suggest(self, text: str) -> list[Alternative]:
        """The sentences that may mean the same, best first. The first call downloads a model."""
        from edge_spec.paraphrases.suggesting import suggestions

        return [each.alternative for each in suggestions(self._network, text)]

    def with_lists(self, /, **lists: Iterable[Any]) -> "Grammar":
        """A grammar with these values in place of those lists' own. Names are literal text.

        A list holds names or dicts with "in", "out" and "context". Or it is a dict from each name
        to its other spoken forms, or a range such as {"range": {"from": 0, "to": 9, "step": 0.1}}.
        """
        return self._with(self._network.with_lists(lists), lists)

    def only(self, *intents: str) -> "Grammar":
        """A grammar of these intents alone."""
        return self._with(self._network.only(intents), ())

    def _with(self, network: "Network", new_lists: Iterable[str]) -> "Grammar":
        warnings = checks.homonyms({name: network.lists[name] for name in new_lists})
        changed = copy.copy(self)
        changed._network, changed._warnings = network, list(warnings)
        _report(changed._warnings)
        return changed


def grammar_of(document: Merged) -> Grammar:
    """From what `load_document` has already read and checked."""
    grammar = Grammar.__new__(Grammar)
    grammar._load(document)
    return grammar


def with_added_names(grammar: Grammar, names: Mapping[str, Iterable[Any]]) -> Grammar:
    """As `Grammar.with_lists`, but each list also keeps all that its sources define."""
    return grammar._with(grammar._network.with_lists(names, adding=True), names)


def with_network(grammar: Grammar, network: Network) -> Grammar:
    return grammar._with(network, ())


def network_of(grammar: object) -> "Network":
    """A grammar's working parts, for the rest of this package."""
    if not isinstance(grammar, Grammar):
        raise EdgeSpecError(f"grammar must be a Grammar, not {grammar!r:.60}. Use Grammar(...).")
    return grammar._network


def _report(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _log.warning("%s", warning)
