"""Sentences from templates: a random sample of each, then whatever that left uncovered."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.compiling import Compiler, Sentence
from edge_spec.grammar.expressions import (
    EMPTY,
    NEVER,
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Term,
    Value,
)
from edge_spec.grammar.lists import SlotList
from edge_spec.grammar.schema import Document
from edge_spec.grammar.sources import HOME_LISTS
from edge_spec.grammar.templates import is_template, refusal
from edge_spec.text.spoken import speech
from tokenmap_builder.corpus import MAX_SENTENCE_CHARACTERS, Row, clean
from tokenmap_builder.units import WILDCARD

# Intents share the samples about equally, however many templates each has.
_SAMPLES_PER_INTENT, _FEWEST_SAMPLES, _MOST_SAMPLES = 4000, 40, 1000
_COVERING_WEIGHT = 0.25  # of a sentence that only covers, where a sampled one weighs 1
_USUAL_PHRASING = 8  # the weight of a block that Home Assistant marks as speech_to_phrase

_Part = str | Expression


def name_lists(document: Document) -> dict[str, list[str]]:
    """The lists that hold names: Home Assistant's three, and those written as plain strings."""
    lists = {}
    for name, definition in document.lists.items():
        values = definition.values or []
        texts = (value if isinstance(value, str) else value.said for value in values)
        plain = [text for text in texts if not is_template(text)]
        if plain and (name in HOME_LISTS or plain == values):
            lists[name] = plain
    return lists


def sample_templates(document: Document, names: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    """`names` are lists from elsewhere, such as the map being updated."""
    writer = _Writer()
    for templates in filter(None, _compiled(document, names)):
        samples = min(max(_SAMPLES_PER_INTENT // len(templates), _FEWEST_SAMPLES), _MOST_SAMPLES)
        for sentence, weight in templates:
            chance = random.Random(sentence.template)  # so that it does not depend on the others
            texts = Counter(writer.write(sentence, chance) for _ in range(samples))
            yield from ((text, count * weight) for text, count in texts.items())
            while not writer.is_covered(sentence.expression):
                yield writer.write(sentence, chance, covering=True), _COVERING_WEIGHT


def _compiled(
    document: Document, names: Mapping[str, Sequence[str]]
) -> list[list[tuple[Sentence, float]]]:
    """For each intent, the sentences that can be said, with their weights."""
    spoken = speech(document.language or "en")
    lists = {name: SlotList(spoken).with_names(name, values) for name, values in names.items()}
    lists |= {name: SlotList.defined(each, spoken) for name, each in document.lists.items()}
    compiler = Compiler(spoken, document.expansion_rules, lists)
    intents = [
        [
            (sentence, float(_USUAL_PHRASING if block.speech_to_phrase else 1))
            for block in intent.data
            # A map's names have no context, so no condition could be met.
            for sentence in compiler.block(
                name, replace(block, requires_context={}, excludes_context={}, name_domains=[])
            )
        ]
        for name, intent in document.intents.items()
    ]
    sentences = [sentence for intent in intents for sentence, _ in intent]
    missing = dict.fromkeys(name for each in sentences for name in sorted(each.undefined))
    # A home may have no floors, or no areas, but templates without any of its names are a mistake.
    if any(each.lists & lists.keys() & set(HOME_LISTS) for each in sentences):
        missing = {name: None for name in missing if name.strip("{}") not in HOME_LISTS}
    if missing:
        raise EdgeSpecError(
            f"The templates use lists or rules that are missing: {', '.join(missing)}. "
            "Add a YAML file that has them under 'lists:' or 'expansion_rules:'."
        )
    return [[pair for pair in intent if pair[0].expression is not NEVER] for intent in intents]


class _Options(NamedTuple):
    every: Sequence[_Part]
    weights: Sequence[float] | None  # cumulative
    unused: list[_Part]  # those that no covering sentence has used up yet, last first


class _Writer:
    def __init__(self) -> None:
        self._options: dict[Expression, _Options] = {}
        self._covered: set[Expression] = set()

    def write(self, sentence: Sentence, chance: random.Random, covering: bool = False) -> str:
        text = self._text(sentence.expression, chance, covering)
        if len(text) > MAX_SENTENCE_CHARACTERS:
            raise refusal(sentence.template, f"gives over {MAX_SENTENCE_CHARACTERS:,} characters")
        return " ".join(word if word == WILDCARD else clean(word) for word in text.split())

    def is_covered(self, part: _Part) -> bool:
        if isinstance(part, str | Blank) or part in self._covered:
            return True
        if not isinstance(part, Series | Permutation):
            return not self._options_of(part).unused
        if all(map(self.is_covered, part.items)):
            self._covered.add(part)
        return part in self._covered

    def _text(self, part: _Part, chance: random.Random, covering: bool) -> str:
        if isinstance(part, str):
            return part
        if isinstance(part, Blank):
            return part.text
        if isinstance(part, Series):
            return "".join([self._text(item, chance, covering) for item in part.items])
        if isinstance(part, Permutation):
            items = chance.sample(part.items, len(part.items))
            return f" {' '.join(self._text(item, chance, covering) for item in items)} "
        every, weights, unused = self._options_of(part)
        if covering and unused:
            text = self._text(unused[-1], chance, covering)
            if self.is_covered(unused[-1]):
                unused.pop()
            return text
        option = chance.choices(every, cum_weights=weights)[0] if len(every) > 1 else every[0]
        return self._text(option, chance, covering)

    def _options_of(self, part: Expression) -> _Options:
        if part not in self._options:
            every, weights = _values(part), None
            if isinstance(part, Choice) and not every:
                every = _wordings(part)
                # People write the usual wording first: (the|my|our).
                ranks = range(1, len(every) + 1)
                weights = None if _is_aside(every) else list(accumulate(n**-1.5 for n in ranks))
            is_word = isinstance(part, Term) and not part.slot
            self._options[part] = _Options(every, weights, [] if is_word else every[::-1])
        return self._options[part]


def _values(part: Expression) -> list[_Part]:
    """Of a word, or of one list, whose values are equally likely. Any other part has none."""
    if isinstance(part, Term):
        return list(part.reader.samples()) or [f" {WILDCARD} "]
    if isinstance(part, Value):
        return [part.inner]
    items = part.items if isinstance(part, Choice) else ()
    slots = {getattr(item, "slot", None) for item in items}
    return [v for item in items for v in _values(item)] if len(slots) == 1 and all(slots) else []


def _wordings(choice: Choice) -> list[_Part]:
    """In [a|b], to say nothing is the third wording."""
    first, *others = choice.items
    if others == [EMPTY] and isinstance(first, Choice) and not _values(first):
        return [*first.items, EMPTY]
    return list(choice.items)


def _is_aside(wordings: Sequence[_Part]) -> bool:
    """An optional part is said about half the time, but a short one, [s] or [the], more often."""
    first, *others = wordings
    is_short = isinstance(first, Term) and not first.slot and len(first.reader.example(0)) <= 3
    return others == [EMPTY] and not is_short
