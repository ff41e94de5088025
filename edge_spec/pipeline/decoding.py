"""What a mode is given and returns, and the two modes that only search."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from edge_spec.drafting.ctc import CtcPath
from edge_spec.drafting.draft import Drafter
from edge_spec.options import DecodeOptions
from edge_spec.pipeline.searching import search
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.tree import Tree
from edge_spec.search.verdict import Judgement

if TYPE_CHECKING:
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


@dataclass(frozen=True)
class Decoding:
    best: Hypothesis
    ended_by: str = "decoder"  # the step that settled the text
    in_domain: bool | None = None
    guided: bool = False
    judgement: Judgement | None = None  # with a grammar
    temperature: float = 0.0


class Mode(Protocol):
    def __call__(self, task: Task) -> Decoding: ...


def exact(task: Task) -> Decoding:
    best = search(Tree(task.session, task.options), task)
    return Decoding(best, ended_by(best, task.ctc_path))


def reference(task: Task) -> Decoding:
    tokens, log_prob = task.session.generate(task.options.opening, task.options.max_tokens)
    finished = len(tokens) < task.options.max_tokens
    steps = len(tokens) + finished
    log_probs = [log_prob / steps] * steps  # only their sum is known
    return Decoding(Hypothesis(tokens, log_probs, finished, 0, [0] * steps, time.perf_counter()))


def ended_by(best: Hypothesis, path: CtcPath | None) -> str:
    """The step that settled a text which went through the decoder."""
    whole_draft = best.runs == [len(best.tokens) + 1]
    return "ctc_verified" if path and not path.lost and whole_draft else "decoder"
