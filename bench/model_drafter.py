"""Classic speculative decoding as an arm: Whisper tiny drafts, on our own loop and kernels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edge_spec.benchmark.runners import EdgeSpec
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.draft import Draft, Limits
from edge_spec.engines.native import NativeEngine
from edge_spec.options import Options
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.stretch import Pipeline
from edge_spec.results import Transcript
from edge_spec.search.tree import Tree
from edge_spec.whisper.tokenizer import load_tokenizer

_LEAST_CHANCE = 0.3  # a draft ends where the small model doubts it this much


class ModelDrafter:
    """Drafts by greedy decoding, on another model's tree for the same audio."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        tree, chance = self._tree, 1.0
        node = tree.attach(tree.root, Draft.chain(text))[-1]
        draft: list[int] = []
        while len(draft) < limits.depth and chance > _LEAST_CHANCE:
            tree.grow([node])
            token, log_prob = tree.candidates(node).best()
            draft.append(token)
            if token == tree.options.end:
                break
            node, chance = node.child(token), chance * math.exp(log_prob)
        return Draft.chain(draft)


class TinyDrafts(EdgeSpec):
    """tiny stands where the map would. Its encoder's time is part of `decode_ms`."""

    def __init__(self, **settings: Any) -> None:
        self._pipeline = pipeline = Pipeline(Options(**settings))
        assert isinstance(pipeline.engine, NativeEngine)
        team = pipeline.engine.team
        self._tiny = NativeEngine(model_folder("tiny"), load_tokenizer("tiny"), team, "native")
        self.facts = {"engine": "native", "kernels": pipeline.kernels, "threads": pipeline.threads}

    def transcribe(self, samples: np.ndarray, language: str | None) -> Transcript:
        request = Request(language)

        def drafter(speech: np.ndarray, opening: Sequence[int]) -> ModelDrafter:
            encoded = self._tiny.encode(speech, fold=True)
            options = self._pipeline.search_options(request, encoded.seconds)
            return ModelDrafter(Tree(self._tiny.open(encoded), options))

        return self._pipeline.recognize(samples, replace(request, drafter=drafter)).transcript
