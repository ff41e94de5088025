"""The reader of a code that fits a pattern, such as `[A-Z]{2}-\\d{4}`, however it is said."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_letters, digits, punctuation
from typing import NamedTuple

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.readers import Cursor, Entry, Move, Reader
from edge_spec.text.spoken import Speech
from edge_spec.text.symbols import GAP, NUMBER

MOST_POSITIONS = 256  # characters in a pattern, with its repeats written out
_MOST_NESTING = 16
_CHARACTERS = ascii_letters[::-1] + digits + punctuation + " "  # capitals first
_ITEM = re.compile(r"\[(?![^]]*(?:--|&&|\|\||~~))(?:\\.|[^][\\])+]|\\[dw\W]|[^\\\[\]{}()|?*+.^$]")
_REPEAT = re.compile(r"\?|\{(\d{0,4})(,?)(\d{0,4})}")
_END = -1
_LONE = "\0"  # owed after a gap: a lower-case letter that is a word by itself
_BEGUN = "\1"  # and a symbol: the rest of any word that begins with that. Hundreds could be next


class _Position(NamedTuple):
    characters: str  # "" for a fork, which reads nothing
    following: tuple[int, ...]


_Part = str | list[list["_Part"]]  # a set of characters, or alternatives of sequences


class Code(Reader):
    """A cursor is the code so far, its position in the pattern, and the symbols still owed.

    A letter must be a capital, stand alone or have its NATO name, so a word is never a code.
    """

    def __init__(self, pattern: str, speech: Speech) -> None:
        self._pattern, self._speech = pattern, speech
        self._positions: list[_Position] = []
        parts, end = self._alternatives(self._pattern.removeprefix("^").removesuffix("$"), 0, 0)
        if end < len(self._pattern.removeprefix("^").removesuffix("$")):
            raise self._refusal("has a ')' too many")
        self.start = "", self._link(parts, _END), ""
        self._next = lru_cache(None)(self._following)
        self._words, self._after_dot = lru_cache(None)(self._said), lru_cache(None)(self._dots)

    def moves(self, cursor: Cursor) -> Iterator[Move]:
        code, position, owed = cursor
        if owed == _LONE:
            for first, own in self._words(position).items():
                if first.isupper():
                    yield from ((w.lower(), (code + text, after, GAP)) for w, text, after in own)
        elif owed.startswith(_BEGUN):
            for word, written, after in self._words(position)[owed[1]]:
                if word[1:]:
                    yield word[1], (code + written, after, word[2:])
        elif owed:
            yield owed[0], (code, position, owed[1:])
        elif words := self._words(position):
            yield GAP, (code, position, _LONE)
            for first, own in words.items():
                if not first.isdigit() or code[-1:].isdigit() or code[-1:] == ".":
                    yield from (
                        (w, (code + text, after, "")) for w, text, after in own if w == first
                    )
                    if len(own[-1][0]) > 1:
                        yield first, (code, position, _BEGUN + first)
            for dash in self._speech.dashes if code else ():
                yield dash[0], (code, position, dash[1:])
            for after in self._after_dot(position) if code else ():
                # The alphabet reads "A.1" as "A 0.1".
                marks = ".," if code[-1].isdigit() else [f"{NUMBER}0."]
                for dot in (*marks, *map(self._speech.alphabet.key, self._speech.points)):
                    yield dot[0], (code + ".", after, dot[1:])

    def entries(self, cursor: Cursor) -> Sequence[Entry]:
        code, position, owed = cursor
        ends = self._next(position).get("") if code and not owed else None
        return [Entry(code + ends[0][0], code + ends[0][0])] if ends else ()

    def forgotten(self, cursor: Cursor) -> Cursor:
        code, position, owed = cursor
        return (
            code and ("0" if code[-1].isdigit() else "." if code[-1] == "." else "A"),
            position,
            owed,
        )

    def words(self, cursor: Cursor) -> tuple[str, ...]:
        _, position, owed = cursor
        return self._speech.code_vocabulary if owed or self._words(position) else ()

    def example(self, choice: float) -> str:
        code, position = "", self.start[1]
        while (steps := self._next(position)).keys() - {""}:
            written, position = steps[max(steps)][0]
            code += written
        return code.upper()

    def _following(self, position: int) -> dict[str, list[tuple[str, int]]]:
        """By each letter or digit that may come next, and "" for the end: how the pattern writes
        it, with the punctuation before it, and the position after it."""
        steps: dict[str, dict[int, str]] = {}
        waiting, seen = [(position, "")], {position}
        for position, marks in waiting:
            if position == _END:
                steps[""] = {_END: marks}
                continue
            characters, following = self._positions[position]
            for character in filter(str.isalnum, characters):
                steps.setdefault(character.lower(), {}).setdefault(following[0], marks + character)
            if not characters.isalnum():
                mark = next((each for each in characters if not each.isalnum()), "")
                waiting += [(after, marks + mark) for after in following if after not in seen]
                seen.update(following)
        return {said: [(w, after) for after, w in ways.items()] for said, ways in steps.items()}

    def _dots(self, position: int) -> list[int]:
        """The position after each dot that may come next. A dot that is said must be there, since
        "1.23" is not "12.3"."""
        found, waiting = list[int](), [position]
        for at in (each for each in waiting if each != _END):  # it grows
            characters, following = self._positions[at]
            if "." in characters:
                found += following
            elif not characters:
                waiting += [after for after in following if after not in waiting]
        return found

    def _said(self, position: int) -> dict[str, list[tuple[str, str, int]]]:
        """By its first symbol, shortest first: each word that may come next, what it adds to the
        code, and the position after it."""
        said: dict[str, list[tuple[str, str, int]]] = {}
        for first in filter(None, self._next(position)):
            words = [(first.upper(), first), *self._speech.code_words[first]]
            if first.isdigit():
                words.append((NUMBER + first, first))
            if first == "0" and "o" not in self._next(position):
                words.append(("O", first))
            for word, characters in words:
                ways = [("", position)]
                for each in characters:
                    ways = [(w + x, b) for w, a in ways for x, b in self._next(a).get(each, ())]
                for written, after in dict.fromkeys(ways):
                    said.setdefault(word[0], []).append((word, written, after))
        return {first: sorted(own, key=lambda each: len(each[0])) for first, own in said.items()}

    def _alternatives(self, text: str, index: int, depth: int) -> tuple[_Part, int]:
        if depth > _MOST_NESTING:
            raise self._refusal(f"nests over {_MOST_NESTING} deep")
        options: list[list[_Part]] = [[]]
        while index < len(text) and text[index] != ")":
            if text[index] == "|":
                options.append([])
                index += 1
                continue
            part, index = self._item(text, index, depth)
            least = most = 1
            if repeat := _REPEAT.match(text, index):
                if repeat[0] != "?" and not (repeat[3] or (repeat[1] and not repeat[2])):
                    raise self._refusal("has a repeat with no upper bound")
                least, index = int(repeat[1] or 0), repeat.end()
                most = int(repeat[3] or repeat[1] or 1)
            if not least <= most <= MOST_POSITIONS:
                raise self._refusal(f"has a repeat that is empty or over {MOST_POSITIONS}")
            optional: list[_Part] = []
            for _ in range(most - least):  # nested, so that a code has one way through
                optional = [[[], [part, *optional]]]
            options[-1] += [part] * least + optional
        return options, index

    def _item(self, text: str, index: int, depth: int) -> tuple[_Part, int]:
        if text[index] == "(":
            inside = index + (3 if text.startswith("(?:", index) else 1)
            part, index = self._alternatives(text, inside, depth + 1)
            if index == len(text):
                raise self._refusal("lacks a ')'")
            return part, index + 1
        if text[index] == ".":  # itself, though a repeat shows that any character was meant
            if text.startswith("{", index + 1):
                raise self._refusal("repeats a dot, which stands for itself")
            return ".", index + 1
        item = _ITEM.match(text, index)
        try:
            characters = "".join(re.findall(item[0], _CHARACTERS)) if item else ""
        except re.error:
            characters = ""
        if not item or not characters:
            raise self._refusal(f"cannot be read from '{text[index : index + 8]}' on")
        return characters, item.end()

    def _link(self, part: _Part, after: int) -> int:
        """Thompson's construction, from the end backwards."""
        if len(self._positions) > 4 * MOST_POSITIONS:
            raise self._refusal(f"stands for over {MOST_POSITIONS} characters")
        if isinstance(part, str):
            self._positions.append(_Position(part, (after,)))
            return len(self._positions) - 1
        starts = []
        for sequence in part:
            starts.append(after)
            for item in reversed(sequence):
                starts[-1] = self._link(item, starts[-1])
        self._positions.append(_Position("", tuple(starts)))
        return len(self._positions) - 1

    def _refusal(self, cause: str) -> EdgeSpecError:
        return EdgeSpecError(
            f"The code pattern '{self._pattern[:80]}' {cause}. Write it with classes, ASCII "
            "literals, groups, '|' and bounded repeats, such as [A-Z]{2}-[0-9]{3,5}."
        )
