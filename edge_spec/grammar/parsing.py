"""The meaning of a text, once the automaton has named the sentences that it fits."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, product
from string import ascii_letters
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from edge_spec.grammar.automaton import Automaton
from edge_spec.grammar.budget import Budget
from edge_spec.grammar.clock import JOINED, Hour, Minute, is_time
from edge_spec.grammar.codes import Code
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import (
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Term,
    Value,
)
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.ranges import Range
from edge_spec.grammar.readers import ANY, DICTATION, Entry, Reader, Wildcard
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.results import Intent
from edge_spec.text.symbols import GAP, RATE, Scanned, plain

MISSING = "…"  # the slot and the text of a value that is missing: see missing_slots.py
_MOST_WAYS = 32  # to read one stretch of text as one part
_AFTER_DICTATION = " \t\n,;:-–—，、"
# Whisper begins one at a pause too. A command that is to run later should not have that.
_NEW_SENTENCE = re.compile(r"(^|[.!?]+ )([A-Z])(?=[a-z])")
_AROUND_WORDS = ' \t\n.,;:!?¿¡…"“”„«»-–—。，、！？'


class Piece(NamedTuple):
    written: str  # as the templates spell it
    spelled: str  # what the text would hold here, if it were spelled as they are
    slot: str | None = None
    entry: Entry = Entry(None)
    reader: Reader | None = None
    skipped: str = ""  # a skip word, as the templates spell it


class Meaning(NamedTuple):
    intent: Intent
    text: str  # as the templates spell it
    pieces: tuple[Piece, ...]
    slips: int  # how far the heard spelling is from the templates'
    rank: tuple[int, ...]  # as hassil ranks results, lowest first

    @property
    def wildcards(self) -> list[Piece]:
        return [piece for piece in self.pieces if isinstance(piece.reader, Wildcard)]

    @property
    def dictated(self) -> str:
        return next((piece.written for piece in self.pieces if piece.reader is DICTATION), "")

    @property
    def ends_in_dictation(self) -> bool:
        return [piece.reader for piece in self.pieces if piece.reader][-1:] == [DICTATION]

    @property
    def has_code(self) -> bool:
        return any(isinstance(piece.reader, Code) for piece in self.pieces)


Ways = dict[int, list[tuple[Piece, ...]]]  # by the symbol after their last


def meanings(
    heard: Scanned,
    sentences: Iterable[Sentence],
    automaton: Automaton,
    spoken: bool,
    budget: Budget,
) -> list[Meaning]:
    """The best meaning, followed by any other that fits the text exactly as well."""
    parser = _Parser(heard, automaton, _unspaced if spoken else plain, budget)
    found = [meaning for sentence in sentences for meaning in parser.sentence(sentence)]
    first = min((each.rank[0] for each in found), default=0)
    found, fewest = [each for each in found if each.rank[0] == first], dict[int, int]()
    for each in sorted(found, key=lambda each: each.slips):
        fewest.setdefault(len(each.wildcards), each.slips)
    # Spelling settles only what nothing else does, and never in favour of a wildcard.
    found = [each for each in found if each.slips == fewest[len(each.wildcards)]]
    found.sort(key=lambda each: (each.rank, each.intent.name, each.text.count("-")))
    tied: list[Meaning] = []
    for each in found:
        if each.rank == found[0].rank and all(each.intent != other.intent for other in tied):
            tied.append(each)
    return tied


class _Parser:
    def __init__(
        self, heard: Scanned, automaton: Automaton, spelling: Callable[[str], str], budget: Budget
    ) -> None:
        self._budget = budget
        self._heard, self._spelling, self._spelled = heard, spelling, spelling(heard.text)
        self._skips, self._moves, self._notes = automaton.skips, automaton.moves, automaton.notes
        self._rates = len(RATE.findall(heard.text))
        # The moves that each symbol takes, and none at the end.
        self._keys = [(s, s.lower(), ANY) if s.isupper() else (s, ANY) for s in heard.symbols] + [
            ()
        ]
        self._known: dict[tuple[object, int], Ways] = {}

    def sentence(self, sentence: Sentence) -> Iterator[Meaning]:
        for end, ways in self._read(sentence.expression, 0).items():
            for skipped in self._skip(end).get(len(self._heard.symbols), ()):
                yield from filter(None, (self._meaning(sentence, way + skipped) for way in ways))

    def _meaning(self, sentence: Sentence, pieces: tuple[Piece, ...]) -> Meaning | None:
        context = {k: v for piece in pieces for k, v in (piece.entry.context or {}).items()}
        implied = sentence.conditions.slots(context)
        if implied is None or _has_stray_minute(pieces):
            return None
        spelled = "".join(piece.spelled for piece in pieces)
        if spelled.count("/") < self._rates:
            return None
        has_supplied = any(
            piece.written and not piece.spelled and not piece.slot for piece in pieces
        )
        if has_supplied and all(piece.slot != MISSING for piece in pieces):
            return None
        filled = {piece.slot: piece for piece in pieces if piece.slot and piece.slot[0] != "@"}
        slots = {slot: piece.entry.value for slot, piece in filled.items()}
        slots |= {k: v for k, v in {**implied, **sentence.slots}.items() if k not in slots}
        for slot, value in slots.items():
            is_reading = slot in filled and isinstance(filled[slot].reader, Range)
            if isinstance(value, float) and value.is_integer() and not is_reading:
                slots[slot] = int(value)
        wild = [len(piece.written) for piece in pieces if isinstance(piece.reader, Wildcard)]
        name = filled.get("name")
        rank = (
            sentence.precedence,
            -len(name.written) if name and not isinstance(name.reader, Wildcard) else 0,
            len(wild),
            sum(piece.entry.liberty for piece in pieces),
            # "Forty-four" is 44 before it is 404.
            sum(len(piece.written) for piece in pieces if isinstance(piece.reader, Code)),
            -sum(len(piece.written.strip()) for piece in pieces if piece.reader and not piece.slot),
            sum(wild),
        )
        slips = Levenshtein.distance(self._spelled, self._spelling(spelled))
        # Home Assistant gets its skip words, since a trigger that we do not know may need them.
        # Next to a wildcard, it would take them for a part of that.
        text = _written(pieces, with_skipped=sentence.built_in and not wild)
        return Meaning(Intent(sentence.intent, slots), text, pieces, slips, rank)

    def _read(self, part: Expression, start: int) -> Ways:
        ways = self._known.get((part, start))
        if ways is None:
            self._budget.spend(1)
            ways = self._known[part, start] = _READERS[type(part)](self, part, start)
        return ways

    def _blank(self, part: Blank, start: int) -> Ways:
        return {start: [_unsaid(part.text)]}

    def _term(self, part: Term, start: int) -> Ways:
        ways: Ways = {}
        for begin, (skipped, *_) in self._skip(start).items():
            for end, entry in self._entries(part.reader, begin):
                if end > begin + 1 or not self._is_buried_symbol(part.reader, entry, begin):
                    self._note(ways, end, (*skipped, self._piece(part, entry, begin, end)))
        return ways

    def _choice(self, part: Choice, start: int) -> Ways:
        heard = "".join([self._heard.symbols[at : at + 1] for at in self._skip(start)]).lower()
        if (options := self._notes.get((part, heard))) is None:
            firsts = ((item, self._firsts(item)) for item in part.items)
            options = [i for i, own in firsts if i.nullable or not own.isdisjoint([ANY, *heard])]
            self._notes[part, heard] = options
        found = [ways for item in options if (ways := self._read(item, start))]
        if len(found) == 1:
            return found[0]
        ways = {}
        for end, way in chain.from_iterable(map(_each, found)):
            self._note(ways, end, way)
        return ways

    def _series(self, part: Series, start: int) -> Ways:
        reached: Ways = {start: [()]}
        for item in part.items:
            before, reached = reached, {}
            self._budget.spend(len(before))
            for middle, openings in before.items():
                if type(item) is Blank:
                    reached[middle] = [way + _unsaid(item.text) for way in openings]
                    continue
                for way, (end, endings) in product(openings, self._read(item, middle).items()):
                    for more in endings:
                        self._note(reached, end, way + more)
            if not reached:
                break
        return reached

    def _permutation(self, part: Permutation, start: int) -> Ways:
        return self._read(part.opened, start)

    def _value(self, part: Value, start: int) -> Ways:
        ways: Ways = {}
        for end, way in _each(self._read(part.inner, start)):
            written, entry = _written(way), part.entry
            entry = entry._replace(value=written) if entry.value is None else entry
            inner = (p._replace(written="", spelled="") for p in way if p.slot)
            piece = Piece(written, "".join(p.spelled for p in way), part.slot, entry)
            self._note(ways, end, (*inner, piece))
        return ways

    def _is_buried_symbol(self, reader: Reader, entry: Entry, at: int) -> bool:
        """One letter stands for a word only by itself, so that "ms" is not "meter[s]"."""
        symbols, gaps = self._heard.symbols, self._heard.gaps
        if not isinstance(reader, Phrases) or symbols[at] not in ascii_letters:
            return False
        sides = (at, symbols[at - 1]), (at + 1, symbols[at + 1 : at + 2])
        is_joined = any(edge not in gaps and other.isalpha() for edge, other in sides)
        return is_joined and len(plain(entry.written or "")) > 1

    def _note(self, ways: Ways, end: int, way: tuple[Piece, ...]) -> None:
        if not (group := ways.get(end)):
            ways[end] = [way]
            return
        self._budget.spend(1 + len(group) / 8)
        if way not in group:
            group.append(way)
            if len(group) > _MOST_WAYS:
                group.remove(max(reversed(group), key=_wild_length))

    def _firsts(self, part: Expression) -> set[str]:
        """The symbols that a part can begin with. It spares trying most of a choice's options."""
        if part not in self._notes:
            firsts = set()
            if isinstance(part, Term):
                symbols = self._moves(part.reader, part.reader.start)
                firsts = {ANY if symbol == GAP else symbol.lower() for symbol in symbols}
            for item in [part.inner] if isinstance(part, Value) else getattr(part, "items", ()):
                firsts |= self._firsts(item)
                if isinstance(part, Series) and not item.nullable:
                    break
            self._notes[part] = firsts
        return self._notes[part]

    def _piece(self, term: Term, entry: Entry, start: int, end: int) -> Piece:
        heard = self._text(start, end)
        if entry.written is None:
            heard = heard.rstrip(_AFTER_DICTATION if term.reader is DICTATION else _AROUND_WORDS)
            if term.slot == DELAYED_COMMAND and self._spelling is _unspaced:
                heard = _NEW_SENTENCE.sub(lambda m: " " * bool(m[1]) + m[2].lower(), heard)
            return Piece(heard, heard, term.slot, Entry(heard, heard), term.reader)
        spelled = entry.written if isinstance(term.reader, Phrases) else heard.rstrip()
        return Piece(entry.written, spelled, term.slot, entry, term.reader)

    def _skip(self, start: int) -> Ways:
        """Where the text goes on after any number of skip words."""
        if (None, start) not in self._known:
            ways = self._known[None, start] = {start: [()]}
            waiting = [start] if self._skips else []
            for begin in waiting:
                for end, entry in self._entries(self._skips, begin) if self._skips else ():
                    if end not in ways:
                        words = "".join(piece.skipped for piece in ways[begin][0])
                        heard = f" {self._text(start, end)} "
                        ways[end] = [(Piece("", heard, skipped=f" {words} {entry.written} "),)]
                        waiting.append(end)
        return self._known[None, start]

    def _entries(self, reader: Reader, start: int) -> list[tuple[int, Entry]]:
        moves, gaps, found = self._moves, self._heard.gaps, list[tuple[int, Entry]]()
        cursors = [reader.start]
        for index in range(start, len(self._keys)):
            keys, reached = self._keys[index], []
            for cursor in cursors:  # it grows
                own = moves(reader, cursor)
                if GAP in own and index in gaps:
                    cursors += [each for each in own[GAP] if each not in cursors]
                if index > start and (entries := reader.entries(cursor)):
                    found += [(index, entry) for entry in entries]
                for key in keys:
                    if key in own:
                        reached += own[key]
            if not reached:
                break
            cursors = list(dict.fromkeys(reached)) if reached[1:] else reached
        return found

    def _text(self, start: int, end: int) -> str:
        return self._heard.text[self._heard.offsets[start] : self._heard.offsets[end]]


