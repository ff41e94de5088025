"""A path is used only once it has got two small products right on this very CPU."""

import logging
from functools import cache

import numpy as np

from edge_spec.errors import EdgeSpecError
from edge_spec.kernels import cpu
from edge_spec.kernels.layout import GROUP, STRETCH, aligned, pack_sketch
from edge_spec.kernels.library import Library, load_library
from edge_spec.kernels.program import Int8Matrix, Int8Rows, Program, new_span
from edge_spec.kernels.team import Team

_log = logging.getLogger(__name__)
_ROWS = 7  # a whole tile and a part of one


def proven_library(setting: str = "auto") -> Library:
    """The best path that the setting allows and that works."""
    *better, last = cpu.paths_for(setting)
    for path in better:
        try:
            return _proven(path)
        except EdgeSpecError:
            _log.warning("The %s kernels do not work here, so the next best are used.", path)
    return _proven(last)


@cache
def _proven(path: str) -> Library:
    library = load_library(path)
    if not (multiplies_exactly(library) and _looks_up_exactly(library)):
        raise EdgeSpecError(
            f"The {path} kernels compute wrongly on this CPU. Use the `reference` engine."
        )
    return library


def _scrambled() -> np.ndarray:
    return (np.arange(GROUP * STRETCH) ** 2 % 251 - 125).reshape(GROUP, STRETCH)


def multiplies_exactly(library: Library) -> bool:
    scrambled = _scrambled()
    matrix = Int8Matrix.pack(scrambled.astype(np.int8), np.ones(GROUP), np.zeros(GROUP))
    x, int8 = scrambled[:_ROWS].astype(np.float32), Int8Rows(_ROWS, STRETCH)
    program, out = Program(Team(library, 1)), aligned((_ROWS, GROUP))
    program.linear(new_span(0, _ROWS), x, int8, matrix, out)
    program.run()
    rounded, scales = int8.values.reshape(x.shape), int8.scales[:, None]
    sums = (rounded @ scrambled.T).astype(np.float32)
    return np.array_equal(out, sums * scales) and bool((abs(rounded * scales - x) < scales).all())


def _looks_up_exactly(library: Library) -> bool:
    signs = np.where(_scrambled() > 0, 1, -1).astype(np.float32)
    program, bounds = Program(Team(library, 1)), aligned((_ROWS, GROUP))
    sketch = pack_sketch(signs > 0), np.ones(GROUP, np.float32), aligned(GROUP)
    terms = program.bound_logits(new_span(0, _ROWS), signs, *sketch, bounds, aligned((_ROWS, 1)))
    program.run()
    unit, margin = terms[0, 0] / 2, terms[0, 2]
    expected = np.rint(1 / unit) * unit * np.einsum("ri,ci->rc", signs[:_ROWS], signs) + margin
    return np.allclose(bounds, expected, atol=0.01)
