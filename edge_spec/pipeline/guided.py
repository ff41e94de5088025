"""Guided mode: the map's domain settles what the audio leaves open."""

from typing import TYPE_CHECKING

from edge_spec.pipeline.decoding import Decoding, Task, ended_by
from edge_spec.search.guidance.guide import Guide
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.drafting.map_drafter import MapDrafter


class GuidedMode:
    def __init__(self, token_map: "MapDrafter", tokenizer: Tokenizer, strength: float) -> None:
        self._tokenizer, self._strength = tokenizer, strength
        self._guide = Guide(token_map, tokenizer, strength)

    def __call__(self, task: Task) -> Decoding:
        assert task.token_map
        if self._guide.sentences is not task.token_map.sentences():  # the map has been replaced
            self._guide = Guide(task.token_map, self._tokenizer, self._strength)
        tree = Tree(task.session, task.options)
        ((best,),) = tree.run(greedy(tree, task.drafter))
        in_domain, changed = self._guide.mend(tree, task.token_map, best)
        return Decoding(best, ended_by(best, task.ctc_path), in_domain, changed)
