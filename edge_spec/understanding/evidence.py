"""What speaks for a candidate and against it, as named numbers. No word of any language is here.

A new piece of evidence is a field of `Evidence`, a line in `examine`, and a term in `log_odds`.
"""

import math
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from edge_spec.grammar.codes import Code
from edge_spec.grammar.parsing import Meaning
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.sounds import difference
from edge_spec.text.words import UNSPACED_CHARACTER
from edge_spec.understanding.anchoring import Ear

# The weights are in nats. They were set on synthetic commands and near misses in four languages,
# and on the coffee training orders. A text is as likely a command as not at a doubt that grows with
# the logarithm of its sounds, since other speech seldom comes close to a long sentence.
_EVEN_ODDS, _PER_LOG_SOUND = 3.4, 2.0
_SHORTEST = 3  # sounds; a shorter word is no easier to come close to
_PER_DIFFERENT_SOUND, _PER_UNCOVERED_SOUND = 0.3, 0.7
_MUMBLE = 3.0  # where even the free text is unlikely, a small gap to it proves little
# Where the model mishears it is seldom sure, and another prefix often means the opposite.
_SURE_WORD, _OTHER_PREFIX = 3.0, 4.0
_DROPPED_WORD = 3.5  # however unsure the word: something was said, and it may be "not"
_STEM_LETTERS = 4
_SYLLABLE = 2  # sounds; fewer words with this many fewer are no other way to divide the same ones


class Evidence(NamedTuple):
    """How a candidate compares with the free text. The whole numbers count sounds."""

    gap: float = 0.0  # by which the model prefers the free text
    cost: float = 0.0  # see beam.py; without penalties
    length: int = 0  # outside wildcards
    different: int = 0
    uncovered: int = 0  # that the free text has more
    sureness: float = 0.0  # the highest probability of any free words that it replaces
    other_prefix: bool = False  # a word only gets another start, as "lock" does in "unlock"
    dropped: float = 0.0  # 1 if nothing stands for a free word, and a half if shorter words do
    unheard: float = 0.0  # by which the letter head prefers a sentence that goes on
    other_figures: bool = False  # the free text has another number or code
    fixed_share: float = 1.0  # of its letters, outside wildcards
    wildcard_sureness: float = 1.0  # the probability of all the words in them

    @property
    def log_odds(self) -> float:
        """That the candidate was said, against the free text."""
        doubt = max(self.gap, self.cost - _MUMBLE, 0.0)
        doubt += _PER_DIFFERENT_SOUND * self.different + _PER_UNCOVERED_SOUND * self.uncovered
        doubt += _SURE_WORD * self.sureness**2 + _OTHER_PREFIX * self.other_prefix
        doubt += _DROPPED_WORD * self.dropped + self.unheard
        return _EVEN_ODDS + _PER_LOG_SOUND * math.log(max(self.length, _SHORTEST)) - doubt

    @property
    def is_left_over(self) -> bool:
        """Whether more speech counts against it more than other words do."""
        return _PER_UNCOVERED_SOUND * self.uncovered + self.unheard > max(self.gap, 0)


class Words(NamedTuple):
    """Consecutive words of one text."""

    span: slice  # of its tokens
    tokens: list[int]
    probability: float
    number: int


def examine(found: Hypothesis, meaning: Meaning, free: Hypothesis, ear: Ear) -> Evidence:
    key, said = ear.key(found.tokens), ear.sounds(found.tokens)
    wild = [ear.speech.alphabet.key(piece.written) for piece in meaning.wildcards]
    share = 1 - len("".join(wild)) / max(len(key), 1)
    different, uncovered = difference(said, ear.sounds(free.tokens))
    changed = list(changes(free, found, ear)) if different else []
    replaced = [(old, new) for old, new in changed if _is_replaced(old, new, ear)]
    return Evidence(
        gap=free.score - found.score,
        cost=found.cost - found.penalty,
        length=round(share * len(said)),
        different=different,
        uncovered=max(uncovered, 0),
        sureness=max((old.probability for old, _ in replaced), default=0.0),
        other_prefix=any(_is_other_prefix(*change, ear) for change in replaced),
        dropped=max((_dropped(*change, free, ear) for change in changed), default=0.0),
        other_figures=key != ear.key(free.tokens) and _other_figures(found, meaning, free, ear),
        fixed_share=share,
        wildcard_sureness=math.prod(_wildcard_words(found, wild, ear)),
    )


def _is_replaced(old: Words, new: Words, ear: Ear) -> bool:
    heard, said = ear.sounds(old.tokens), ear.sounds(new.tokens)
    return bool(heard and said and heard != said)


def _is_other_prefix(old: Words, new: Words, ear: Ear) -> bool:
    was, now = ear.key(old.tokens), ear.key(new.tokens)
    return was[:1] != now[:1] and was[-_STEM_LETTERS:] == now[-_STEM_LETTERS:]


def _dropped(old: Words, new: Words, free: Hypothesis, ear: Ear) -> float:
    heard, said = ear.sounds(old.tokens), ear.sounds(new.tokens)
    if heard and not said:
        return ear.key(old.tokens) * 2 not in ear.key(free.tokens)  # people repeat words
    return 0.5 * (new.number < old.number and len(heard) - len(said) >= _SYLLABLE)


def _other_figures(found: Hypothesis, meaning: Meaning, free: Hypothesis, ear: Ear) -> bool:
    ours, theirs = (ear.speech.figures(ear.decode(each.tokens).strip()) for each in (found, free))
    has_code = any(isinstance(piece.reader, Code) for piece in meaning.pieces)
    are_numbers = all(any(map(str.isdigit, each)) for each in (ours, theirs))
    return ours != theirs and (has_code or are_numbers)


def _wildcard_words(found: Hypothesis, wildcards: list[str], ear: Ear) -> Iterator[float]:
    """The probability of each, without its punctuation."""
    if wildcards:
        starts, keys = _words(found, ear)
        for start, end, key in zip(starts, starts[1:], keys, strict=False):
            if key and any(key in wildcard for wildcard in wildcards):
                spoken = (at for at in range(start, end) if ear.key(found.tokens[at : at + 1]))
                yield math.exp(sum(found.log_probs[at] for at in spoken))


def changes(free: Hypothesis, other: Hypothesis, ear: Ear) -> Iterator[tuple[Words, Words]]:
    """Where one has other words than the other. Either side may be empty."""

    def words(text: Hypothesis, starts: list[int]) -> Words:
        span = slice(starts[0], starts[-1])
        return Words(span, text.tokens[span], math.exp(sum(text.log_probs[span])), len(starts) - 1)

    (old, old_keys), (new, new_keys) = _words(free, ear), _words(other, ear)
    for _, a, b, c, d in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes():
        if "".join(old_keys[a:b]) != "".join(new_keys[c:d]):
            yield words(free, old[a : b + 1]), words(other, new[c : d + 1])


def _words(hypothesis: Hypothesis, ear: Ear) -> tuple[list[int], list[str]]:
    """Each word's first token, followed by the end, and each word's key."""
    tokens, key, starts = hypothesis.tokens, ear.speech.alphabet.key, [0]
    for index in range(1, len(tokens)):
        word, piece = ear.decode(tokens[starts[-1] : index]), ear.decode(tokens[index : index + 1])
        if key(word) and (piece[:1].isspace() or UNSPACED_CHARACTER.match(word[-1])):
            starts.append(index)
    starts.append(len(tokens))
    return starts, [ear.key(tokens[a:b]) for a, b in pairwise(starts)]
