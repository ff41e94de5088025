"""Attention over the audio's rows, on 16-bit integers. A task is one head.

x86 multiplies twice as many of those at a time as floats, if they come as pairs in 32 bits. Of
every 32 values along the summed axis, value i is paired with value i + 16.
"""

import numpy as np

from edge_spec.kernels.layout import (
    ATTENTION_ROWS,
    BLOCK_SIZE,
    HEAD,
    KEY_BLOCK,
    LANES,
    MASKED,
    MOST_KEYS,
    PADDING_KEYS,
    PAIRS,
    SCORE_SCALE,
    SCORES,
)
from edge_spec.kernels.ops.declaring import Floats, Int64s, Pairs, kernel, routine
from edge_spec.kernels.ops.functions import exp, paired
from edge_spec.kernels.ops.simd import (
    absolute,
    fma,
    lane_max,
    lane_sum,
    load,
    load_strided,
    maximum,
    pointer_to,
    splat,
    store,
)
from edge_spec.kernels.ops.wide_tiles import WIDE_ROWS, pair_tile
from edge_spec.kernels.targets import Target

# The largest integer of each kind. 64 products of a query and a key fit in 32 bits, and so do 64 of
# a weight and a value.
_QUERY, _KEY, _WEIGHT, _VALUE = 4095.0, 8191.0, 16383.0, 2047.0
_SCALE = PAIRS * KEY_BLOCK  # where a block has the float that its integers count in


@routine
def _unit(x: Floats, count: int, largest: float) -> float:
    """The step in which the largest of these values is `largest`."""
    size = splat(1e-15)
    for at in range(0, count, LANES):
        size = maximum(size, absolute(load(x + at)))
    return lane_max(size) / largest


@routine
def _pair_row(x: Floats, factor: float, out: Pairs) -> None:
    """x: [64]; out: [32]."""
    for at in range(0, PAIRS, LANES):
        store(out + at, paired(load(x + 2 * at), load(x + (2 * at + LANES)), splat(factor)))


