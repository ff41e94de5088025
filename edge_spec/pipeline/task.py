"""What a mode is given, and what it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from edge_spec.drafting.ctc import CtcPath
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.letters import Letters
from edge_spec.options import DecodeOptions
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.tree import Tree

if TYPE_CHECKING:
    from edge_spec.commands.verdict import Judgement
    from edge_spec.drafting.map_drafter import MapDrafter


@dataclass(frozen=True)
class Task:
    """A stretch of audio, ready to decode."""

    session: Any  # the engine's
    options: SearchOptions
    drafter: Drafter | None = None  # all sources of drafts, as one
    token_map: "MapDrafter | None" = None
    ctc_path: CtcPath | None = None
    language: str = "en"  # of the text
    settings: DecodeOptions = DecodeOptions()
    letters: Letters | None = None

    @cached_property
    def tree(self) -> Tree:
        """Every search of this task shares it, so that no text is scored twice."""
        return Tree(self.session, self.options)


@dataclass(frozen=True)
class Decoding:
    best: Hypothesis
    ended_by: str = "decoder"  # the step that settled the text
    in_domain: bool | None = None
    guided: bool = False
    judgement: "Judgement | None" = None  # with a grammar
    temperature: float = 0.0


class Mode(Protocol):
    def __call__(self, task: Task) -> Decoding: ...


def ended_by(best: Hypothesis, path: CtcPath | None) -> str:
    """The step that settled a text which went through the decoder."""
    whole_draft = best.runs == [len(best.tokens) + 1]
    return "ctc_verified" if path and not path.lost and whole_draft else "decoder"
