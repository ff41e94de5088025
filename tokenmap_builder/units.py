"""What each different word adds to the counts. It is worked out once, then applied with numpy.

A unit is a word, or several that read as one: a name, a number, a pattern's match. Its events are
the tokens of all its written forms, each with the context that the unit itself has built so far.
"""

import re
from array import array
from collections.abc import Mapping

from edge_spec.drafting.forms import Forms
from edge_spec.drafting.pieces import Pieces
from edge_spec.tokenmap import reading
from edge_spec.tokenmap.reading import FIRST_LIST, FIRST_OPENING, Place, Reader, Slots, symbol_of
from edge_spec.tokenmap.rows import ANY_NAME, OTHER, length_of
from edge_spec.whisper.tokenizer import Tokenizer

# Control characters, which cleaning removes from text, mark a unit's role.
FIRST = "\x01"  # opens a sentence
GLUED = "\x02"  # follows with no space
ENDING = "\x03"  # a final mark, then end-of-text
WILDCARD = "\x04"  # a template's wildcard, or a word too rare to work out
SOME_NUMBER = "\x05"  # a number too rare to work out
SPACE = "\x06"  # a space inside a pattern's match

Events = dict[tuple[int, int], float]  # (context, token): weight


class Units(dict[str, int]):
    """Each unit's index into the arrays, which grow as units are met."""

    def __init__(self, tokenizer: Tokenizer, forms: Forms, slots: Slots) -> None:
        self._forms, self._pieces, self._end = forms, Pieces(tokenizer), tokenizer.end
        self.reader = Reader(slots)
        self._short = {word: short for short, word in slots.aliases.items()}
        self._names = {
            name.casefold(): name for values in slots.names.values() for name in reversed(values)
        }
        self.texts: list[str] = []
        self.symbols, self.lengths = array("Q"), array("B")  # what a unit adds to the context
        self.first_word, self.last_word = array("I"), array("I")
        self.is_ending = array("B")
        self.starts = array("q", [0])  # of its events
        self.contexts, self.shifts = array("Q"), array("B")
        self.tokens, self.weights, self.after_number = array("H"), array("f"), array("B")

    def __missing__(self, key: str) -> int:
        text = key.lstrip(FIRST + GLUED).replace(f" {GLUED}", "").replace(SPACE, " ")
        words = self.reader.words(text)
        following_number: Events = {}
        if text.startswith(ENDING):
            symbols, words, events = reading.MARK, (), self._ending(text[1:])
        elif text in (WILDCARD, SOME_NUMBER):
            symbols = reading.WILDCARD if text == WILDCARD else reading.NUMBER
            words, events = (symbols,), {(0, OTHER): 1.0}
        else:
            first = key.startswith(FIRST)
            space = "" if key.lstrip(FIRST).startswith(GLUED) else " "
            forms = self._spellings(text, first, space)
            symbols, events = self._events(forms, 0)
            if FIRST_LIST <= symbols < FIRST_OPENING:
                # Half goes to the list, so that a name added later is expected here too.
                events = {key: weight if key[0] else weight / 2 for key, weight in events.items()}
                events[0, ANY_NAME + symbols - FIRST_LIST] = 0.5
            elif space and self._forms.english and text.isalpha() and symbols != reading.NUMBER:
                following_number = self._events(self._after_number(text), 0)[1]
        self._append(events, after_number=False)
        self._append({k: w for k, w in following_number.items() if k not in events}, True)
        self.starts.append(len(self.tokens))
        self.symbols.append(symbols)
        self.lengths.append(length_of(symbols))
        self.first_word.append(symbol_of(words[0]) if words else 0)
        self.last_word.append(symbol_of(words[-1]) if words else 0)
        self.is_ending.append(text.startswith(ENDING))
        self.texts.append(key)
        self[key] = len(self)
        return self[key]

    def name_events(self, name: str, list_index: int) -> Events:
        """A name on its own: how it begins, among its list's names, and how it goes on."""
        space = "" if re.match(f"[{reading.UNSPACED}]", name) else " "
        return self._events(self._spellings(name, False, space), FIRST_OPENING + list_index)[1]

    def _spellings(self, text: str, first: bool, space: str) -> dict[str, float]:
        spellings = self._forms.spellings(text, first)
        if name := self._names.get(text.casefold()):
            spellings.setdefault(name, 0.5)
        forms = {space + form: weight for form, weight in spellings.items()}
        return forms | {f" {text}": 0.25} if first and not space else forms

    def _after_number(self, word: str) -> dict[str, float]:
        """As in "12-ounce", "12 oz" and "50%"."""
        short = self._short.get(word)
        if short and not short.isalpha():
            return {short: 4.0 if short == "%" else 0.125}
        forms = {} if word.endswith("s") or len(word) < 4 else {f"-{word}": 0.25}
        return forms | {f" {short}": 0.25} if short else forms

    def _ending(self, mark: str) -> Events:
        events = self._events({mark: 1.0}, 0)[1]
        return events | {(reading.MARK, self._end): 1.0, (0, self._end): 0.0625}

    def _events(self, forms: Mapping[str, float], before: int) -> tuple[int, Events]:
        """The symbols of the first form, and the events of all."""
        events: Events = {}
        symbols = []
        for form, weight in forms.items():
            place, context = Place(before), before
            for token in self._forms.encode(form):
                events[context, token] = max(weight, events.get((context, token), 0.0))
                place = self.reader.step(place, self._pieces[token])
                context = self.reader.context(place)
            symbols.append(context)
        return symbols[0] if symbols else 0, events

    def _append(self, events: Events, after_number: bool) -> None:
        for (context, token), weight in events.items():
            self.contexts.append(context)
            self.shifts.append(16 * length_of(context))
            self.tokens.append(token)
            self.weights.append(weight)
            self.after_number.append(after_number)
