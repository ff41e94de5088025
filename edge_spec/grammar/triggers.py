"""The sentence triggers of Home Assistant's automations, as a source of a grammar."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.network import Network
from edge_spec.grammar.sources import load_document

_log = logging.getLogger(__name__)

TRIGGER = "Trigger"  # the intent. Its slot `trigger` has the sentence
_LIST = re.compile(r"\{([^{}:]+)[^{}]*\}")


def trigger_source(sentences: Iterable[str]) -> dict[str, Any]:
    """One with no fixed word takes all speech, so there is nothing for a verdict to check."""
    blocks = (_block(each) for each in sentences if re.search(r"\w", _LIST.sub("", each)))
    return _source(list(filter(_is_usable, blocks)))


def _block(sentence: str) -> dict[str, Any]:
    """Every list in a trigger is a wildcard, whatever its name."""
    lists = {name: {"wildcard": True} for name in _LIST.findall(sentence) if ".." not in name}
    slots = {"trigger": sentence}
    return {"sentences": [sentence], "lists": lists, "slots": slots, "trigger": True}


def _source(blocks: list[dict[str, Any]]) -> dict[str, Any]:
    return {"intents": {TRIGGER: {"data": blocks}} if blocks else {}}


def _is_usable(block: dict[str, Any]) -> bool:
    try:
        Network(load_document([_source([block])], None))
    except EdgeSpecError as error:
        _log.warning("The sentence trigger %.200r is left out. %s", block["sentences"][0], error)
        return False
    return True
