"""The decoder's scores for other words in the place of one command's, in one pass.

A text keeps the free text's tokens wherever it has the same words. So it is written with the
model's own case and punctuation, and only its other words cost rows.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from edge_spec.commands.changes import Worded, changes
from edge_spec.commands.forms import AnyForm
from edge_spec.commands.phonetic import PhoneticKey, sound_penalty
from edge_spec.drafting.draft import Draft
from edge_spec.search.constrained import FORGIVEN, Frame
from edge_spec.search.hypothesis import Hypothesis

_MOST_ROWS = 400  # a pass has room for 512
Pieces = list[list[int]]  # the tokens that stand for each of the command's words in the free text


class Swap(NamedTuple):
    """Another token in the place of one of the free text's."""

    gap: float  # nats
    at: int  # in the command's tokens
    token: int


class Scorer:
    """Its hypotheses have the command's tokens alone. Their last score is for the end of the
    utterance, and for what the new words do to the rest of it."""

    def __init__(
        self, forms: AnyForm, whole: Worded, words: Sequence[int], phonetic: PhoneticKey
    ) -> None:
        self.tree, self._forms, self._words, self._phonetic = forms.tree, forms, words, phonetic
        self._whole = [whole.text.tokens[a:b] for a, b in pairwise(whole.starts)]
        self.own = [self._whole[each] for each in words]
        self._places = [at for each in words for at in range(*whole.starts[each : each + 2])]
        spoken = whole.text.log_probs[: len(whole.text.tokens)]
        self._outside = sum(spoken) - sum(spoken[at] for at in self._places)
        self.free = self._projected(self.own, whole.text)
        starts = [0, *accumulate(map(len, self.own))]
        self._worded = Worded(self.free, starts, [whole.keys[each] for each in words])
        self.sounds = phonetic.sounds(self.free.tokens)

    @property
    def frame(self) -> Frame | None:
        """Where the command lies in the tree. None if other words stand among its own."""
        first, stop = self._words[0], self._words[-1] + 1
        if list(self._words) != list(range(first, stop)):
            return None
        before = self.tree.attach(self.tree.root, Draft.chain(joined(self._whole[:first])))
        return Frame(before[-1], [*joined(self._whole[stop:]), self.tree.options.end][0])

    def in_place(self, tokens: list[int]) -> Pieces:
        return [tokens, *([] for _ in self.own[1:])]

    def reworded(self, sentence: list[int]) -> Pieces:
        phonetic, starts, pieces = self._phonetic, self._worded.starts, list(self.own)
        for old, new in changes(self._worded, Worded.of(Hypothesis(sentence), phonetic)):
            texts = map(phonetic.decode, (old.tokens, new.tokens))
            if new.tokens and phonetic.speech.is_same(*texts):
                continue
            first, stop = starts.index(old.span.start), starts.index(old.span.stop)
            if first == len(pieces):  # before the closing punctuation
                marks = self._closing(pieces[-1])
                pieces[-1] = pieces[-1][: len(pieces[-1]) - len(marks)] + new.tokens + marks
            elif first == stop:
                pieces[first] = new.tokens + pieces[first]
            else:
                pieces[first:stop] = [[] for _ in range(first, stop)]
                pieces[first] = new.tokens + self._closing(old.tokens)
        return pieces

    def swaps(self, margin: float) -> Iterator[Swap]:
        """The tokens that the model nearly wrote, other than respellings."""
        tree, key = self.tree, self._phonetic.key
        nodes = tree.attach(tree.root, Draft.chain(joined(self._whole)))
        for at, (place, own) in enumerate(zip(self._places, self.free.tokens, strict=True)):
            tokens, logits, _ = tree.candidates(nodes[place])
            gaps = logits.max() - logits
            if (is_close := gaps <= margin).sum() > 1:
                close = zip(gaps[is_close].tolist(), tokens[is_close].tolist(), strict=True)
                yield from (Swap(gap, at, t) for gap, t in close if key([t]) != key([own]))

    def says_the_same(self, swap: Swap) -> bool:
        return self._forms.says_the_same(swap.token, self.free.tokens[swap.at :])

    def swapped(self, swap: Swap) -> Iterator[Pieces]:
        """With the rest of its word, and without that."""
        word = next(n for n, stop in enumerate(self._worded.starts[1:]) if stop > swap.at)
        old, at = self.own[word], swap.at - self._worded.starts[word]
        for rest in dict.fromkeys(map(tuple, (old[at + 1 :], self._closing(old[at + 1 :])))):
            yield [*self.own[:word], [*old[:at], swap.token, *rest], *self.own[word + 1 :]]

    def scored(self, texts: Sequence[tuple[Pieces, float]], margin: float) -> list[Hypothesis]:
        """Each comes with a penalty. One that is already out of reach where it leaves the free
        text costs no row, and of very long ones only the likeliest are scored."""
        tree, known = self.tree, [self._walk(*each) for each in texts]
        bound = min((each.cost for each in known if each.finished), default=math.inf) + margin
        wanted = [(text, own) for text, own in zip(texts, known, strict=True) if own.cost <= bound]
        wanted.sort(key=lambda pair: pair[1].cost)
        rows = accumulate(len(own.tokens) * (not own.finished) for _, own in wanted)
        wanted = [
            pair
            for pair, n in zip(wanted, rows, strict=True)
            if n <= _MOST_ROWS or pair[1].finished
        ]
        drafts = (Draft.chain(own.tokens) for _, own in wanted if not own.finished)
        tree.grow(node for draft in drafts for node in tree.attach(tree.root, draft))
        return [
            self._projected(text[0], own if own.finished else self._walk(*text))
            for text, own in wanted
        ]

    def _walk(self, pieces: Pieces, penalty: float) -> Hypothesis:
        """The whole utterance with these pieces, as far as the tree has scores."""
        tree, node = self.tree, self.tree.root
        if pieces != self.own:
            penalty += sound_penalty(self._phonetic.sounds(joined(pieces)), self.sounds)
        found = Hypothesis(joined(self._spliced(pieces)), cost=penalty, penalty=penalty)
        tokens = [*found.tokens, tree.options.end]
        for at, token in enumerate(tokens):
            if not tree.is_scored(node):
                return found
            found.log_probs.append(own := self._forms.log_prob(node, tokens[at:]))
            found.cost -= own + min(-max(tree.candidates(node).best()[1], own), FORGIVEN)
            node = node.child(token)
        found.finished = True
        return found

    def _spliced(self, pieces: Pieces) -> Pieces:
        new = dict(zip(self._words, pieces, strict=True))
        return [new.get(index, piece) for index, piece in enumerate(self._whole)]

    def _projected(self, pieces: Pieces, whole: Hypothesis) -> Hypothesis:
        starts = [0, *accumulate(map(len, self._spliced(pieces)))]
        scores = [p for word in self._words for p in whole.log_probs[slice(*starts[word:][:2])]]
        scores += [min(whole.score - sum(scores) - self._outside, 0)] * whole.finished
        return Hypothesis(joined(pieces), scores, whole.finished, cost=whole.cost)

    def _closing(self, tokens: list[int]) -> list[int]:
        """The punctuation at their end."""
        end = len(tokens)
        while end and not self._phonetic.key(tokens[end - 1 : end]):
            end -= 1
        return tokens[end:]


def joined(pieces: Pieces) -> list[int]:
    return list(chain.from_iterable(pieces))
