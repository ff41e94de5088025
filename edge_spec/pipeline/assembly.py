"""From settings to a pipeline's parts. What only some settings need is imported by those alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from edge_spec.options import Options
from edge_spec.pipeline import searching
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.task import Mode
from edge_spec.search.window import WindowPolicy
from edge_spec.whisper.row_cost import RowCost
from edge_spec.whisper.tokenizer import Tokenizer

_WHEN_RELAXED = 0.6  # fast mode keeps more of a map's drafts, so less likely ones pay too


def maps(options: Options, tokenizer: Tokenizer, folder: Path, language: str | None) -> Any:
    if options.token_map is None:
        return None
    from edge_spec.drafting.map_source import MapSource

    limits = options.memory_budget_mb, options.learn
    return MapSource(options.token_map, tokenizer, str(folder), language, *limits)


def window(options: Options) -> WindowPolicy:
    return WindowPolicy() if options.window is None else WindowPolicy(tuple(options.window), 0)


def row_cost(options: Options, cost: RowCost, request: Request) -> float:
    """Where a draft can sway the result, it must not depend on the clock."""
    if options.mode == "fast" and options.token_map is not None and not request.grammar:
        return _WHEN_RELAXED * cost.usual
    return cost.measured if options.mode == "exact" and not request.grammar else cost.usual


def mode(options: Options, tokenizer: Tokenizer, maps: Any, size: Callable[[], str | None]) -> Mode:
    """`size` names the verdict's weights."""
    if options.mode == "guided":
        from edge_spec.pipeline.guided import GuidedMode

        return GuidedMode(maps.current(), tokenizer, size(), options.strength)
    if options.mode == "fast":
        from edge_spec.pipeline.fast import FastMode, guard_with

        thresholds = options.entropy_threshold, options.likelihood_threshold
        return FastMode(
            guard_with(tokenizer, size()), *thresholds, adaptive=options.learn is not None
        )
    return searching.reference if options.engine == "reference" else searching.exact
