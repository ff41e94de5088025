"""Whether another text may replace the free one, as guided and fast mode propose.

Each change takes the same verdict as a command. Nobody can be asked, so it is made or it is not.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from edge_spec.drafting.draft import Draft
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.grammar.parsing import Meaning, plain_meaning
from edge_spec.options import CAUTION
from edge_spec.results import ACCEPT
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.understanding.anchoring import Ear
from edge_spec.understanding.evidence import Evidence, Words, changes, examine
from edge_spec.understanding.verdict import Reading, judge

# Short commands have close neighbours, so the caution falls as a text's sounds grow. It is one half
# at _EVEN_LENGTH. These were set on the coffee training orders, with and without dishes.
_EVEN_LENGTH, _STEEPNESS = 20, 5
_LONG_WORD = 6  # sounds; shorter words often sound alike here, as "bad" and "bed" do


def corrected(
    free: Hypothesis,
    found: Hypothesis,
    ear: Ear,
    is_expected: Callable[[list[int]], bool] = lambda tokens: False,
    strength: float = 1.0,
) -> Hypothesis:
    """The free text with those changes of `found` that hold, or `free` itself if none does.

    A word that `is_expected` in the domain may well be right, so it is given up less readily.
    """
    kept, ends = free, (len(free.log_probs), len(found.log_probs))
    for old, new in reversed(list(changes(free, found, ear))):
        # A wrong word also makes those after it unlikely, so a change is scored up to the next one.
        gap = sum(free.log_probs[old.span.start : ends[0]])
        gap -= sum(found.log_probs[new.span.start : ends[1]])
        ends, alone = (old.span.start, new.span.start), _spliced(free, old, found, new)
        if not (old.tokens and new.tokens):  # a word that is added or dropped may be "not"
            continue
        meaning = plain_meaning(ear.decode(alone.tokens))
        evidence = examine(alone, meaning, free, ear)._replace(gap=gap / strength, cost=0.0)
        if not evidence.different and len(ear.sounds(new.tokens)) >= _LONG_WORD:
            caution = 0.0  # only the spelling differs
        else:
            by_length = 1 / (1 + math.pow(evidence.length / _EVEN_LENGTH, _STEEPNESS))
            caution = max(by_length, CAUTION * is_expected(old.tokens))
        if _holds(meaning, evidence, caution):
            kept = _spliced(kept, old, found, new)
    return kept


def _spliced(text: Hypothesis, old: Words, source: Hypothesis, new: Words) -> Hypothesis:
    tokens, log_probs = list(text.tokens), list(text.log_probs)
    tokens[old.span], log_probs[old.span] = new.tokens, source.log_probs[new.span]
    return replace(text, tokens=tokens, log_probs=log_probs)


def _holds(meaning: Meaning, evidence: Evidence, caution: float) -> bool:
    if evidence.gap <= 0:  # the model itself prefers the new words, and only missed them
        evidence = evidence._replace(other_figures=False)
    elif evidence.other_prefix:  # which often means the opposite
        return False
    reading = Reading(meaning.text, meaning.intent, None, evidence.cost, evidence.gap)
    return judge([reading], evidence, caution).verdict == ACCEPT


def guarded(tree: Tree, best: Hypothesis, ear: Ear) -> Hypothesis:
    """For a search that took plausible drafts. They may choose case and punctuation freely."""
    key = ear.key
    nodes = tree.attach(tree.root, Draft.chain(best.tokens))
    taken = [*best.tokens, tree.options.end][: len(best.log_probs)]
    own = [tree.candidates(node).best()[0] for node in nodes[: len(taken)]]
    if all(a == b or key([a]) == key([b]) for a, b in zip(own, taken, strict=True)):
        return best
    ((free,),) = tree.run(greedy(tree, SequenceDrafter(taken, None)))
    kept = corrected(free, best, ear)
    if key(kept.tokens) == key(best.tokens):
        return best
    return replace(best, tokens=kept.tokens, log_probs=kept.log_probs, finished=kept.finished)
