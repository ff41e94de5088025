"""The evidence that a spot is a call. training/fits/wake.py weighs it."""

import math
import time
from itertools import accumulate, islice, product
from typing import NamedTuple

import numpy as np

from edge_spec.audio.analysis import Analysis
from edge_spec.commands.head_evidence import damped
from edge_spec.drafting.draft import Draft
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.results import Stats
from edge_spec.search.tree import Node, Tree
from edge_spec.text.words import capitalised
from edge_spec.wake.spotter import NEAR, Spot

_MOST_SPELLINGS, _HOPELESS = 12, 20  # and nats, beyond which more says nothing


class WakeEvidence(NamedTuple):
    bias: float
    doubt: float  # of the decoder, that the sound which is cut out begins with the phrase
    gap: float  # the part of that by which it prefers other tokens
    worst_token: float
    end_doubt: float  # that nothing follows
    spot_doubt: float
    spot_worst: float
    spot_weakest: float
    spot_length: float  # the logarithm of its symbols
    room_before: float  # from 0 to 1. Nobody calls a device in the middle of a sentence
    room_after: float
    longer_word: float  # a few sounds lie between it and the next pause, as in "computers"


def examined(
    pipeline: Pipeline, spot: Spot, sound: Analysis, is_longer: bool, stats: Stats
) -> WakeEvidence:
    """One pass scores all the phrase's spellings."""
    tokenizer, request = pipeline.tokenizer, Request("en")
    with pipeline.engine.working():
        encoded = pipeline.encode(sound, True, stats)
        began, options = time.perf_counter(), pipeline.search_options(request, encoded.seconds)
        tree = Tree(pipeline.engine.open(encoded), options)
        texts = list(map(tokenizer.encode, _spellings(spot.phrase.words)))
        paths = [list(accumulate(text, Node.child, initial=tree.root)) for text in texts]
        tree.grow(node for text in texts for node in tree.attach(tree.root, Draft.chain(text)))
    scores = [
        [tree.log_probs(node, [token])[0] for node, token in zip(path, text, strict=False)]
        for path, text in zip(paths, texts, strict=True)
    ]
    own, path = max(zip(scores, paths, strict=True), key=lambda pair: sum(pair[0]))
    doubt = -float(np.logaddexp.reduce(list(map(sum, scores))))
    endings = [tokenizer.end, *(tokenizer.encode(mark)[0] for mark in (".", ",", "!", "?", "..."))]
    by_decoder = (
        damped(doubt),
        damped(doubt + sum(tree.candidates(node).best()[1] for node in path[:-1])),
        min(-min(own), _HOPELESS),
        damped(-float(np.logaddexp.reduce(tree.log_probs(path[-1], endings)))),
    )
    stats.passes += 1
    stats.decode_ms += 1e3 * (time.perf_counter() - began)
    by_head = spot.doubt, damped(spot.worst), damped(spot.weakest), math.log(spot.length)
    return WakeEvidence(
        1.0, *by_decoder, *by_head, spot.before / NEAR, spot.after / NEAR, is_longer
    )


def _spellings(phrase: str) -> list[str]:
    """In either case, and with or without a comma after the first word."""
    first, *rest = phrase.split()
    firsts = [capitalised(first), *["OK"] * (first == "okay"), first]
    rests = ["".join(f" {word}" for word in own) for own in (map(capitalised, rest), rest)]
    forms = map("".join, product([" "], firsts, ["", ","] if rest else [""], rests))
    return list(islice(dict.fromkeys(forms), _MOST_SPELLINGS))
