"""Finds a source's clips, samples them, and writes them as a set."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.errors import EdgeSpecError
from edge_spec.training.manifests import write_flac, write_manifest

T = TypeVar("T")
Labelled = tuple[Path, dict[str, Any]]
_MARGIN = 0.25  # seconds around an order


def files_in(source: Path, pattern: str) -> list[Path]:
    """In the same order on every system, and without the "._" files that macOS leaves."""
    files = [file for file in source.glob(pattern) if not file.name.startswith(".")]
    if not files:
        raise EdgeSpecError(f"{source} has no {pattern}.")
    return sorted(files, key=lambda file: file.parts)


def spread(items: Sequence[T], count: int) -> list[T]:
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def librispeech_clips(source: Path, subset: str) -> list[Labelled]:
    """`source` is the subset, or a folder above it. No other subset that is there gets in."""
    pattern = "*/*/*.trans.txt" if source.name == subset else f"**/{subset}/*/*/*.trans.txt"
    return [
        (file.with_name(f"{name}.flac"), {"text": text.lower()})
        for file in files_in(source, pattern)
        for name, text in (line.split(" ", 1) for line in file.read_text("utf-8").splitlines())
    ]


def write_set(manifest: Path, clips: Iterable[Labelled], trim: bool = False) -> None:
    lines = []
    for index, (file, labels) in enumerate(clips):
        name, samples = f"{manifest.stem}-{index:03}.flac", read_samples(file)
        if trim and (runs := Analysis(samples, trim=False).speech_runs):
            write_flac(manifest.parent / "untrimmed" / name, samples)
            start, end = max(runs[0][0] - _MARGIN, 0), runs[-1][1] + _MARGIN
            samples = samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]
        write_flac(manifest.parent / "clips" / name, samples)
        lines.append({"audio": f"clips/{name}", "language": "en", **labels})
    if not lines:
        raise EdgeSpecError(f"Found no clips for {manifest.parent.name}/{manifest.name}.")
    write_manifest(manifest, lines)
