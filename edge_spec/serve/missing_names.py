"""Why a text that reads as a command is none in this home."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from edge_spec.grammar.budget import OverBudget
from edge_spec.grammar.grammar import Grammar, network_of, with_added_names
from edge_spec.serve.grammars import UNEXPOSED
from edge_spec.text.words import UNSPACED_CHARACTER

_ANY_NAME = "Xqzxqz"
_MOST_WORDS, _LONGEST_NAME = 24, 6  # words, or characters where a script has no spaces
_PUNCTUATION = " .,;:!?¿¡。，！？"


def missing_name(text: str, grammar: Grammar, names: Mapping[str, Sequence[Any]]) -> str | None:
    """One sentence. None if no other name would make the text a command."""
    network = network_of(grammar)
    key, groups = network.speech.alphabet.key, network.lists["name"].phrases()
    known = {key(n): entry.context or {} for each in groups for n, entry in each.forms}
    hidden, unknown = set(map(key, names.get(UNEXPOSED, ()))), None
    with suppress(OverBudget):
        for name in _replaceable(text, grammar) if not grammar.match(text) else ():
            if key(name) in known:
                kind = known[key(name)].get("domain", "device")
                return f"The sentence does not fit {name!r}, whose domain is {kind}."
            if key(name) in hidden:
                return f"{name!r} is not exposed to Assist."
            unknown = unknown or f"No device or area is named {name!r}."
    return unknown


def _replaceable(text: str, grammar: Grammar) -> Iterator[str]:
    """The stretches that stand where a name could, shortest first."""
    words, loose = UNSPACED_CHARACTER.sub(r"\0\g<0>\0", text), _with_any_name(grammar)
    parts = list(filter(str.strip, words.replace(" ", " \0").split("\0")))
    for length in range(1, _LONGEST_NAME + 1) if len(parts) <= _MOST_WORDS else ():
        for start in range(len(parts) - length + 1):
            other = "".join([*parts[:start], f" {_ANY_NAME} ", *parts[start + length :]])
            # Any talk ends in a word that some sentence has after a name, as in "… blue".
            found = loose.match(other) if start or length + 1 < len(parts) else None
            if found and _ANY_NAME in map(found.slots.get, ("name", "area")):
                yield "".join(parts[start : start + length]).strip(_PUNCTUATION)


@lru_cache(1)
def _with_any_name(grammar: Grammar) -> Grammar:
    sentences = network_of(grammar).every_sentence
    domains = {domain for each in sentences for domain in each.conditions.domains}
    devices = [{"in": _ANY_NAME, "context": {"domain": each}} for each in sorted(domains)]
    return with_added_names(grammar, {"name": devices or [_ANY_NAME], "area": [_ANY_NAME]})
