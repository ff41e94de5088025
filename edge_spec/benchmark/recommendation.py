"""Which engine, mode and threads to use on this machine."""

from collections.abc import Sequence
from typing import Any

from edge_spec.benchmark.arms import GRAMMAR, SWEEP
from edge_spec.benchmark.measuring import Row

_ENOUGH_WORDS = 500  # with fewer, equal error counts do not show that a mode is as accurate
_WORTH_A_THREAD = 1.1
_SETTINGS = ("fold", "letters", "token_map", "ctc_head", "grammar")


def recommend(arms: Sequence[Row]) -> list[Row]:
    """One recommendation for each model. Which model is accurate enough is the user's call."""
    ours = [arm for arm in arms if arm["ours"] and arm["step"] != SWEEP]
    models = dict.fromkeys(arm["settings"]["model"] for arm in ours)
    return [_best([arm for arm in ours if arm["settings"]["model"] == model]) for model in models]


def _best(arms: Sequence[Row]) -> Row:
    exact = [arm for arm in arms if arm["settings"]["mode"] == "exact"]
    best = _fastest(exact or arms)
    if searching := [arm for arm in arms if arm["step"] == GRAMMAR]:
        best, reason = _fastest(searching), "Only the grammar says whether to act."
    elif not exact or len(exact) == len(arms):
        reason = "It is the fastest of the settings that were measured."
    elif best["errors"] is None:
        reason = "It is the fastest in exact mode. To judge other modes, give each clip's text."
    else:
        best, reason = _weigh_modes(best, [arm for arm in arms if arm not in exact])
    settings: dict[str, Any] = best["settings"]
    choice = {key: settings[key] for key in ("model", "engine", "mode", "threads")}
    choice |= {key: settings.get(key) for key in _SETTINGS}
    return choice | {"arm": best["name"], "p50_ms": _p50(best), "reason": reason}


def _weigh_modes(exact: Row, others: Sequence[Row]) -> tuple[Row, str]:
    errors, length = exact["errors"]["count"], exact["errors"]["length"]
    fewest = min(arm["errors"]["count"] for arm in others)
    most_accurate = [arm for arm in others if arm["errors"]["count"] == fewest]
    if fewest < errors:
        reason = f"It makes the fewest errors: {fewest}, against {errors} in exact mode."
        return _fastest(most_accurate), reason
    if fewest == errors and length >= _ENOUGH_WORDS:
        reason = f"It is the fastest of the settings with the fewest errors ({errors})."
        return _fastest([exact, *most_accurate]), reason
    return exact, "It is the fastest in exact mode, and no other mode made fewer errors."


def _fastest(arms: Sequence[Row]) -> Row:
    """The fastest, unless fewer threads come within a tenth of its time."""
    least = min(map(_p50, arms))
    close = [arm for arm in arms if _p50(arm) <= _WORTH_A_THREAD * least]
    return min(close, key=lambda arm: (arm["settings"]["threads"], _p50(arm)))


def _p50(arm: Row) -> float:
    return arm["total_ms"]["p50"]
