"""Which general head a model has, and what it hears in one recording."""

import math
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from edge_spec.drafting.ctc import CtcPath
from edge_spec.drafting.ctc_file import LetterWeights, encoder_signature, is_same, read_letters
from edge_spec.drafting.draft import Draft, Drafter, Limits
from edge_spec.drafting.general_head import GeneralHead, Logits, log_softmax
from edge_spec.drafting.habits import Habits
from edge_spec.drafting.spelling import Speller, Word
from edge_spec.drafting.symbol_search import Aligner
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.team import Team
from edge_spec.text.lexicon import Lexicon, lexicon
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.drafting.map_drafter import MapDrafter

HEADS = Path(__file__).parents[1] / "heads"
EARLY = ".early"  # in the name of a head that hears two thirds of the encoder's layers
# For each token of speech the head takes as long as 1.15 rows, drafts 0.9 more, and saves half a
# pass. So it stops paying where a row costs about a quarter of a pass: see bench/drafts.py. Beside
# a map that foresees the text it saves half as much.
ROWS_PER_TOKEN, DEAREST_ROW, DEAREST_BESIDE_A_MAP = 1.15, 0.2, 0.1
_SIZES = {384: "tiny", 512: "base", 768: "small"}  # by the encoder's width


def head_of(folder: Path, given: bool | str | os.PathLike[str]) -> LetterWeights | None:
    """`given` is the `letters` setting. A model whose encoder has other weights has no head."""
    if given is False:
        return None
    signature = encoder_signature(folder)
    if given is True:
        size = _SIZES.get(len(signature) // 3)
        files = (HEADS / f"{size}{kind}.letters" for kind in ("", ".en"))
        heads = map(read_letters, filter(Path.is_file, files))
        return next((each for each in heads if is_same(each.arrays["signature"], signature)), None)
    head = read_letters(Path(given).expanduser())
    if head.model.endswith(EARLY):
        raise EdgeSpecError(
            f"{given} is an early head, which cannot serve alone. Leave `letters` out."
        )
    if not is_same(head.arrays["signature"], signature):
        raise EdgeSpecError(
            f"The general head {given} was trained for another model, '{head.model}'. Use that "
            "model, or train a head for this one with `tokenmap train-ctc --letters --model`."
        )
    return head


def early_head_of(size: str) -> LetterWeights | None:
    file = HEADS / f"{size}{EARLY}.letters"
    return read_letters(file) if file.is_file() else None


def size_of(folder: Path) -> str | None:
    """Which of OpenAI's multilingual models this is, if it is one that has a bundled head."""
    head = head_of(folder, True)
    return head.model if head and head.model in _SIZES.values() else None


class LetterModel:
    """Its parts are made on first use, so that it costs nothing in a language that it lacks."""

    def __init__(self, weights: LetterWeights, tokenizer: Tokenizer, team: Team) -> None:
        self.languages, self.tokenizer, self.team = weights.languages, tokenizer, team
        self._weights, self.phoneme_languages = weights, weights.phoneme_languages
        self.is_early = weights.model.endswith(EARLY)

    def lexicon(self, language: str | None) -> Lexicon | None:
        """In the symbols that it hears best. None in a language where it is not used."""
        has_phonemes = language in self.phoneme_languages
        is_used = has_phonemes or language in self.languages
        return lexicon(language, has_phonemes) if language and is_used else None

    @cached_property
    def head(self) -> GeneralHead:
        return GeneralHead(self._weights, self.team)

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.tokenizer, self.team)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.team)


class Letters:
    """One recording's. Nothing is worked out until it is asked for."""

    def __init__(
        self,
        model: LetterModel,
        rows: np.ndarray,
        token_map: "MapDrafter | None",
        language: str | None,
        early: "Letters | None" = None,
    ) -> None:
        self.model, self.rows, self._map, self.early = model, rows, token_map, early
        self.are_used = language in model.languages  # elsewhere only its phonemes are

    @cached_property
    def logits(self) -> Logits:
        own = self.model.head.logits(self.rows)
        return own._replace(early=self.early.logits.phonemes) if self.early else own

    @cached_property
    def log_probs(self) -> np.ndarray:
        """Of the letters."""
        return log_softmax(self.logits.letters)

    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        has_failed = not self._map or (limits.astray and not self._map.follow(text).is_sure)
        is_needed = has_failed or "drafter" in vars(self)
        if limits.row_cost > (DEAREST_ROW if is_needed else DEAREST_BESIDE_A_MAP):
            return self._map.propose(text, limits) if self._map else Draft()
        return self.drafter.propose(text, limits)

    def path(self) -> CtcPath:
        """For fast mode's gate and check."""
        words, end = [word.text for word in self._words], self.model.tokenizer.end
        spelled = list(self.model.speller.tokens(words))
        chances = [word.trust for word, own in zip(self._words, spelled, strict=True) for _ in own]
        tokens = [token for own in spelled for token in own]
        tokens += [self.model.speller.stop] * bool(words)
        entropy = -np.einsum("fc,fc->f", np.exp(self.log_probs), self.log_probs).min(initial=0)
        log_probs = [*map(math.log, chances), 0.0][: len(tokens)]
        familiar, habits = [bool(words)] * (len(tokens) + 1), Habits(np.zeros((0, 5), np.int32))
        return CtcPath(tokens, log_probs, float(entropy), familiar, {}, end, habits)

    @cached_property
    def _words(self) -> list[Word]:
        return self.model.speller.words(self.log_probs)

    @cached_property
    def drafter(self) -> Drafter:
        guess = (speller := self.model.speller).guess(self._words)
        if not self._map:
            return guess.drafter()
        from edge_spec.drafting.blend import Blend  # a map's packages take a while to load

        return Blend(guess, self._map, speller.letters)
