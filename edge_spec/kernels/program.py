"""A forward pass as a list of kernel calls: written once in Python, then run with no Python.

Every step works on a span of rows, which it reads when it runs. So one program serves any length
of audio and any size of draft.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from edge_spec.kernels import layout
from edge_spec.kernels.layout import (
    GROUP,
    HEAD,
    KEY_BLOCK,
    MASKED,
    MOST_KEYS,
    PADDING_KEYS,
    STORE,
    aligned,
)
from edge_spec.kernels.team import Team


class Int8Matrix(NamedTuple):
    weights: np.ndarray  # layout.pack_int8
    scales: np.ndarray  # layout.pack_columns
    bias: np.ndarray
    bound: np.ndarray  # layout.input_bound

    @classmethod
    def pack(cls, weights: np.ndarray, scales: np.ndarray, bias: np.ndarray) -> "Int8Matrix":
        """From int8 [outputs, inputs]. The inputs are a multiple of layout.STRETCH."""
        columns = layout.pack_columns(scales), layout.pack_columns(bias)
        return cls(layout.pack_int8(weights), *columns, layout.input_bound(weights))


class FloatMatrix(NamedTuple):
    weights: np.ndarray  # layout.pack_floats
    bias: np.ndarray


class Int8Rows:
    """Room for rows rounded to int8, of any width up to `width`."""

    def __init__(self, rows: int, width: int) -> None:
        self.values = aligned(rows * width, np.int8)
        self.scales = aligned(rows)
        self.offsets = aligned(rows, np.int32)
        self.seeds = aligned(rows * width // layout.RUN, np.int16)


class KeyRange:
    """Which keys `attend_audio` reads: stored ones for the padding, then the audio's."""

    def __init__(self) -> None:
        self.span, self.bias = new_span(), aligned(PADDING_KEYS + MOST_KEYS)

    def select(
        self, padding_bias: np.ndarray, audio_keys: int, audio_bias: np.ndarray | float = 0
    ) -> None:
        """The bias is MASKED for the first stored keys, or all of them, and those are skipped."""
        unused = np.count_nonzero(padding_bias == MASKED)
        end = PADDING_KEYS + audio_keys
        self.span[:] = unused - unused % KEY_BLOCK, end
        self.bias[:PADDING_KEYS], self.bias[PADDING_KEYS:end] = padding_bias, audio_bias
        self.bias[end:] = MASKED


def new_span(first: int = 0, last: int = 0) -> np.ndarray:
    """Rows first to last - 1. Assign to it to change what the steps that use it cover."""
    return np.array([first, last], np.int64)


def _stride(rows: np.ndarray) -> int:
    return rows.strides[0] // rows.itemsize


def _group_addresses(matrix: Int8Matrix) -> np.ndarray:
    """Where each group of columns starts, and where the last one ends."""
    groups = len(matrix.scales) // GROUP
    size = matrix.weights.nbytes // groups
    return matrix.weights.ctypes.data + size * np.arange(groups + 1, dtype=np.int64)


class Step(NamedTuple):
    kernel: str
    span: np.ndarray
    arguments: dict[str, Any]