_READERS: dict[type, Callable[[_Parser, Any, int], Ways]] = {
    Blank: _Parser._blank,
    Term: _Parser._term,
    Choice: _Parser._choice,
    Series: _Parser._series,
    Permutation: _Parser._permutation,
    Value: _Parser._value,
}


@lru_cache(256)
def _unsaid(text: str) -> tuple[Piece]:
    """A space, a mark, or a word that may go unsaid beside a missing slot."""
    return (Piece(text, "" if any(map(str.isalnum, text)) else text),)


def _has_stray_minute(pieces: tuple[Piece, ...]) -> bool:
    """The automaton lets a minute's own forms follow anything, and any number follow an hour."""
    before, marks = Piece("", ""), ""
    for piece in pieces:
        if not piece.reader:
            marks += "" if piece.skipped else piece.written
            continue
        after_hour = isinstance(before.reader, Hour)
        if piece.entry.liberty == JOINED:
            if not after_hour or before.entry.liberty:
                return True
        # A template with a word or a mark of its own between them says what the numbers are.
        elif after_hour and isinstance(piece.reader, Minute) and not marks.strip(" :."):
            is_plain = is_time(before.spelled, piece.spelled, piece.entry.value)
            if before.entry.liberty or not is_plain:
                return True
        before, marks = piece, ""
    return False


def _unspaced(text: str) -> str:
    """Nobody hears where a compound is written apart, so in speech that settles nothing."""
    return plain(text).replace(" ", "")


def _each(ways: Ways) -> Iterator[tuple[int, tuple[Piece, ...]]]:
    return ((end, way) for end, group in ways.items() for way in group)


def _wild_length(way: tuple[Piece, ...]) -> int:
    return sum(len(piece.written) for piece in way if isinstance(piece.reader, Wildcard))


def _written(pieces: Iterable[Piece], with_skipped: bool = False) -> str:
    return " ".join("".join(p.written + p.skipped * with_skipped for p in pieces).split())
