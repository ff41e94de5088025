"""From each clip's outputs to each arm's figures."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge_spec.benchmark.arms import OUR_RUNNER
from edge_spec.benchmark.measuring import Measured, Row
from edge_spec.text.scoring import count_errors, pooled, units

STAGES = ("total_ms", "encode_ms", "decode_ms", "first_token_ms")
_RESAMPLES = 1000


def summarise(arms: Sequence[Measured], clips: Sequence[Row], by_characters: bool) -> list[Row]:
    by_name = {measured.arm.name: measured for measured in arms}
    rows = []
    for measured in arms:
        arm = measured.arm
        before = by_name.get(arm.builds_on or "")
        seconds = sum(clip["seconds"] for clip in clips)
        real_time_factor = _timings(measured, "total_ms").mean(1).sum() / 1e3 / seconds
        rows.append(
            {
                "name": arm.name,
                "step": arm.step,
                "ours": arm.runner == OUR_RUNNER,
                "settings": dict(arm.settings) | measured.facts,
                **{stage: _percentiles(_timings(measured, stage)) for stage in STAGES},
                "real_time_factor": real_time_factor,
                "inverse_real_time_factor": 1 / real_time_factor,
                "startup_s": measured.startup_s,
                "peak_memory_mb": measured.peak_bytes / 2**20,
                **_drafting([repetitions[0] for repetitions in measured.outputs]),
                "errors": _errors(measured, clips, by_characters),
                "against": {
                    peer.arm.step: _compare(measured, peer, clips)
                    for peer in _peers_of(measured, arms)
                },
                "against_step_before": _compare(measured, before, clips) if before else None,
            }
        )
    return rows


def wordings(clip: Row, *arms: str) -> set[tuple[str, ...]]:
    """The different texts that these arms wrote. Case and punctuation do not count."""
    return {tuple(units(clip["arms"][arm]["text"], clip["language"])) for arm in arms}


def _peers_of(measured: Measured, arms: Sequence[Measured]) -> list[Measured]:
    """The other runtimes that have the same model and threads."""
    return [
        other
        for other in arms
        if other is not measured
        and other.arm.runner != OUR_RUNNER
        and all(other.arm.settings[k] == measured.arm.settings[k] for k in ("model", "threads"))
    ]


def _timings(measured: Measured, stage: str) -> np.ndarray:
    """[clip, repetition], with NaN where the arm does not report the stage."""
    return np.array([[out.get(stage, np.nan) for out in clip] for clip in measured.outputs])


def _resampled(timings: np.ndarray, percent: int) -> np.ndarray:
    """A percentile in each bootstrap sample. Whole clips are drawn, the same for every arm."""
    drawn = np.random.default_rng(0).integers(len(timings), size=(_RESAMPLES, len(timings)))
    return np.percentile(timings[drawn].reshape(_RESAMPLES, -1), percent, axis=1)


def _interval(resampled: np.ndarray) -> list[float]:
    return np.percentile(resampled, [2.5, 97.5]).tolist()


def _percentiles(timings: np.ndarray) -> Row | None:
    timings = timings[~np.isnan(timings).any(axis=1)]
    if not len(timings):
        return None
    figures: Row = {"mean": float(timings.mean())}
    for percent in (50, 95):
        figures[f"p{percent}"] = float(np.percentile(timings, percent))
        figures[f"p{percent}_interval"] = _interval(_resampled(timings, percent))
    return figures


def _compare(measured: Measured, other: Measured, clips: Sequence[Row]) -> Row:
    pairs = [(a[0], b[0]) for a, b in zip(measured.outputs, other.outputs, strict=True)]
    return {
        "arm": other.arm.name,
        "speedup": {
            stage: _speedup(_timings(measured, stage), _timings(other, stage)) for stage in STAGES
        },
        "same_words": sum(
            units(a["text"], clip["language"]) == units(b["text"], clip["language"])
            for (a, b), clip in zip(pairs, clips, strict=True)
        ),
        "same_tokens": sum("tokens" in a and a["tokens"] == b.get("tokens") for a, b in pairs),
    }


def _speedup(ours: np.ndarray, theirs: np.ndarray) -> Row | None:
    """Ratios of percentiles, over the clips on which both arms ran the stage."""
    ran = ((ours > 0) & (theirs > 0)).all(axis=1)
    if not ran.any():
        return None
    ours, theirs = ours[ran], theirs[ran]
    return {
        **{f"p{p}": float(np.percentile(theirs, p) / np.percentile(ours, p)) for p in (50, 95)},
        "p50_interval": _interval(_resampled(theirs, 50) / _resampled(ours, 50)),
    }


def _drafting(outputs: Sequence[Row]) -> Row:
    def total(key: str) -> int:
        return sum(output.get(key, 0) for output in outputs)

    tokens = sum(len(output.get("tokens", ())) + 1 for output in outputs)
    runs = Counter(run for output in outputs for run in output.get("runs", ()))
    return {
        "tokens_per_pass": tokens / total("passes") if total("passes") else None,
        "acceptance_rate": total("accepted") / total("drafted") if total("drafted") else None,
        "passes_by_accepted": [runs[length] for length in range(max(runs, default=-1) + 1)],
        "full_window_retries": total("full_window_retries"),
        "ended_by": dict(Counter(out["ended_by"] for out in outputs if "ended_by" in out)),
    }


def _errors(measured: Measured, clips: Sequence[Row], by_characters: bool) -> Row | None:
    each = [
        count_errors(clip["text"], outputs[0]["text"], clip["language"], by_characters)
        for clip, outputs in zip(clips, measured.outputs, strict=True)
        if clip["text"] is not None
    ]
    errors = pooled(each)
    whole = {"clips": len(each), "right": sum(not one.count for one in each)}
    total = {"count": errors.count, "length": errors.length}
    return whole | total | {"rate": errors.rate} if each else None
