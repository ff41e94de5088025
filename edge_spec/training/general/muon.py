"""Muon (Jordan et al., 2024): momentum whose singular values are all made about 1.

torch has one too, but it always computes in bfloat16, which most CPUs must emulate.
"""

from collections.abc import Iterable

import torch

_QUINTIC = 3.4445, -4.7750, 2.0315  # of the Newton-Schulz iteration, from the paper
_ITERATIONS, _MOMENTUM = 4, 0.9


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Iterable[torch.Tensor], rate: float, decay: float, precision: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": rate})
        self._decay, self._precision = decay, precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            mean = self.state[matrix].setdefault("mean", torch.zeros_like(matrix))
            mean.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonal(matrix.grad.lerp(mean, _MOMENTUM).to(self._precision))
            size = max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
            matrix.mul_(1 - group["lr"] * self._decay).sub_(update, alpha=group["lr"] * size)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix
