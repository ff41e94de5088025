"""One whole benchmark: from arms and clips to the results, as they are written to JSON."""

from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.arms import OUR_RUNNER, Arm
from edge_spec.benchmark.clips import Clip
from edge_spec.benchmark.commands import score_commands
from edge_spec.benchmark.machine import describe_machine
from edge_spec.benchmark.measuring import ArmProcess, Measured, Row, measure
from edge_spec.benchmark.recommendation import recommend
from edge_spec.benchmark.summary import STAGES, summarise
from edge_spec.checkpoints.models import model_folder
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.grammar import Grammar
from edge_spec.text.words import split_words
from edge_spec.tokenmap.container import is_meant_as_map
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import load_tokenizer


def run_benchmark(
    arms: Sequence[Arm], clips: Sequence[Clip], repeats: int = 1, by_characters: bool = False
) -> dict[str, Any]:
    recordings = [_read(clip) for clip in clips]
    searching = next((arm.settings for arm in arms if arm.settings.get("grammar")), None)
    grammar = searching and Grammar(*searching["grammar"], language=searching["language"])
    # A wrong model or language is found before anything is measured.
    for model in {arm.settings["model"] for arm in arms}:
        code_of = load_tokenizer(str(model_folder(model))).language_code
        languages = [clip.language and code_of(clip.language) for clip in clips]
    machine = describe_machine()
    if not all(languages):
        languages = _detected(recordings, languages, arms[-1])
    spoken = list(zip(recordings, languages, strict=True))
    measured = measure(arms, [(samples, {"language": code}) for samples, code in spoken], repeats)
    rows = [
        {
            "audio": clip.name,
            "seconds": len(samples) / SAMPLE_RATE,
            "language": language,
            "text": clip.text,
            "slots": clip.slots,
            "arms": {one.arm.name: _clip_output(one, index) for one in measured},
        }
        for index, (clip, (samples, language)) in enumerate(zip(clips, spoken, strict=True))
    ]
    summaries = summarise(measured, rows, by_characters)
    return {
        "format": 1,
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        "machine": machine,
        "repeats": repeats,
        "by_characters": by_characters,
        "clips_in_corpus": _in_corpus(arms, clips),
        "arms": summaries,
        "commands": score_commands(grammar, clips, rows) if grammar else None,
        "recommendations": recommend(summaries),
        "clips": rows,
    }


def _in_corpus(arms: Sequence[Arm], clips: Sequence[Clip]) -> int:
    """How many of the clips' sentences the map has seen. A built map keeps only a sample."""

    def key(text: str) -> str:
        return " ".join(split_words(text.casefold()))

    known: set[str] = set()
    for path in {Path(given) for arm in arms if (given := arm.settings.get("token_map"))}:
        if is_meant_as_map(path):
            known.update(map(key, TokenMap(path).sentences))
        elif path.suffix == ".txt":
            with path.open(encoding="utf-8-sig", errors="replace") as lines:
                known.update({key(clip.text or "") for clip in clips}.intersection(map(key, lines)))
    return sum(key(clip.text) in known for clip in clips if clip.text)


def _read(clip: Clip) -> np.ndarray:
    samples = read_samples(clip.path)
    if not len(samples):
        raise EdgeSpecError(f"{clip.path} is empty, so there is nothing to time. Leave it out.")
    return samples


def _detected(recordings: list[np.ndarray], known: list[str | None], arm: Arm) -> list[str | None]:
    """Every arm is given the language: the grammar's, the map's, or one detected beforehand."""
    settings = {key: arm.settings.get(key) for key in ("model", "threads", "token_map", "grammar")}
    with closing(ArmProcess(Arm("language", OUR_RUNNER, settings))) as detector:
        return [
            language or detector.transcribe((samples, {"language": None}))["language"] or "en"
            for samples, language in zip(recordings, known, strict=True)
        ]


def _clip_output(measured: Measured, clip: int) -> Row:
    """The first repetition's output, with the timings of all."""
    first, *_ = outputs = measured.outputs[clip]
    return first | {stage: [out[stage] for out in outputs] for stage in STAGES if stage in first}
