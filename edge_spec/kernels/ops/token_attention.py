"""Attention over a tree of tokens. A task is one head."""

from edge_spec.kernels.layout import HEAD, LANES, MASKED, SCORE_SCALE
from edge_spec.kernels.ops.declaring import Floats, Int32s, kernel, routine
from edge_spec.kernels.ops.functions import exp
from edge_spec.kernels.ops.simd import fma, lane_max, lane_sum, load, maximum, splat, store


@routine
def _exponentiate(scores: Floats, count: int) -> float:
    """Softmax without its division, on whole vectors. Returns what to multiply by instead."""
    largest = splat(MASKED)
    for at in range(0, count, LANES):
        largest = maximum(largest, load(scores + at))
    peak = lane_max(largest)
    total = splat(0.0)
    for at in range(0, count, LANES):
        weights = exp(load(scores + at) - peak)
        total = total + weights
        store(scores + at, weights)
    return 1.0 / lane_sum(total)


@kernel
def attend_tokens(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    projected: Floats,  # [rows, 3 * width]: queries, keys, values
    width: int,
    slots: Int32s,  # [rows]: where each row's key and value are kept
    parents: Int32s,  # [capacity]: the slot of the token before, or -1
    cache: Floats,  # [heads, capacity, 2, 64]
    capacity: int,
    out: Floats,  # [rows, width]
) -> None:
    """Each row attends to its own ancestors, newest first, wherever they are kept."""
    kept = cache + part * capacity * 2 * HEAD
    for row in range(first, last):
        query = projected + (row * 3 * width + part * HEAD)
        own = kept + slots[row] * 2 * HEAD
        for at in range(0, HEAD, LANES):
            store(own + at, load(query + (width + at)) * SCORE_SCALE)
            store(own + (HEAD + at), load(query + (2 * width + at)))

        count, slot = 0, slots[row]
        while slot >= 0:
            key, products = kept + slot * 2 * HEAD, splat(0.0)
            for at in range(0, HEAD, LANES):
                products = fma(load(query + at), load(key + at), products)
            scratch[count] = lane_sum(products)
            count, slot = count + 1, parents[slot]
        store(scratch + count, splat(MASKED))
        share = _exponentiate(scratch, count)

        a = b = c = d = splat(0.0)  # the head's four vectors
        slot = slots[row]
        for index in range(count):
            value, weight = kept + (slot * 2 + 1) * HEAD, scratch[index]
            a, b = fma(load(value), weight, a), fma(load(value + LANES), weight, b)
            c, d = fma(load(value + 2 * LANES), weight, c), fma(load(value + 3 * LANES), weight, d)
            slot = parents[slot]
        result = out + (row * width + part * HEAD)
        store(result, a * share)
        store(result + LANES, b * share)
        store(result + 2 * LANES, c * share)
        store(result + 3 * LANES, d * share)
