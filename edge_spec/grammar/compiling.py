"""From templates to expressions, with every rule and list filled in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from edge_spec.grammar.clock import range_reader
from edge_spec.grammar.context import Conditions
from edge_spec.grammar.expressions import (
    EMPTY,
    NEVER,
    SPACE,
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Shared,
    Term,
    Value,
)
from edge_spec.grammar.lists import SlotList
from edge_spec.grammar.number_sets import RangeDefinition
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry, Reader
from edge_spec.grammar.schema import Block
from edge_spec.grammar.templates import MOST_NESTING, Group, parse, refusal
from edge_spec.text.spoken import Speech

MOST_PARTS = 1000  # words, slots and spaces in one sentence; Home Assistant's stay under 100
_INLINE_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)(?:,(\d+))?")


@dataclass(frozen=True, eq=False)
class Sentence:
    intent: str
    template: str
    expression: Expression
    slots: Mapping[str, Any]  # the fixed ones
    conditions: Conditions
    lists: frozenset[str]  # the names that it uses
    undefined: frozenset[str]  # "{list}" and "<rule>"
    lacking: frozenset[str]  # context that it requires and none of its lists has
    built_in: bool
    precedence: int = 1  # as in Home Assistant: a trigger is 0, the user's sentence 1, a built-in 2
    has_dictation: bool = False


@dataclass
class Compiler:
    """For one set of rules and lists. `words` is shared by a grammar and those made from it."""

    speech: Speech
    rules: Mapping[str, str]
    lists: Mapping[str, SlotList]
    words: dict[str, Expression] = field(default_factory=dict)
    shared: Shared = field(default_factory=Shared)
    readers: dict[Reader, None] = field(default_factory=dict)  # of slots
    references: dict[object, tuple[Expression, set[str]]] = field(default_factory=dict)
    ranges: dict[str, SlotList] = field(default_factory=dict)

    def block(self, intent: str, block: Block) -> list[Sentence]:
        scope, slots = _Scope(self, block), dict(block.slots)
        if block.inferred_domain:  # only this tells "the kitchen fans" from its lights
            slots.setdefault("domain", block.inferred_domain)
        return [scope.sentence(intent, text, slots) for text in block.sentences]

    def text(self, text: str) -> Expression:
        if text not in self.words:
            parts: list[Expression] = [SPACE] if text[0].isspace() else []
            for phrase in self.speech.phrases(re.sub(r"\\(.)", r"\1", text)):
                if phrase not in self.words:
                    said = self.speech.alphabet.key(phrase)
                    reader = Phrases([(phrase, Entry(phrase))], self.speech)
                    self.words[phrase] = Term(reader, None) if said else Blank(phrase)
                parts += [self.words[phrase], SPACE]
            ends = len(parts) - (not text[-1].isspace())
            self.words[text] = self.shared.group(Series, parts[:ends])
        return self.words[text]


class _Scope:
    """One block, which may have rules, lists and conditions of its own."""

    def __init__(self, compiler: Compiler, block: Block) -> None:
        self._compiler, self._shared = compiler, compiler.shared
        self._conditions = Conditions(
            block.requires_context, block.excludes_context, block.name_domains
        )
        self._block, rules, lists = block, block.expansion_rules, block.lists
        own = {name: SlotList.defined(body, compiler.speech) for name, body in lists.items()}
        own |= {n: given for n in own if (given := compiler.lists.get(n)) and given.is_new_range}
        self._rules = {**compiler.rules, **rules} if rules else compiler.rules
        self._lists = {**compiler.lists, **own} if own else compiler.lists
        self._references = {} if rules or lists else compiler.references
        self._open: list[str] = []
        self._used: set[str] = set()

    def sentence(self, intent: str, template: str, slots: Mapping[str, Any]) -> Sentence:
        self._used = set()
        expression = self._template(template)
        if expression.longest > MOST_PARTS:
            raise refusal(template, f"gives a sentence of over {MOST_PARTS:,} parts. Shorten it")
        lists = frozenset(used[1:-1] for used in self._used if used[0] == "{")
        undefined = {used for used in self._used if used[0] == "<"}
        undefined |= {f"{{{name}}}" for name in lists - self._lists.keys()}
        brought = (self._lists[name].context_keys for name in lists & self._lists.keys())
        lacking = frozenset(self._conditions.needed.difference(*brought))
        return Sentence(
            intent,
            template,
            NEVER if lacking else expression,
            slots,
            self._conditions,
            lists,
            frozenset(undefined),
            lacking if expression is not NEVER else frozenset(),
            self._block.built_in,
            0 if self._block.trigger else 1 + self._block.built_in,
            any(self._lists[name].is_dictation for name in lists & self._lists.keys()),
        )

    def _template(self, template: str) -> Expression:
        return self._group(parse(template), template)

    def _group(self, group: Group, template: str) -> Expression:
        self._open.append(group.opening)
        if len(self._open) > MOST_NESTING:
            raise refusal(template, f"nests over {MOST_NESTING} deep. Flatten it")
        options = [
            self._shared.group(Series, [self._part(part, template) for part in option])
            for option in group.options
        ]
        self._open.pop()
        whole = self._shared.group(Permutation if group.separator == ";" else Choice, options)
        return self._shared.group(Choice, [whole, EMPTY]) if group.opening == "[" else whole

    def _part(self, part: str | Group, template: str) -> Expression:
        if isinstance(part, Group):
            return self._group(part, template)
        return self._reference(part, template) if part[0] in "{<" else self._compiler.text(part)

    def _reference(self, token: str, template: str) -> Expression:
        found = self._references.get(token)
        found = found or self._references.get((token, self._conditions.identity))
        if found is None:
            if token in self._open:
                raise refusal(template, f"makes {token} refer to itself. Write it out")
            outer, self._used = self._used, set()
            self._open.append(token)
            expression = self._slot(token[1:-1]) if token[0] == "{" else self._rule(token)
            self._open.pop()
            found, self._used = (expression, self._used), outer
            # Only through a list does a reference depend on the block's conditions.
            self._references[(token, self._conditions.identity) if found[1] else token] = found
        self._used |= found[1]
        return found[0]

    def _rule(self, token: str) -> Expression:
        if token[1:-1] in self._rules:
            return self._template(self._rules[token[1:-1]])
        self._used.add(token)
        return NEVER

    def _slot(self, reference: str) -> Expression:
        name, _, slot = reference.partition(":")
        slot, name = slot or name, name.removeprefix("@")
        compiler, values = self._compiler, self._lists.get(name)
        if inline := _INLINE_RANGE.fullmatch(name):
            limits = RangeDefinition(int(inline[1]), int(inline[2]), int(inline[3] or 1))
            numbers = SlotList(compiler.speech, [range_reader(limits, compiler.speech)])
            values = compiler.ranges.setdefault(name, numbers)
        else:
            self._used.add(f"{{{name}}}")
        if values is None:
            return NEVER
        options: list[Expression] = []
        for reader in values.readers(self._conditions):
            compiler.readers[reader] = None
            options.append(self._shared.make(Term, reader, slot))
        for text, entry in values.templates:
            allowed = self._conditions.allow(entry.context or {})
            if allowed and (inner := self._template(text)) is not NEVER:
                options.append(Value(inner, slot, entry))
        return self._shared.group(Choice, options)
