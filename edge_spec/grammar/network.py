"""A set of compiled sentences with their automaton: what a `Grammar` is made of."""

import copy
import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar import checks, dictation
from edge_spec.grammar.automaton import Automaton, State
from edge_spec.grammar.budget import Budget
from edge_spec.grammar.compiling import Compiler, Sentence
from edge_spec.grammar.expressions import NEVER, Expression
from edge_spec.grammar.lists import SlotList
from edge_spec.grammar.parsing import Meaning, meanings
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry
from edge_spec.grammar.schema import Document
from edge_spec.grammar.sources import HOME_LISTS
from edge_spec.results import Intent
from edge_spec.text.shorthand import written_out
from edge_spec.text.spoken import speech
from edge_spec.text.symbols import GAP

LONGEST_COMMAND = 500  # characters; wildcards make matching slow on a long text
_TYPED_CODE = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]+\b")


class Network:
    def __init__(self, document: Document) -> None:
        if not document.intents:
            raise EdgeSpecError("The templates define no intent. Give a file with 'intents:'.")
        self.language: str = document.language or "en"
        self.states_language = bool(document.language)
        self.speech = speech(self.language)
        self._rules, self.reply_words = document.expansion_rules, document.reply_words
        self._blocks = [(name, b) for name, intent in document.intents.items() for b in intent.data]
        self._compiled: list[list[Sentence]] = [[] for _ in self._blocks]
        self._words: dict[str, Expression] = {}
        self._chosen = frozenset(document.intents)
        skips = [(word, Entry(word)) for word in document.skip_words]
        self._skips = Phrases(skips, self.speech) if skips else None
        self.lists = {name: SlotList(self.speech) for name in HOME_LISTS}  # a home may lack floors
        self.lists |= {name: SlotList.defined(d, self.speech) for name, d in document.lists.items()}
        self._compile(None)

    @property
    def has_dictation(self) -> bool:
        return any(each.has_dictation for each in self.sentences)

    @property
    def undefined(self) -> list[str]:
        return checks.undefined(self.every_sentence)

    def with_lists(self, lists: Mapping[str, object], adding: bool = False) -> "Network":
        """With these names in place of each list's own values, or with `adding`, beside them."""
        known = self.lists.keys() | {name for each in self.every_sentence for name in each.lists}
        _refuse_unknown("list", lists, known)
        changed = copy.copy(self)
        kept, empty = self.lists if adding else {}, SlotList(self.speech)
        changed.lists = self.lists | {
            name: kept.get(name, empty).with_names(name, values) for name, values in lists.items()
        }
        changed._compile(lists)
        return changed

    def only(self, intents: Collection[str]) -> "Network":
        if not intents:
            raise EdgeSpecError("only() needs the name of at least one intent.")
        _refuse_unknown("intent", intents, self._chosen)
        changed = copy.copy(self)
        changed._chosen = frozenset(intents)
        changed.sentences = tuple(s for s in self.sentences if s.intent in changed._chosen)
        return changed

    def with_sentences(self, sentences: Iterable[Sentence]) -> "Network":
        """In place of its own. Its lists can no longer be changed."""
        changed = copy.copy(self)
        changed.sentences = tuple(sentences)
        changed._order = {sentence: index for index, sentence in enumerate(changed.sentences)}
        return changed

    def start(self) -> State | None:
        """None if nothing can be said."""
        return self._automaton.start(self.sentences)

    def match(self, text: str) -> Intent | None:
        if not isinstance(text, str):
            raise EdgeSpecError(f"Only text can be matched, not {text!r:.60}.")
        found = self.parse(text) or self.parse(_TYPED_CODE.sub(lambda m: m[0].upper(), text))
        return found[0].intent if found else None

    def parse(self, text: str, spoken: bool = False, budget: Budget | None = None) -> list[Meaning]:
        """The best meaning, followed by any other that fits exactly as well."""
        if len(text) > dictation.LONG and self.has_dictation:
            shortened = partial(self._parse, spoken=spoken, budget=budget)
            if found := dictation.with_long_dictation(text, shortened):
                return found
        found = self._parse(text, spoken, budget)
        if len(text) <= LONGEST_COMMAND and (not found or found[0].wildcards):
            for other in written_out(text, self.speech.family):
                own = self._parse(other, spoken, budget)
                if own and (not found or own[0].rank[:3] < found[0].rank[:3]):  # fewer wildcards
                    found = own
        return found

    def _parse(self, text: str, spoken: bool, budget: Budget | None) -> list[Meaning]:
        start, alphabet = self.start(), self.speech.alphabet
        if start is None or len(text) > LONGEST_COMMAND:
            return []
        symbols = alphabet.scan(text)[0]
        state = start.after(symbols + GAP) if symbols else None
        if not state or not state.ends:
            return []
        sentences = sorted(state.ends, key=self._order.__getitem__)
        return meanings(alphabet.read(text), sentences, self._automaton, spoken, budget or Budget())

    def _compile(self, changed: Collection[str] | None) -> None:
        """Blocks that use no changed list are kept as they are."""
        compiler = Compiler(self.speech, self._rules, self.lists, self._words)
        self._compiled = [
            sentences
            if changed is not None and all(each.lists.isdisjoint(changed) for each in sentences)
            else compiler.block(*block)
            for block, sentences in zip(self._blocks, self._compiled, strict=True)
        ]
        for reader in compiler.readers:
            reader.prepare()
        self.every_sentence = [sentence for block in self._compiled for sentence in block]
        self._order = {sentence: index for index, sentence in enumerate(self.every_sentence)}
        live = (each for each in self.every_sentence if each.expression is not NEVER)
        self.sentences = tuple(each for each in live if each.intent in self._chosen)
        self._automaton = Automaton(self._skips)


def _refuse_unknown(kind: str, names: Iterable[object], known: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            choices = ", ".join(sorted(known))
            raise EdgeSpecError(f"The grammar has no {kind} {name!r:.60}. It has: {choices:.400}.")
