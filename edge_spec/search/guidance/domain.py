"""What a map's sentences and names say about its domain: words, word pairs and spellings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from edge_spec.search.guidance.words import NUMBER, Language, Phrase, Word

EDGE = "|"  # before a sentence and after it


class Domain:
    def __init__(
        self, sentences: Sequence[str], names: Mapping[str, Sequence[str]], language: str
    ) -> None:
        self.language = Language(language)
        self.sentences = [text.lower() if text.isupper() else text for text in sentences]
        self.spellings: dict[Phrase, str] = {}  # only those that the corpus agrees on
        self.names: set[Phrase] = set()
        self.holding: dict[str, list[int]] = defaultdict(list)  # a word's sentences
        # A pair is known if it is in a sentence, or would be with another name of the same list.
        self._pairs: set[tuple[str, str]] = set()
        self._opens: dict[str, set[str]] = defaultdict(set)  # the lists with a name that opens so
        self._closes: dict[str, set[str]] = defaultdict(set)
        self.following: dict[str, Counter[str]] = defaultdict(Counter)

        lists_of = self._learn_names(names)
        self._longest_name = max(map(len, self.names), default=0)
        seen: dict[str, set[str]] = defaultdict(set)
        for index, text in enumerate(self.sentences):
            words = self.language.words(text)
            self._learn_sentence(index, words, lists_of)
            for word in words[1:] if text == sentences[index] else ():
                seen[word.key].add(text[word.start : word.end])
        for key, forms in seen.items():
            if len(forms) == 1 and not key[0].isdigit():
                self.spellings.setdefault((key,), forms.pop())

    def _learn_names(self, names: Mapping[str, Sequence[str]]) -> dict[Phrase, set[str]]:
        lists_of: dict[Phrase, set[str]] = defaultdict(set)
        for list_name, values in names.items():
            for value in values:
                words = self.language.words(value)
                if not words:
                    continue
                phrase, kinds = tuple(w.key for w in words), [w.kind for w in words]
                self.names.add(phrase)
                if not value.isupper() or " " not in value:
                    self.spellings.setdefault(phrase, value[words[0].start : words[-1].end])
                lists_of[phrase].add(f"<{list_name}>")
                self._opens[kinds[0]].add(f"<{list_name}>")
                self._closes[kinds[-1]].add(f"<{list_name}>")
                self._pairs.update(pairwise(kinds))
                for word in words:
                    self.holding.setdefault(word.key, [])
        return lists_of

    def _learn_sentence(
        self, index: int, words: list[Word], lists_of: dict[Phrase, set[str]]
    ) -> None:
        for key in {word.key for word in words}:
            self.holding[key].append(index)
        for left, right in pairwise([EDGE, *(word.key for word in words), EDGE]):
            self.following[left][right] += 1
        kinds = [EDGE, *(word.kind for word in words), EDGE]
        as_left, as_right = [[kind] for kind in kinds], [[kind] for kind in kinds]
        for first, last, name in self.names_in(words):
            as_right[first + 1] += lists_of[name]
            as_left[last] += lists_of[name]
        for lefts, rights in zip(as_left, as_right[1:], strict=False):
            self._pairs.update((left, right) for left in lefts for right in rights)

    def names_in(self, words: Sequence[Word]) -> Iterator[tuple[int, int, Phrase]]:
        """Where each name starts and ends, longest first and without overlaps."""
        keys, first = tuple(word.key for word in words), 0
        while first < len(keys):
            ends = range(min(len(keys), first + self._longest_name), first, -1)
            last = next((end for end in ends if keys[first:end] in self.names), None)
            if last:
                yield first, last, keys[first:last]
            first = last or first + 1

    def knows(self, word: Word) -> bool:
        return word.kind == NUMBER or word.key in self.holding

    def allows(self, left: str, right: str) -> bool:
        """Whether two kinds of word occur side by side."""
        lefts, rights = (left, *self._closes.get(left, ())), (right, *self._opens.get(right, ()))
        return any((a, b) in self._pairs for a in lefts for b in rights)

    def joints(self, words: Sequence[Word]) -> list[bool]:
        """For the place before each word, and the one after the last, whether the pair is known."""
        return [self.allows(*pair) for pair in pairwise([EDGE, *(w.kind for w in words), EDGE])]

    def unknown_pairs(self, words: Sequence[Word], first: int, last: int, phrase: Phrase) -> int:
        """How many there would be with `phrase` in place of words `first` to `last` - 1."""
        new = [Word(key, 0, 0) for key in phrase]
        return self.joints([*words[:first], *new, *words[last:]]).count(False)

    def spelling(self, phrase: Phrase) -> str:
        return self.spellings.get(phrase) or self.language.joined(phrase)

    def respelled(self, text: str) -> str:
        """`text` with its names and words in the corpus's capitals."""
        words = self.language.words(text)
        spans: dict[tuple[int, int], Phrase] = {(i, i + 1): (w.key,) for i, w in enumerate(words)}
        for first, last, name in self.names_in(words):
            for index in range(first, last):
                del spans[index, index + 1]
            spans[first, last] = name
        for (first, last), phrase in sorted(spans.items(), reverse=True):
            start, end = words[first].start, words[last - 1].end
            spelling = self.spellings.get(phrase)
            opens_sentence = not text[:start].strip() or text[:start].rstrip()[-1] in ".?!"
            # A lower-case corpus says nothing about "I", initials or a sentence's capital.
            keeps_capital = opens_sentence or len(phrase[0].partition("'")[0]) == 1
            if spelling and not (keeps_capital and spelling.islower()) and phrase[0][0].isalpha():
                text = text[:start] + spelling + text[end:]
        return text
