"""The recordings to measure on: a manifest, a folder, or the bundled example."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from edge_spec.errors import EdgeSpecError

_log = logging.getLogger(__name__)

EXAMPLE = Path(__file__).parents[1] / "example"
_AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp[34]|og[ga]|opus|m4a|aac|aiff?|webm|wma|amr|caf)", re.I)
_ROW_START = '{"audio": "'
_KEPT_ROW = re.compile(r'(?=\{"audio": "\d{8}-\d{6}-)')  # as --keep-doubtful begins one
_NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8."
_ROW_FORMAT = 'Each line is a JSON object such as {"audio": "clip.wav", "text": "Lights on."}.'


@dataclass(frozen=True)
class Clip:
    name: str  # as the manifest or the folder gives it
    path: Path
    language: str | None = None
    text: str | None = None
    slots: Any = None
    intent: str | None = None
    is_command: bool | None = None  # None if the manifest has neither an intent nor slots
    row: dict[str, Any] = field(default_factory=dict, compare=False)  # the manifest's whole line


def find_clips(source: Path) -> list[Clip]:
    """The clips of a manifest or a folder, in order."""
    if _AUDIO_SUFFIX.fullmatch(source.suffix) and source.is_file():
        return [_clip_with_sidecar(source, source.parent)]
    clips = _in_folder(source) if source.is_dir() else _in_manifest(source)
    if not clips:
        raise EdgeSpecError(f"{source} has no clips. Give a folder of recordings, or a manifest.")
    return clips


def _in_folder(folder: Path) -> list[Clip]:
    return [
        _clip_with_sidecar(path, folder)
        for path in sorted(folder.rglob("*"))
        # macOS leaves a hidden "._clip.wav" beside each clip on other systems' disks.
        if _AUDIO_SUFFIX.fullmatch(path.suffix) and path.is_file() and path.name[0] != "."
    ]


def _clip_with_sidecar(path: Path, folder: Path) -> Clip:
    sidecar = path.with_suffix(".txt")
    text = _read_text(sidecar).strip() if sidecar.is_file() else None
    return Clip(path.relative_to(folder).as_posix(), path, text=text)


def _in_manifest(manifest: Path) -> list[Clip]:
    return [_parse_row(row, manifest, number) for number, row in _whole_rows(manifest)]


def _whole_rows(manifest: Path) -> Iterator[tuple[int, str]]:
    """A full disk or a power cut may have torn a row of --keep-doubtful, even inside a character.
    The next row may then follow on the same line."""
    for number, line in enumerate(_read_text(manifest, "surrogateescape").split("\n"), 1):
        starts = [0, *(found.start() for found in _KEPT_ROW.finditer(line) if found.start())]
        rows = [line[a:b].strip() for a, b in pairwise([*starts, len(line)])]
        for row in filter(None, rows):
            if _is_torn(row):
                _log.warning(
                    "%s, line %d, has a row that was cut off. It is left out.", manifest, number
                )
            elif re.search("[\udc80-\udcff]", row):
                raise EdgeSpecError(f"{manifest} {_NOT_UTF8}")
            else:
                yield number, row


def _is_torn(row: str) -> bool:
    if not _KEPT_ROW.match(row):
        return row[0] == "{" and _ROW_START.startswith(row.rstrip("0123456789-"))
    try:
        json.loads(row)
    except json.JSONDecodeError as error:
        # Only if it goes wrong in its last word. A slip in a label is for its writer to mend.
        is_at_end = re.fullmatch(r"[\w.+\\-]*", row[error.pos :])
        return bool(is_at_end) or error.msg.startswith("Unterminated string")
    return False


def _parse_row(line: str, manifest: Path, number: int) -> Clip:
    place = f"{manifest}, line {number}"
    try:
        row = json.loads(line)
    except json.JSONDecodeError as error:
        raise EdgeSpecError(f"{place} is not JSON ({error.msg}). {_ROW_FORMAT}") from error
    if not isinstance(row, dict) or not isinstance(row.get("audio"), str):
        raise EdgeSpecError(f'{place} has no "audio" path. {_ROW_FORMAT}')
    for key in ("language", "text", "intent"):
        if not isinstance(row.get(key), str | None):
            raise EdgeSpecError(f'{place}: "{key}" is not a string. {_ROW_FORMAT}')
    path = manifest.parent / row["audio"].replace("\\", "/")  # it may have been made on Windows
    labels: Any = {key: row.get(key) for key in ("language", "text", "slots", "intent")}
    has_slots = isinstance(row.get("slots"), dict)
    is_command = bool(row["intent"]) if "intent" in row else has_slots or None
    return Clip(row["audio"], path, **labels, is_command=is_command, row=row)


def _read_text(path: Path, errors: str = "strict") -> str:
    try:
        return path.read_text("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise EdgeSpecError(f"{path} {_NOT_UTF8}") from error
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot read {path}: {error.strerror}. Give a manifest or a folder of recordings."
        ) from error
