"""The multilingual sentence model, converted once from its safetensors.

Its vocabulary of 250,000 pieces is four fifths of its weights, and takes some 250 MB in the
`tokenizers` package. So the vocabulary stays on disk, and only a sentence's own rows are read.
"""

import json
import tempfile
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from edge_spec.checkpoints import hub
from edge_spec.errors import EdgeSpecError
from edge_spec.paraphrases.onnx_graph import RUNTIME, Graph

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GRAPH = "layers.onnx"
_FILES = ("model.safetensors", "tokenizer.json", "config.json")
_START, _END, _UNKNOWN = 0, 2, 3
_LONGEST_PIECE, _UNKNOWN_SCORE, _BLOCK = 16, -100.0, 10_000


class Vocabulary:
    """From a text to the rows that the graph takes, by SentencePiece's unigram rule."""

    def __init__(self, folder: Path) -> None:
        with np.load(folder / "pieces.npz") as arrays:
            self._hashes, self._ids, self._scores, self._scales, self._positions = (
                arrays[name] for name in ("hashes", "ids", "scores", "scales", "positions")
            )
        self._table = folder / "rows.int8"
        if self._table.stat().st_size != len(self._scales) * self._positions.shape[1]:
            raise ValueError("the rows are cut short")
        self._word = lru_cache(1 << 12)(self._likeliest_pieces)

    def ids(self, text: str) -> list[int]:
        words = unicodedata.normalize("NFKC", text).split()
        inner = [piece for word in words for piece in self._word("▁" + word)]
        return [_START, *inner[: len(self._positions) - 2], _END]

    def rows(self, text: str) -> np.ndarray:
        ids, width = self.ids(text), self._positions.shape[1]
        rows = np.empty((len(ids), width), np.int8)
        with self._table.open("rb", buffering=0) as table:
            for row, piece in zip(rows, ids, strict=True):
                table.seek(piece * width)
                table.readinto(row.data)
        return rows * self._scales[ids, None] + self._positions[: len(ids)]

    def _likeliest_pieces(self, word: str) -> list[int]:
        best: list[tuple[float, list[int]]] = [(0.0, [])]  # for each beginning of the word
        for end in range(1, len(word) + 1):
            starts = range(max(end - _LONGEST_PIECE, 0), end)
            hashes = np.array([_hash(word[start:end]) for start in starts], np.uint64)
            places = np.searchsorted(self._hashes, hashes) % len(self._hashes)
            ways = [(best[-1][0] + _UNKNOWN_SCORE, [*best[-1][1], _UNKNOWN])]
            for index in np.flatnonzero(self._hashes[places] == hashes):
                (score, pieces), piece = best[starts[index]], int(self._ids[places[index]])
                ways.append((score + float(self._scores[piece]), [*pieces, piece]))
            best.append(max(ways))
        return best[-1][1]


def convert(folder: Path) -> None:
    """The download is four times the result, so it is not kept."""
    from safetensors import safe_open

    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as downloads:
        files = hub.fetch_present(REPOSITORY, _FILES, Path(downloads))
        if len(files) < len(_FILES):
            raise EdgeSpecError(f"{REPOSITORY} lacks one of {', '.join(_FILES)}. Try again later.")
        weights, tokenizer, config = files.values()
        with safe_open(weights, "numpy") as tensors:
            pieces = json.loads(tokenizer.read_bytes())["model"]["vocab"]
            _write_vocabulary(folder, pieces, tensors)
            graph = _layers(tensors.get_tensor, json.loads(config.read_bytes()))
        (folder / GRAPH).write_bytes(graph)


def _write_vocabulary(folder: Path, pieces: list[tuple[str, float]], tensors: Any) -> None:
    table, scales = tensors.get_slice("embeddings.word_embeddings.weight"), []
    with (folder / "rows.int8").open("wb") as file:
        for start in range(0, len(pieces), _BLOCK):
            rows, scale = _rounded(table[start : min(start + _BLOCK, len(pieces))], 127)
            file.write(rows.tobytes())
            scales.append(scale)
    hashes = np.array([_hash(text) for text, _ in pieces], np.uint64)
    order = hashes.argsort().astype(np.int32)
    positions, kinds = (
        tensors.get_tensor(f"embeddings.{name}_embeddings.weight")
        for name in ("position", "token_type")
    )
    np.savez(
        folder / "pieces.npz",
        hashes=hashes[order],
        ids=order,
        scores=np.array([score for _, score in pieces], np.float32),
        scales=np.concatenate(scales),
        positions=positions + kinds[0],
    )


def _layers(tensor: Callable[[str], np.ndarray], config: dict[str, Any]) -> bytes:
    """BERT, with int8 products."""
    graph = Graph()

    def normed(x: str, name: str) -> str:
        scale, bias = tensor(f"{name}.LayerNorm.weight"), tensor(f"{name}.LayerNorm.bias")
        return graph.node("LayerNormalization", x, scale, bias, epsilon=config["layer_norm_eps"])

    def dense(x: str, name: str) -> str:
        # With all eight bits, the sums of pairs overflow on a CPU without VNNI.
        rows, scales = _rounded(tensor(f"{name}.weight"), 63)
        bias = tensor(f"{name}.bias")
        return graph.node("DynamicQuantizeMatMul", x, rows.T, scales, "", bias, domain=RUNTIME)

    def added(x: str, change: str, name: str) -> str:
        return normed(graph.node("Add", x, dense(change, f"{name}.dense")), name)

    x, heads = normed(graph.input, "embeddings"), config["num_attention_heads"]
    for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        parts = (dense(x, f"{layer}.attention.self.{each}") for each in ("query", "key", "value"))
        mixed = graph.node("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=heads)
        x = added(x, mixed, f"{layer}.attention.output")
        wide = graph.node("Gelu", dense(x, f"{layer}.intermediate.dense"), domain=RUNTIME)
        x = added(x, wide, f"{layer}.output")
    return graph.model(x)


def _rounded(rows: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    scales = (np.maximum(np.abs(rows).max(axis=1), 1e-8) / largest).astype(np.float32)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def _hash(piece: str) -> int:
    return xxh3_64_intdigest(piece.encode())
