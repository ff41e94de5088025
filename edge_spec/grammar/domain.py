"""A corpus as a grammar: any text in which each word follows one that it follows in the corpus."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from edge_spec.grammar.automaton import Automaton, State
from edge_spec.grammar.budget import Budget
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.context import Conditions
from edge_spec.grammar.expressions import Term
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Cursor, Entry, Move, Reader
from edge_spec.results import Intent
from edge_spec.text.spoken import speech
from edge_spec.text.symbols import GAP, NUMBER
from edge_spec.text.words import UNSPACED_CHARACTER

_EDGE = "|"  # before a sentence and after it
# A corpus that was made from templates has "a espresso", where a speaker says "an".
_ARTICLES = {"en": ["a", "an"]}
_UNSPACED = UNSPACED_CHARACTER.pattern
_LETTER = rf"(?!{_UNSPACED})[^\s\d.,;:!?¿¡\"“”()…。，、！？-]"
_WORD = re.compile(rf"{_UNSPACED}|\d+(?:[.,:]\d+)*|(?:{_LETTER})+")


class Word(NamedTuple):
    """A word, or a whole name."""

    start: int
    end: int
    key: str
    kinds: Sequence[str]  # any number is one kind, and so is any name of one list


class Domain:
    def __init__(
        self, sentences: Sequence[str], names: Mapping[str, Sequence[str]], language: str
    ) -> None:
        self.sentences, self.speech = sentences, speech(language)
        self._names = {f"<{name}>": values for name, values in names.items()}
        self._kind = lru_cache(1 << 14)(self._kind_of)
        self._lists_of: dict[str, list[str]] = defaultdict(list)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        self._longest_name = 0  # in words
        for kind, values in self._names.items():
            for value in values:
                key = self.speech.alphabet.key(value)
                self._lists_of[key].append(kind)
                self._spellings[key].add(value)
                self._longest_name = max(self._longest_name, len(_WORD.findall(value)))
        self._following: dict[str, set[str]] = defaultdict(set)
        self._written: dict[str, dict[str, None]] = defaultdict(dict)  # by kind
        self._articles = _ARTICLES.get(self.speech.family, [])
        for sentence in sentences:
            self._learn(sentence)
        if self._articles and (written := self._written.get(min(self._articles))):
            written.update(dict.fromkeys(self._articles))
        self._automaton, none = Automaton(None), frozenset[str]()
        chain = Term(_Chain(self._following, self._names, cache(self._phrases)), None)
        self._all = (Sentence("", "", chain, {}, Conditions({}), none, none, none, False),)

    def start(self) -> State | None:
        return self._automaton.start(self._all)

    def parse(self, text: str, spoken: bool, budget: Budget) -> list[Meaning]:
        """All of its texts mean the same: that the speech is inside the domain."""
        return [Meaning(Intent("", {}), text, (), 0, ())]

    def words(self, text: str) -> list[Word]:
        spans, words, first = [match.span() for match in _WORD.finditer(text)], [], 0
        while first < len(spans):
            for last in range(min(first + max(self._longest_name, 1), len(spans)), first, -1):
                start, end = spans[first][0], spans[last - 1][1]
                key, kind = self._kind(text[start:end])
                if key in self._lists_of:
                    break
            words += [Word(start, end, key, self._lists_of.get(key, [kind]))] if key else []
            first = last
        return words

    def known_share(self, words: Sequence[Word]) -> float:
        known = sum(word.key in self._lists_of or word.kinds[0] in self._written for word in words)
        return known / max(len(words), 1)

    def paired_share(self, words: Sequence[Word]) -> float:
        """Of the neighbouring words, how many are neighbours in the corpus too."""
        pairs = pairwise([[_EDGE], *(word.kinds for word in words), [_EDGE]])
        known = sum(any(b in self._following.get(a, ()) for a in x for b in y) for x, y in pairs)
        return known / (len(words) + 1)

    def respelled(self, text: str) -> str:
        """With names, and words that the corpus always capitalises, as the corpus writes them."""
        for word in reversed(self.words(text)):
            spelling, *others = self._spellings.get(word.key) or [""]
            if not others and spelling != spelling.lower() and NUMBER not in word.key:
                text = text[: word.start] + spelling + text[word.end :]
        return text

    def _phrases(self, source: str) -> Phrases:
        """A list's names, or after a space, the words that follow a kind."""
        if source in self._names:
            return Phrases(
                [(name, Entry(name, source)) for name in self._names[source]], self.speech
            )
        kinds = sorted(self._following.get(source[1:], ()))
        forms = [
            (text, Entry(text, kind)) for kind in kinds for text in self._written.get(kind, ())
        ]
        return Phrases(forms, self.speech)

    def _kind_of(self, text: str) -> tuple[str, str]:
        """A word's key and kind. Its other forms, such as "oz" for "ounce", have the same kind.
        An ordinal in words is no number, since "second" is so often a unit."""
        key = self.speech.alphabet.key(text)
        forms = self.speech.keys(text) if " " not in text else [key]
        forms = [form for form in forms if NUMBER in key or not re.fullmatch(r"#\d+\D+", form)]
        forms = self._articles if key in self._articles else forms
        return key, NUMBER if any(NUMBER in form for form in forms) else min(forms, default=key)

    def _learn(self, sentence: str) -> None:
        text = sentence.lower() if sentence.isupper() else sentence
        words = self.words(text)
        for before, after in pairwise([[_EDGE], *(word.kinds for word in words), [_EDGE]]):
            for kind in before:
                self._following[kind].update(after)
        for index, word in enumerate(words):
            if word.key not in self._lists_of:
                self._written[word.kinds[0]][text[word.start : word.end].lower()] = None
                if index:  # a sentence's first capital says nothing
                    self._spellings[word.key].add(text[word.start : word.end])


class _Chain(Reader):
    """A cursor is the kind of the last word or a list's name, and a place in that one's reader."""

    start = "", None

    def __init__(
        self,
        following: Mapping[str, set[str]],
        names: Mapping[str, object],
        phrases: Callable[[str], Phrases],
    ) -> None:
        self._following, self._names, self._phrases = following, names, phrases

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        if cursor == self.start:
            yield from self._after(_EDGE)
            return
        source, at = cursor
        phrases = self._phrases(source)
        yield from ((symbol, (source, moved)) for symbol, moved in phrases.moves(at))
        for entry in phrases.entries(at):
            yield from self._after(entry.value)

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        found = () if cursor == self.start else self._phrases(cursor[0]).entries(cursor[1])
        return [entry for entry in found if _EDGE in self._following.get(entry.value, ())]

    def _after(self, kind: str) -> Iterator[Move]:
        yield GAP, (f" {kind}", Phrases.start)
        for name in self._following.get(kind, set()) & self._names.keys():
            yield GAP, (name, Phrases.start)
