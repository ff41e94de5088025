"""The next token: real logits for the few tokens that the sketch cannot rule out."""

from edge_spec.kernels.layout import GROUP, LANES, MASKED
from edge_spec.kernels.ops.declaring import Floats, Int8s, Int32s, Int64s, kernel, routine
from edge_spec.kernels.ops.functions import exp
from edge_spec.kernels.ops.simd import (
    fma,
    lane_sum,
    lanes_reaching,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
)

# How far a token's bound may lie below a real logit. Within the first it gets its own real logit,
# and within the second it still adds its estimate to the softmax's sum.
_CANDIDATE, _NEGLIGIBLE = 4.0, 7.0
_AHEAD = 4  # tokens whose weights are on their way from memory


@routine
def _dot(hidden: Floats, other: Floats, width: int) -> float:
    even = odd = splat(0.0)  # two sums, so that neither waits for the other
    for at in range(0, width, 2 * LANES):
        even = fma(load(hidden + at), load(other + at), even)
        odd = fma(load(hidden + (at + LANES)), load(other + (at + LANES)), odd)
    return lane_sum(even + odd)


@routine
def _score(
    row: Floats, width: int, weights: Int8s, scales: Floats, count: int, tokens: Int32s, out: Floats
) -> None:
    for index in range(-_AHEAD, count):
        if index + _AHEAD < count:
            prefetch(scales + tokens[index + _AHEAD])
            for at in range(0, width, 64):
                prefetch(weights + (tokens[index + _AHEAD] * width + at))
        if index >= 0:
            out[index] = scales[tokens[index]] * _dot(row, weights + tokens[index] * width, width)


@routine
def _largest_at(values: Floats, count: int) -> int:
    best, largest = 0, values[0]
    for index in range(count):
        if values[index] > largest:
            best, largest = index, values[index]
    return best


@kernel
def score_tokens(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    hidden: Floats,  # [rows, width]; only row `first` is read
    width: int,
    weights: Int8s,  # [vocabulary, width]
    scales: Floats,  # [vocabulary]
    count: Int64s,  # [1]
    tokens: Int32s,  # [count]
    logits: Floats,  # out: [count]
) -> None:
    _score(hidden + first * width, width, weights, scales, count[0], tokens, logits)


@kernel
def list_candidates(
    first: int,
    last: int,
    part: int,
    scratch: Floats,
    hidden: Floats,  # as in score_tokens, but `count` and `tokens` are written too
    width: int,
    weights: Int8s,
    scales: Floats,
    count: Int64s,
    tokens: Int32s,
    logits: Floats,
    mean: Floats,  # [width]: the bounds lack the mean embedding's logit
    sketch_scales: Floats,  # as in bound_logits
    terms: Floats,
    groups: int,
    bounds: Floats,
    peaks: Floats,
    total: Floats,  # out: [2], the best logit and the sum of exp(each logit - that one)
) -> None:
    row, margin = hidden + first * width, terms[3 * first + 2]
    bounds, peaks = bounds + first * groups * GROUP, peaks + first * groups
    # The best logit is at least any token's, so distances from here are on the safe side.
    shift, anchor = _dot(row, mean, width), MASKED
    highest = peaks[_largest_at(peaks, groups)]
    for group in range(groups):
        if peaks[group] >= highest - _CANDIDATE:
            token = group * GROUP + _largest_at(bounds + group * GROUP, GROUP)
            real = scales[token] * _dot(row, weights + token * width, width) - shift
            anchor = max(anchor, min(real, peaks[group]))

    found, others = 0, splat(0.0)
    for group in range(groups):
        if peaks[group] < anchor - _NEGLIGIBLE:
            continue
        for at in range(group * GROUP, (group + 1) * GROUP, LANES):
            store(scratch, fma(load(sketch_scales + at), -margin, load(bounds + at)))
            near = lanes_reaching(load(bounds + at), anchor - _CANDIDATE)
            while near:
                tokens[found], scratch[lowest_bit(near)] = at + lowest_bit(near), MASKED
                found, near = found + 1, near & (near - 1)
            others = others + exp(load(scratch) - anchor)

    _score(row, width, weights, scales, found, tokens, logits)
    best = logits[_largest_at(logits, found)]
    others = others * exp(splat(anchor + shift - best))
    store(logits + found, splat(MASKED))
    for at in range(0, found, LANES):
        others = others + exp(load(logits + at) - best)
    count[0], total[0], total[1] = found, best, lane_sum(others)
