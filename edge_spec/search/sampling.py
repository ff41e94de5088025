"""A choice for `greedy` that draws each token."""

import numpy as np

from edge_spec.search.speculative import Verified
from edge_spec.search.tree import Node, Tree


class Sampled:
    """It serves one search. One draw is made for each token, so drafts change no result."""

    def __init__(self, temperature: float, seed: int) -> None:
        self._temperature, self._random = temperature, np.random.default_rng(seed)

    def __call__(self, tree: Tree, node: Node, draft: Verified) -> tuple[int, float]:
        tokens, logits, log_total = tree.candidates(node)
        totals = np.exp((logits.astype(float) - logits.max()) / self._temperature).cumsum()
        index = np.searchsorted(totals, self._random.random() * totals[-1])
        return int(tokens[index]), float(logits[index]) - log_total
