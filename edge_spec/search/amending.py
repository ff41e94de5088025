"""The guard of guided and fast mode: of a proposed text, keep the changes that the audio supports.

Each changed stretch of words takes the verdict's test alone. No word is added or dropped.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from edge_spec.drafting.draft import Draft
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.search.anchoring import Ear
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.search.verdict import Fit, Overruled
from edge_spec.text.sounds import difference
from edge_spec.text.words import UNSPACED_CHARACTER

# Nobody is asked to confirm a change, and short commands have close neighbours. So the log-odds
# must pass a bar that falls with the logarithm of the sentence's sounds. Set on the coffee training
# orders and on synthetic opposites, such as "lock" and "unlock".
_BAR, _BAR_PER_LOG_SOUND, _LOWEST_BAR = 22.5, 6.5, 1.5
# In nats. A word's start is heard best. Another start on the same stem is often the opposite word.
_OTHER_ONSET, _OTHER_PREFIX, _STEM_LETTERS = 3.0, 8.0, 4
_SPELLING_BAR, _LONG_WORD = -3.0, 6  # if this many sounds are all the same, it is only a spelling
_SYLLABLE = 2  # sounds; fewer words with this many fewer are no other way to divide the same ones
_SURE = math.log(0.95)  # words that the model is this sure of are only ever respelled


class _Stretch(NamedTuple):
    """Words of one hypothesis, by their tokens."""

    source: Hypothesis
    starts: Sequence[int]  # of each word, and then the end
    until: int  # the next change: a wrong word also makes those after it unlikely

    @property
    def span(self) -> slice:
        return slice(self.starts[0], self.starts[-1])

    @property
    def tokens(self) -> list[int]:
        return self.source.tokens[self.span]

    @property
    def score(self) -> float:
        return sum(self.source.log_probs[self.starts[0] : self.until])

    def words(self) -> list["_Stretch"]:
        ends = [*self.starts[1:-1], self.until]
        return [_Stretch(self.source, *w) for w in zip(pairwise(self.starts), ends, strict=True)]


def amended(free: Hypothesis, proposed: Hypothesis, ear: Ear, strength: float = 1.0) -> Hypothesis:
    """`free` itself if no change holds."""
    length, kept = len(ear.sounds(proposed.tokens)), []
    for old, new in _differences(free, proposed, ear):
        if not (old.tokens and new.tokens):
            continue
        if _holds(old, new, length, ear, strength):
            kept.append((old, new))
        elif len(old.starts) == len(new.starts) > 2:
            pairs = zip(old.words(), new.words(), strict=True)
            kept += [pair for pair in pairs if _holds(*pair, length, ear, strength)]
    tokens, log_probs = list(free.tokens), list(free.log_probs)
    for old, new in reversed(kept):
        tokens[old.span], log_probs[old.span] = new.tokens, proposed.log_probs[new.span]
    return replace(free, tokens=tokens, log_probs=log_probs) if kept else free


def overruled(free: Hypothesis, other: Hypothesis, ear: Ear) -> Overruled:
    """What the other text does to the free words, where it has other sounds for them or none."""
    sureness, prefix, dropped = 0.0, False, 0.0
    for old, new in _differences(free, other, ear):
        heard, said = ear.sounds(old.tokens), ear.sounds(new.tokens)
        if heard and said and heard != said:
            sureness = max(sureness, math.exp(sum(free.log_probs[old.span])))
            prefix |= _is_other_prefix(old, new, ear)
        if heard and not said:
            is_repeated = ear.key(old.tokens) * 2 in ear.key(free.tokens)  # as people hesitate
            dropped = max(dropped, not is_repeated)
        elif len(new.starts) < len(old.starts) and len(heard) - len(said) >= _SYLLABLE:
            dropped = max(dropped, 0.5)
    return Overruled(sureness, prefix, dropped)


def guarded(tree: Tree, best: Hypothesis, ear: Ear) -> Hypothesis:
    """For a search that took plausible drafts. They may choose case and punctuation freely."""
    key = ear.key
    nodes = tree.attach(tree.root, Draft.chain(best.tokens))
    taken = [*best.tokens, tree.options.end][: len(best.log_probs)]
    own = [tree.candidates(node).best()[0] for node in nodes[: len(taken)]]
    if all(a == b or key([a]) == key([b]) for a, b in zip(own, taken, strict=True)):
        return best
    ((free,),) = tree.run(greedy(tree, SequenceDrafter(taken, None)))
    kept = amended(free, best, ear)
    if key(kept.tokens) == key(best.tokens):
        return best
    return replace(best, tokens=kept.tokens, log_probs=kept.log_probs, finished=kept.finished)


def _holds(old: _Stretch, new: _Stretch, length: int, ear: Ear, strength: float) -> bool:
    gap, heard, said = old.score - new.score, ear.sounds(old.tokens), ear.sounds(new.tokens)
    # The word before them, since a letter that opens a text is not taken for a code's.
    figures = [ear.speech.figures("the" + ear.decode(each.tokens)) for each in (old, new)]
    if figures[0] and figures[0] != figures[1] and gap > 0:
        return False
    different, uncovered = difference(said, heard)
    fit = Fit(gap / strength, 0.0, different, max(uncovered, 0), length)
    if not different and len(said) >= _LONG_WORD:
        return fit.log_odds > _SPELLING_BAR
    is_sure = sum(old.source.log_probs[old.span]) > _SURE
    bar = max(_BAR - _BAR_PER_LOG_SOUND * math.log(max(length, 1)), _LOWEST_BAR)
    if _is_other_prefix(old, new, ear):
        bar += _OTHER_PREFIX
    elif said[:1] != heard[:1]:
        bar += _OTHER_ONSET
    return not is_sure and fit.log_odds > bar


def _is_other_prefix(old: _Stretch, new: _Stretch, ear: Ear) -> bool:
    was, now = (ear.key(each.tokens) for each in (old, new))
    return was[:1] != now[:1] and was[-_STEM_LETTERS:] == now[-_STEM_LETTERS:]


def _differences(
    free: Hypothesis, other: Hypothesis, ear: Ear
) -> Iterator[tuple[_Stretch, _Stretch]]:
    """Where one has other words than the other. Either stretch may be empty."""
    (old, old_keys), (new, new_keys) = _words(free, ear), _words(other, ear)
    changes = [
        (old[a : b + 1], new[c : d + 1])
        for _, a, b, c, d in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes()
        if "".join(old_keys[a:b]) != "".join(new_keys[c:d])
    ]
    ends = [len(free.log_probs)], [len(other.log_probs)]
    for (heard, said), following in pairwise([*changes, ends]):
        yield _Stretch(free, heard, following[0][0]), _Stretch(other, said, following[1][0])


def _words(hypothesis: Hypothesis, ear: Ear) -> tuple[list[int], list[str]]:
    """Each word's first token, followed by the end, and each word's key."""
    tokens, key, starts = hypothesis.tokens, ear.speech.alphabet.key, [0]
    for index in range(1, len(tokens)):
        word, piece = ear.decode(tokens[starts[-1] : index]), ear.decode(tokens[index : index + 1])
        if key(word) and (piece[:1].isspace() or UNSPACED_CHARACTER.match(word[-1])):
            starts.append(index)
    starts.append(len(tokens))
    return starts, [ear.key(tokens[a:b]) for a, b in pairwise(starts)]
