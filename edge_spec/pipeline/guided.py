"""Guided mode: the search for commands runs on the map's domain, and may correct the free text."""

from dataclasses import replace
from typing import TYPE_CHECKING

from edge_spec.commands.anchoring import Anchored
from edge_spec.commands.correcting import corrected
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.weights import weights_of
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.grammar.domain import Domain, Word
from edge_spec.grammar.tokens import Spelling
from edge_spec.pipeline.searching import exact
from edge_spec.pipeline.task import Decoding, Task
from edge_spec.search.constrained import Beam, Reach
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.drafting.map_drafter import MapDrafter

# Shares of a text's word pairs that the corpus has. A correction must at least bring it near.
_IN_DOMAIN, _NEAR_DOMAIN = 0.65, 0.5
_WORTH_A_SEARCH = 0.4  # share of the words that it has
_LONGEST_COMMAND = 80  # tokens
_NEAREST = Reach(margin=3.0, ceiling=40.0)


class GuidedMode:
    def __init__(
        self, token_map: "MapDrafter", tokenizer: Tokenizer, size: str | None, strength: float
    ) -> None:
        self._tokenizer, self._weights, self._strength = tokenizer, weights_of(size), strength
        self._read(token_map)

    def __call__(self, task: Task) -> Decoding:
        return self.corrected(task, exact(task))

    def corrected(self, task: Task, decoding: Decoding) -> Decoding:
        assert task.token_map
        if self._domain.sentences is not task.token_map.sentences():  # the map has been replaced
            self._read(task.token_map)
        best = free = decoding.best
        if self._strength and self._is_near(free):
            best = self._better(task, free)
        guided, text = best is not free, self._tokenizer.decode(best.tokens)
        in_domain = self._paired_share(best) >= _IN_DOMAIN
        if in_domain and (spelled := self._domain.respelled(text)) != text:
            best = replace(best, tokens=self._tokenizer.encode(spelled))
        ended_by = "decoder" if guided else decoding.ended_by
        return replace(decoding, best=best, ended_by=ended_by, in_domain=in_domain, guided=guided)

    def _better(self, task: Task, free: Hypothesis) -> Hypothesis:
        def is_known(tokens: list[int]) -> bool:
            return self._domain.known_share(self._words(tokens)) == 1

        phonetic = PhoneticKey(self._tokenizer.decode, self._domain.speech)
        found = self._nearest(task, free, phonetic)
        better = found and corrected(free, found, phonetic, self._weights, is_known, self._strength)
        return better if better and self._paired_share(better) > _NEAR_DOMAIN else free

    def _nearest(self, task: Task, free: Hypothesis, phonetic: PhoneticKey) -> Hypothesis | None:
        """The domain's sentence that comes closest."""
        if not (guide := self._guide()):
            return None
        beam = Beam(
            task.tree, Anchored(guide, phonetic.sounds(free.tokens), phonetic.speech), _NEAREST
        )
        drafter = SequenceDrafter([*free.tokens, task.options.end], task.token_map)
        (found,) = task.tree.run(beam.search(drafter))
        return found[0] if found and beam.is_complete else None

    def _guide(self) -> GrammarGuide | None:
        start = self._domain.start()
        return GrammarGuide(self._domain, self._spelling, start) if start else None

    def _is_near(self, free: Hypothesis) -> bool:
        domain, words = self._domain, self._words(free.tokens)
        is_near = domain.known_share(words) >= _WORTH_A_SEARCH and domain.paired_share(words) < 1
        return is_near and free.finished and len(free.tokens) <= _LONGEST_COMMAND

    def _paired_share(self, text: Hypothesis) -> float:
        return self._domain.paired_share(self._words(text.tokens))

    def _words(self, tokens: list[int]) -> list[Word]:
        return self._domain.words(self._tokenizer.decode(tokens))

    def _read(self, token_map: "MapDrafter") -> None:
        self._domain = Domain(token_map.sentences(), token_map.names(), token_map.language or "en")
        self._spelling = Spelling(self._tokenizer, self._domain.speech.alphabet)
        if guide := self._guide():
            guide.prepare()
