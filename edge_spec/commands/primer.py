"""A short prompt of a grammar's own sentences, so that the decoder expects its words."""

from random import Random

from edge_spec.grammar.checks import drawn
from edge_spec.grammar.network import Network
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.tokens import Spelling
from edge_spec.text.words import capitalised
from edge_spec.whisper.session import MOST_PRIMER_TOKENS

_DRAWS = 80


def primer_of(network: Network, spelling: Spelling) -> tuple[int, ...]:
    """Home Assistant's sentences are too many for one to help, so a grammar with those has none."""
    start, key = network.start(), (primer_of, spelling)
    if not start or any(each.built_in for each in network.sentences):
        return ()
    if key not in start.notes:
        sentences = [spelling.encode(text) for text in _sample(network)]
        # A lone sentence has no rival to tell it from, so a primer could only sway the verdict.
        start.notes[key] = _chosen(sentences) if len(sentences) > 1 else ()
    return start.notes[key]


def _sample(network: Network) -> list[str]:
    """Without numbers, codes and free words, since no one of those is likelier than another."""
    random, texts = Random(0), []
    for sentence in random.choices(network.sentences, k=_DRAWS):
        # Without its words, a dictation would teach the decoder to stop before them.
        parts = [] if sentence.has_dictation else drawn(sentence.expression, random)
        words = "".join(
            text for text, reader in parts if isinstance(reader, Phrases | None)
        ).split()
        texts += [f" {capitalised(' '.join(words))}."] * bool(words)
    return list(dict.fromkeys(texts))


def _chosen(sentences: list[list[int]]) -> tuple[int, ...]:
    """Greedily, for the most new tokens and pairs of them in the least room."""
    left = [(tokens, {*tokens, *zip(tokens, tokens[1:], strict=False)}) for tokens in sentences]
    primer: list[int] = []
    while left := [(t, new) for t, new in left if new and len(primer + t) <= MOST_PRIMER_TOKENS]:
        tokens, seen = max(left, key=lambda each: len(each[1]) / len(each[0]))
        primer, left = primer + tokens, [(t, new - seen) for t, new in left]
    return tuple(primer)
