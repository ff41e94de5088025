"""The page to try commands on: its files, and the sample sentences that it shows."""

import random
from importlib.resources import files
from typing import Any

from aiohttp import web

from edge_spec.grammar.checks import example
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.serve.service import Service

# By route. The types are not left to the system, whose table is wrong on some Windows machines.
FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/capture.js": ("capture.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_MOST_INTENTS, _DRAWS, _SHOWN = 100, 8, 2


async def page_file(request: web.Request) -> web.Response:
    name, kind = FILES[request.path]
    text = (files("edge_spec") / "serve" / "page" / name).read_text("utf-8")
    return web.Response(text=text, content_type=kind, headers=_HEADERS)


def described(service: Service, asked: str | None) -> dict[str, Any]:
    """What a socket in this language would listen for. For the thread that recognises."""
    language = service.stream_language(asked)
    grammar = service.grammar_in(language)
    samples = _samples(grammar) if grammar else {}
    return {"model": service.model, "language": language, "samples": samples}


def _samples(grammar: Grammar) -> dict[str, list[str]]:
    chance, sentences, samples = random.Random(0), network_of(grammar).sentences, {}
    for intent in grammar.intents[:_MOST_INTENTS]:
        own = [each.expression for each in sentences if each.intent == intent]
        drawn = (example(chance.choice(own), chance) for _ in range(_DRAWS))
        # The longest have their optional words, and so read best.
        samples[intent] = sorted(set(drawn) - {""}, key=lambda text: (-len(text), text))[:_SHOWN]
    return samples
