"""Guided mode: the search for commands runs on the map's domain, and may correct the free text."""

from dataclasses import replace
from typing import TYPE_CHECKING

from edge_spec.commands.anchoring import PhoneticKey
from edge_spec.commands.correcting import corrected
from edge_spec.commands.interpreter import Interpreter
from edge_spec.commands.weights import weights_of
from edge_spec.grammar.domain import Domain, Word
from edge_spec.pipeline.searching import exact
from edge_spec.pipeline.task import Decoding, Task
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.drafting.map_drafter import MapDrafter

# Shares of a text's word pairs that the corpus has. A correction must at least bring it near.
_IN_DOMAIN, _NEAR_DOMAIN = 0.65, 0.5
_WORTH_A_SEARCH = 0.4  # share of the words that it has
_LONGEST_COMMAND = 80  # tokens


class GuidedMode:
    def __init__(
        self, token_map: "MapDrafter", tokenizer: Tokenizer, size: str | None, strength: float
    ) -> None:
        self._tokenizer, self._weights, self._strength = tokenizer, weights_of(size), strength
        self._interpreter = Interpreter(tokenizer)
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

        found = self._interpreter.nearest(task.tree, self._domain, free, task.token_map)
        phonetic = PhoneticKey(self._tokenizer.decode, self._domain.speech)
        better = found and corrected(free, found, phonetic, self._weights, is_known, self._strength)
        return better if better and self._paired_share(better) > _NEAR_DOMAIN else free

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
        self._interpreter.prepare(self._domain)
