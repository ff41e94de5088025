"""A sentence's meaning as a vector of length 1."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from edge_spec import storage
from edge_spec.audio.vad import import_onnxruntime
from edge_spec.checkpoints import hub
from edge_spec.errors import EdgeSpecError
from edge_spec.paraphrases import multilingual
from edge_spec.text.languages import family

ENGLISH, MULTILINGUAL = "english", "multilingual"
_ENGLISH_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_ENGLISH_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_log = logging.getLogger(__name__)


class Encoder:
    """One text at a time, since int8 scales are shared by a batch and would change its vectors."""

    def __init__(self, name: str, graph: Path, inputs: Callable[[str], dict[str, Any]]) -> None:
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        try:
            self._session = runtime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise EdgeSpecError(f"{graph} is damaged. Delete it, and try again.") from error
        self.name, self._inputs = name, inputs
        self.vector = lru_cache(1 << 11)(self._vector)

    def kept_vectors(self, texts: Sequence[str]) -> np.ndarray:
        """For a grammar's sentences, which every start needs again."""
        path = storage.cache_folder() / "paraphrases" / f"{self.name}-1.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(0o600)
            with closing(sqlite3.connect(path)) as store, store:
                store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
                return self._through(store, texts)
        except (OSError, sqlite3.Error) as error:
            _log.warning("Cannot use %s (%s), so this start is slower. Delete it.", path, error)
            return np.array([self.vector(text) for text in texts])

    def _through(self, store: sqlite3.Connection, texts: Sequence[str]) -> np.ndarray:
        vectors, new = [], {}
        for text in texts:
            key = xxh3_128_digest(text.encode())
            if row := store.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone():
                vectors.append(np.frombuffer(row[0], np.float32))
            else:
                vectors.append(self._vector(text))
                new[key] = vectors[-1].tobytes()
        store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
        return np.array(vectors)

    def _vector(self, text: str) -> np.ndarray:
        mean = self._session.run(None, self._inputs(text))[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def model_for(language: str) -> str:
    return ENGLISH if family(language) == "en" else MULTILINGUAL


@cache
def encoder(name: str) -> Encoder:
    """The first call downloads the model."""
    if name == ENGLISH:
        return _english()
    entry = f"paraphrases/{hub.cache_name(multilingual.REPOSITORY)}-1"
    return storage.loaded(entry, multilingual.convert, _multilingual)


def _english() -> Encoder:
    from tokenizers import Tokenizer

    files = hub.fetch_present(_ENGLISH_REPOSITORY, _ENGLISH_FILES)
    if len(files) < len(_ENGLISH_FILES):
        raise EdgeSpecError(f"{_ENGLISH_REPOSITORY} lacks one of {', '.join(_ENGLISH_FILES)}.")
    graph, vocabulary = files.values()
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()

    def inputs(text: str) -> dict[str, Any]:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}

    return Encoder(ENGLISH, graph, inputs)


def _multilingual(folder: Path) -> Encoder:
    rows, graph = multilingual.Vocabulary(folder).rows, folder / multilingual.GRAPH
    return Encoder(MULTILINGUAL, graph, lambda text: {"input": rows(text)[None]})
