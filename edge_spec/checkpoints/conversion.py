"""Converts a Transformers Whisper checkpoint into an int8 CTranslate2 folder, without torch."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from ml_dtypes import bfloat16  # importing it lets safetensors read that type
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from tqdm import tqdm

from edge_spec.checkpoints.model_file import MULTILINGUAL_SIZE
from edge_spec.checkpoints.vocabulary import tokenizer_of
from edge_spec.errors import EdgeSpecError


class _Checkpoint:
    """Copies tensors, by their Transformers names, into the parts of a CTranslate2 spec."""

    def __init__(self, files: list[Path]) -> None:
        readers = [safe_open(file, "numpy") for file in files]
        self._readers = {name: reader for reader in readers for name in reader.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._readers

    def tensor(self, name: str) -> np.ndarray:
        name = name if name in self else f"model.{name}"
        values = self._readers[name].get_tensor(name)
        return values.astype(np.float32) if values.dtype == bfloat16 else values

    def linear(self, spec: Any, *names: str) -> None:
        """Several names are stacked into one product. Keys have no bias of their own."""
        weights = [self.tensor(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), weight.dtype) if "k_proj" in name else self.tensor(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        spec.weight, spec.bias = np.concatenate(weights), np.concatenate(biases)

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def attention(self, spec: Any, name: str, *products: str) -> None:
        self.norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, stacked in zip(spec.linear, (*products, "out"), strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in stacked.split()))

    def layer(self, spec: Any, name: str) -> None:
        self.attention(spec.self_attention, f"{name}.self_attn", "q k v")
        if name.startswith("decoder"):
            self.attention(spec.attention, f"{name}.encoder_attn", "q", "k v")
        self.norm(spec.ffn.layer_norm, f"{name}.final_layer_norm")
        self.linear(spec.ffn.linear_0, f"{name}.fc1")
        self.linear(spec.ffn.linear_1, f"{name}.fc2")


def convert(
    files: Mapping[str, Path], target: Path, label: str, precision: str = "int8_float32"
) -> None:
    """Write the model of `files`, a checkpoint's files by name, into the new folder `target`."""
    try:
        config = json.loads(files["config.json"].read_bytes())
        if config.get("model_type") != "whisper":
            raise EdgeSpecError(f"{label} is not a Whisper model. Give one that is.")
        if "generation_config.json" in files:
            config |= json.loads(files["generation_config.json"].read_bytes())
        checkpoint = _Checkpoint([files[name] for name in files if name.endswith(".safetensors")])
        with tqdm(
            desc=f"Converting {label}",
            total=config["encoder_layers"] + config["decoder_layers"] + 1,
            leave=False,
            disable=None,
        ) as progress:
            tokenizer = tokenizer_of(files, config["vocab_size"], label)
            spec = _spec_of(checkpoint, config, progress)
            _describe(spec, config, tokenizer)
            spec.validate()
            spec.optimize(precision)
            target.mkdir()
            spec.save(str(target))
    except (LookupError, ValueError, TypeError, SafetensorError) as error:
        raise EdgeSpecError(
            f"Cannot convert {label} ({type(error).__name__}: {error}). It needs config.json "
            "and whole safetensors of floats."
        ) from error
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    for name in files.keys() & {"preprocessor_config.json"}:
        shutil.copyfile(files[name], target / name)


def _spec_of(checkpoint: _Checkpoint, config: dict[str, Any], progress: tqdm) -> Any:
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    checkpoint.linear(spec.encoder.conv1, "encoder.conv1")
    checkpoint.linear(spec.encoder.conv2, "encoder.conv2")
    # A checkpoint whose two tables are tied holds only one of them.
    tables = ["model.decoder.embed_tokens.weight", "proj_out.weight"]
    held = [checkpoint.tensor(name) for name in tables if name in checkpoint]
    spec.decoder.embeddings.weight, spec.decoder.projection.weight = held[0], held[-1]
    for name, part in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        part.position_encodings.encodings = checkpoint.tensor(f"{name}.embed_positions.weight")
        checkpoint.norm(part.layer_norm, f"{name}.layer_norm")
        for index, layer in enumerate(part.layer):
            checkpoint.layer(layer, f"{name}.layers.{index}")
            progress.update()
    return spec


def _describe(spec: Any, config: dict[str, Any], tokenizer: Tokenizer) -> None:
    """Give the spec its vocabulary and decoding settings."""
    ids = tokenizer.get_vocab()
    first_time = ids["<|notimestamps|>"] + 1
    words = [tokenizer.id_to_token(token) for token in range(first_time)]
    times = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - first_time)]
    spec.register_vocabulary(words + times)

    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    later_heads = [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads = config.get("alignment_heads") or later_heads
    spec.config.suppress_ids = config.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = config.get("begin_suppress_tokens") or []
    languages = range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"])
    spec.config.lang_ids = list(languages) if config["vocab_size"] >= MULTILINGUAL_SIZE else []
