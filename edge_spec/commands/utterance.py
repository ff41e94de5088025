"""The utterance grammar: `[wake] filler* command (joiner command)* filler*`, in which a command may
have a repeated start or a repair.

It reads the free text, and says which words are a command's. So no search can invent a filler or a
joiner to explain a "don't" away. Every word lies on the path, and the audio is never cut.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from edge_spec.commands.repairs import Repair, repair_of
from edge_spec.grammar.parsing import Meaning
from edge_spec.text import phonemes
from edge_spec.text.dialogue_words import dialogue_words, ends_in_a_denial
from edge_spec.text.lexicon import lexicon
from edge_spec.text.sounds import sounds
from edge_spec.text.spoken import Speech, speech

STOCK_PHRASES = "okay nabu", "hey jarvis", "hey mycroft", "hey rhasspy", "alexa"  # Home Assistant's
# Stated limits, in words. A longer text can only be one command.
_MOST_WORDS, _LONGEST_MARK, _LONGEST_REPEAT = 40, 5, 3
NEAR_A_PHRASE = 1  # sounds, by which a wake phrase may be written otherwise
_FALSE_START = 2  # sounds, as in "tuh, turn"


class Clause(NamedTuple):
    """One command's words, by their places in the free text."""

    words: tuple[int, ...]  # in the command's own order
    constructions: frozenset[str] = frozenset()  # each is a feature of the verdict
    marks: tuple[int, ...] = ()  # fillers, joiners and words that announce a repair
    others: tuple[int, ...] = ()  # the words of the utterance's other commands
    phrase: tuple[str, int] = "", 0  # a leading wake phrase, and how many words it has
    may_deny: bool = False  # its repair could also deny a value

    def without(self, dropped: Sequence[int], construction: str) -> "Clause":
        if not dropped:
            return self
        return self._replace(
            words=tuple(each for each in self.words if each not in dropped),
            constructions=self.constructions | {construction},
            marks=(*self.marks, *dropped) if construction == "filler" else self.marks,
        )


class Paths(NamedTuple):
    whole: list[Clause]  # the ways to read it as one command
    parts: list[Clause]  # as several, if it can be


