"""The token map paper's two baselines, a draft model and Medusa, verified on our own tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from heapq import heappop, heappush
from typing import Any, cast

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from edge_spec.benchmark.runners import EdgeSpec
from edge_spec.checkpoints.model_file import ModelFile, quantize_rows
from edge_spec.drafting.draft import ROOT, Draft, Limits, merged
from edge_spec.kernels.layout import aligned
from edge_spec.kernels.program import Int8Matrix, Int8Rows, Program, new_span
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.task import Task
from edge_spec.search.tree import Node, Tree

_BRANCHES = 3  # of each of Medusa's heads
_AHEAD, _UNSURE = 6, math.log(0.4)  # a draft model stops after so many tokens, or such a draft


class _Peer(EdgeSpec):
    """Our recognizer, with this as its drafter."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"letters": False} | settings)
        self._pipeline = pipeline = cast(Any, self._recognizer._pipeline)
        make = pipeline._task

        def task(*arguments: Any) -> Task:
            own = make(*arguments)
            self._task, self._own = replace(own, drafter=self), own.drafter
            return self._task

        pipeline._task = task

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        raise NotImplementedError


class DraftModel(_Peer):
    """Whisper tiny. It needs its own encoder, whose time counts as drafting."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        options = Options("tiny", language="en", letters=False, kernels=self._pipeline.kernels)
        self._tiny = Pipeline(options, self._pipeline.engine.team)

    def __call__(self, samples: np.ndarray, language: str | None, grammar: Any = None) -> Any:
        self._samples, self._tree = samples, list[Tree]()
        return super().__call__(samples, language)

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        if not self._tree:
            tiny = self._tiny
            encoded = tiny.engine.encode(tiny.analysis(self._samples).trimmed, fold=True)
            options = tiny.search_options(tiny.request, encoded.seconds)
            self._tree.append(Tree(tiny.engine.open(encoded), options))
        (tree,), tokens, score = self._tree, list[int](), 0.0
        node = reduce(Node.child, text, tree.root)
        while len(tokens) < min(limits.depth, _AHEAD) and score > _UNSURE:
            tree.grow([node])
            token, log_prob = tree.candidates(node).best()
            tokens.append(token)
            node, score = node.child(token), score + log_prob
            if token == tree.options.end:
                break
        return Draft.chain(tokens)


class Medusa(_Peer):
    """Its heads come from the training step `medusa`, and run on the int8 kernels."""

    def __init__(self, heads: str, **settings: Any) -> None:
        super().__init__(**settings)
        arrays, span = load_file(heads), new_span(0, 1)
        self._tokens, count = arrays["tokens"], len(arrays) // 2
        weights, scales = ModelFile(self._pipeline.folder).quantized("decoder/projection/weight")
        size, width = len(self._tokens), weights.shape[1]
        projection = Int8Matrix.pack(
            weights[self._tokens], scales[self._tokens], np.zeros(size, "f")
        )
        layers, bias = (
            np.concatenate([arrays[f"{head}.{name}"] for head in range(count)])
            for name in ("weight", "bias")
        )
        self._row, self._inner = aligned((1, width)), aligned((count, width))
        self._logits, room = aligned((count, size)), Int8Rows(count, width)
        self._layers, self._projection = (Program(self._pipeline.engine.team) for _ in range(2))
        matrix = Int8Matrix.pack(*quantize_rows(layers), bias)
        self._layers.linear(span, self._row, room, matrix, self._inner.reshape(1, -1))
        self._projection.linear(new_span(0, count), self._inner, room, projection, self._logits)

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        """With `letters`, beside the recognizer's own drafts where those are short."""
        own = self._own.propose(text, limits) if self._own else Draft()
        if not text or len(own.tokens) > _BRANCHES:
            return own
        self._row[0] = reduce(Node.child, text[:-1], self._task.tree.root).hidden
        self._layers.run()
        self._inner[:] = self._row + self._inner * expit(self._inner)
        self._projection.run()
        chances = np.exp((self._logits - self._logits.max(axis=1, keepdims=True)).clip(-40))
        chances /= chances.sum(axis=1, keepdims=True)
        best = chances.argpartition(-_BRANCHES)[:, -_BRANCHES:]
        waiting, nodes = [(-1.0, ROOT, 0, -1)], list[tuple[int, int]]()
        while waiting:  # the likeliest first, for as long as a node pays for its row
            negated, parent, token, head = heappop(waiting)
            nodes += [(token, parent)] * (head >= 0)
            for at in best[head + 1].tolist() if head + 1 < len(best) else ():
                if (chance := -negated * chances[head + 1, at]) > limits.row_cost:
                    heappush(waiting, (-chance, len(nodes) - 1, int(self._tokens[at]), head + 1))
        return merged(own, Draft(*zip(*nodes, strict=True)))
