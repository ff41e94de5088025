"""Small grammars, written in a line."""

from functools import cache

from edge_spec import Grammar
from edge_spec.benchmark.clips import EXAMPLE

EXAMPLE_GRAMMAR = str(EXAMPLE / "grammar.yaml")


def document(sentences, language="en", rules=None, **lists):
    """`sentences` is one template, or a dict of them by intent. A list may be only its values."""
    sentences = sentences if isinstance(sentences, dict) else {"A": sentences}
    return {
        "language": language,
        "intents": {name: {"data": [{"sentences": [text]}]} for name, text in sentences.items()},
        "lists": {k: v if isinstance(v, dict) else {"values": v} for k, v in lists.items()},
        "expansion_rules": rules or {},
    }


def grammar(*arguments, **lists):
    return Grammar(document(*arguments, **lists))


def numbers(first, last, **more):
    return {"range": {"from": first, "to": last, **more}}


@cache
def example():
    return Grammar(EXAMPLE_GRAMMAR)
