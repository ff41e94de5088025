"""From the decoder's last rows to the next token's probabilities."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import GROUP, MASKED, SKETCH_GROUPS, aligned
from edge_spec.kernels.program import Int8Rows, Program, new_span

TIMESTAMPS = 1501  # the last tokens


class Candidates(NamedTuple):
    """Every token that could follow a row with more than about e^-8 of the best one's chance."""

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
        """Add to `program` the steps that estimate every logit for the rows of `x` in `span`.

        The rows in `read` get only their `hidden` row.
        """
        (rows, width), size = x.shape, len(weights["projection"])
        groups = (size - TIMESTAMPS) // GROUP + 1  # those get real logits where they are wanted
        self._bias = bias = aligned(groups * GROUP)
        self.hidden = hidden = aligned((rows + 1, width))  # the last row is for `logits`
        white, int8 = aligned(x.shape), Int8Rows(rows, width)
        self._estimates, self._peaks = aligned((rows, groups * GROUP)), aligned((rows, groups))
        sketched: dict[str, Any] = {"estimates": self._estimates, "peaks": self._peaks}
        sketched["groups"] = groups

        program.add("layer_norm", read, 48, x=x, width=width, norm=weights["norm"], out=hidden)
        program.linear(span, hidden, int8, weights.int8("whiten"), white)
        program.quantize(span, white, int8)
        program.add(
            "estimate_logits",
            span,
            rows,
            parts=math.ceil(groups / SKETCH_GROUPS),
            inputs=int8.values,
            row_scales=int8.scales,
            row_offsets=int8.offsets,
            depth=width,
            weights=weights["sketch.weights"],
            scales=weights["sketch.scales"],
            bias=bias,
            **sketched,
        )

        self._row, self._count, self._rest = new_span(), aligned(1, np.int64), aligned(2)
        self._tokens, self._logits = aligned(size, np.int32), aligned(size)
        real: dict[str, Any] = {
            "hidden": hidden,
            "width": width,
            "weights": weights["projection"],
            "scales": weights["projection.scales"],
            "count": self._count,
            "tokens": self._tokens,
        }
        self._second_look = look = Program(program.team)
        mean = weights["sketch.mean"]
        look.add("list_candidates", self._row, 1, mean=mean, rest=self._rest, **real, **sketched)
        look.add("score_tokens", self._row, 1, logits=self._logits, **real)

    def suppress(self, tokens: Sequence[int], end: int) -> None:
        """Rule out these tokens, and all above `end`, in every pass from now on."""
        self._bias[: end + 1], self._bias[end + 1 :] = 0, MASKED
        self._bias[[token for token in tokens if token <= end]] = MASKED

    def ban(self, row: int, tokens: Sequence[int]) -> None:
        """Rule tokens out after one row of the last pass."""
        estimates = self._estimates[row]
        for token in tokens:
            group = token // GROUP
            estimates[token] = MASKED
            self._peaks[row, group] = estimates[group * GROUP : (group + 1) * GROUP].max()

    def candidates(self, row: int) -> Candidates:
        """What may follow a row of the last pass."""
        self._row[0], self._row[1] = row, row + 1
        self._second_look.run()
        count = self._count[0]
        logits = self._logits[:count].copy()
        anchor, others = self._rest.tolist()
        total = others + float(np.exp(logits - anchor).sum())
        return Candidates(self._tokens[:count].copy(), logits, anchor + math.log(total))

    def logits(self, hidden: np.ndarray, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        """The real logits of any tokens, suppressed or not, after a row of any pass."""
        self.hidden[-1] = hidden
        self._row[0], self._row[1] = len(self.hidden) - 1, len(self.hidden)
        self._count[0], self._tokens[: len(tokens)] = len(tokens), tokens
        self._second_look.run(first=1)
        return self._logits[: len(tokens)].copy()
