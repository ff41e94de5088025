"""Whether another text may replace the free one, as guided and fast mode propose.

Each change gets a probability as a command. Nobody can be asked, so it is made or it is not.
"""

from collections.abc import Callable
from dataclasses import replace

from edge_spec.commands.changes import Worded, Words, changes
from edge_spec.commands.evidence import examine
from edge_spec.commands.nbest import NBest, Reading
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.weights import Weights, log_odds, probabilities
from edge_spec.drafting.draft import Draft
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.options import CAUTION
from edge_spec.results import Intent
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree

# Short commands have close neighbours, so the caution falls as a text's sounds grow. It is one half
# at _EVEN_LENGTH. These two were set on the coffee training orders, with and without dishes.
_EVEN_LENGTH, _STEEPNESS, _LEAST = 20, 5, 0.5
_LONG_WORD = 6  # sounds; shorter words often sound alike here, as "bad" and "bed" do


def corrected(
    free: Hypothesis,
    found: Hypothesis,
    phonetic: PhoneticKey,
    weights: Weights,
    is_expected: Callable[[list[int]], bool] | None = None,
    strength: float = 1.0,
) -> Hypothesis:
    """The free text with those changes of `found` that hold, or `free` itself if none does.

    A word that `is_expected` in the domain may well be right, so it is given up less readily.
    Only such words are put in.
    """
    kept, ends = free, (len(free.log_probs), len(found.log_probs))
    for old, new in reversed(list(changes(Worded.of(free, phonetic), Worded.of(found, phonetic)))):
        # A wrong word also makes those after it unlikely, so a change is scored up to the next one.
        gap = sum(free.log_probs[old.span.start : ends[0]])
        gap -= sum(found.log_probs[new.span.start : ends[1]])
        ends, alone = (old.span.start, new.span.start), _spliced(free, old, found, new)
        if not (old.tokens and new.tokens):  # a word that is added or dropped may be "not"
            continue
        if len(phonetic.sounds(old.tokens)) > 2 * (len(phonetic.sounds(new.tokens)) + 1):
            continue  # that drops words too, and fewer words always score better
        if is_expected and not is_expected(new.tokens):
            continue
        alone.log_probs[old.span.start] += free.score - gap / strength - alone.score
        reading = Reading(phonetic.decode(alone.tokens), Intent("", {}), [alone])
        (evidence,) = examine(NBest(free, [reading], phonetic.speech.language), phonetic.decode)
        if gap > 0 and (evidence.other_figures or evidence.other_prefix):  # often the opposite
            continue
        if evidence.same_sounds and len(phonetic.sounds(new.tokens)) >= _LONG_WORD:
            caution = 0.0  # only the spelling differs
        else:
            by_length = 1 / (1 + (evidence.length / _EVEN_LENGTH) ** _STEEPNESS)
            caution = max(by_length, CAUTION * bool(is_expected and is_expected(old.tokens)))
        if probabilities([log_odds(evidence, weights)])[0] > max(caution, _LEAST):
            kept = _spliced(kept, old, found, new)
    return kept


def _spliced(text: Hypothesis, old: Words, source: Hypothesis, new: Words) -> Hypothesis:
    tokens, log_probs = list(text.tokens), list(text.log_probs)
    tokens[old.span], log_probs[old.span] = new.tokens, source.log_probs[new.span]
    return replace(text, tokens=tokens, log_probs=log_probs)


def guarded(tree: Tree, best: Hypothesis, phonetic: PhoneticKey, weights: Weights) -> Hypothesis:
    """For a search that took plausible drafts. They may choose case and punctuation freely."""
    key = phonetic.key
    nodes = tree.attach(tree.root, Draft.chain(best.tokens))
    taken = [*best.tokens, tree.options.end][: len(best.log_probs)]
    own = [tree.candidates(node).best()[0] for node in nodes[: len(taken)]]
    if all(a == b or key([a]) == key([b]) for a, b in zip(own, taken, strict=True)):
        return best
    ((free,),) = tree.run(greedy(tree, SequenceDrafter(taken, None)))
    kept = corrected(free, best, phonetic, weights)
    if key(kept.tokens) == key(best.tokens):
        return best
    return replace(best, tokens=kept.tokens, log_probs=kept.log_probs, finished=kept.finished)
