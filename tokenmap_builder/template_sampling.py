"""Sentences from templates: a random sample of each, then whatever that left uncovered."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hassil import expression as parts
from hassil.intents import RangeFractionType, RangeSlotList, SlotList, TextSlotList

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.sources import HOME_LISTS, for_hassil
from tokenmap_builder.corpus import MAX_SENTENCE_CHARACTERS, Row, clean
from tokenmap_builder.units import WILDCARD

# Intents share the samples about equally, however many templates each has.
_SAMPLES_PER_INTENT, _FEWEST_SAMPLES, _MOST_SAMPLES = 4000, 40, 1000
_SAMPLE_WEIGHT, _COVERING_WEIGHT = 1.0, 0.25
_USUAL_PHRASING = 8  # Home Assistant marks the phrasings that people use most as speech_to_phrase
_MAX_DEPTH, _MAX_PARTS = 100, 5000  # of one sentence
_MAX_COVERED_NUMBERS = 200  # of a range; any number fills the slot, so more add nothing


class _Choice:
    """Alternatives, with those that no sentence has used up yet."""

    def __init__(self, options: Sequence["_Node"], ranked: bool) -> None:
        self.options, self.unused = options, list(reversed(options))
        # People write the usual wording first: (the|my|our).
        self.weights = [1 / (rank + 1) ** 1.5 for rank in range(len(options))] if ranked else None


class _Run:
    def __init__(self, items: Sequence["_Node"], any_order: bool) -> None:
        self.items, self.any_order, self.covered = items, any_order, False


_Node = str | _Choice | _Run
_NEVER = _Choice([], ranked=False)  # an empty list switches off what needs it


def sample_templates(document: Mapping[str, Any], names: Mapping[str, list[str]]) -> Iterator[Row]:
    """`names` are lists from elsewhere, such as the map being updated."""
    intents = for_hassil(document)
    lists = {name: TextSlotList.from_strings(values) for name, values in names.items()}
    shared = _Compiler(intents.expansion_rules, {**lists, **intents.slot_lists})
    compiled: list[list[tuple[str, _Node, float]]] = []
    for intent in intents.intents.values():
        compiled.append([])
        for block, written in zip(
            intent.data, document["intents"][intent.name]["data"], strict=True
        ):
            weight = _SAMPLE_WEIGHT * (_USUAL_PHRASING if written.get("speech_to_phrase") else 1)
            compiler = shared.within(block.expansion_rules, block.slot_lists)
            nodes = ((each.text or "", compiler.template(each)) for each in block.sentences)
            compiled[-1] += [(text, node, weight) for text, node in nodes if node is not _NEVER]
    # A home may have no floors, or no areas, but templates without any of its names are a mistake.
    if any(f"{{{name}}}" in shared.found for name in HOME_LISTS):
        for name in HOME_LISTS:
            shared.missing.pop(f"{{{name}}}", None)
    if shared.missing:
        raise EdgeSpecError(
            f"The templates use lists that are missing: {', '.join(shared.missing)}. "
            "Add a YAML file that has them under 'lists:'."
        )
    for templates in filter(None, compiled):
        samples = min(max(_SAMPLES_PER_INTENT // len(templates), _FEWEST_SAMPLES), _MOST_SAMPLES)
        for text, node, weight in templates:
            writer = _Writer(text)
            for sentence, count in Counter(writer.write(node) for _ in range(samples)).items():
                yield sentence, count * weight
            while not _is_covered(node):
                yield writer.write(node, covering=True), _COVERING_WEIGHT


class _Compiler:
    """Resolves rules and lists, each once."""

    def __init__(self, rules: Mapping[str, parts.Sentence], lists: Mapping[str, SlotList]) -> None:
        self._rules, self._lists = rules, lists
        self._done: dict[str, _Node] = {}
        self._text = ""
        self.missing: dict[str, None] = {}
        self.found: set[str] = set()

    def within(
        self, rules: Mapping[str, parts.Sentence], lists: Mapping[str, SlotList]
    ) -> "_Compiler":
        if not rules and not lists:
            return self
        local = _Compiler({**self._rules, **rules}, {**self._lists, **lists})
        local.missing, local.found = self.missing, self.found
        return local

    def template(self, sentence: parts.Sentence) -> _Node:
        self._text = sentence.text or ""
        return self._node(sentence.expression, 0)

    def _node(self, part: parts.Expression, depth: int) -> _Node:
        if depth > _MAX_DEPTH:
            raise _refusal(self._text, f"nests over {_MAX_DEPTH} deep, or has a rule in a cycle")
        if isinstance(part, parts.TextChunk):
            return part.original_text
        if isinstance(part, parts.Group):
            items = [self._node(item, depth + 1) for item in part.items]
            if isinstance(part, parts.Alternative):
                items = [item for item in items if item is not _NEVER]
                return _Choice(items, len(items) > 2 or not _is_aside(part)) if items else _NEVER
            return _NEVER if _NEVER in items else _Run(items, isinstance(part, parts.Permutation))
        if isinstance(part, parts.RuleReference):
            key = f"<{part.rule_name}>"
            if part.rule_name not in self._rules:
                raise _refusal(self._text, f"uses the rule {key}, which is missing")
            if key not in self._done:
                self._done[key] = self._node(self._rules[part.rule_name].expression, depth + 1)
            return self._done[key]
        assert isinstance(part, parts.ListReference)
        key = f"{{{part.list_name}}}"
        if key not in self._done:
            self._done[key] = self._list(part, depth + 1)
        return self._done[key]

    def _list(self, reference: parts.ListReference, depth: int) -> _Node:
        values = self._lists.get(reference.list_name)
        if inline := reference.get_inline_range():
            if inline[0] > inline[1] or not inline[2]:
                raise _refusal(self._text, "has an empty range")
            values = RangeSlotList(None, *inline)
        if isinstance(values, RangeSlotList):
            return _Choice(_numbers(values), ranked=False)
        if values is None:
            self.missing[f"{{{reference.list_name}}}"] = None
            return _NEVER
        self.found.add(f"{{{reference.list_name}}}")
        if not isinstance(values, TextSlotList):
            return f" {WILDCARD} "
        options = [
            # hassil strips a plain value's punctuation; the value itself still has it.
            value.value_out
            if isinstance(value.value_out, str)
            and value.text_in
            == TextSlotList.from_strings([value.value_out], False).values[0].text_in
            else self._node(value.text_in, depth)
            for value in values.values
        ]
        options = [option for option in options if option is not _NEVER]
        return _Choice(options, ranked=False) if options else _NEVER


def _is_aside(part: parts.Alternative) -> bool:
    """An optional part is said about half the time, but a short one, [s] or [the], more often."""
    inner = part.items[0].items if isinstance(part.items[0], parts.Group) else []
    texts = [getattr(item, "text", getattr(item, "rule_name", "")) for item in inner]
    return part.is_optional and not (len(texts) == 1 and 0 < len(texts[0].strip()) <= 3)


def _numbers(values: RangeSlotList) -> list[str]:
    count = (values.stop - values.start) // values.step + 1
    stride = values.step * -(-count // _MAX_COVERED_NUMBERS)
    whole = range(values.start, values.stop + 1, stride)
    fractions = RangeFractionType.get_fractions(values.fraction_type)
    return [*map(str, whole), *(f"{n + part:g}" for n in whole[::10] for part in fractions)]


def _is_covered(node: _Node) -> bool:
    if isinstance(node, _Choice):
        return not node.unused
    if isinstance(node, _Run):
        node.covered = node.covered or all(map(_is_covered, node.items))
        return node.covered
    return True


class _Writer:
    def __init__(self, template: str) -> None:
        self._template = template
        self._random = random.Random(template)  # one template's sample does not depend on others

    def write(self, node: _Node, covering: bool = False) -> str:
        self._left, self._covering = _MAX_PARTS, covering
        text = self._text(node)
        if len(text) > MAX_SENTENCE_CHARACTERS:
            raise _refusal(self._template, f"gives over {MAX_SENTENCE_CHARACTERS:,} characters")
        return " ".join(word if word == WILDCARD else clean(word) for word in text.split())

    def _text(self, node: _Node) -> str:
        self._left -= 1
        if self._left < 0:
            raise _refusal(self._template, f"gives a sentence of over {_MAX_PARTS:,} parts")
        if isinstance(node, str):
            return node
        if isinstance(node, _Run):
            items = (
                self._random.sample(node.items, len(node.items)) if node.any_order else node.items
            )
            return "".join([self._text(item) for item in items])
        if not (self._covering and node.unused):
            return self._text(self._random.choices(node.options, node.weights)[0])
        text = self._text(node.unused[-1])
        if _is_covered(node.unused[-1]):
            node.unused.pop()
        return text


def _refusal(template: str, fault: str) -> EdgeSpecError:
    return EdgeSpecError(f"The template '{template:.200}' {fault}. Correct it.")
