"""Which recordings serve which step. No speaker is in two of these.

A head is too sure of what it was trained on. So the fits, which weigh its evidence, get speakers of
their own from the `train` files. The `dev` files only check the results.
"""

from pathlib import Path

from xxhash import xxh32_intdigest

from edge_spec.benchmark.clips import Clip, find_clips

LANGUAGES = ("en", "de", "es", "fr", "it", "nl")  # that the heads hear most of
_FITS_ONE_IN = 6  # speakers


def for_heads(data: Path, name: str) -> list[Clip]:
    return [clip for clip in find_clips(data / name / "train.jsonl") if not _is_for_fits(clip)]


def for_fits(data: Path, name: str, split: str) -> list[Clip]:
    clips = find_clips(data / name / f"{split}.jsonl")
    return [clip for clip in clips if split == "dev" or _is_for_fits(clip)]


def _is_for_fits(clip: Clip) -> bool:
    return xxh32_intdigest(clip.row["speaker"].encode()) % _FITS_ONE_IN == 0
