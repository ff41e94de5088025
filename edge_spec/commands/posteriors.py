"""A head's chances of symbols, frame by frame: the sentences that fit, and how well they do."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from edge_spec.commands.spoken_graph import SpokenGraph
from edge_spec.commands.weights import SEARCH, weights_of
from edge_spec.drafting.general_head import Logits
from edge_spec.drafting.letters import LetterModel
from edge_spec.drafting.symbol_search import Aligned
from edge_spec.grammar.automaton import State
from edge_spec.text.letters import BLANK, FIRST_LETTER, LETTERS
from edge_spec.text.lexicon import Lexicon
from edge_spec.text.phonemes import ALIKE, PHONEMES
from edge_spec.whisper.folding import WINDOW_ROWS

# A head is too sure of itself. So its output is flattened, each symbol lends a share to those that
# sound like it, and none is ruled out.
_TEMPERATURE, MOST_DOUBT = 1.5, 6  # the second is in nats, for one frame
_FLOOR = math.exp(-MOST_DOUBT)
_LENT = {LETTERS: 0.05, PHONEMES: 0.02}
_ALIKE = {LETTERS: "aeiouy ckq csz fv gj dt bp mn uw".split(), PHONEMES: ALIKE}
_DECODER = 2 / 3  # its share in a frame
# The nats behind the best beyond which a search drops a path, and the limit of its distance. An
# early head is for what is clear, so its search follows no symbol that it does not hear. That
# halves the new states that a large grammar has to make.
_SEARCH, _CLEAR_SEARCH = (14, "most_distance"), (5, "drafting_distance")
_SHORT = 10  # symbols that are added to a length, since any short sound comes near some sentence
_ANYTHING = "*"


class Proposal(NamedTuple):
    text: str  # as it is said, with numbers in words
    doubt: float  # in nats, behind the best path of all


class Proposals(NamedTuple):
    sentences: list[Proposal]  # best first
    distance: float  # the least doubt of any sentence or its start, for each symbol that was heard


class Alignment(NamedTuple):
    """Of one text, frame by frame: see `Aligned`."""

    text: str
    doubts: np.ndarray  # how far it falls behind the best class
    classes: np.ndarray
    places: np.ndarray
    words: np.ndarray  # the index in the text, split at its spaces

    @property
    def doubt(self) -> float:
        return float(self.doubts.sum())


class Posteriors:
    def __init__(self, chances: np.ndarray, lexicon: Lexicon, model: LetterModel) -> None:
        """`chances` are [frames, the lexicon's symbols]."""
        self.model, self.lexicon, self.chances = model, lexicon, chances
        lent = np.einsum("fc,cd->fd", chances, _lending(lexicon.symbols))
        log_probs = np.log(lent + np.float32(_FLOOR))
        self.behind = log_probs - log_probs.max(axis=1, keepdims=True)  # the best class
        self.is_early = model.is_early
        self._early: np.ndarray | None = None
        self._aligned: dict[str, Alignment] = {}
        self._proposals: dict[State, Proposals] = {}
        path = log_probs.argmax(axis=1)
        self.symbol_frames = np.flatnonzero(path * (np.diff(path, prepend=BLANK) != 0))

    @classmethod
    def of_audio(cls, logits: Logits, lexicon: Lexicon, model: LetterModel) -> "Posteriors":
        own = logits.phonemes if lexicon.symbols == PHONEMES else logits.letters
        flat = (own - own.max(axis=1, keepdims=True)) / np.float32(_TEMPERATURE)
        chances = np.exp(np.maximum(flat, -40))  # no denormals
        heard = cls(chances / chances.sum(axis=1, keepdims=True), lexicon, model)
        heard._early = logits.early if lexicon.symbols == PHONEMES else None
        return heard

    @cached_property
    def early(self) -> "Posteriors | None":
        """The early head errs in other places. Its symbols also fall in other frames, so each head
        scores a text by itself."""
        if self._early is None:
            return None
        heard = self.of_audio(Logits(self._early, self._early), self.lexicon, self.model)
        heard.is_early = True
        return heard

    def joined(self, text: str) -> "Posteriors":
        """With the decoder's text as a second opinion on each frame. A search of these can take one
        word from the head and the next from the decoder."""
        chances = self.chances * np.float32(1 - _DECODER)
        chances[np.arange(len(chances)), self.align(text).classes] += _DECODER
        return Posteriors(chances, self.lexicon, self.model)

    def proposals(self, start: State, only_clear: bool = False) -> Proposals:
        """Among the sentences that have no wildcard. There are none beyond the fitted limit."""
        if start not in self._proposals:
            graph = SpokenGraph.of(start, self.lexicon, self.model.team)
            margin, limit = _CLEAR_SEARCH if only_clear or self.is_early else _SEARCH
            length = len(self.symbol_frames) + _SHORT
            found, best = graph.search(
                start, self.behind, margin, weights_of(SEARCH)[limit] * length
            )
            sentences = [Proposal(text, -score) for text, score in found]
            self._proposals[start] = Proposals(sentences, -best / length)
        return self._proposals[start]

    def distance_of(self, text: str) -> float:
        """As that of `Proposals`."""
        return self.align(text).doubt / (len(self.symbol_frames) + _SHORT)

    def align(self, text: str) -> Alignment:
        """With the best way to say each word. A text that does not fit is as doubtful as can be."""
        if text not in self._aligned:
            said = [n for n, own in enumerate(self.lexicon.of_words(text.split())) if own]
            words, count = self.lexicon.of_sentence(text), len(self.behind)
            if path := self.model.aligner.align(self.behind, words, self.lexicon.symbols):
                found = [_doubts(self.behind, path), *path[:2], np.array([*said, -1])[path.words]]
            else:
                found = [np.full(count, -math.log(_FLOOR)), *np.zeros((3, count), int)]
            self._aligned[text] = Alignment(text, *found)
        return self._aligned[text]

    def symbol_doubts(self, aligned: Alignment) -> np.ndarray:
        """The negative log-probability of each of its symbols, in the frame that has it best."""
        frames = np.flatnonzero(aligned.classes)
        return _by_symbol(self.chances[frames, aligned.classes[frames]], aligned.places[frames])

    @cached_property
    def blur(self) -> float:
        """How unsure the head is of its own symbols, as in noise and in echo."""
        chances = self.chances[self.symbol_frames].max(axis=1, initial=0)
        return float(-np.log(chances).sum() / (len(chances) + 1))

    def frames_of(self, words: Sequence[str], kept: Sequence[int]) -> tuple[list[range], Alignment]:
        """The frames of each of these words, which are all that was said. A gap beside a `kept`
        word belongs to it, so that a sound which no word has still counts against a command."""
        owners = np.array([n for n, word in enumerate(words) for _ in word.split()] + [-1])
        aligned = self.align(" ".join(words))
        frames = np.flatnonzero(aligned.classes)
        owned, cuts = owners[aligned.words[frames]], [0]
        for word in range(1, len(words)):
            after = frames[owned < word].max(initial=-1) + 1
            before = frames[owned >= word].min(initial=len(self.behind))
            cuts.append(after if word in kept else before)
        return [range(*pair) for pair in pairwise([*cuts, len(self.behind)])], aligned

    def find(self, text: str) -> tuple[np.ndarray, np.ndarray, float] | None:
        """Where a text fits best amid anything: each frame's doubt, its symbols' frames, and the
        doubt of its least likely symbol."""
        words = [(_ANYTHING,), *self.lexicon.of_sentence(text), (_ANYTHING,)]
        symbols = self.lexicon.symbols + _ANYTHING
        if not (path := self.model.aligner.align(self._amid_anything, words, symbols)):
            return None
        frames = np.flatnonzero((path.classes != BLANK) & (path.classes < len(symbols) - 1))
        if not len(frames):
            return None
        chances = self.chances[(frames - 1).clip(0, len(self.chances) - 1), path.classes[frames]]
        weakest = _by_symbol(chances, path.places[frames]).max()
        return _doubts(self._amid_anything, path), frames - 1, float(weakest)

    @cached_property
    def _amid_anything(self) -> np.ndarray:
        """With a frame more at each end, and a last class that stands for whatever fits best."""
        edges = (1, 1), (0, 1)
        table = np.pad(self.behind[: WINDOW_ROWS - 2], edges, constant_values=math.log(_FLOOR))
        table[:, -1] = 0
        return table


def worst_stretch(doubts: np.ndarray) -> float:
    """The most doubt in consecutive frames, beyond half a nat for each."""
    running = np.cumsum(doubts - 0.5)
    return float((running - np.minimum.accumulate(np.minimum(running, 0))).max(initial=0))


def _by_symbol(chances: np.ndarray, places: np.ndarray) -> np.ndarray:
    starts = np.flatnonzero(np.diff(places, prepend=0))
    return -np.log(np.maximum.reduceat(chances, starts) + _FLOOR) if len(starts) else chances


def _doubts(behind: np.ndarray, path: Aligned) -> np.ndarray:
    return -behind[np.arange(len(behind)), path.classes]


@cache
def _lending(symbols: str) -> np.ndarray:
    """[class, class]: how much of its chance each one gives to each."""
    shares = np.eye(len(symbols), dtype=np.float32)
    if symbols == LETTERS:  # nobody hears a space or an apostrophe
        shares[:FIRST_LETTER] = shares[BLANK]
    for giver, taker in (pair for group in _ALIKE[symbols] for pair in permutations(group, 2)):
        shares[symbols.index(giver), symbols.index(taker)] = _LENT[symbols]
    return shares
