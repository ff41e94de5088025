"""The general head in torch. drafting/general_head.py runs it in int8."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_spec.checkpoints.model_file import quantize_rows
from edge_spec.drafting.ctc_file import Arrays
from edge_spec.kernels.layout import CLASSES, LETTER_CLASSES


class Network(nn.Module):
    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        """`inputs` is the encoder's width."""
        super().__init__()
        shapes = {"in": (2 * inputs, width), "out": (width, 2 * (LETTER_CLASSES + CLASSES))}
        for block in range(blocks):
            shapes |= {f"{block}.mix": (3 * width, width), f"{block}.back": (width, width)}
        self.layers = {name: nn.Linear(*shape) for name, shape in shapes.items()}
        self._registered, self._blocks = nn.ModuleList(self.layers.values()), blocks
        for name, layer in self.layers.items():
            share = 1 if name.endswith(("in", "mix")) else 0.1
            nn.init.normal_(layer.weight, std=share * layer.in_features**-0.5)
            nn.init.zeros_(layer.bias)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        """From standardised [clips, rows, inputs] to [clips, rows, letters and phonemes]."""
        clips, count, _ = rows.shape
        x = self.layers["in"](rows.reshape(clips, count // 2, -1))
        is_inside = (torch.arange(0, count, 2) < lengths[:, None])[..., None].to(x.dtype)
        for block in range(self._blocks):
            y = functional.pad(_norm(x) * is_inside, (0, 0, 1, 1))
            y = self.layers[f"{block}.mix"](torch.cat([y[:, :-2], y[:, 1:-1], y[:, 2:]], dim=2))
            x = x + self.layers[f"{block}.back"](functional.gelu(y))
        return self.layers["out"](_norm(x)).reshape(clips, count, -1)

    def quantized(self) -> Arrays:
        arrays: Arrays = {}
        for name, layer in self.layers.items():
            weights, scales = quantize_rows(layer.weight.detach().numpy())
            own = {"weights": weights, "scales": scales, "bias": layer.bias.detach().numpy().copy()}
            arrays |= {f"{name}.{key}": array for key, array in own.items()}
        return arrays

    def start_from(self, arrays: Arrays) -> None:
        """Another model's head knows all but how to read this encoder."""
        for name in self.layers.keys() - {"in"}:
            weights = arrays[f"{name}.weights"] * arrays[f"{name}.scales"][:, None]
            state = {"weight": weights.astype(np.float32), "bias": arrays[f"{name}.bias"]}
            self.layers[name].load_state_dict({k: torch.tensor(v) for k, v in state.items()})


def _norm(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])