class Utterance:
    def __init__(
        self, words: Sequence[str], spoken: Speech, parse: Callable[[str], list[Meaning]]
    ) -> None:
        """Each word has its leading space and its punctuation."""
        self._words, self._speech, self._parse = words, spoken, parse
        self._keys = list(map(spoken.alphabet.key, words))

    def paths(self, phrases: Sequence[str] = (), called: str | None = None) -> Paths:
        """`phrases` may open it. The phrase `called` is known to, however it was written."""
        plain = Clause(tuple(range(len(self._words))))
        if not called and self._is_listed(plain.words):
            return Paths([plain], [])
        clause = self._after_a_phrase(plain, phrases, called)
        trimmed = list(self._trimmings(clause))
        whole = self._readings(trimmed)
        is_long = len(self._words) > _MOST_WORDS
        if is_long or self._is_listed(whole[0].words) or self._is_dictation(whole[0].words):
            return Paths(whole, [])
        has_wildcard = bool(self._meanings(whole[0].words))
        if not has_wildcard and (repaired := self._repaired(whole[-1])):
            return Paths([repaired], [])
        return Paths(whole, self._parts(trimmed[-1], strictly=has_wildcard))

    def _meanings(self, words: Sequence[int]) -> list[Meaning]:
        return self._parse("".join(self._words[each] for each in words).strip())

    def _is_listed(self, words: Sequence[int]) -> bool:
        """A wildcard may have taken in a wake phrase or a second command."""
        return bool(found := self._meanings(words)) and not found[0].wildcards

    def _is_dictation(self, words: Sequence[int]) -> bool:
        """A command among dictated words is not to be run."""
        return any(each.dictated for each in self._meanings(words))

    def _readings(self, trimmed: list[Clause]) -> list[Clause]:
        """The sentence that passes over the fewest words. If none is, the longest and shortest."""
        fluent = trimmed if len(self._words) > _MOST_WORDS else list(map(self._fluent, trimmed))
        exact = next((each for each in (*trimmed, *fluent) if self._meanings(each.words)), None)
        return [exact] if exact else list(dict.fromkeys([trimmed[0], fluent[-1]]))

    def _after_a_phrase(self, clause: Clause, phrases: Sequence[str], called: str | None) -> Clause:
        for phrase in [called] if called else (*phrases, *STOCK_PHRASES):
            distance, count = opening_words(phrase, self._words)
            is_near = count and distance <= NEAR_A_PHRASE
            if called or (is_near and _is_said_like(phrase, "".join(self._words[:count]))):
                wake = frozenset({"wake"})
                return Clause(clause.words[count:], wake, phrase=(phrase, count))
        return clause

    def _trimmings(self, clause: Clause) -> Iterator[Clause]:
        """With ever more fillers taken off its ends. At least one word is left."""
        words, own = clause.words, _keys_of(self._speech.language)
        starts, ends = [0], [len(words)]
        while length := self._mark_at(words[starts[-1] : -1], own["opening"] | own["anywhere"]):
            starts.append(starts[-1] + length)
        closing = own["closing"] | own["anywhere"]
        while length := self._mark_at(words[starts[-1] + 1 : ends[-1]], closing, at_end=True):
            ends.append(ends[-1] - length)
        for start, end in sorted(((a, b) for a in starts for b in ends), key=lambda e: e[0] - e[1]):
            yield clause.without(words[:start] + words[end:], "filler")

    def _fluent(self, clause: Clause) -> Clause:
        """Without the fillers inside it, and without starts that are said again."""
        inside = self._marks(clause.words, "anywhere")
        clause = clause.without([word for mark in inside for word in mark], "filler")
        while repeated := next(self._repeats(clause.words), None):
            clause = clause.without(repeated, "repeat")
        return clause

    def _repeats(self, words: Sequence[int]) -> Iterator[Sequence[int]]:
        """The last word of each may be broken off."""
        for start in reversed(range(len(words) - 1)):
            for middle in range(start + 1, min(start + _LONGEST_REPEAT + 1, len(words))):
                first, again = words[start:middle], words[middle : 2 * middle - start]
                keys = [[self._keys[each] for each in own[:-1]] for own in (first, again)]
                if keys[0] == keys[1] and self._begins(first[-1], again[-1]):
                    yield first

    def _begins(self, part: int, word: int) -> bool:
        start, whole = self._keys[part], self._keys[word]
        if not start or ends_in_a_denial(self._words[part]):
            return False
        if any(map(str.isdigit, start + whole)):  # "twenty twenty" is no stammer
            usual = lexicon(self._speech.language, phonemes=False).usual
            start, whole = usual(self._words[part]), usual(self._words[word])
            return start != whole and whole.startswith(start)
        heard, meant = sounds(start, self._speech), sounds(whole, self._speech)
        return whole.startswith(start) or (
            0 < len(heard) <= _FALSE_START
            and self._words[part].endswith((",", "-", "."))
            and meant.startswith(heard[0])
            and start[0] == whole[0]
        )

    def _repaired(self, clause: Clause) -> Clause | None:
        marks = list(self._marks(clause.words, "correcting"))
        found: Repair | None = repair_of(clause.words, marks, self._words, self._meanings)
        return found and clause._replace(
            words=found.words,
            constructions=clause.constructions | {"repair"},
            marks=(*clause.marks, *found.marks),
            may_deny=found.may_deny,
        )

    def _parts(self, clause: Clause, strictly: bool) -> list[Clause]:
        """Two or more, or none. Some may be misheard, unless `strictly`."""
        words = clause.words
        joints = {words.index(mark[0]): mark for mark in self._marks(words, "joining")}
        stops = (n for n, w in enumerate(words[:-1], 1) if self._words[w].endswith((".", "。")))
        parts, marks, start = list[Clause](), clause.marks, 0

        def part(first: int, end: int) -> Clause:
            trimmed = self._trimmings(clause._replace(words=words[first:end]))
            return self._readings(list(trimmed))[-1]

        for at, joint in sorted((dict.fromkeys(stops, ()) | joints).items()):
            first, rest = part(start, at), part(at + len(joint), len(words))
            if self._is_dictation(first.words):
                break
            if at > start and (self._is_listed(first.words) or self._is_listed(rest.words)):
                parts, marks, start = [*parts, first], (*marks, *joint), at + len(joint)
        parts = [*parts, part(start, len(words))] if parts else []
        correcting = _keys_of(self._speech.language)["correcting"]
        if any(self._mark_at(each.words, correcting) for each in parts[1:]):
            return []  # it takes back what came before
        if strictly and not all(self._meanings(each.words) for each in parts):
            return []
        return [
            each._replace(
                constructions=each.constructions | {"conjunction"},
                marks=(*marks, *each.marks[len(clause.marks) :]),
                others=tuple(word for other in parts if other is not each for word in other.words),
            )
            for each in parts
        ]

    def _marks(self, words: Sequence[int], kind: str) -> Iterator[Sequence[int]]:
        """Between other words."""
        at, keys = 1, _keys_of(self._speech.language)[kind]
        while at < len(words):
            if length := self._mark_at(words[at:-1], keys):
                yield words[at : at + length]
            at += length or 1

    def _mark_at(self, words: Sequence[int], keys: frozenset[str], at_end: bool = False) -> int:
        """The length of the longest one that these words begin with, or end with."""
        for length in range(min(len(words), _LONGEST_MARK), 0, -1):
            own = words[-length:] if at_end else words[:length]
            if "".join(self._keys[each] for each in own) in keys:
                return length
        return 0


def opening_words(phrase: str, words: Sequence[str]) -> tuple[int, int]:
    """By how many sounds the likest first words differ from a wake phrase, and their number."""
    english = speech("en")
    own = sounds(english.alphabet.key(phrase), english)
    starts = [""]
    for start in accumulate(words[: phrase.count(" ") + 3]):
        if ends_in_a_denial(start) and not ends_in_a_denial(phrase):
            break
        starts.append(sounds(english.alphabet.key(start), english))
    return min((Levenshtein.distance(own, start), count) for count, start in enumerate(starts))


def _is_said_like(phrase: str, words: str) -> bool:
    """By rough sounds alone, "close" would be "Alexa"."""
    own, heard = map(lexicon("en").usual, (phrase, words))
    return phonemes.distance(own, heard) <= len(own) / 3


@cache
def _keys_of(language: str) -> dict[str, frozenset[str]]:
    key = speech(language).alphabet.key
    return {k: frozenset(map(key, own)) for k, own in dialogue_words(language)._asdict().items()}
