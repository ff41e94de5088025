"""From the decoder's last rows to the next token's probabilities."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import GROUP, LANES, MASKED, aligned
from edge_spec.kernels.program import Int8Rows, Program, new_span

TIMESTAMPS = 1501  # the last tokens


class Candidates(NamedTuple):
    """The tokens that may follow a row: those with over about e^-8 of the best one's chance."""

    tokens: np.ndarray
    logits: np.ndarray
    log_total: float  # a logit minus this is a log-probability

    def best(self) -> tuple[int, float]:
        index = self.logits.argmax()
        return int(self.tokens[index]), float(self.logits[index]) - self.log_total


class Vocabulary:
    def __init__(
        self,
        program: Program,
        weights: Weights,
        read: np.ndarray,
        span: np.ndarray,
        x: np.ndarray,
    ) -> None:
        """Add to `program` the steps that bound every logit for the rows of `x` in `span`.

        The rows in `read` get only their `hidden` row.
        """
        (rows, width), size = x.shape, len(weights["projection"])
        groups = (size - TIMESTAMPS) // GROUP + 1  # those get real logits where they are wanted
        self._bias = bias = aligned(groups * GROUP)
        self.hidden = hidden = aligned((rows + 1, width))  # the last row is for `logits`
        turned, self._bounds = aligned(x.shape), aligned((rows, groups * GROUP))
        self._peaks, scales = aligned((rows, groups)), weights["sketch.scales"]

        program.add("layer_norm", read, 48, x=x, width=width, norm=weights["norm"], out=hidden)
        program.linear(span, hidden, Int8Rows(rows, width), weights.int8("sketch.turn"), turned)
        signs = weights["sketch.weights"]
        terms = program.bound_logits(span, turned, signs, scales, bias, self._bounds, self._peaks)

        self._row, self._count, self._total = new_span(), aligned(1, np.int64), aligned(2)
        self._tokens, self._logits = aligned(size, np.int32), aligned(size + LANES)
        real: dict[str, Any] = {
            "hidden": hidden,
            "width": width,
            "weights": weights["projection"],
            "scales": weights["projection.scales"],
            "count": self._count,
            "tokens": self._tokens,
            "logits": self._logits,
        }
        self._scoring, self._listing = Program(program.team), Program(program.team)
        self._scoring.add("score_tokens", new_span(rows, rows + 1), 1, **real)
        self._listing.add(
            "list_candidates",
            self._row,
            1,
            mean=weights["sketch.mean"],
            sketch_scales=scales,
            terms=terms,
            groups=groups,
            bounds=self._bounds,
            peaks=self._peaks,
            total=self._total,
            **real,
        )

    def suppress(self, tokens: Sequence[int], end: int) -> None:
        """Rule out these tokens, and all above `end`, in every pass from now on."""
        self._bias[: end + 1], self._bias[end + 1 :] = 0, MASKED
        self._bias[[token for token in tokens if token <= end]] = MASKED

    def ban(self, row: int, tokens: Sequence[int]) -> None:
        """Rule tokens out after one row of the last pass."""
        for token in tokens:
            group = token // GROUP
            self._bounds[row, token] = MASKED
            self._peaks[row, group] = self._bounds[row, group * GROUP : (group + 1) * GROUP].max()

    def candidates(self, row: int) -> Candidates:
        """What may follow a row of the last pass."""
        self._row[0], self._row[1] = row, row + 1
        self._listing.run()
        count, (best, total) = self._count.item(), self._total.tolist()
        tokens, logits = self._tokens[:count].copy(), self._logits[:count].copy()
        return Candidates(tokens, logits, best + math.log(total))

    def logits(self, hidden: np.ndarray, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        """The real logits of any tokens, suppressed or not, after a row of any pass."""
        self.hidden[-1] = hidden
        self._count[0], self._tokens[: len(tokens)] = len(tokens), tokens
        self._scoring.run()
        return self._logits[: len(tokens)].copy()
