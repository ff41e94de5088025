"""The decoder's score for the few sentences that the general head proposes, in one pass.

Each sentence keeps the free text's tokens wherever it has the same words. So it is written with the
model's own case and punctuation, and only its other words cost rows.
"""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from edge_spec.commands.anchoring import SOUND_COST, PhoneticKey
from edge_spec.commands.changes import Worded, changes
from edge_spec.drafting.draft import Draft
from edge_spec.search.constrained import FORGIVEN
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Tree


def reworded(free: Hypothesis, sentence: list[int], phonetic: PhoneticKey) -> list[int]:
    tokens = list(free.tokens)
    changed = changes(Worded.of(free, phonetic), Worded.of(Hypothesis(sentence), phonetic))
    for old, new in reversed(list(changed)):
        if new.tokens and phonetic.speech.is_same(
            phonetic.decode(old.tokens), phonetic.decode(new.tokens)
        ):
            continue
        end = old.span.stop
        while end > old.span.start and not phonetic.key(tokens[end - 1 : end]):
            end -= 1
        tokens[old.span.start : end] = new.tokens
    return tokens


def is_unrivalled(tree: Tree, free: Hypothesis, margin: float, phonetic: PhoneticKey) -> bool:
    """Whether all the tokens that come within reach of the free text's own are only respellings."""
    node = tree.root
    for token in [*free.tokens, tree.options.end]:
        tokens, logits, _ = tree.candidates(node)
        close = tokens[logits >= logits.max() - margin].tolist()
        if len(close) > 1 and len({phonetic.key([each]) for each in close}) > 1:
            return False
        node = node.child(token)
    return True


def scored(
    tree: Tree, free: Hypothesis, texts: Sequence[list[int]], margin: float, phonetic: PhoneticKey
) -> list[Hypothesis]:
    """With the costs that the beam would give them. A text that is already out of reach where it
    leaves the free one costs no row."""
    known = [_walk(tree, free, text, phonetic) for text in texts]
    bound = min((each.cost for each in known if each.finished), default=float("inf")) + margin
    wanted = [each.tokens for each in known if each.cost <= bound and not each.finished]
    tree.grow(node for text in wanted for node in tree.attach(tree.root, Draft.chain(text)))
    found = [each for each in known if each.finished]
    return found + [_walk(tree, free, text, phonetic) for text in wanted]


def _walk(tree: Tree, free: Hypothesis, text: list[int], phonetic: PhoneticKey) -> Hypothesis:
    """As far as the tree has scores."""
    penalty = SOUND_COST * Levenshtein.distance(phonetic.sounds(text), phonetic.sounds(free.tokens))
    found, node = Hypothesis(text, cost=penalty, penalty=penalty), tree.root
    for token in [*text, tree.options.end]:
        if not tree.is_scored(node):
            return found
        best, highest = tree.candidates(node).best()
        found.log_probs.append(highest if token == best else tree.log_probs(node, [token])[0])
        found.cost -= found.log_probs[-1] + min(-highest, FORGIVEN)
        node = node.child(token)
    found.finished = True
    return found