class Program:
    def __init__(self, team: Team) -> None:
        self.team = team
        self._table = np.zeros((0, layout.STEP_SIZE), np.int64)
        self._address = 0
        self.steps: list[Step] = []  # they keep alive what the table points into
        self._products: list[tuple[Int8Matrix, np.ndarray]] = []  # each with its `next_groups`

    def run(self, first: int = 0, last: int | None = None) -> None:
        if self._products:
            self._chain_prefetches()
        count = (len(self._table) if last is None else last) - first
        self.team.run(self._address + first * self._table.strides[0], count)

    def add(
        self,
        kernel: str,
        span: np.ndarray,
        block_rows: int,
        *,
        row_unit: int = 1,
        parts: int = 1,
        parts_first: bool = False,
        **arguments: np.ndarray | int,
    ) -> None:
        """Add a step whose tasks are the `parts` of each block of at most `block_rows` rows.

        Blocks start at multiples of `row_unit`. A thread stays on a block, or with `parts_first`
        on a part, for as long as it can.
        """
        library = self.team.library
        if wrong := arguments.keys() ^ set(library.arguments[kernel]):
            raise TypeError(f"{kernel} got unknown arguments, or lacks some: {sorted(wrong)}")
        fields = [library.addresses[kernel], span, block_rows, row_unit, parts, parts_first]
        fields += [arguments[name] for name in library.arguments[kernel]]
        step = [field.ctypes.data if isinstance(field, np.ndarray) else field for field in fields]
        self._table = np.vstack([self._table, step + [0] * (layout.STEP_SIZE - len(step))])
        self._address = self._table.ctypes.data
        self.steps.append(Step(kernel, span, arguments))

    def plain_norm(self, span: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
        """A layer norm with no gain and no bias."""
        width = x.shape[1]
        plain = np.stack([np.ones(width, np.float32), np.zeros(width, np.float32)])
        self.add("layer_norm", span, 48, x=x, width=width, norm=plain, out=out)

    def quantize(
        self,
        span: np.ndarray,
        x: np.ndarray,
        out: Int8Rows,
        matrices: Sequence[Int8Matrix] = (),
        norm: np.ndarray | None = None,
    ) -> None:
        """Round the rows of `x` to int8, after a layer norm if one is given.

        They are scaled so that no product with one of `matrices` can overflow.
        """
        source: dict[str, Any] = {"stride": _stride(x)} if norm is None else {"norm": norm}
        self.add(
            "quantize" if norm is None else "norm_and_quantize",
            span,
            4,  # so that threads share even a draft's rows
            x=x,
            width=x.shape[1],
            out=out.values,
            scales=out.scales,
            offsets=out.offsets,
            seeds=out.seeds,
            bound=np.array([min((m.bound[0] for m in matrices), default=np.inf)], np.float32),
            **source,
        )

    def linear(
        self,
        span: np.ndarray,
        x: np.ndarray,
        room: Int8Rows,
        matrix: Int8Matrix,
        out: np.ndarray,
        action: int = STORE,
        norm: np.ndarray | None = None,
    ) -> None:
        """`quantize` into `room`, and `multiply`."""
        self.quantize(span, x, room, [matrix], norm)
        self.multiply(span, room, matrix, out, action)

    def multiply(
        self,
        span: np.ndarray,
        inputs: Int8Rows,
        matrix: Int8Matrix,
        out: np.ndarray,
        action: int = STORE,
    ) -> None:
        """`inputs` were rounded for this matrix."""
        next_groups = _group_addresses(matrix)[1:]
        self._products.append((matrix, next_groups))
        self.add(
            "int8_product",
            span,
            96,
            row_unit=6,
            parts=len(matrix.scales) // GROUP,
            inputs=inputs.values,
            row_scales=inputs.scales,
            row_offsets=inputs.offsets,
            seeds=inputs.seeds,
            depth=4 * matrix.weights.shape[1],
            weights=matrix.weights,
            scales=matrix.scales,
            bias=matrix.bias,
            out=out,
            out_stride=_stride(out),
            action=action,
            next_groups=next_groups,
        )

    def _chain_prefetches(self) -> None:
        """Point a thread's last group of each product at its first group in the next product.

        So weights keep arriving during the steps in between. It is done once the program is whole.
        """
        threads = self.team.threads
        for (_, next_groups), (following, _) in pairwise(self._products):
            starts = _group_addresses(following)[:-1]
            for thread in range(threads):
                last = len(next_groups) * (thread + 1) // threads - 1
                next_groups[last] = starts[len(starts) * thread // threads]
        self._products.clear()

    def multiply_floats(
        self,
        span: np.ndarray,
        inputs: np.ndarray,
        matrix: FloatMatrix,
        out: np.ndarray,
        action: int = STORE,
    ) -> None:
        self.add(
            "float_product",
            span,
            96,
            row_unit=6,
            parts=len(matrix.weights),
            inputs=inputs,
            stride=_stride(inputs),
            depth=matrix.weights.shape[1],
            weights=matrix.weights,
            bias=matrix.bias,
            out=out,
            out_stride=_stride(out),
            action=action,
        )

    def bound_logits(
        self,
        span: np.ndarray,
        x: np.ndarray,
        signs: np.ndarray,
        scales: np.ndarray,
        bias: np.ndarray,
        bounds: np.ndarray,
        peaks: np.ndarray,
    ) -> np.ndarray:
        """The rows of `x` times a sketch. Returns where each row's terms will be."""
        (rows, width), groups = x.shape, peaks.shape[1]
        tables, terms = aligned((rows, width // 4, layout.TABLE), np.int8), aligned((rows, 3))
        bits = (np.arange(layout.TABLE) >> np.arange(4)[:, None] & 1).astype(np.float32)
        both: dict[str, Any] = {"tables": tables, "terms": terms, "width": width}
        self.add("tabulate", span, 4, x=x, signs=2 * bits - 1, **both)
        self.add(
            "bound_logits",
            span,
            rows,
            parts=-(-groups // layout.SKETCH_GROUPS),
            signs=signs,
            scales=scales,
            bias=bias,
            groups=groups,
            bounds=bounds,
            peaks=peaks,
            **both,
        )
        return terms

    def store_keys(self, span: np.ndarray, source: np.ndarray, memory: np.ndarray) -> None:
        """Lay out the keys and values of `source`, [rows, 2 * width], for `attend_audio`."""
        width = source.shape[1] // 2
        self.add(
            "store_keys",
            span,
            KEY_BLOCK,
            row_unit=KEY_BLOCK,
            parts=width // HEAD,
            source=source,
            stride=_stride(source),
            width=width,
            memory=memory,
            blocks=memory.shape[2],
        )

    def attend_audio(
        self,
        span: np.ndarray,
        queries: np.ndarray,
        padding: np.ndarray | None,
        memory: np.ndarray,
        keys: KeyRange,
        out: np.ndarray,
    ) -> None:
        self.add(
            "attend_audio",
            span,
            layout.ATTENTION_ROWS,
            row_unit=6,
            parts=out.shape[1] // HEAD,
            parts_first=True,
            queries=queries,
            stride=_stride(queries),
            padding=0 if padding is None else padding,
            memory=memory,
            key_span=keys.span,
            key_bias=keys.bias,
            out=out,
            width=out.shape[1],
        )
