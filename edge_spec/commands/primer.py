"""A short prompt of a grammar's own sentences, so that the decoder expects its words."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

from edge_spec.commands.evidence import Evidence
from edge_spec.commands.forms import STOPS
from edge_spec.commands.head_evidence import damped
from edge_spec.commands.posteriors import MOST_DOUBT, Posteriors
from edge_spec.commands.weights import SEARCH, weights_of
from edge_spec.grammar.checks import drawn
from edge_spec.grammar.codes import Code
from edge_spec.grammar.network import Network
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.ranges import Range
from edge_spec.grammar.readers import Reader
from edge_spec.grammar.tokens import Spelling
from edge_spec.search.speculative import Verified
from edge_spec.search.tree import Node, Tree
from edge_spec.text.words import capitalised
from edge_spec.whisper.session import MOST_PRIMER_TOKENS

_DRAWS, _FEW_NUMBERS = 80, 12


def primer_of(network: Network, spelling: Spelling) -> tuple[int, ...]:
    """Home Assistant's sentences are too many for one to help, so a grammar with those has none."""
    start, key = network.start(), (primer_of, spelling)
    if not start or any(each.built_in for each in network.sentences):
        return ()
    if key not in start.notes:
        chosen = _chosen([tuple(spelling.encode(text)) for text in _sample(network)])
        # A lone sentence has no rival to tell it from, so a primer could only sway the verdict.
        start.notes[key] = sum(chosen, ()) if chosen[1:] else ()
    return start.notes[key]


def within_the_sound(
    heard: Posteriors, decode: Callable[[Sequence[int]], str], tree: Tree, node: Node, _: Verified
) -> tuple[int, float]:
    """A choice for `greedy`. After a list of sentences, Whisper is apt to go on with the list. So
    a text ends with the sentence that uses up the head's sounds, and pays for that end."""
    best, end = tree.candidates(node).best(), tree.options.end
    if not (
        decode(node.text[-1:]).endswith(STOPS) and best[0] < end and decode(best[:1])[:1] == " "
    ):
        return best
    is_used_up = len(heard.lexicon.usual(decode(node.text))) >= len(heard.symbol_frames)
    return (end, tree.log_probs(node, [end])[0]) if is_used_up else best


def is_within_reach(distance: float) -> bool:
    """Of a text from the head's sounds. Further off, a primer would only invent a command."""
    return distance <= 2 * weights_of(SEARCH)["drafting_distance"]


def has_more_before(evidence: Evidence) -> bool:
    """Whether the head hears more at a sentence's start than one stray sound would explain."""
    return evidence.head_start > damped(MOST_DOUBT)


def _sample(network: Network) -> list[str]:
    random, texts = Random(0), []
    for sentence in random.choices(network.sentences, k=_DRAWS):
        parts = drawn(sentence.expression, random)
        # Without its words, a dictation or a code would teach the decoder to stop before them. And
        # after a code, Whisper spells out ordinary words.
        if sentence.has_dictation or any(isinstance(reader, Code) for _, reader in parts):
            continue
        kept = (text for text, reader in parts if _is_expected(reader))
        words = "".join(kept).split()
        texts += [f" {capitalised(' '.join(words))}."] * bool(words)
    return texts


def _is_expected(reader: Reader | None) -> bool:
    """Not free words or a number of a wide range, since none is likelier than another."""
    return (
        len(reader.samples()) <= _FEW_NUMBERS
        if isinstance(reader, Range)
        else isinstance(reader, Phrases | None)
    )


def _chosen(sentences: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Greedily, for the most new tokens and pairs of them in the least room. One that is drawn
    again counts twice, so that a long list's names leave room for the fixed words."""
    left = {tokens: {*tokens, *pairwise(tokens)} for tokens in sentences}
    draws = Counter(each for tokens in sentences for each in left[tokens])
    worth = {each: min(count, 2) for each, count in draws.items()}
    chosen, room = list[tuple[int, ...]](), MOST_PRIMER_TOKENS
    while left := {tokens: new for tokens, new in left.items() if new and len(tokens) <= room}:
        best = max(left, key=lambda own: sum(map(worth.__getitem__, left[own])) / len(own))
        chosen, room = [*chosen, best], room - len(best)
        left = {tokens: new - left[best] for tokens, new in left.items()}
    return chosen
