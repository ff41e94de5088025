"""A grammar as the sentence model sees it: a sample of each command's sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import Blank, Choice, Expression, Series, Term, Value
from edge_spec.grammar.network import Network
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry
from edge_spec.paraphrases.cues import Direction, cues
from edge_spec.paraphrases.encoder import Encoder
from edge_spec.paraphrases.values import Finder, for_the_model, slots_in, stand_in, words_of

# Limits on the work of the first start. Each sample is one run of the model.
_SAMPLES, _FEWEST_DRAWS, _USUAL_DRAWS, _MOST_DRAWS = 3000, 2, 16, 300
_STEM = 5  # letters, so that "light" and "lights" are one word
_RIDGE = 1.0


class Sample(NamedTuple):
    text: str
    words: list[str]
    sentence: Sentence


class Command(NamedTuple):
    """The sentences that differ only in wording and in the values that are said."""

    intent: str
    samples: range
    words: set[str]  # of its templates
    stems: set[str]
    directions: set[Direction]  # that most of its samples have


def stem(word: str) -> str:
    return word[:_STEM]


class Index:
    def __init__(self, network: Network, encoder: Encoder) -> None:
        self.cues, self.encoder, self.finder = cues(network.language), encoder, Finder(network)
        self.alphabet = network.speech.alphabet
        self.slots = {each: set(slots_in(each.expression)) for each in network.sentences}
        self.samples: list[Sample] = []
        groups: dict[object, list[Sentence]] = {}
        for each in network.sentences:
            key = each.intent, repr(each.slots), repr(each.conditions.domains)
            groups.setdefault(key, []).append(each)
        share = min(max(_SAMPLES // len(network.sentences), _FEWEST_DRAWS), _USUAL_DRAWS)
        sampler = _Sampler(share)
        self.commands = [self._command(own, sampler) for own in groups.values()]
        self.vectors = encoder.kept_vectors([each.text for each in self.samples])
        self._starts = [each.samples.start for each in self.commands]
        sums = np.add.reduceat(self.vectors, self._starts)
        self.centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        self.contrasts = self._contrasts()
        users: dict[str, set[str]] = {}
        for command in self.commands:
            for word in command.stems:
                users.setdefault(word, set()).add(command.intent)
        total = len({each.intent for each in self.commands}) + 1
        # From near 0 for a word that every intent has, to 1 for one that tells an intent apart.
        self.rarity = {w: math.log(total / len(own), total) for w, own in users.items()}

    def best_of_each(self, similarities: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(similarities, self._starts)

    def _command(self, sentences: Sequence[Sentence], sampler: "_Sampler") -> Command:
        first = len(self.samples)
        for sentence in sentences:
            for text in sampler.texts(sentence):
                words = [word.key for word in words_of(text, self.alphabet)]
                self.samples.append(Sample(text, words, sentence))
        own = self.samples[first:]
        ways = Counter(way for each in own for way in self.cues.directions(each.words))
        listed = " ".join({word for each in sentences for word in sampler.words(each.expression)})
        keys = {word.key for word in words_of(listed, self.alphabet)}
        return Command(
            sentences[0].intent,
            range(first, len(self.samples)),
            keys,
            set(map(stem, keys)),
            {way for way, count in ways.items() if 2 * count > len(own)},
        )

    def _contrasts(self) -> np.ndarray:
        """A ridge classifier of intents, which stresses what tells similar sentences apart."""
        intents = np.array([each.sentence.intent for each in self.samples])
        labels = (intents[:, None] == [each.intent for each in self.commands]).astype(np.float32)
        square = self.vectors.T @ self.vectors
        square[np.diag_indices_from(square)] += _RIDGE
        return np.linalg.solve(square, self.vectors.T @ labels).T


class _Sampler:
    """It takes a choice's options in turn, so that every row of a table of examples is drawn."""

    def __init__(self, share: int) -> None:
        self._share = share
        self.words, self._width = cache(self._words), cache(self._widest_choice)
        self._stand_ins = cache(self._stand_ins_of)

    def texts(self, sentence: Sentence) -> list[str]:
        chance, decks = Random(sentence.template), dict[Expression, list[Expression]]()
        needed = 0 if sentence.built_in else min(self._width(sentence.expression), _MOST_DRAWS)
        drawn = (
            for_the_model("".join(self._drawn(sentence.expression, chance, decks)))
            for _ in range(max(self._share, needed))
        )
        return list(dict.fromkeys(drawn))

    def _drawn(
        self, part: Expression, chance: Random, decks: dict[Expression, list[Expression]]
    ) -> Iterator[str]:
        if isinstance(part, Blank):
            yield part.text
        elif isinstance(part, Term):
            texts = self._stand_ins(part)
            yield texts[int(chance.random() * len(texts))]
        elif isinstance(part, Choice):
            if not decks.get(part):
                decks[part] = chance.sample(part.items, len(part.items))
            yield from self._drawn(decks[part].pop(), chance, decks)
        elif isinstance(part, Value):
            yield from self._drawn(part.inner, chance, decks)
        else:
            for item in getattr(part, "items", ()):
                yield from self._drawn(item, chance, decks)
                yield "" if isinstance(part, Series) else " "

    def _stand_ins_of(self, term: Term) -> list[str]:
        if not isinstance(term.reader, Phrases):
            return [stand_in(term, Entry(None)) or ""]
        return sorted({stand_in(term, entry) or text for text, entry in term.reader.forms})

    def _words(self, part: Expression) -> frozenset[str]:
        if isinstance(part, Term):
            return frozenset() if part.slot else frozenset([part.reader.example(0)])
        return frozenset().union(*map(self.words, getattr(part, "items", ())))

    def _widest_choice(self, part: Expression) -> int:
        widths = list(map(self._width, getattr(part, "items", ())))
        return sum(widths) if isinstance(part, Choice) else max(widths, default=1)
