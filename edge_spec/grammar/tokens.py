"""A grammar in Whisper's tokens: which may follow a text, and which are likely to."""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from edge_spec.drafting.draft import ROOT, Draft, Limits
from edge_spec.drafting.pieces import Pieces
from edge_spec.grammar.automaton import Automaton, State
from edge_spec.grammar.foresight import END, continuations
from edge_spec.grammar.readers import ANY, Cursor, Reader, SortedKeys
from edge_spec.text.symbols import GAP, NUMBER, Alphabet
from edge_spec.text.words import capitalised
from edge_spec.whisper.tokenizer import Tokenizer

_WORD = re.compile(r" ?[^ ]+")
_MOST_MASK_STEPS = 300  # the tokens that reach further are left to the model's own candidates
_PUNCTUATION = ".,?!- 。"
_TOKENS_PER_PASS = 1.6  # as for a map's drafts
_SHARING = 3  # unlikely texts that may begin with the same tokens, and so make those likely
_DRAFT_WEIGHT, _TOKENS_PER_THREAD = 20, 40  # for the automaton's count of its memory


class Place(NamedTuple):
    """Where a text has come to."""

    state: State
    before: str = GAP  # see Alphabet.scan
    unfinished: bytes = b""  # the first bytes of a character


class Spelling:
    """A tokenizer's pieces in one alphabet. It knows no grammar, so all of them share it."""

    def __init__(self, tokenizer: Tokenizer, alphabet: Alphabet) -> None:
        self.tokenizer, self.alphabet, self.pieces = tokenizer, alphabet, Pieces(tokenizer)
        self.scan = lru_cache(1 << 15)(self._scan)
        self._encode = lru_cache(1 << 12)(tokenizer.encode)

    def encode(self, text: str) -> list[int]:
        return [token for word in _WORD.findall(text) for token in self._encode(word)]

    def after(self, place: Place, token: int, wildcards: bool = True) -> Place | None:
        scanned = self.scan(token, place.before, place.unfinished)
        state = scanned and place.state.after(scanned[0], wildcards)
        return Place(state, scanned[1], scanned[2]) if scanned and state else None

    def mask(self, place: Place) -> np.ndarray:
        """The tokens that may follow and stay within one word or slot, and the punctuation."""
        state = place.state.after(GAP) or place.state
        automaton = state.automaton
        if (self, "mask") not in state.notes:
            found = {self.tokenizer.end, *(self._encode(mark)[0] for mark in _PUNCTUATION)}
            for reader, cursor, _, _ in state.readers():
                if (key := (self, reader, cursor)) not in automaton.notes:
                    automaton.notes[key] = self._within(automaton, reader, cursor)
                found.update(automaton.notes[key])
            state.notes[self, "mask"] = np.array(sorted(found), np.int32)
            automaton.size += len(found) // _TOKENS_PER_THREAD
        return state.notes[self, "mask"]

    def draft(self, place: Place, first: bool, limits: Limits) -> Draft:
        stopped = place.before[1:] == "."
        key = self, first, stopped, limits
        if key not in place.state.notes:
            place.state.notes[key] = self._draft(place.state, first, stopped, limits)
            place.state.automaton.size += _DRAFT_WEIGHT
        return Draft() if place.unfinished else place.state.notes[key]

    @cached_property
    def vocabulary(self) -> tuple[SortedKeys, dict[str, list[int]]]:
        """The tokens by their letters and digits alone."""
        tokens: dict[str, list[int]] = {}
        for token in range(self.tokenizer.end):
            symbols = self.pieces[token].decode(errors="replace").translate(self.alphabet)
            tokens.setdefault(symbols.replace(GAP, "").lower(), []).append(token)
        del tokens[""]
        return SortedKeys(sorted(tokens)), tokens

    def _within(self, automaton: Automaton, reader: Reader, cursor: Cursor) -> list[int]:
        """By walking the vocabulary beside the reader."""
        (keys, tokens), found = self.vocabulary, list[int]()
        waiting = [("", cursor)]
        for prefix, reached in waiting:  # it grows
            for symbol, moved in automaton.moves(reader, reached).items():
                key = prefix + symbol.lower().strip(NUMBER)
                found += (exact := tokens.get(key, ()))
                if not (prefix or exact or symbol.isascii()):  # it begins with a token of bytes
                    found += [self._encode(space + symbol)[0] for space in ("", " ")]
                go_on = symbol not in (ANY, GAP) and len(waiting) < _MOST_MASK_STEPS
                if go_on and len(keys.span(key)) > bool(exact):
                    waiting += [(key, reader.forgotten(each)) for each in moved]
        automaton.size += 1 + len(found) // _TOKENS_PER_THREAD
        return list(set(found))

    def _scan(self, token: int, before: str, unfinished: bytes) -> tuple[str, str, bytes] | None:
        piece = unfinished + self.pieces[token]
        try:
            text, used = codecs.utf_8_decode(piece, "strict", False)
        except UnicodeDecodeError:
            return None
        return *self.alphabet.scan(text, before), piece[used:]

    def _draft(self, state: State, first: bool, stopped: bool, limits: Limits) -> Draft:
        end = self.tokenizer.end
        if stopped and (closed := state.after(GAP)) and closed.ends:
            return Draft.chain([end])
        floor = limits.row_cost * _TOKENS_PER_PASS
        chances: dict[tuple[int, ...], float] = defaultdict(float)
        for text, chance in sorted(continuations(state, floor / _SHARING).items()):
            written = " " + capitalised(text.lstrip()) if first else text
            tokens = self.encode(written.replace(END, ".")) + [end] * text.endswith(END)
            for length in range(1, min(len(tokens), limits.depth) + 1):
                chances[tuple(tokens[:length])] += chance
        likely = sorted((-p, len(text), text) for text, p in chances.items() if p > floor)
        nodes = {(): ROOT} | {text: i for i, (_, _, text) in enumerate(likely[: limits.nodes])}
        texts = list(nodes)[1:]
        return Draft(tuple(text[-1] for text in texts), tuple(nodes[text[:-1]] for text in texts))


class GrammarDrafter:
    """Drafts for any text that has kept to the grammar so far. It serves one stretch of audio."""

    def __init__(self, spelling: Spelling, start: State) -> None:
        self._spelling = spelling
        self._places: dict[tuple[int, ...], Place | None] = {(): Place(start)}

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        place = self._place(tuple(text))
        if place is None:
            return Draft()
        return self._spelling.draft(place, not text, limits._replace(astray=False))

    def allows(self, text: Sequence[int], token: int) -> bool:
        """Whether the token goes on with a listed word."""
        place = self._place(tuple(text))
        return bool(place and self._spelling.after(place, token, wildcards=False))

    def _place(self, text: tuple[int, ...]) -> Place | None:
        if text not in self._places:
            before = self._place(text[:-1])
            self._places[text] = before and self._spelling.after(before, text[-1])
        return self._places[text]
