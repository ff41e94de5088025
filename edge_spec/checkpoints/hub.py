"""Model names, and files fetched from Hugging Face."""

import re
from collections.abc import Sequence
from pathlib import Path

from edge_spec.errors import EdgeSpecError

_SIZES = ("tiny", "base", "small", "medium")
_OPENAI = (*_SIZES, *(f"{size}.en" for size in _SIZES), "large-v2", "large-v3", "large-v3-turbo")
_DISTILLED = ("small.en", "medium.en", "large-v2", "large-v3", "large-v3.5")
REPOSITORIES = {
    **{name: f"openai/whisper-{name}" for name in _OPENAI},
    **{f"distil-{name}": f"distil-whisper/distil-{name}" for name in _DISTILLED},
    "large-v1": "openai/whisper-large",
    "large": "openai/whisper-large-v3",
    "turbo": "openai/whisper-large-v3-turbo",
}


def repository_of(model: str) -> str:
    """The Hugging Face id that a model's name or id stands for."""
    if model in REPOSITORIES:
        return REPOSITORIES[model]
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model, re.ASCII):
        return model
    raise EdgeSpecError(
        f"'{model}' is not a model's name, a Hugging Face id or an existing folder. "
        f"The names are {', '.join(REPOSITORIES)}."
    )


def local_folder(model: str) -> Path | None:
    """The folder that `model` names. A known name wins over a folder that happens to share it."""
    folder = Path(model).expanduser()
    return folder if model and model not in REPOSITORIES and folder.is_dir() else None


def cache_name(repository: str) -> str:
    return repository.replace("/", "--")


def on_disk(repository: str, filename: str) -> Path | None:
    """A file in Hugging Face's cache, found with no request."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, filename)
    return Path(found) if isinstance(found, str) else None


def fetch(
    repository: str, filename: str, latest: bool = False, into: Path | None = None
) -> Path | None:
    """Download one file unless it is on disk. None if the repository has no such file.

    `latest` asks for the newest revision, which the repository's other files then follow.
    `into` is a folder that stands in for Hugging Face's cache.
    """
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        kept = None if latest else on_disk(repository, filename)
        return kept or Path(hf_hub_download(repository, filename, cache_dir=into))
    except Exception as error:  # the hub raises its HTTP client's errors as well as its own
        if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
            return None
        cause = str(error).strip().partition("\n")[0]
        raise EdgeSpecError(
            f"Cannot download {filename} of {repository} from Hugging Face ({cause}). "
            "Check the model's name and the connection, or give a model folder."
        ) from error


def fetch_present(
    repository: str, filenames: Sequence[str], into: Path | None = None
) -> dict[str, Path]:
    """Those of `filenames` that the repository has."""
    return {name: path for name in filenames if (path := fetch(repository, name, into=into))}
