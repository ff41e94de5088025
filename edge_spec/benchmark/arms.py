"""What is compared. Each step adds one thing to the step before, so each gain stands alone."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

BASELINE, GRAMMAR, SWEEP = "faster-whisper", "grammar", "sweep"
_ADDITIONS = ("kernels", "folding", "letters", "map", "ctc")
STEPS = (BASELINE, "reference", *_ADDITIONS, "guided", "fast", GRAMMAR, SWEEP)
_RUNNERS = Path(__file__).with_name("runners.py")
OUR_RUNNER, BASELINE_RUNNER = f"{_RUNNERS}:EdgeSpec", f"{_RUNNERS}:FasterWhisper"


@dataclass(frozen=True)
class Arm:
    """One way to transcribe, which runs in a process of its own.

    That process calls `runner(**settings)` once, and then the result with each clip's samples
    and options. It returns `text` and `total_ms`, and whatever else of `Stats` it can measure.
    """

    step: str
    runner: str  # "file:name"
    settings: Mapping[str, Any]  # as JSON; `model` and `threads` are always there
    variant: str = ""  # what tells it from the other arms of its step
    builds_on: str | None = None  # the name of the arm that it adds one thing to
    python: str = sys.executable
    checkout: Path | None = None  # the folder that it runs in, and so imports edge_spec from

    @property
    def name(self) -> str:
        return f"{self.step} ({self.variant})" if self.variant else self.step


@dataclass(frozen=True)
class Plan:
    models: Sequence[str]
    threads: Sequence[int]
    engines: Sequence[str] = ("auto",)
    modes: Sequence[str] = ("exact",)
    token_map: str | None = None
    ctc_head: str | None = None
    kernels: str = "auto"
    fold: bool = True
    fewer_threads: Sequence[int] = ()  # tried on the last exact step only, for the recommendation
    grammar: Sequence[str] = ()
    language: str | None = None  # of the grammar

    def arms(self) -> list[Arm]:
        arms = []
        for model, threads in product(self.models, self.threads):
            settings = {"model": model, "threads": threads}
            variant = self.variant(model, threads)
            baseline = Arm(BASELINE, BASELINE_RUNNER, settings, variant)
            arms.append(baseline)
            for engine in self.engines:
                arms += self._steps(model, threads, engine, baseline.name)
        for model, threads, engine in product(self.models, self.fewer_threads, self.engines):
            steps = self._steps(model, threads, engine, None)
            exact = [a for a in steps if a.settings["mode"] == "exact" and a.step != GRAMMAR]
            arms.append(exact[-1])
        return arms

    def variant(self, model: str, threads: int, engine: str = "") -> str:
        """Those settings that are not the same in all arms."""
        parts = [
            model if len(self.models) > 1 else "",
            engine if len(self.engines) > 1 else "",
            "" if [threads] == list(self.threads) else f"{threads} thread{'s' * (threads > 1)}",
        ]
        return ", ".join(filter(None, parts))

    def _steps(self, model: str, threads: int, engine: str, before: str | None) -> Iterator[Arm]:
        variant = self.variant(model, threads, engine)
        settings = {"model": model, "threads": threads, "engine": engine, "mode": "exact"}
        if engine == "reference":
            yield Arm("reference", OUR_RUNNER, settings, variant, before)
            return
        additions: dict[str, dict[str, Any]] = {}
        additions["kernels"] = {"kernels": self.kernels, "fold": False, "letters": False}
        if self.fold and engine != "ctranslate2":
            additions["folding"] = {"fold": True}
        additions["letters"] = {"letters": True}
        if self.token_map:
            additions["map"] = {"token_map": self.token_map}
        if self.ctc_head:
            additions["ctc"] = {"ctc_head": self.ctc_head}
        for step, addition in additions.items():
            settings = settings | addition
            arm = Arm(step, OUR_RUNNER, settings, variant, before)
            before = arm.name
            yield arm
        for mode in self.modes:
            if mode != "exact":
                yield Arm(mode, OUR_RUNNER, settings | {"mode": mode}, variant, before)
        if self.grammar:
            settings = settings | {"grammar": list(self.grammar), "language": self.language}
            yield Arm(GRAMMAR, OUR_RUNNER, settings, variant, before)
