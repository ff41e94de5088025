"""hassil ignores a key that it does not know, so a misspelt one would silently do nothing."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

DOCUMENT = ("intents", "lists", "expansion_rules", "skip_words", "settings")
_BLOCK = ("sentences", "slots", "requires_context", "excludes_context", "name_domains")
_LIST = ("values", "range", "wildcard", "code")
_RANGE = ("from", "to", "step", "multiplier", "fractions")
_SCOPE = ("lists", "expansion_rules")
_ALIKE = 0.85  # other keys are people's own, or Home Assistant's


def misspelt(document: Mapping[str, Any]) -> list[str]:
    """A sentence for each key that is nearly a known one. The document may be malformed."""
    found = (
        f"'{key}' does nothing. Did you mean '{close[0]}'?"
        for keys, known in _levels(document)
        for key in keys
        if key not in known and (close := get_close_matches(str(key)[:40], known, 1, _ALIKE))
    )
    return list(dict.fromkeys(found))


def _levels(document: Mapping[str, Any]) -> Iterator[tuple[Mapping[Any, Any], tuple[str, ...]]]:
    yield document, (*DOCUMENT, "language")
    intents = [document, *_mappings(document.get("intents"))]
    blocks = [block for intent in intents for block in _mappings(intent.get("data"))]
    yield from ((block, _BLOCK + _SCOPE) for block in blocks)
    for body in (each for scope in (document, *blocks) for each in _mappings(scope.get("lists"))):
        yield body, _LIST
        yield from ((limits, _RANGE) for limits in _mappings([body.get("range")]))


def _mappings(holder: object) -> list[Mapping[Any, Any]]:
    items = list(holder.values()) if isinstance(holder, Mapping) else holder
    return [each for each in items if isinstance(each, Mapping)] if isinstance(items, list) else []
