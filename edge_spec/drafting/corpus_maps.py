"""The map of a corpus: built by another process on first use, and then found in the cache."""

import hashlib
import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edge_spec.errors import EdgeSpecError
from edge_spec.storage import cache_folder, loaded
from edge_spec.tokenmap.container import SUFFIX, Container, is_meant_as_map
from edge_spec.whisper.tokenizer import Tokenizer

BUILDER_VERSION = 3  # raise it when the same corpus should give a different map
Sources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def map_of(sources: Sources, tokenizer: Tokenizer, model: str, language: str | None) -> Path:
    """The source itself if it is a map; otherwise one map of all the corpora."""
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    paths = [Path(source).expanduser().absolute() for source in given]
    digest = hashlib.sha256(f"{BUILDER_VERSION} {tokenizer.fingerprint} {language}".encode())
    try:
        if maps := [path for path in paths if is_meant_as_map(path)]:
            if len(paths) == 1:
                return maps[0]
            raise EdgeSpecError(
                f"{maps[0]} is a built map, which cannot be used together with another map or "
                "corpus. Give the corpora themselves, or add them to it with 'tokenmap update'."
            )
        for path in paths:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                if not file.is_dir():
                    _digest_file(digest, file, path.parent)
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot read the map or corpus {error.filename or paths[0]}: {error.strerror}. "
            "Check the path."
        ) from error
    with suppress(OSError):  # a corpus may be learned text, or a home's names
        (folder := cache_folder() / "maps").mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    name = f"maps/{digest.hexdigest()[:32]}{SUFFIX}"
    return loaded(name, lambda target: _build(paths, target, model, language), _checked)


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        container = Container(path, file)
        for section in container.header["sections"]:
            deque(container.blocks(section), maxlen=0)
    return path


def _digest_file(digest: "hashlib._Hash", file: Path, root: Path) -> None:
    # The name counts, since it gives the file's format and a template's intent.
    digest.update(os.fsencode(file.relative_to(root)) + b"\0%d\0" % file.stat().st_size)
    with file.open("rb") as opened:
        while block := opened.read(1 << 20):
            digest.update(block)


def _build(corpus: list[Path], target: Path, model: str, language: str | None) -> None:
    """The runtime does not import the builder, or keep its memory. See tokenmap_builder/job.py."""
    job = {"corpus": corpus, "output": target, "model": model, "language": language}
    finished = subprocess.run(
        [sys.executable, "-m", "tokenmap_builder.job"],
        input=json.dumps(job, default=str).encode(),
        capture_output=True,
    )
    if finished.returncode:
        log = finished.stderr.decode(errors="replace").strip()[-500:]
        raise EdgeSpecError(f"The builder ended with status {finished.returncode}. {log}")
    if error := json.loads(finished.stdout).get("error"):
        raise EdgeSpecError(f"'tokenmap build' cannot make a map from this corpus. {error}")
