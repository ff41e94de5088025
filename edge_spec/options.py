"""Every setting once: its default, check and help, for Python and the flags alike.

Light, so that `--help` can list them.
"""

import argparse
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from numbers import Integral, Real
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.cpu import FEATURES

PathLike = str | os.PathLike[str]

MODES = ("exact", "guided", "fast")
ENGINES = ("auto", "native", "ctranslate2", "reference")
TASKS = ("transcribe", "translate")
WIDEST_WINDOW = 32
USUAL_PAUSE_MS = 400
CAUTION, OTHER_INTENTS = 0.9, "*"
Caution = float | Mapping[str, float]


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise EdgeSpecError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def check_number(
    name: str, value: object, lowest: float, highest: float = math.inf, whole: bool = False
) -> None:
    """None passes: it stands for the default."""
    kind = Integral if whole else Real
    if value is None or (isinstance(value, kind) and lowest <= float(value) <= highest):
        return
    bounds = f"of {lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
    raise EdgeSpecError(f"{name} must be a {'whole ' * whole}number {bounds}, not {value!r}.")


def _check_window(name: str, schedule: object) -> None:
    if schedule is None:
        return
    if not isinstance(schedule, list | tuple) or not schedule:
        raise EdgeSpecError(f"window must list draft lengths, such as 1,3,5, not {schedule!r}.")
    for depth in schedule:
        check_number("Each step of window", depth or 0, 1, WIDEST_WINDOW, whole=True)


def _check_caution(name: str, caution: object) -> None:
    for each in caution.values() if isinstance(caution, Mapping) else [caution]:
        check_number(name, "None" if each is None else each, 0.5, 1)


def _check_sources(name: str, given: object) -> None:
    several = given if isinstance(given, list | tuple) and given else [given]
    if given is not None and not all(isinstance(each, str | os.PathLike) for each in several):
        raise EdgeSpecError(
            f"{name} must be the path of a map or corpus, or a list of corpora's paths, "
            f"not {given!r:.60}."
        )


class _AddCaution(argparse.Action):
    def __call__(self, parser: Any, args: Any, text: Any, flag: str | None = None) -> None:
        intent, _, number = text.rpartition("=")
        earlier = args.caution if isinstance(args.caution, dict) else {}
        try:
            args.caution = earlier | {intent or OTHER_INTENTS: float(number)}
        except ValueError:
            parser.error(f"--caution takes a number or INTENT=NUMBER, not '{text}'")


def lengths(text: str) -> list[int]:
    """argparse names this function when a value is wrong."""
    return [int(part) for part in text.split(",")]


def _setting(
    default: Any, meaning: str, check: Callable[[str, Any], None] | None = None, **flag: Any
) -> Any:
    """`flag` is for argparse, beside `name` and `group` where they are not the usual ones."""
    return field(default=default, metadata={"help": meaning, "check": check, "flag": flag})


def _choice(choices: Sequence[str], meaning: str, **flag: Any) -> Any:
    check = partial(check_choice, choices=choices)
    return _setting(choices[0], meaning, check, choices=choices, **flag)


def _number(
    default: Any, meaning: str, lowest: float, highest: float = math.inf, **flag: Any
) -> Any:
    kind = flag.setdefault("type", float)
    check = partial(check_number, lowest=lowest, highest=highest, whole=kind is int)
    return _setting(default, meaning, check, **flag)


class _Checked:
    def __post_init__(self: Any) -> None:
        for each in fields(self):
            if check := each.metadata["check"]:
                check(each.name, getattr(self, each.name))


@dataclass(frozen=True)
class Options(_Checked):
    """A recognizer's settings."""

    model: PathLike = _setting("base", "a name, a Hugging Face id or a folder")
    _: KW_ONLY
    grammar: Any = _setting(
        None,
        "sentence templates to search in: a file, a folder or home-assistant; may be repeated",
        action="append",
        metavar="SOURCE",
    )
    caution: Caution = _setting(
        CAUTION,
        f"the probability that a command needs to be accepted (default: {CAUTION})",
        _check_caution,
        action=_AddCaution,
        metavar="[INTENT=]P",
    )
    token_map: PathLike | Sequence[PathLike] | None = _setting(
        None,
        "a TokenMap, or a corpus to build one from; corpora may be repeated",
        _check_sources,
        name="--map",
        action="append",
        metavar="MAP",
    )
    ctc_head: PathLike | None = _setting(None, "a head from `tokenmap train-ctc`", metavar="HEAD")
    language: str | None = _setting(None, "such as en (default: the map's, or detected)")
    mode: str = _choice(MODES, "what drafts may change")
    engine: str = _choice(ENGINES, "what runs the model")
    threads: int | None = _number(
        None, "default: the physical cores that this process may use", 1, type=int
    )
    prompt: str | None = _setting(None, "text that the model reads as if it had just been said")
    task: str = _choice(TASKS, "translate is into English")
    fold: bool = _setting(
        True, "encode the full 30 s window", name="--no-fold", action="store_false", group="tuning"
    )
    merge: bool = _setting(
        True,
        "keep every row of the encoder",
        name="--no-merge",
        action="store_false",
        group="tuning",
    )
    # kernels/cpu.py checks it, against what this CPU can run.
    kernels: str = _setting(
        "auto", "force an instruction set", choices=["auto", *FEATURES], group="tuning"
    )
    window: Sequence[int] | None = _setting(
        None,
        "draft lengths, widened while drafts hold",
        _check_window,
        type=lengths,
        metavar="1,3,5",
        group="tuning",
    )
    memory_budget_mb: float | None = _number(
        None, "the most RAM that the map may use", 0, metavar="MB", group="tuning"
    )
    learn: PathLike | None = _setting(
        None, "learn what the map missed, and append it to FILE", metavar="FILE", group="tuning"
    )
    strength: float = _number(1.0, "of guidance, from 0 to 3", 0, 3, group="tuning")
    entropy_threshold: float | None = _number(
        None, "fast mode: skip the decoder below", 0, metavar="NATS", group="tuning"
    )
    likelihood_threshold: float | None = _number(
        None, "fast mode: accept a draft above", 0, 1, metavar="P", group="tuning"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        drafts = self.token_map is not None or self.ctc_head is not None
        if self.engine == "reference" and drafts:
            raise EdgeSpecError(
                "The reference engine verifies no drafts. "
                "Leave out the map and the CTC head, or choose another engine."
            )
        if self.mode != "exact" and not drafts:
            raise EdgeSpecError(f"{self.mode} mode has nothing to draft from. Give it a map.")
        if self.mode == "guided" and self.token_map is None:
            raise EdgeSpecError("guided mode learns the domain from a map. Give it one.")
        if self.learn is not None and self.token_map is None:
            raise EdgeSpecError("Learning adds to a map, and there is none. Give a map.")


@dataclass(frozen=True)
class ListenOptions(_Checked):
    """A listener's settings."""

    pause_ms: float | None = _number(
        None,
        f"the pause that ends a command (default: by the grammar, or {USUAL_PAUSE_MS})",
        150,
        10_000,
        metavar="MS",
    )
