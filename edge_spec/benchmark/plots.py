"""The report's plots. They need matplotlib, which the `bench` extra has."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from edge_spec.benchmark.commands import OUTCOMES, calibration_error
from edge_spec.benchmark.measuring import Row
from edge_spec.benchmark.summary import wordings
from edge_spec.benchmark.tables import error_name, milliseconds

_RUN_BINS = {"0": 0, "1": 1, "2": 2, "3": 3, "4-5": 4, "6-9": 6, "10+": 10}  # each one's shortest
# Text stays text, and a dollar sign in an arm's name starts no formula.
_STYLE: Any = {"svg.fonttype": "none", "text.parse_math": False, "axes.axisbelow": True}


def plots(results: Row) -> Iterator[tuple[str, str, str]]:
    """Each plot's title, caption and SVG element."""
    every = {
        "Accepted right against accepted wrong": _cautions,
        "Stated against observed probability": _reliability,
        "Latency": _latency,
        "Time per stage": _stages,
        "Accepted draft lengths": _drafts,
        "Accuracy against time": _accuracy,
    }
    for title, draw in every.items():
        with rc_context(_STYLE):
            figure = Figure((9, 1.6 + 0.3 * len(results["arms"])), layout="constrained")
            if caption := draw(figure.subplots(), results):
                figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None})
        if caption:
            yield title, caption, file.getvalue()[file.getvalue().index("<svg") :]


def _cautions(axes: Any, results: Row) -> str | None:
    if not (sweeps := (results.get("commands") or {}).get("by_caution")):
        return None
    right, _, wrong = OUTCOMES[:3]
    for index, (name, sweep) in enumerate(sweeps.items()):
        cautions: dict[tuple[int, int], list[str]] = {}  # by point, since several may share one
        for caution, counts in sweep.items():
            cautions.setdefault((counts.get(wrong, 0), counts.get(right, 0)), []).append(caution)
        axes.plot(*zip(*cautions, strict=True), "o-", c=f"C{index}", alpha=0.8, label=name)
        for point, own in cautions.items() if not index else ():
            label = " to ".join(dict.fromkeys([own[0], own[-1]]))
            axes.annotate(label, point, (7, -11), textcoords="offset points")
    for axis, label in (axes.xaxis, wrong), (axes.yaxis, right):
        axis.set(major_locator=MaxNLocator(integer=True, min_n_ticks=1), label_text=label)
    axes.margins(0.15)
    _with_legend(axes)
    return "Clips, with a point for each --caution. Upper left is better."


def _reliability(axes: Any, results: Row) -> str | None:
    if not (arms := (results.get("commands") or {}).get("reliability")):
        return None
    axes.axline((0, 0), (1, 1), c="darkgrey", ls="--")
    for index, (name, bins) in enumerate(arms.items()):
        stated, observed, clips = (
            np.array([each[key] for each in bins]) for key in ("stated", "observed", "clips")
        )
        label, areas = f"{name}: {calibration_error(bins):.3f}", 15 + 300 * clips / clips.sum()
        axes.scatter(stated, observed, areas, f"C{index}", alpha=0.6, linewidths=0, label=label)
    axes.set(xlabel="stated probability", ylabel="share that was right")
    _with_legend(axes)
    return (
        "The first alternatives, in ten bins, with larger dots for more clips. A dot below the "
        "line is too sure. The legend has each arm's expected calibration error."
    )


def _with_legend(axes: Any) -> None:
    axes.figure.set_figheight(3.6)
    axes.figure.legend(loc="outside right upper", frameon=False)
    axes.grid(alpha=0.4)


