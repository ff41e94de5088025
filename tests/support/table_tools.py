"""A decoder whose probabilities are written out."""

import numpy as np

from edge_spec.whisper.vocabulary import Candidates

END = 99


class Table:
    """A session in which `chances(text)` gives the probability of each token after a text."""

    def __init__(self, chances):
        self.chances, self.texts, self.last_pass = chances, [], range(0)

    def __contains__(self, node):
        return node >= 0

    def __len__(self):
        return len(self.texts)

    def extend(self, parents, tokens, unscored):
        self.last_pass = range(len(self), len(self) + len(tokens))
        for parent, token in zip(parents, tokens, strict=True):
            self.texts.append((*self.texts[parent], token) if parent >= 0 else ())

    def hidden(self, node):
        return self.texts[node]

    def logits(self, text, tokens):
        chances = self.chances(text)
        return np.log([chances.get(token, 1e-9) for token in tokens])

    def candidates(self, node, banned):
        return Candidates(np.arange(END + 1), self.logits(self.hidden(node), range(END + 1)), 0.0)
