"""Models where faster-whisper's users keep them: `download_root`, and Wyoming's data folders."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from edge_spec.checkpoints import hub
from edge_spec.checkpoints.models import entry_name, model_folder
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder, replacing

# The values of faster-whisper's compute_type that our int8 weights satisfy.
INT8_COMPUTE_TYPES = ("default", "auto", "int8", "int8_float32")


def find_model(model: str, folders: Sequence[Path], local_only: bool) -> Path:
    """The model's CTranslate2 folder. One that `folders` lack is saved in the first of them."""
    if hub.local_folder(model):
        return model_folder(model)
    folders = [folder.expanduser().absolute() for folder in folders]
    if found := next(_copies(model, folders), None):
        return found
    name = entry_name(hub.repository_of(model))
    if not (cache_folder() / "models" / name).exists():
        from huggingface_hub.constants import HF_HUB_CACHE

        if found := next(_copies(model, [Path(HF_HUB_CACHE)]), None):
            return found
        if local_only:
            raise EdgeSpecError(
                f"'{model}' is not on this machine, and only local files are allowed. "
                f"While online, run: edge-spec download {model}"
            )
    source = model_folder(model)
    if not folders or local_only:
        return source
    target = folders[0] / source.name
    try:
        folders[0].mkdir(parents=True, exist_ok=True)
        with replacing(target) as partial:
            shutil.copytree(source, partial)
    except OSError as error:
        if not (target / "model.bin").exists():  # or another process was first
            raise EdgeSpecError(
                f"Cannot save the model in {folders[0]}: {error.strerror or error}. "
                "Give a writable folder with free space."
            ) from error
    return target


def _faster_whispers(model: str) -> str:
    """The repository from which faster-whisper downloads a name."""
    name = {"large": "large-v3", "turbo": "large-v3-turbo"}.get(model, model)
    if name == "large-v3-turbo":
        return f"mobiuslabsgmbh/faster-whisper-{name}"
    if name == "distil-large-v3.5":
        return f"distil-whisper/{name}-ct2"
    family = "distil-whisper" if name.startswith("distil-") else "whisper"
    return f"Systran/faster-{family}-{name.removeprefix('distil-')}"


def _copies(model: str, folders: Sequence[Path]) -> Iterator[Path]:
    repository = hub.REPOSITORIES.get(model, model)
    published = [
        repository,
        _faster_whispers(model),
        f"rhasspy/faster-whisper-{model}-int8",
    ]
    for folder in folders:
        candidates = [folder / entry_name(repository), folder / model, folder / f"{model}-int8"]
        for name in published:
            candidates += sorted((folder / f"models--{hub.cache_name(name)}").glob("snapshots/*"))
        yield from (path for path in candidates if (path / "model.bin").is_file())
