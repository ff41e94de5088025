"""The functions that faster-whisper exports beside its classes."""

import os
import shutil
from pathlib import Path

import faster_whisper
from faster_whisper import decode_audio, format_timestamp

from edge_spec.checkpoints import hub
from edge_spec.checkpoints.finding import find_model

__all__ = ["available_models", "decode_audio", "download_model", "format_timestamp"]


def available_models() -> list[str]:
    return list(hub.REPOSITORIES)


def download_model(
    size_or_id: str,
    output_dir: str | os.PathLike[str] | None = None,
    local_files_only: bool = False,
    cache_dir: str | None = None,
    revision: str | None = None,
    use_auth_token: str | bool | None = None,
) -> str:
    """The folder of the model that `WhisperModel` would use, so that it is downloaded once."""
    if (revision or use_auth_token) and not Path(size_or_id).is_dir():
        given = local_files_only, cache_dir, revision, use_auth_token
        return faster_whisper.download_model(size_or_id, output_dir, *given)
    folder = find_model(size_or_id, [Path(cache_dir)] if cache_dir else [], local_files_only)
    return str(shutil.copytree(folder, output_dir, dirs_exist_ok=True) if output_dir else folder)
