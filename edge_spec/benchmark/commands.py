"""How many commands each arm understands, and how the verdicts move with the caution setting."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np

from edge_spec.benchmark.clips import Clip
from edge_spec.benchmark.measuring import Row
from edge_spec.commands.verdict import ALWAYS_ASKED
from edge_spec.grammar.grammar import Grammar
from edge_spec.results import ACCEPT, CONFIRM

CAUTIONS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
_BINS = 10  # of equal width, from a probability of 0 to 1
OUTCOMES = ("accepted right", "asked", "accepted wrong", "missed", "rightly ignored")
_RIGHT, _ASKED, _WRONG, _MISSED, _IGNORED = OUTCOMES


def score_commands(grammar: Grammar, clips: Sequence[Clip], rows: Sequence[Row]) -> Row | None:
    """None if no clip is labelled. An arm with no grammar accepts any text that matches."""
    labelled = [
        (_label(grammar, clip), row)
        for clip, row in zip(clips, rows, strict=True)
        if clip.is_command is not None or clip.text is not None
    ]
    arms: dict[str, Counter[str]] = {}
    sweeps: dict[str, dict[str, Counter[str]]] = {}
    stated: dict[str, list[tuple[float, bool]]] = {}
    failures = []
    for label, row in labelled:
        for name, output in row["arms"].items():
            if "verdict" not in output:
                found = grammar.match(output["text"])
                outcome = _outcome(label, asdict(found), ACCEPT) if found else _outcome(label)
                arms.setdefault(name, Counter())[outcome] += 1
                continue
            best: Row = next(iter(output["alternatives"]), {})
            outcome = _outcome(label, best.get("intent"), output["verdict"])
            arms.setdefault(name, Counter())[outcome] += 1
            if outcome not in (_RIGHT, _IGNORED):
                clip = {"audio": row["audio"], "arm": name, "outcome": outcome, "expected": label}
                heard = {key: output[key] for key in ("text", "verdict_reason")}
                failures.append(clip | heard | {"best": best.get("text", "")})
            if best:
                is_right = _outcome(label, best["intent"], ACCEPT) == _RIGHT
                stated.setdefault(name, []).append((best["probability"], is_right))
            for caution in CAUTIONS:
                outcome = _outcome(label, best.get("intent"), _verdict_at(caution, output))
                sweeps.setdefault(name, {}).setdefault(str(caution), Counter())[outcome] += 1
    failures.sort(key=lambda failure: failure["outcome"] != _WRONG)
    counts = {"labelled": len(labelled), "commands": sum(bool(label) for label, _ in labelled)}
    bins = {name: reliability(pairs) for name, pairs in stated.items()}
    scores = {"arms": arms, "by_caution": sweeps, "reliability": bins, "failures": failures}
    return counts | scores if arms else None


def reliability(stated: Iterable[tuple[float, bool]]) -> list[Row]:
    """From each first alternative's probability and whether it is right: the bins that have any."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for pair in sorted(stated):
        bins.setdefault(min(int(pair[0] * _BINS), _BINS - 1), []).append(pair)
    means = ((len(pairs), *np.mean(pairs, axis=0).tolist()) for pairs in bins.values())
    return [{"clips": n, "stated": said, "observed": seen} for n, said, seen in means]


def calibration_error(bins: Sequence[Row]) -> float:
    """The expected calibration error: the mean distance between stated and observed."""
    distance = sum(each["clips"] * abs(each["stated"] - each["observed"]) for each in bins)
    return distance / sum(each["clips"] for each in bins)


def _label(grammar: Grammar, clip: Clip) -> Row | None:
    """What the clip means. A key that the manifest lacks is left out, and so not compared."""
    if clip.is_command is None:
        found = grammar.match(clip.text or "")
        return asdict(found) if found else None
    label = {"name": clip.intent, "slots": clip.slots}
    return {k: v for k, v in label.items() if v is not None} if clip.is_command else None


def _outcome(label: Row | None, found: Row | None = None, verdict: str = "") -> str:
    if verdict == ACCEPT:
        return _RIGHT if label and found and found | label == found else _WRONG
    return _ASKED if verdict == CONFIRM else _MISSED if label else _IGNORED


def _verdict_at(caution: float, output: Row) -> str:
    if output["verdict"] not in (ACCEPT, CONFIRM) or output["verdict_reason"] in ALWAYS_ASKED:
        return output["verdict"]
    return ACCEPT if output["alternatives"][0]["probability"] > caution else CONFIRM
