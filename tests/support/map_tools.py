"""Shared by the tests of maps and of the builder."""

from functools import cache
from pathlib import Path
from unittest.mock import patch

from edge_spec.drafting.draft import Limits
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import load_tokenizer
from tokenmap_builder.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
LIMITS = Limits(depth=16, nodes=16, row_cost=0.06)
COMMANDS = [
    "turn on the kitchen light",
    "what's the weather in Zürich",
    "set the timer for 15 minutes and start the oven",
]
_load_once = cache(load_tokenizer)  # loading takes longer than a small build


@cache
def tokenizer():
    return load_tokenizer("tiny")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, list):
        content = "\n".join(content) + "\n"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tokenmap(*arguments):
    with patch("tokenmap_builder.build.load_tokenizer", _load_once):
        return main([str(argument) for argument in arguments])


def build(folder, content, *options, name="corpus.txt", language="en"):
    corpus, output = write(folder / name, content), folder / f"{name}.tokenmap"
    assert tokenmap("build", corpus, *options, "-o", output, *model(language)) == 0
    return output


def model(language="en"):
    return ["--model", "tiny", "--language", language]


def drafter_of(path):
    return MapDrafter(TokenMap(path), tokenizer())


def best_guess(drafter, text):
    """The draft's best branch after `text`, as text."""
    draft, node, tokens = drafter.propose(tokenizer().encode(text), LIMITS), -1, []
    while node in draft.parents:
        node = draft.parents.index(node)
        tokens.append(draft.tokens[node])
    return tokenizer().decode(tokens)


def next_pieces(drafter, text):
    _, tokens, _ = drafter.continuations(tokenizer().encode(text))
    return [tokenizer().decode([token]) for token in tokens]
