"""Guided mode: the map's domain proposes a text, and the audio decides each change."""

from dataclasses import replace
from typing import TYPE_CHECKING

from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.grammar.domain import Domain
from edge_spec.grammar.tokens import Place, Spelling
from edge_spec.pipeline.decoding import Decoding, Task, ended_by
from edge_spec.pipeline.grammar_guide import AutomatonGuide
from edge_spec.pipeline.searching import search
from edge_spec.search.amending import amended
from edge_spec.search.anchoring import Anchored, Ear
from edge_spec.search.constrained import Reach, constrained
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.tree import Tree
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.drafting.map_drafter import MapDrafter

_IN_DOMAIN = 0.65  # share of the word pairs that the corpus has
_WORTH_A_SEARCH = 0.4  # share of the words that it has
_LONGEST_COMMAND = 80  # tokens
_REACH = Reach(margin=3.0, ceiling=40.0)


class GuidedMode:
    def __init__(self, token_map: "MapDrafter", tokenizer: Tokenizer, strength: float) -> None:
        self._tokenizer, self._strength = tokenizer, strength
        self._read(token_map)

    def __call__(self, task: Task) -> Decoding:
        assert task.token_map
        if self._domain.sentences is not task.token_map.sentences():  # the map has been replaced
            self._read(task.token_map)
        tree, domain = Tree(task.session, task.options), self._domain
        free, decode = search(tree, task), self._tokenizer.decode
        best, words = free, domain.words(decode(free.tokens))
        is_command = free.finished and len(free.tokens) <= _LONGEST_COMMAND
        is_near = domain.known_share(words) >= _WORTH_A_SEARCH and domain.paired_share(words) < 1
        if self._strength and is_command and is_near:
            best = self._amended(tree, task, free)
        guided, text = best is not free, decode(best.tokens)
        in_domain = domain.paired_share(domain.words(text)) >= _IN_DOMAIN
        if in_domain and (spelled := domain.respelled(text)) != text:
            best = replace(best, tokens=self._tokenizer.encode(spelled))
        return Decoding(
            best, "decoder" if guided else ended_by(best, task.ctc_path), in_domain, guided
        )

    def _amended(self, tree: Tree, task: Task, free: Hypothesis) -> Hypothesis:
        start, ear = self._domain.first_state(), Ear(self._tokenizer.decode, self._domain.speech)
        if start is None:
            return free
        guide = Anchored(AutomatonGuide(self._spelling, start), ear.sounds(free.tokens), ear.speech)
        drafter = SequenceDrafter([*free.tokens, task.options.end], task.token_map)
        (found,) = tree.run(constrained(tree, guide, _REACH, drafter))
        return amended(free, found[0], ear, self._strength) if found else free

    def _read(self, token_map: "MapDrafter") -> None:
        language = token_map.language or "en"
        self._domain = Domain(token_map.sentences(), token_map.names(), language)
        self._spelling = Spelling(self._tokenizer, self._domain.speech.alphabet)
        if start := self._domain.first_state():
            self._spelling.mask(Place(start))  # so that the first command does not wait for it
