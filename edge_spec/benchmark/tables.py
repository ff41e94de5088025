"""The figures as rows of text, for the terminal and for the report."""

from dataclasses import dataclass
from typing import Any

from edge_spec.benchmark.answer import answers
from edge_spec.benchmark.arms import BASELINE, SWEEP
from edge_spec.benchmark.commands import OUTCOMES
from edge_spec.benchmark.measuring import Row

_NONE = "-"
_BUSY_PERCENT = 20


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        aligned = (
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
        )
        return "\n".join([self.title, *aligned])


def as_text(results: Row) -> str:
    parts = [
        *(
            "\n".join([*answer.sentences, f"Recommendation: {answer.command}", answer.reason])
            for answer in answers(results)
        ),
        "\n".join(conditions(results)),
        *(table.as_text() for table in (*command_tables(results), *tables(results))),
    ]
    return "\n\n".join(parts)


def conditions(results: Row) -> list[str]:
    machine, clips, arms = results["machine"], results["clips"], results["arms"]

    def used(key: str) -> str:
        values = (str(value) for arm in arms if (value := arm["settings"].get(key)))
        return ", ".join(dict.fromkeys(values)) or "none"

    lines = [
        f"{machine['cpu']}; {machine['usable_cpus']} usable CPUs; {machine['memory_gb']} GB; "
        f"instruction sets: {', '.join(machine['instruction_sets'])}; power: {machine['power']}",
        f"{machine['system']}; " + ", ".join(map(" ".join, machine["versions"].items())),
        f"Model: {used('model')}; engine: {used('engine')}; kernels: {used('kernels')}; "
        f"threads: {used('threads')}",
        f"Clips: {len(clips)}, {sum(clip['seconds'] for clip in clips):.0f} s in all; "
        f"timings of each: {results['repeats']}",
    ]
    lines += {
        f"{arm['step']} {arm['settings']['version']}"
        for arm in arms
        if "version" in arm["settings"]
    }
    if seen := results["clips_in_corpus"]:
        lines.append(
            f"The map's corpus holds {seen} of these sentences, so new ones will gain less from it."
        )
    if machine["busy_percent"] > _BUSY_PERCENT:
        lines.append(f"Other programs were using {machine['busy_percent']:.0f}% of the CPU.")
    return lines


def tables(results: Row) -> list[Table]:
    clips = len(results["clips"])
    arms = [arm for arm in results["arms"] if arm["step"] != SWEEP]
    peers = list(dict.fromkeys(arm["step"] for arm in arms if not arm["ours"]))
    every = [
        Table(
            "From samples to text, in ms [95% confidence interval]",
            ["arm", "p50", "p95", *(f"x {peer}" for peer in peers), "real-time factor", "inverse"],
            [_latency(arm, peers) for arm in arms],
        ),
        Table(
            "Stages, in ms (p50 / p95), and the process",
            ["arm", "encode", "decode", "first token", "start-up s", "peak MB"],
            [_stages(arm) for arm in arms],
        ),
        Table(
            "Drafts and accuracy (agreement: the same words as faster-whisper)",
            [
                "arm",
                "tokens/pass",
                "accepted",
                "agreement",
                error_name(results),
                "retries",
                "ended by",
            ],
            [_quality(arm, clips) for arm in arms],
        ),
        Table(
            "The gain of each step alone, as a ratio of p50",
            ["step", "over", "total", "encode", "decode", "same tokens"],
            [_gain(arm, clips) for arm in arms if arm["against_step_before"]],
        ),
        Table(
            "Fast mode's thresholds (entropy, then likelihood): accuracy against mean time",
            ["arm", error_name(results), "as plain", "decode ms", "total ms", "1/RTF", "ended by"],
            [_swept(arm, clips) for arm in results["arms"] if arm["step"] == SWEEP],
        ),
    ]
    return [table for table in every if table.rows]


def command_tables(results: Row) -> list[Table]:
    def rows(counts: Row) -> list[list[str]]:
        return [[name, *(str(each.get(o, 0)) for o in OUTCOMES)] for name, each in counts.items()]

    commands = results.get("commands")
    if not commands:
        return []
    title = f"Commands: {commands['labelled']} labelled clips"
    return [
        Table(title, ["arm", *OUTCOMES], rows(commands["arms"])),
        *(
            Table(f"With other cautions: {name}", ["--caution", *OUTCOMES], rows(sweep))
            for name, sweep in commands["by_caution"].items()
        ),
    ]


def error_name(results: Row) -> str:
    return "CER" if results["by_characters"] else "WER"


def milliseconds(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}"


def _latency(arm: Row, peers: list[str]) -> list[str]:
    total = arm["total_ms"]
    speedups = {peer: against["speedup"]["total_ms"] for peer, against in arm["against"].items()}
    return [
        arm["name"],
        *(
            "{} [{}, {}]".format(*map(milliseconds, [total[p], *total[f"{p}_interval"]]))
            for p in ("p50", "p95")
        ),
        *(_ratio_with_interval(speedups.get(peer)) for peer in peers),
        f"{arm['real_time_factor']:.4f}",
        f"{arm['inverse_real_time_factor']:.1f}",
    ]


def _stages(arm: Row) -> list[str]:
    stages = (arm[stage] for stage in ("encode_ms", "decode_ms", "first_token_ms"))
    return [
        arm["name"],
        *(f"{milliseconds(s['p50'])} / {milliseconds(s['p95'])}" if s else _NONE for s in stages),
        f"{arm['startup_s']:.2f}",
        f"{arm['peak_memory_mb']:.0f}",
    ]


def _quality(arm: Row, clips: int) -> list[str]:
    against = arm["against"].get(BASELINE)
    return [
        arm["name"],
        _formatted(arm["tokens_per_pass"], ".2f"),
        _formatted(arm["acceptance_rate"], ".0%"),
        f"{against['same_words']}/{clips}" if against else _NONE,
        _error_rate(arm),
        str(arm["full_window_retries"]) if arm["ours"] else _NONE,
        _shares(arm, clips),
    ]


def _swept(arm: Row, clips: int) -> list[str]:
    plain = arm["against_step_before"]
    return [
        arm["name"],
        _error_rate(arm),
        f"{plain['same_words']}/{clips}" if plain else _NONE,
        *(milliseconds(arm[stage]["mean"]) for stage in ("decode_ms", "total_ms")),
        f"{arm['inverse_real_time_factor']:.1f}",
        _shares(arm, clips),
    ]


def _error_rate(arm: Row) -> str:
    return "{rate:.1%} ({count}/{length})".format(**arm["errors"]) if arm["errors"] else _NONE


def _shares(arm: Row, clips: int) -> str:
    return ", ".join(f"{step} {n / clips:.0%}" for step, n in arm["ended_by"].items()) or _NONE


def _gain(arm: Row, clips: int) -> list[str]:
    against = arm["against_step_before"]
    stages = (against["speedup"][stage] for stage in ("total_ms", "encode_ms", "decode_ms"))
    same_tokens = f"{against['same_tokens']}/{clips}"
    return [arm["name"], against["arm"], *map(_ratio_with_interval, stages), same_tokens]


def _ratio_with_interval(speedup: Row | None) -> str:
    if speedup is None:
        return _NONE
    return "{:.2f} [{:.2f}, {:.2f}]".format(speedup["p50"], *speedup["p50_interval"])


def _formatted(value: Any, form: str) -> str:
    return _NONE if value is None else format(value, form)
