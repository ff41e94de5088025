"""A grammar as the guide of one constrained search, and as the reader of what that finds."""

from collections.abc import Callable, Sequence

import numpy as np

from edge_spec.grammar.automaton import State
from edge_spec.grammar.codes import Code
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.tokens import Place, Spelling
from edge_spec.search import verdict
from edge_spec.search.amending import overruled
from edge_spec.search.anchoring import Ear
from edge_spec.search.constrained import Step
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.sounds import begins_like, difference, sounds
from edge_spec.text.symbols import GAP, plain

# In nats. A listed value wins over free words unless the audio is clearly against it.
WILDCARD_COST, FREE_LETTER_COST = 3.0, 0.3


class AutomatonGuide:
    def __init__(self, spelling: Spelling, start: State) -> None:
        self._spelling, self.start = spelling, Place(start)

    def step(self, place: Place, token: int, own: bool) -> Step | None:
        after = self._spelling.after(place, token, wildcards=own)
        scanned = after and self._spelling.scan(token, place.before, place.unfinished)
        if not after or not scanned:
            return None
        letters, wildcards = scanned[0].replace(GAP, "").lower(), after.state.wildcards
        penalty = WILDCARD_COST * (wildcards - place.state.wildcards)
        if wildcards and not self._spelling.after(place, token, wildcards=False):
            penalty += FREE_LETTER_COST * len(letters)
        return Step(after, after, letters, penalty, looping=bool(wildcards))

    def ending(self, place: Place, text: Sequence[int]) -> float | None:
        closed = None if place.unfinished else place.state.after(GAP)
        return 0.0 if closed and closed.ends else None

    def mask(self, place: Place) -> np.ndarray:
        return self._spelling.mask(place)


class GrammarGuide(AutomatonGuide):
    def __init__(self, network: Network, spelling: Spelling, start: State) -> None:
        super().__init__(spelling, start)
        self._network, self._key = network, spelling.alphabet.key
        self._meanings: dict[tuple[str, str], list[Meaning]] = {}

    def ending(self, place: Place, text: Sequence[int]) -> float | None:
        if super().ending(place, text) is None or not (found := self._parse(text)):
            return None
        lengths = (len(self._key(piece.written)) for piece in found[0].wildcards)
        return sum(WILDCARD_COST + FREE_LETTER_COST * length for length in lengths)

    def judge(
        self, found: Sequence[Hypothesis], free: Hypothesis, caution: Callable[[str], float]
    ) -> verdict.Judgement:
        pairs = [(each, meaning) for each in found for meaning in self._parse(each.tokens)]
        if not pairs:
            can_go_on = self._can_go_on(self._text(free.tokens))
            return verdict.Judgement(verdict.REJECT, "no_sentence", [], can_go_on)
        readings = [
            verdict.Reading(m.text, m.intent, _choice(m), each.cost, free.score - each.score)
            for each, m in pairs
        ]
        return verdict.judge(readings, self._examine(*pairs[0], free), caution)

    def _examine(self, found: Hypothesis, meaning: Meaning, free: Hypothesis) -> verdict.Best:
        speech, text, heard = (
            self._network.speech,
            self._text(found.tokens),
            self._text(free.tokens),
        )
        key, heard_key = self._key(text), self._key(heard)
        share = 1 - len(self._key(" ".join(p.written for p in meaning.wildcards))) / len(key)
        said, heard_sounds = sounds(key, speech), sounds(heard_key, speech)
        different, uncovered = difference(said, heard_sounds)
        fit = verdict.compare(found, free, different, uncovered, round(share * len(said)))
        ear = Ear(self._spelling.tokenizer.decode, speech)
        fit = fit._replace(overruled=overruled(free, found, ear)) if different else fit

        figures = speech.figures(text), speech.figures(heard)
        has_code = any(isinstance(piece.reader, Code) for piece in meaning.pieces)
        numeric = all(any(map(str.isdigit, each)) for each in figures)
        other = key != heard_key and figures[0] != figures[1] and (has_code or numeric)
        can_go_on = self._can_go_on(text)
        near = (can_go_on or uncovered < 0) and begins_like(said, heard_sounds)
        unfinished = near or self._can_go_on(heard, wildcards=False)
        return verdict.Best(fit, share, other, can_go_on, unfinished)

    def _can_go_on(self, text: str, wildcards: bool = True) -> bool:
        state = self.start.state.after(self._spelling.alphabet.scan(text)[0] + GAP, wildcards)
        return bool(state and state.can_go_on)

    def _text(self, tokens: Sequence[int]) -> str:
        return self._spelling.tokenizer.decode(tokens).strip()

    def _parse(self, tokens: Sequence[int]) -> list[Meaning]:
        text = self._text(tokens)
        key = self._key(text), plain(text)
        if key not in self._meanings:
            self._meanings[key] = self._network.parse(text, spoken=True)
        return self._meanings[key]


def _choice(meaning: Meaning) -> object:
    free = dict.fromkeys(piece.slot for piece in meaning.wildcards)
    return meaning.intent.name, meaning.intent.slots | free
