"""Rewrites a model's weights in the kernels' layouts. Runs once for each model."""

from pathlib import Path

import numpy as np

from edge_spec.audio import filterbank
from edge_spec.checkpoints.model_file import ModelFile, quantize_rows
from edge_spec.checkpoints.sketch import sketch_of
from edge_spec.checkpoints.weights import Arrays
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.layout import HEAD, STRETCH, pack_columns, pack_floats, pack_sketch
from edge_spec.kernels.program import Int8Matrix


def _int8(name: str, weights: np.ndarray, scales: np.ndarray, bias: np.ndarray) -> Arrays:
    for field, array in Int8Matrix.pack(weights, scales, bias)._asdict().items():
        yield f"{name}.{field}", array


def _floats(name: str, weights: np.ndarray, bias: np.ndarray | None = None) -> Arrays:
    yield f"{name}.bias", pack_columns(np.zeros(len(weights)) if bias is None else bias)
    yield f"{name}.weights", pack_floats(weights)


def _linear(file: ModelFile, name: str, source: str) -> Arrays:
    weights, scales = file.quantized(f"{source}/weight")
    has_bias = f"{source}/bias" in file
    bias = file.floats(f"{source}/bias") if has_bias else np.zeros(len(weights))
    yield from _int8(name, weights, scales, bias)


def _norm(file: ModelFile, name: str, source: str) -> Arrays:
    yield name, np.stack([file.floats(f"{source}/layer_norm/{part}") for part in ("gamma", "beta")])


def _layers(file: ModelFile, part: str) -> Arrays:
    """In the order of use, so that prefetching runs on from one matrix into the next."""
    blocks = [("self", "self_attention", 1), ("ffn", "ffn", 1)]
    if part == "decoder":
        blocks.insert(1, ("cross", "attention", 2))
    for index in range(file.layers(part)):
        for name, block, last in blocks:
            source = f"{part}/layer_{index}/{block}"
            yield from _norm(file, f"{index}.{name}.norm", source)
            yield from _linear(file, f"{index}.{name}.in", f"{source}/linear_0")
            yield from _linear(file, f"{index}.{name}.out", f"{source}/linear_{last}")
    yield from _norm(file, "norm", part)
    yield "positions", file.floats(f"{part}/position_encodings/encodings")


def encoder_arrays(folder: Path) -> Arrays:
    def frames_in_a_row(kernel: np.ndarray) -> np.ndarray:
        """[outputs, channels, 3] as a matrix that reads three consecutive frames."""
        return kernel.transpose(0, 2, 1).reshape(len(kernel), -1)

    file = ModelFile(folder)
    yield from _floats("fourier", filterbank.fourier_basis())
    yield from _floats("filters", filterbank.filters_for_squares(file.mel_bins))
    first = frames_in_a_row(file.floats("encoder/conv1/weight"))
    yield from _floats("conv1", first, file.floats("encoder/conv1/bias"))
    second, scales = file.quantized("encoder/conv2/weight")
    yield from _int8("conv2", frames_in_a_row(second), scales, file.floats("encoder/conv2/bias"))
    yield from _layers(file, "encoder")


def decoder_arrays(folder: Path) -> Arrays:
    file = ModelFile(folder)
    width = file.shape("decoder/embeddings/weight")[1]
    if width % STRETCH or width != HEAD * file.floats("decoder/num_heads"):
        raise EdgeSpecError(
            f"{file.path} does not have an even number of {HEAD}-wide heads, as Whisper has. "
            "Use the `reference` engine."
        )
    for index in range(file.layers("decoder")):
        yield from _linear(file, f"{index}.cross.keys", f"decoder/layer_{index}/attention/linear_1")
    yield from _layers(file, "decoder")
    projection, scales = file.quantized("decoder/projection/weight")
    sketch = sketch_of(projection, scales)
    yield from _int8("sketch.turn", *quantize_rows(sketch.turn), np.zeros(width))
    yield "sketch.scales", pack_columns(sketch.scales)
    yield "sketch.weights", pack_sketch(sketch.is_positive)
    yield "sketch.mean", sketch.mean
    yield "projection", projection
    yield "projection.scales", scales
    embeddings, embedding_scales = file.quantized("decoder/embeddings/weight")
    if not (np.array_equal(embeddings, projection) and np.array_equal(embedding_scales, scales)):
        yield "embeddings", embeddings  # some fine-tuned models untie the two
        yield "embeddings.scales", embedding_scales
