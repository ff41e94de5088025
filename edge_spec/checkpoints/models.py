"""From a model's name, id or folder to a CTranslate2 folder on this machine."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from edge_spec.checkpoints import hub
from edge_spec.checkpoints.vocabulary import PIECES
from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder, cached

_SHARED_FILES = ("config.json", "tokenizer.json", "preprocessor_config.json")
_READ = ("*.safetensors", "*.json", "merges.txt")
_SAMPLES = 16
_CONVERSION = 2  # raise this whenever the same checkpoint would be converted differently
_SHARD_INDEX = "model.safetensors.index.json"


def model_folder(model: str | os.PathLike[str]) -> Path:
    """The CTranslate2 folder of `model`, which is downloaded and converted on first use."""
    name = os.fspath(model)
    folder = hub.local_folder(name)
    if folder is None:
        repository = hub.repository_of(name)
        if not (cache_folder() / "models" / entry_name(repository)).exists():
            hub.fetch(repository, "config.json")  # which tells the revision
        return cached(f"models/{entry_name(repository)}", partial(_download, repository))
    if (folder / "model.bin").exists():
        return folder.absolute()
    if not any(folder.glob("*.safetensors")):
        raise EdgeSpecError(
            f"{folder} holds neither model.bin nor safetensors. Give a Whisper model's folder."
        )
    read = sorted(file for kind in _READ for file in folder.glob(kind))
    files = {file.name: file for file in read}
    return cached(
        f"models/local-{_CONVERSION}--{stamp(*read)}",
        lambda target: _convert(files, target, name),
    )


def entry_name(repository: str) -> str:
    """A fine-tuned model's has the revision that was last downloaded, since such models change."""
    name = hub.cache_name(repository)
    if repository in hub.REPOSITORIES.values():
        return name
    if config := hub.on_disk(repository, "config.json"):
        return f"{name}@{config.parent.name[:12]}"
    kept = (each for each in (cache_folder() / "models").glob(f"{name}@*") if each.is_dir())
    return max(kept, key=os.path.getmtime, default=Path(name)).name


def identity(folder: Path) -> str:
    """A name for a model's weights. One in the cache keeps it when the cache is copied."""
    file = folder / "model.bin"
    if folder.parent != cache_folder() / "models":
        return stamp(file)
    # Such a model is only ever replaced as a whole, so a few of its bytes tell.
    with file.open("rb") as opened:
        size = opened.seek(0, os.SEEK_END)
        digest = hashlib.sha256(f"{folder.name} {size}".encode())
        for part in range(_SAMPLES):
            opened.seek(size * part // _SAMPLES)
            digest.update(opened.read(256))
    return digest.hexdigest()[:16]


def stamp(*files: Path) -> str:
    """A name that changes when any of the files is moved or rewritten, without reading them."""
    # Tools that copy or unpack a file may keep its modification time, but not its change time.
    states = ((str(file.resolve()), file.stat()) for file in files)
    facts = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _download(repository: str, target: Path) -> None:
    """The weights do not stay in Hugging Face's cache, where they would be a second, larger copy.
    Their folder outlasts an interruption, so that only the unfinished file is fetched again."""
    passing = target.with_name(f".{hub.cache_name(repository)}.download")
    weights = partial(hub.fetch_present, repository, into=passing)
    files = hub.fetch_present(repository, _SHARED_FILES)
    if "config.json" not in files:
        raise EdgeSpecError(f"{repository} has no config.json. Give a Whisper model.")
    # Only a Transformers checkpoint names its type; CTranslate2's own config.json does not.
    model_type = json.loads(files["config.json"].read_bytes()).get("model_type")
    if model_type is None:
        files |= weights(("model.bin", "vocabulary.json", "vocabulary.txt"))
    elif model_type == "whisper":
        files |= weights(("generation_config.json", "model.safetensors"))
        files |= {} if "tokenizer.json" in files else hub.fetch_present(repository, PIECES)
        if "model.safetensors" not in files and (index := hub.fetch(repository, _SHARD_INDEX)):
            shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
            files |= weights(shards)

    if "model.bin" in files:
        target.mkdir()
        for name, file in files.items():
            shutil.copyfile(file, target / name)
    else:
        _convert(files, target, repository)
    shutil.rmtree(passing, ignore_errors=True)


def _convert(files: Mapping[str, Path], target: Path, label: str) -> None:
    from edge_spec.checkpoints.conversion import convert

    convert(files, target, label)
