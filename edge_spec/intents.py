"""Which sentence template a transcript matches."""

import os

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.network import Network
from edge_spec.results import Intent
from edge_spec.templates import load_document


class IntentMatcher:
    """`Grammar.match` for the free text, except that an undefined list or rule is an error."""

    def __init__(self, *templates: str | os.PathLike[str], language: str | None = None) -> None:
        self._network = Network(load_document(templates, language))
        if missing := self._network.undefined:
            raise EdgeSpecError(
                f"The templates use {', '.join(missing)}, which they do not define. "
                "Add a file that has them under 'lists:' or 'expansion_rules:'."
            )

    def match(self, text: str) -> Intent | None:
        """The best intent for the whole of `text`, or None."""
        return self._network.match(text)
