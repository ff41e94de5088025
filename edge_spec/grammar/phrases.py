"""The reader of a word, or of a list of names of any size."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from edge_spec.grammar.readers import Cursor, Entry, Move, Reader, SortedKeys
from edge_spec.text.spoken import Speech, code_character, coded
from edge_spec.text.symbols import NUMBER

Form = tuple[str, Entry]  # a text, and what saying it stands for


class Phrases(Reader):
    """A cursor is the prefix of a key, and the symbols of a code word that are still to come."""

    start = "", ""

    def __init__(self, forms: Sequence[Form], speech: Speech) -> None:
        self.forms, self._speech = forms, speech
        self._words: dict[str, tuple[str, ...]] = {}

    def prepare(self) -> None:
        self._keys.span("")

    def moves(self, cursor: Cursor) -> Iterable[Move]:
        prefix, owed = cursor
        if owed:
            return [(owed[0], (prefix, owed[1:]))]
        moves, characters = [], []
        for symbol in self._keys.branches(prefix):
            if character := code_character(symbol):
                characters.append(character)
            else:
                moves.append((symbol, (prefix + symbol, "")))
        return [*moves, *self._code_moves(prefix, characters)] if characters else moves

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        forms = () if cursor[1] else self._by_key.get(cursor[0])
        return [entry for _, entry in forms] if forms else ()

    def endings(self, cursor: Cursor, most: int) -> Sequence[str]:
        if len(self.forms) <= most and cursor == self.start:
            return [text for text, _ in self.forms]
        prefix, owed = cursor
        span, key_of = self._keys.span(prefix), self._speech.alphabet.key
        if owed or not prefix or len(span) > 4 * most:
            return ()
        endings: dict[str, None] = {}
        for key in self._keys[span.start : span.stop]:
            text = self._by_key[key][0][0]
            if key != prefix:
                # What was heard may be another spelling of the text's start, so count from its end.
                rests = (text[cut:] for cut in range(1, len(text)))
                if rest := next((r for r in rests if key_of(r) == key[len(prefix) :]), None):
                    endings[rest] = None
        return list(endings) if len(endings) <= most else ()

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        prefix, owed = cursor
        if owed:
            return ()
        if prefix not in self._words:
            span = self._keys.span(prefix)
            keys = self._keys[span.start : span.stop]
            forms = (form for key in keys for form in self._by_key[key]) if prefix else self.forms
            words = (self._word_after(prefix, text) for text, _ in forms)
            self._words[prefix] = tuple(dict.fromkeys(filter(None, words)))
        return self._words[prefix]

    def example(self, choice: float) -> str:
        return self.forms[int(choice * len(self.forms))][0]

    def samples(self) -> Sequence[str]:
        return [text for text, _ in self.forms]

    def homonyms(self) -> Iterator[list[Form]]:
        """Groups of texts that are read alike."""
        return (forms for forms in self._by_key.values() if len(forms) > 1)

    @cached_property
    def _by_key(self) -> dict[str, list[Form]]:
        table: dict[str, list[Form]] = {}
        for form in self.forms:
            for key in self._speech.keys(form[0]):
                table.setdefault(key, []).append(form)
        table.pop("", None)
        return table

    @cached_property
    def _keys(self) -> SortedKeys:
        return SortedKeys(sorted(self._by_key))

    def _word_after(self, prefix: str, text: str) -> str | None:
        words = text.split()
        for index, word in enumerate(words):
            is_next = prefix in self._speech.keys(" ".join(words[:index])) if index else not prefix
            if is_next and self._speech.alphabet.key(word):  # a lone dash is not said
                return word
        return None

    def _code_moves(self, prefix: str, characters: list[str]) -> Iterator[Move]:
        last = code_character(prefix[-1:])
        words = [(dash, "") for dash in self._speech.dashes] if last else []
        for character in characters:
            if character.isdigit():
                words.append((NUMBER + character, character))
            if character.isalpha() or (last and last.isdigit()):
                words.append((character, character))
            if character == "0" and last:
                words.append(("o", character))
            words += self._speech.code_words[character]
        for word, code in words:
            longer = prefix + coded(code)
            if len(code) < 2 or self._keys.span(longer):
                yield word[0], (longer, word[1:])