def _latency(axes: Any, results: Row) -> str:
    for row, arm in enumerate(results["arms"]):
        times = [ms for clip in results["clips"] for ms in clip["arms"][arm["name"]]["total_ms"]]
        heights = row + np.random.default_rng(0).uniform(-0.25, 0.25, len(times))
        axes.scatter(times, heights, 12, "C0" if arm["ours"] else "C5", alpha=0.45, linewidths=0)
        marks = [arm["total_ms"]["p50"], arm["total_ms"]["p95"]]
        axes.vlines(marks, row - 0.4, row + 0.4, "black", linewidths=[2.5, 1])
    _name_rows(axes, results["arms"])
    _time_axis(axes, "ms from samples to text")
    return "A dot for each timing, with marks at p50 (thick) and p95."


def _stages(axes: Any, results: Row) -> str:
    encode, decode, total = (
        np.array([arm[stage]["mean"] if arm[stage] else 0 for arm in results["arms"]])
        for stage in ("encode_ms", "decode_ms", "total_ms")
    )
    parts = {"encode": encode, "decode": decode, "the rest": (total - encode - decode).clip(0)}
    _stacked(axes, results["arms"], parts, ["C0", "C1", "darkgrey"])
    axes.bar_label(axes.containers[-1], list(map(milliseconds, total)), padding=4)
    axes.set(xlabel="mean ms", xlim=(0, 1.1 * total.max()))
    return "faster-whisper projects the cross-attention in decode; our engines do it in encode."


def _drafts(axes: Any, results: Row) -> str | None:
    arms = [arm for arm in results["arms"] if arm["acceptance_rate"] and arm["passes_by_accepted"]]
    if not arms:
        return None
    bins, counts = [*_RUN_BINS.values(), np.inf], [arm["passes_by_accepted"] for arm in arms]
    shares = np.array([np.histogram(range(len(c)), bins, weights=c)[0] / sum(c) for c in counts])
    colours = ["lightgrey", *colormaps["Blues"](np.linspace(0.25, 1, len(_RUN_BINS) - 1))]
    _stacked(axes, arms, dict(zip(_RUN_BINS, 100 * shares.T, strict=True)), colours)
    axes.set(xlabel="% of decoder passes", xlim=(0, 100))
    return "The number of draft tokens that a pass kept."


def _accuracy(axes: Any, results: Row) -> str:
    arms, clips = results["arms"], results["clips"]
    labelled, first = bool(arms[0]["errors"]), arms[0]["name"]
    for index, arm in enumerate(arms):
        differing = np.mean([len(wordings(clip, first, arm["name"])) > 1 for clip in clips])
        point = arm["total_ms"]["p50"], 100 * (arm["errors"]["rate"] if labelled else differing)
        axes.plot(*point, "osD^v"[index % 5], c=f"C{index}", ms=9, alpha=0.8, label=arm["name"])
    axes.figure.legend(loc="outside right upper", frameon=False)
    axes.set_ylabel(f"{error_name(results)}, %" if labelled else "% of clips")
    _time_axis(axes, "p50 ms")
    unlabelled = f"The clips have no text, so this counts those whose words differ from {first}. "
    return f"{'' if labelled else unlabelled}Lower left is better."


def _stacked(axes: Any, arms: list[Row], parts: Mapping[str, Any], colours: Sequence[Any]) -> None:
    left = np.zeros(len(arms))
    for (label, widths), colour in zip(parts.items(), colours, strict=True):
        axes.barh(range(len(arms)), widths, 0.7, left, color=colour, label=label)
        left = left + widths
    _name_rows(axes, arms)
    axes.figure.legend(loc="outside upper right", ncols=len(parts), frameon=False)


def _name_rows(axes: Any, arms: list[Row]) -> None:
    axes.set_yticks(range(len(arms)), [arm["name"] for arm in arms])
    axes.set_ylim(len(arms) - 0.5, -0.5)
    axes.figure.set_figheight(1.1 + 0.3 * len(arms))


def _time_axis(axes: Any, label: str) -> None:
    axes.set(xscale="log", xlabel=f"{label} (logarithmic)")
    axes.minorticks_off()
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    axes.grid(axis="x", alpha=0.4)
