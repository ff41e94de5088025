"""The letter head in floats, with its gradients. drafting/letter_head.py runs it in int8."""

from collections.abc import Callable

import numpy as np

from edge_spec.checkpoints.model_file import quantize_rows
from edge_spec.drafting.ctc_file import Arrays, windows
from edge_spec.kernels.layout import LETTER_CLASSES

WIDTH, BLOCKS = 256, 4
Back = Callable[[np.ndarray], np.ndarray]  # from the gradient of a step's output to its input's


class Network:
    """Each step returns its output and its own way back, which fills `gradients`."""

    def __init__(self, inputs: int, random: np.random.Generator, width: int = WIDTH) -> None:
        shapes = {"in": (width, inputs), "out": (2 * LETTER_CLASSES, width)}
        for block in range(BLOCKS):
            shapes |= {f"{block}.mix": (width, 3 * width), f"{block}.back": (width, width)}
        self.values: Arrays = {}
        self.gradients: Arrays = {}
        for name, (rows, columns) in shapes.items():
            spread = columns**-0.5 * (1 if name.endswith(("in", "mix")) else 0.1)
            self.values[f"{name}.weights"] = random.normal(0, spread, (rows, columns)).astype("f")
            self.values[f"{name}.bias"] = np.zeros(rows, np.float32)

    def __call__(self, pairs: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, Back]:
        """Logits of [2 * frames, classes]. Clips lie in a row, and `inside` is 0 between them."""
        x, _ = self._linear("in", pairs)
        blocks = []
        for block in range(BLOCKS):
            y, back_norm = _norm(x)
            y, back_neighbours = _neighbours(y, inside)
            y, back_mix = self._linear(f"{block}.mix", y)
            y, back_gelu = _gelu(y)
            y, back_last = self._linear(f"{block}.back", y)
            x = x + y
            blocks.append([back_last, back_gelu, back_mix, back_neighbours, back_norm])
        normed, back_norm = _norm(x)
        logits, back_out = self._linear("out", normed)

        def backward(gradient: np.ndarray) -> np.ndarray:
            gradient = back_norm(back_out(gradient.reshape(logits.shape)))
            for steps in reversed(blocks):
                branch = gradient
                for back in steps:
                    branch = back(branch)
                gradient = gradient + branch
            self._note("in", pairs, gradient)
            return gradient

        return logits.reshape(-1, LETTER_CLASSES), backward

    def quantized(self) -> Arrays:
        arrays = dict(self.values)
        for name in (n.removesuffix(".weights") for n in self.values if n.endswith("weights")):
            arrays[f"{name}.weights"], arrays[f"{name}.scales"] = quantize_rows(
                arrays[f"{name}.weights"]
            )
        return arrays

    def _linear(self, name: str, x: np.ndarray) -> tuple[np.ndarray, Back]:
        weights = self.values[f"{name}.weights"]

        def back(gradient: np.ndarray) -> np.ndarray:
            self._note(name, x, gradient)
            return gradient @ weights

        return x @ weights.T + self.values[f"{name}.bias"], back

    def _note(self, name: str, x: np.ndarray, gradient: np.ndarray) -> None:
        self.gradients[f"{name}.weights"] = gradient.T @ x
        self.gradients[f"{name}.bias"] = gradient.sum(axis=0)


def _norm(x: np.ndarray) -> tuple[np.ndarray, Back]:
    def mean_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("fw,fw->f", a, b)[:, None] / x.shape[1]

    y = x - x.mean(axis=1, keepdims=True)
    scale = (mean_product(y, y) + 1e-5) ** -0.5
    y *= scale
    return y, lambda g: (g - g.mean(axis=1, keepdims=True) - y * mean_product(g, y)) * scale


def _neighbours(x: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, Back]:
    """Each frame between the one before it and the one after it."""

    def back(gradient: np.ndarray) -> np.ndarray:
        before, own, after = np.split(gradient, 3, axis=1)
        own[:-1] += before[1:]
        own[1:] += after[:-1]
        return own * inside

    return np.ascontiguousarray(windows(np.pad(x * inside, ((1, 1), (0, 0))), 3, 1)), back


def _gelu(x: np.ndarray) -> tuple[np.ndarray, Back]:
    square = x * x
    gate = 0.5 + 0.5 * np.tanh(x * (0.79788 + 0.035677 * square))
    y = x * gate
    return y, lambda g: g * (gate + y * (1 - gate) * (1.59576 + 0.214062 * square))
