"""The decoder's probability of what was said, however it might have written it.

Whisper shares its probability between "two", "Two", "2" and "to". That is no doubt about the sound.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Node, Tree
from edge_spec.text.lexicon import lexicon

_SURE, _WORTH_A_LOOK = math.log(0.97), math.log(0.02)
STOPS = ".", "?", "!"
_ENDING = 3  # letters
_AHEAD = 6  # tokens, which one other token may stand for


class AnyForm:
    def __init__(self, tree: Tree, phonetic: PhoneticKey) -> None:
        self.tree, self._phonetic = tree, phonetic
        self._known: dict[tuple[Node, tuple[int, ...]], float] = {}

    def rescored(self, text: Hypothesis) -> Hypothesis:
        """A text that has been decoded on the tree."""
        node, log_probs = self.tree.root, list(text.log_probs)
        tokens = [*text.tokens, self.tree.options.end][: len(log_probs)]
        for at, token in enumerate(tokens):
            if log_probs[at] < _SURE:
                log_probs[at] = self.log_prob(node, tokens[at:])
            node = node.child(token)
        return replace(text, log_probs=log_probs)

    def log_prob(self, node: Node, rest: list[int]) -> float:
        """Of the first of `rest`, and of all other tokens that begin to say the same."""
        key = node, tuple(rest[:_AHEAD])
        if key not in self._known:
            self._known[key] = self._log_prob(*key)
        return self._known[key]

    def _log_prob(self, node: Node, rest: tuple[int, ...]) -> float:
        found, end = self.tree.candidates(node), self.tree.options.end
        best, own = found.best()
        if rest[0] != best:
            (own,) = self.tree.log_probs(node, rest[:1])
        # More speech may follow a full stop, so that only counts for an end that the model prefers.
        if own > _SURE or rest[0] == end != best:
            return own
        log_probs = found.logits - found.log_total
        others = np.flatnonzero((log_probs > _WORTH_A_LOOK) & (found.tokens != rest[0]))
        alike = (log_probs[at] for at in others if self.says_the_same(found.tokens[at], rest))
        return min(math.log(sum(map(math.exp, alike), math.exp(max(own, -600)))), 0.0)

    def says_the_same(self, token: int, rest: Sequence[int]) -> bool:
        phonetic, end = self._phonetic, self.tree.options.end
        is_last, rest = end in rest[:_AHEAD], [each for each in rest[:_AHEAD] if each < end]
        if is_last and not phonetic.key(rest):
            return token == end or phonetic.decode([token]).strip() in STOPS
        if token >= end:
            return False
        other, own = phonetic.decode([token]), phonetic.decode(rest[:1])
        key, own_key = phonetic.key([token]), phonetic.key(rest[:1])
        if not key:  # a full stop in place of a word says that the word is not there
            return not own_key and bool(phonetic.key(rest))
        if key == own_key:
            return True
        if phonetic.key(rest).startswith(key):
            # Capitals are cut into other tokens. But "Close" is no way to begin "closed".
            ends = accumulate(map(phonetic.speech.alphabet.key, phonetic.decode(rest).split()))
            left = min((len(each) - len(key) for each in ends if len(each) >= len(key)), default=0)
            return (
                not left
                or other.isupper()
                or own.isupper()
                or (left > _ENDING and other.istitle() != own.istitle())
            )
        is_whole = other[0] == own[0] == " " and not phonetic.decode(rest[1:2])[:1].isalnum()
        if not (own_key and is_whole):
            return False
        ours, theirs = lexicon(phonetic.speech.language).of_words([own.strip(), other.strip()])
        return not set(ours).isdisjoint(theirs)