@kernel
def store_keys(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    source: Floats,  # rows `stride` apart: `width` of keys, then `width` of values
    stride: int,
    width: int,
    memory: Pairs,  # layout.key_memory
    blocks: int,
) -> None:
    """A task is one block. Keys become [32 pairs, 64 keys], and values [32 pairs, 64 channels]."""
    keys, values, rows = scratch, scratch + KEY_BLOCK * HEAD, scratch + 2 * KEY_BLOCK * HEAD
    for row in range(KEY_BLOCK):
        for at in range(0, HEAD, LANES):
            key = value = splat(0.0)  # what lies past the last row must not sway the scales
            if first + row < last:
                given = source + ((first + row) * stride + part * HEAD + at)
                key, value = load(given), load(given + width)
            store(keys + (row * HEAD + at), key)
            store(values + (row * HEAD + at), value)

    block = memory + (2 * part * blocks + first // KEY_BLOCK) * BLOCK_SIZE
    unit = _unit(keys, KEY_BLOCK * HEAD, _KEY)
    block[_SCALE] = unit * SCORE_SCALE
    for row in range(KEY_BLOCK):
        _pair_row(keys + row * HEAD, 1.0 / unit, rows + row * PAIRS)
    for pair in range(PAIRS):
        for row in range(0, KEY_BLOCK, LANES):
            column = load_strided(rows + (row * PAIRS + pair), PAIRS)
            store(block + (pair * KEY_BLOCK + row), column)

    block = block + blocks * BLOCK_SIZE
    block[_SCALE] = unit = _unit(values, KEY_BLOCK * HEAD, _VALUE)
    for pair in range(PAIRS):
        low = values + (pair + pair // LANES * LANES) * HEAD
        for at in range(0, HEAD, LANES):
            both = paired(load(low + at), load(low + (LANES * HEAD + at)), splat(1.0 / unit))
            store(block + (pair * HEAD + at), both)


@routine
def _block_at(padding: Pairs, memory: Pairs, plane: int, key: int, keys: Int64s) -> Pairs:
    """The padding's keys are numbered first, then the audio's. Plane 2n + 1 has head n's values.

    Past the last key in use lies the next plane's first.
    """
    if key >= keys[1]:
        plane, key = plane + 1, keys[0]
    if key < PADDING_KEYS:
        return padding + (plane * PADDING_KEYS + key) // KEY_BLOCK * BLOCK_SIZE
    return memory + (plane * MOST_KEYS + key - PADDING_KEYS) // KEY_BLOCK * BLOCK_SIZE


@routine
def _score(sums: Floats, unit: float, bias: Floats, scores: Floats, peaks: Floats) -> None:
    """One row's 64 scores, from a tile's sums. They raise its 16 peaks."""
    peak = load(peaks)
    for at in range(0, KEY_BLOCK, LANES):
        values = fma(load(pointer_to(sums, np.int32) + at), unit, load(bias + at))
        store(scores + at, values)
        peak = maximum(peak, values)
    store(peaks, peak)


@routine
def _weigh(scores: Floats, peak: float, weights: Pairs, totals: Floats) -> None:
    """Softmax's numerators for one row's 64 scores. They are added to its 16 totals."""
    total = load(totals)
    for at in range(0, PAIRS, LANES):
        low, high = exp(load(scores + 2 * at) - peak), exp(load(scores + (2 * at + LANES)) - peak)
        store(weights + at, paired(low, high, splat(_WEIGHT)))
        total = total + (low + high)
    store(totals, total)


@kernel
def attend_audio(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    target: Target,
    queries: Floats,  # rows `stride` apart
    stride: int,
    padding: Pairs,  # layout.key_memory(width, PADDING_KEYS)
    memory: Pairs,  # layout.key_memory(width, MOST_KEYS)
    key_span: Int64s,  # the keys in use; the first is a multiple of 64
    key_bias: Floats,  # added to each key's score; MASKED past the last key
    out: Floats,  # [rows, width]
    width: int,
) -> None:
    rows, begin, end = last - first, key_span[0], key_span[1]
    scores = scratch  # [blocks, rows, 64 keys]
    results = scores + SCORES  # [rows, 64]
    pairs = results + ATTENTION_ROWS * HEAD  # [rows, 32]: the queries; later a tile's weights
    lanes = pairs + ATTENTION_ROWS * PAIRS  # [rows, 16]: the scores' peaks; later the weights' sums
    each = lanes + ATTENTION_ROWS * LANES  # [rows]: the query's unit; later the largest score
    sums = each + ATTENTION_ROWS  # [WIDE_ROWS, 64], as int32
    for row in range(rows):
        query = queries + ((first + row) * stride + part * HEAD)
        each[row] = _unit(query, HEAD, _QUERY)
        _pair_row(query, 1.0 / each[row], pairs + row * PAIRS)
        store(lanes + row * LANES, splat(MASKED))

    for key in range(begin, end, KEY_BLOCK):
        block = _block_at(padding, memory, 2 * part, key, key_span)
        ahead = _block_at(padding, memory, 2 * part, key + KEY_BLOCK, key_span)
        for top in range(0, rows, WIDE_ROWS):
            count = min(WIDE_ROWS, rows - top)
            pair_tile(target, count, pairs + top * PAIRS, block, sums, block if top else ahead)
            for row in range(top, top + count):
                own = scores + ((key - begin) * rows + row * KEY_BLOCK)
                unit, found = each[row] * block[_SCALE], sums + (row - top) * KEY_BLOCK
                _score(found, unit, key_bias + key, own, lanes + row * LANES)

    for row in range(rows):
        each[row] = lane_max(load(lanes + row * LANES))
        store(lanes + row * LANES, splat(0.0))
        for at in range(0, HEAD, LANES):
            store(results + (row * HEAD + at), splat(0.0))

    for key in range(begin, end, KEY_BLOCK):
        block = _block_at(padding, memory, 2 * part + 1, key, key_span)
        ahead = _block_at(padding, memory, 2 * part + 1, key + KEY_BLOCK, key_span)
        for top in range(0, rows, WIDE_ROWS):
            count = min(WIDE_ROWS, rows - top)
            for row in range(top, top + count):
                own = scores + ((key - begin) * rows + row * KEY_BLOCK)
                _weigh(own, each[row], pairs + (row - top) * PAIRS, lanes + row * LANES)
            pair_tile(target, count, pairs, block, sums, block if top else ahead)
            unit, result = splat(block[_SCALE]), results + top * HEAD
            for at in range(0, count * HEAD, LANES):
                found = load(pointer_to(sums, np.int32) + at)
                store(result + at, fma(found, unit, load(result + at)))

    for row in range(rows):
        share = 1.0 / (_WEIGHT * lane_sum(load(lanes + row * LANES)))
        for at in range(0, HEAD, LANES):
            result = load(results + (row * HEAD + at)) * share
            store(out + ((first + row) * width + part * HEAD + at), result)
