"""From a general head's output to Whisper's tokens: the likeliest words, as the model writes them.

Whisper's vocabulary serves as the dictionary. Its tokens are in order of frequency, so an id also
tells how common a word is, and whether the model writes it with a capital.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise
from operator import mul
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from edge_spec.drafting.habits import Step
from edge_spec.drafting.odds import odds
from edge_spec.drafting.sequence import Guess
from edge_spec.drafting.symbol_search import Aligner, Graph, SymbolSearch
from edge_spec.kernels.team import Team
from edge_spec.storage import checksum_of, loaded
from edge_spec.text.letters import APOSTROPHE, LETTERS, SPACE
from edge_spec.text.numbers import spellings
from edge_spec.text.words import capitalised
from edge_spec.whisper.tokenizer import Tokenizer

_GRAPH = 2  # raise this whenever the same tokenizer would give another graph
_MARGIN = 10  # nats
# In nats. By Zipf's law a word costs the logarithm of its rank. Any other is spelled letter by
# letter, at a price.
_PER_LOG_RANK, _COMMONEST, _OTHER_WORD, _OTHER_LETTER = 0.6, 250, 10.0, 1.5
_AFTER_A_NUMBER = 0.6  # a unit may get a hyphen or an abbreviation
_USUAL_GAP, _LONG_PAUSE = 5, 25  # frames between two words
_WORTH_A_LOOK = 0.15  # the chance of a comma
KINDS = "word", "comma"  # of the fitted odds
_ENDINGS = ("s", "t", "d", "m", "ll", "re", "ve")  # after an apostrophe
_WORD = re.compile(r"Ġ([A-Za-z][a-z]+|[aI])")
_SMALL = 10  # the model writes a number up to this either way


class Word(NamedTuple):
    text: str
    trust: float  # the chance that the model writes it too
    comma: float = 0.0  # and that it first writes a comma


class Signs(NamedTuple):
    """What those chances are fitted on."""

    bias: float
    doubt: float  # the head's, in all the word's frames
    overruled: float  # by how much other letters fit those better
    pause: float  # before it
    short_pause: float
    rarity: float
    is_unlisted: float  # in the vocabulary
    shortness: float


class Speller:
    def __init__(self, tokenizer: Tokenizer, team: Team | None = None) -> None:
        """Without threads it writes words, but finds none."""
        self._tokenizer, self._written = tokenizer, lru_cache(1 << 12)(self._usual_form)
        self._team = team
        self._small = {n: word for word, n in _digits().items() if int(n) <= _SMALL}
        self.letters = cache(self._letters)
        self.stop, self._question, self._comma = (tokenizer.encode(mark)[0] for mark in ".?,")

    @cached_property
    def _search(self) -> SymbolSearch:
        assert self._team
        entry = f"words/{_GRAPH}-{self._tokenizer.end}"
        graph = loaded(entry, partial(_save, self._tokenizer), _load)
        return SymbolSearch(graph, self._team, 1)

    @cached_property
    def _aligner(self) -> Aligner:
        assert self._team
        return Aligner(self._team)

    def _letters(self, token: int) -> str:
        return "".join(filter(str.isalnum, self._tokenizer.decode([token]).lower()))

    def words(self, log_probs: np.ndarray) -> list[Word]:
        trust, comma = ([odds()[f"{kind} {name}"] for name in Signs._fields] for kind in KINDS)
        return [
            Word(text, *(_chance(weights, signs) for weights in (trust, comma)))
            for text, signs in self.signs(log_probs)
        ]

    def signs(self, log_probs: np.ndarray) -> Iterator[tuple[str, Signs]]:
        """The likeliest words."""
        found, _ = self._search.run(log_probs, _MARGIN)
        words = "".join(map(LETTERS.__getitem__, found[0].marks)).split() if found else []
        spaced = [(" " * bool(index) + word,) for index, word in enumerate(words)]
        if not (words and (path := self._aligner.align(log_probs, spaced, LETTERS))):
            return
        own, owners = log_probs[np.arange(len(log_probs)), path.classes], path.words.clip(0)
        doubts, overruled = (
            np.bincount(owners, each) for each in (-own, log_probs.max(axis=1) - own)
        )
        said = np.flatnonzero(path.classes > SPACE)
        gaps = np.diff(said, prepend=said[0])[np.diff(owners[said], prepend=-1) > 0]
        pauses = (gaps - _USUAL_GAP).clip(0, _LONG_PAUSE) / _LONG_PAUSE
        heard = np.stack([np.log1p(doubts), np.log1p(overruled), pauses, pauses**0.5], axis=1)
        for word, signs in zip(words, heard.tolist(), strict=True):
            tokens = self._written(word, False)
            rarity = math.log1p(tokens[0] / _COMMONEST), len(tokens) > 1, 1 / len(word)
            yield word, Signs(1, *signs, *rarity)  # type: ignore[call-arg]

    def tokens(self, words: Sequence[str]) -> Iterator[list[int]]:
        """Of each word of a sentence."""
        for index, word in enumerate(words):
            yield self._written(word.lower(), not index)

    def guess(self, words: Sequence[Word]) -> Guess:
        guess, trust, doubts = list[int](), list[float](), dict[int, list[Step]]()
        for (before, *_), (word, chance, comma) in pairwise([Word("", 1.0), *_in_digits(words)]):
            tokens = self._written(word.lower(), not guess)
            chance *= _AFTER_A_NUMBER if before.isdecimal() else 1
            if comma > _WORTH_A_LOOK and guess:
                doubts[len(guess)] = [(tokens[0], 2, chance * (1 - comma))]
                guess, trust = [*guess, self._comma], [*trust, comma]
            if word in self._small:
                other = self._written(self._small[word], not guess)[0]
                doubts[len(guess)], chance = [(other, len(tokens), chance / 2)], chance / 2
            guess += tokens
            trust += [chance, *[math.sqrt(chance)] * (len(tokens) - 1)]
        doubts[len(guess)] = [(self._question, 1, 0.4)]
        ending = [self.stop, self._tokenizer.end]
        return Guess(guess + ending, doubts, [*trust, 0.6, 1.0])

    def _usual_form(self, word: str, is_first: bool) -> list[int]:
        small, capital = (self._tokenizer.encode(f" {form}") for form in (word, capitalised(word)))
        if is_first or word.partition("'")[0] == "i":
            return capital
        return min(small, capital, key=lambda tokens: (len(tokens), tokens[0]))


@cache
def _digits() -> dict[str, str]:
    """Of each number below 100 that is one word."""
    return {spellings(n, "en")[0]: str(n) for n in (*range(20), *range(20, 100, 10))}


def _chance(weights: Sequence[float], signs: Signs) -> float:
    return 1 / (1 + math.exp(-sum(map(mul, weights, signs))))


def _in_digits(words: Sequence[Word]) -> list[Word]:
    """The model writes most numbers so. "One" is too often no number."""
    written: list[Word] = []
    for word, chance, comma in words:
        number = _digits().get(word.lower(), word)
        if written and re.fullmatch("[2-9]0 [1-9]", f"{written[-1][0]} {number}"):
            tens = written[-1]
            written[-1] = Word(tens.text[0] + number, tens.trust * chance, tens.comma)
        else:
            written.append(Word(word if number == "1" else number, chance, comma))
    return written


def _save(tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir()
    save_file(_word_graph(tokenizer)._asdict(), folder / "graph")
    (folder / "checksum").write_text(checksum_of(folder / "graph"))


def _load(folder: Path) -> Graph:
    if checksum_of(folder / "graph") != (folder / "checksum").read_text():
        raise ValueError("wrong checksum")  # a kernel would follow a damaged edge anywhere
    return Graph(**load_file(folder / "graph"))


def _word_graph(tokenizer: Tokenizer) -> Graph:
    """A trie. A prefix pays at once for its commonest word, so that it competes fairly."""
    costs: dict[str, float] = {}
    for token in range(tokenizer.end):
        if word := _WORD.fullmatch(tokenizer.backend.id_to_token(token) or ""):
            costs.setdefault(word[1].lower(), _PER_LOG_RANK * math.log(max(token - _COMMONEST, 1)))
    costs |= {f"'{ending}": 2.0 for ending in _ENDINGS}
    least = {"": 0.0}
    for text, cost in sorted(costs.items(), key=lambda pair: pair[1]):
        for length in range(1, len(text) + 1):
            least.setdefault(text[:length], cost)
    number = {prefix: index for index, prefix in enumerate(least)}
    other, letters = len(number), range(APOSTROPHE + 1, len(LETTERS))
    edges: list[list[tuple[int, int, float]]] = [[] for _ in range(other + 1)]
    for prefix in list(least)[1:]:
        step = LETTERS.index(prefix[-1]), number[prefix], least[prefix] - least[prefix[:-1]]
        edges[number[prefix[:-1]]] += [step] * (prefix != "'")
    ends = {number[text]: cost - least[text] for text, cost in costs.items()} | {other: 0.0}
    for state, rest in ends.items():
        edges[state] += [(SPACE, 0, rest), (APOSTROPHE, number["'"], rest + least["'"])]
    edges[0] += [(SPACE, 0, 0.0), *((letter, other, _OTHER_WORD) for letter in letters)]
    edges[other] += [(letter, other, _OTHER_LETTER) for letter in letters]

    bounds = np.cumsum([0, *map(len, edges)])
    may_end = [state in ends or not state for state in range(len(edges))]
    table = np.array([edge for own in edges for edge in own])
    states = np.stack([bounds[:-1], bounds[1:], may_end], axis=1)
    steps = np.ascontiguousarray(table[:, [0, 1, 0]], np.int32)  # an edge's mark is its letter
    return Graph(states.astype(np.int32), steps, table[:, 2].astype("f"))
