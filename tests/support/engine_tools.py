"""Real Whisper tiny and the bundled synthetic clips, loaded once for all tests."""

import json
import random
from functools import cache

from edge_spec import Recognizer
from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.draft import ROOT, Draft
from edge_spec.engines.native import NativeEngine
from edge_spec.kernels.library import load_library
from edge_spec.kernels.team import Team
from edge_spec.search.filters import SuppressAtStart
from edge_spec.search.hypothesis import SearchOptions
from edge_spec.search.tree import Tree
from edge_spec.search.window import WindowPolicy
from edge_spec.whisper.tokenizer import load_tokenizer

CORPUS = EXAMPLE / "commands.txt"
TEXTS = {
    row["audio"].removesuffix(".flac"): row["text"]
    for row in map(json.loads, (EXAMPLE / "clips.jsonl").read_text("utf-8").splitlines())
}


@cache
def clip(name):
    return read_samples(EXAMPLE / f"{name}.flac")


@cache
def tokenizer():
    return load_tokenizer("tiny")


@cache
def engine(kernels="auto", threads=2, name="native"):
    return NativeEngine(
        model_folder("tiny"), tokenizer(), Team(load_library(kernels), threads), name
    )


@cache
def recognizer(**settings):
    return Recognizer("tiny", **{"language": "en", **settings})


@cache
def base(**settings):
    """For what tiny lacks, or is too seldom sure of."""
    return Recognizer("base", **{"language": "en", **settings})


def tree(name, max_tokens=60, filters=(), **window):
    """A tree of tokens for a bundled clip."""
    native = engine()
    filters = [SuppressAtStart(native.settings.not_first), *filters]
    opening, policy = tokenizer().opening("en"), WindowPolicy(**window)
    options = SearchOptions(opening, tokenizer().end, max_tokens, filters, policy)
    return Tree(native.open(native.encode(clip(name), fold=True)), options)


class Oracle:
    """Knows the text, and drafts each of its tokens correctly with a given chance."""

    def __init__(self, tokens, accuracy, branching=False, seed=0):
        self.tokens, self.accuracy, self.branching = [*tokens, tokenizer().end], accuracy, branching
        self.random, self.depths = random.Random(seed), []

    def propose(self, text, limits):
        self.depths.append(limits.depth)
        tokens, parents, parent = [], [], ROOT
        for token in self.tokens[len(text) :][: limits.depth]:
            siblings = self.random.sample(range(20_000, 30_000), 3 if self.branching else 1)
            place = self.random.randrange(len(siblings))
            if self.random.random() < self.accuracy:
                siblings[place] = token
            parents += [parent] * len(siblings)
            parent = len(tokens) + place
            tokens += siblings
        return Draft(tuple(tokens), tuple(parents))
