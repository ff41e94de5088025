"""The report's plots, as SVG."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from edge_spec.benchmark.summary import Row
from edge_spec.benchmark.tables import error_name, milliseconds
from edge_spec.text.scoring import units

_WIDTH, _RIGHT, _TOP, _ROW, _BOTTOM = 900, 70, 30, 28, 44
_LETTER = 7  # pixels, at the plots' font size
_OURS, _PEER = "#1f6feb", "#8b5a2b"
_STAGE_COLOURS = {"encode": "#1f6feb", "decode": "#e8890c", "the rest": "#9aa4af"}
_RUN_COLOURS = ("#c9ced4", "#bcd7f7", "#8bb8f2", "#5595ec", "#2a6fd0", "#164a94", "#0a2850")
_RUN_BINS = ((0, 1), (1, 2), (2, 3), (3, 4), (4, 6), (6, 10), (10, None))
_ARM_COLOURS = ("#8b5a2b", "#1f6feb", "#e8890c", "#1a9850", "#c2185b", "#6f42c1", "#0097a7")


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: Markup


def plots(results: Row) -> list[Plot]:
    every = [_latency(results), _stages(results), _drafts(results), _accuracy(results)]
    return [plot for plot in every if plot]


class _Canvas:
    def __init__(self, height: float, left: float) -> None:
        self.left, self.bottom = left, _TOP + height
        self._parts: list[Markup] = []

    def add(self, tag: str, content: str = "", **attributes: object) -> None:
        """Markup escapes whatever is formatted into it."""
        pairs = Markup("").join(
            Markup(' {}="{}"').format(key.replace("_", "-"), _short(value))
            for key, value in attributes.items()
        )
        self._parts.append(Markup("<{0}{1}>{2}</{0}>").format(tag, pairs, content))

    def legend(self, colours: dict[str, str]) -> None:
        x = self.left
        for label, colour in colours.items():
            self.add("rect", x=x, y=6, width=12, height=12, fill=colour)
            self.add("text", label, x=x + 17, y=16)
            x += 36 + _LETTER * len(label)

    def x_axis(
        self, ticks: Sequence[float], label: str, log: bool = False
    ) -> Callable[[float], float]:
        """Draw the axis, and return the function from a value to its place."""
        warp: Callable[[float], float] = math.log if log else float
        low, span = warp(ticks[0]), warp(ticks[-1]) - warp(ticks[0])

        def place(value: float) -> float:
            return self.left + (warp(value) - low) / span * (_WIDTH - _RIGHT - self.left)

        for tick in ticks:
            x = place(tick)
            self.add("line", x1=x, x2=x, y1=_TOP, y2=self.bottom)
            self.add("text", f"{tick:g}", x=x, y=self.bottom + 16, text_anchor="middle")
        middle = (self.left + _WIDTH - _RIGHT) / 2
        self.add("text", label, x=middle, y=self.bottom + 36, text_anchor="middle")
        return place

    def stacked(self, y: float, ends: Sequence[float], colours: Sequence[str]) -> None:
        for start, end, colour in zip([self.left, *ends], ends, colours, strict=False):
            self.add("rect", x=start, y=y - 9, width=max(end - start, 0), height=18, fill=colour)

    def svg(self) -> Markup:
        return Markup('<svg viewBox="0 0 {} {}" role="img">{}</svg>').format(
            _WIDTH, self.bottom + _BOTTOM, Markup("").join(self._parts)
        )


def _short(value: object) -> object:
    return round(value, 2) if isinstance(value, float) else value


def _label_width(arms: Sequence[Row]) -> int:
    return min(20 + _LETTER * max(len(arm["name"]) for arm in arms), _WIDTH // 2)


def _rows(arms: Sequence[Row]) -> tuple[_Canvas, list[tuple[float, Row]]]:
    canvas = _Canvas(_ROW * len(arms), _label_width(arms))
    rows = [(_TOP + _ROW * (index + 0.5), arm) for index, arm in enumerate(arms)]
    for y, arm in rows:
        canvas.add("text", arm["name"], x=canvas.left - 10, y=y + 4, text_anchor="end")
    return canvas, rows


def _round_numbers(low: float, high: float) -> list[float]:
    """1, 2, 5, 10 and so on, from just below `low` to just above `high`."""
    numbers = [digit * 10.0**power for power in range(-4, 8) for digit in (1, 2, 5)]
    first, last = max(n for n in numbers if n <= low), min(n for n in numbers if n > high)
    return [number for number in numbers if first <= number <= last]


def _even_ticks(high: float) -> list[float]:
    step = _round_numbers(high / 8, high / 8)[-1]
    return [step * index for index in range(math.ceil(high / step) + 1)]


def _latency(results: Row) -> Plot:
    canvas, rows = _rows(results["arms"])
    times = {
        arm["name"]: [
            ms for clip in results["clips"] for ms in clip["arms"][arm["name"]]["total_ms"]
        ]
        for _, arm in rows
    }
    ticks = _round_numbers(min(map(min, times.values())), max(map(max, times.values())))
    place = canvas.x_axis(ticks, "ms from samples to text (logarithmic)", log=True)
    for y, arm in rows:
        for index, ms in enumerate(times[arm["name"]]):
            scatter = (index * 0.618 % 1 - 0.5) * 14
            colour = _OURS if arm["ours"] else _PEER
            canvas.add("circle", cx=place(ms), cy=y + scatter, r=2.5, fill=colour, opacity=0.45)
        p50, p95 = arm["total_ms"]["p50"], arm["total_ms"]["p95"]
        canvas.add("rect", x=place(p50) - 1.5, y=y - 11, width=3, height=22)
        canvas.add("rect", x=place(p95) - 0.5, y=y - 8, width=1, height=16)
        canvas.add("text", f"{milliseconds(p50)} ms", x=_WIDTH, y=y + 4, text_anchor="end")
    return Plot(
        "Latency", "A dot for each timing, with marks at p50 (thick) and p95.", canvas.svg()
    )


def _stages(results: Row) -> Plot:
    canvas, rows = _rows(results["arms"])
    canvas.legend(_STAGE_COLOURS)
    place = canvas.x_axis(_even_ticks(max(arm["total_ms"]["mean"] for _, arm in rows)), "mean ms")
    for y, arm in rows:
        encode, decode = (arm[s]["mean"] if arm[s] else 0 for s in ("encode_ms", "decode_ms"))
        total = arm["total_ms"]["mean"]
        ends = [place(ms) for ms in (encode, encode + decode, total)]
        canvas.stacked(y, ends, list(_STAGE_COLOURS.values()))
        label = f"{milliseconds(total)}"
        if ends[-1] < _WIDTH / 2:
            label += f" (encode {milliseconds(encode)}, decode {milliseconds(decode)})"
        canvas.add("text", label, x=ends[-1] + 6, y=y + 4)
    caption = "faster-whisper projects the cross-attention in decode; our engines do it in encode."
    return Plot("Time per stage", caption, canvas.svg())


def _drafts(results: Row) -> Plot | None:
    arms = [arm for arm in results["arms"] if arm["acceptance_rate"] and arm["passes_by_accepted"]]
    if not arms:
        return None
    canvas, rows = _rows(arms)
    labels = [
        f"{low}+" if high is None else str(low) if high == low + 1 else f"{low}-{high - 1}"
        for low, high in _RUN_BINS
    ]
    canvas.legend(dict(zip(labels, _RUN_COLOURS, strict=True)))
    place = canvas.x_axis(range(0, 101, 20), "% of decoder passes")
    for y, arm in rows:
        passes = arm["passes_by_accepted"]
        ends = [place(100 * sum(passes[:high]) / sum(passes)) for _, high in _RUN_BINS]
        canvas.stacked(y, ends, _RUN_COLOURS)
    return Plot("Accepted draft lengths", "Draft tokens that a pass kept.", canvas.svg())


def _accuracy(results: Row) -> Plot:
    arms, clips = results["arms"], results["clips"]
    if arms[0]["errors"]:
        measure, percents = error_name(results), [100 * arm["errors"]["rate"] for arm in arms]
    else:
        measure = f"With no text to score against: clips whose words differ from {arms[0]['name']}"
        percents = [
            100 * sum(_differs(clip, arm["name"], arms[0]["name"]) for clip in clips) / len(clips)
            for arm in arms
        ]
    canvas = _Canvas(max(240, 20 * len(arms)), _label_width(arms) + 80)
    times = [arm["total_ms"]["p50"] for arm in arms]
    place = canvas.x_axis(_round_numbers(min(times), max(times)), "p50 ms (logarithmic)", log=True)
    ticks = _even_ticks(max(*percents, 1))

    def height(percent: float) -> float:
        return canvas.bottom - 10 - percent / ticks[-1] * (canvas.bottom - 10 - _TOP)

    for tick in ticks:
        y = height(tick)
        canvas.add("line", x1=canvas.left, x2=_WIDTH - _RIGHT, y1=y, y2=y)
        canvas.add("text", f"{tick:g}%", x=canvas.left - 12, y=y + 4, text_anchor="end")
    for index, (arm, ms, percent) in enumerate(zip(arms, times, percents, strict=True)):
        colour, key_y = _ARM_COLOURS[index % len(_ARM_COLOURS)], _TOP + 20 * index
        for x, y in ((place(ms), height(percent)), (10, key_y)):
            canvas.add("circle", cx=x, cy=y, r=9, fill=colour, stroke="white")
            canvas.add("text", str(index + 1), x=x, y=y + 4, text_anchor="middle", fill="white")
        canvas.add("text", arm["name"], x=25, y=key_y + 4)
    return Plot("Accuracy against time", f"{measure}. Lower left is better.", canvas.svg())


def _differs(clip: Row, one: str, other: str) -> bool:
    return units(clip["arms"][one]["text"], clip["language"]) != units(
        clip["arms"][other]["text"], clip["language"]
    )
