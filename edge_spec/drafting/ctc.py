"""A CTC head: one linear layer that reads a whole command off the frozen encoder's rows."""

import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from edge_spec.drafting.ctc_file import Head, encoder_signature, is_same, read_head, windows
from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.habits import EDGE, Habits, Step
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.layout import aligned
from edge_spec.kernels.program import Int8Matrix, Int8Rows, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.folding import WINDOW_ROWS
from edge_spec.whisper.tokenizer import Tokenizer

_DOUBT = 0.1  # a class with this much of a frame is drafted beside the best one
_STRANGE_PAIR_TRUST = 0.5
_LOST_SHARE = 0.35  # of pairs that the domain lacks


@dataclass(frozen=True)
class CtcPath:
    """The best class of each frame, with blanks and repeats removed."""

    tokens: list[int]  # without end-of-text
    log_probs: list[float]  # the head's own, for each token
    entropy: float  # of the most doubtful frame, in nats
    familiar: list[bool]  # for each token and the end: does the domain have it after the last?
    doubts: dict[int, list[Step]]  # what else was heard, by place
    end: int
    habits: Habits

    @property
    def lost(self) -> bool:
        """Whether this is what the head makes of speech from outside its domain."""
        return not self.tokens or self.familiar.count(False) > _LOST_SHARE * len(self.familiar)

    def is_sure(self, entropy_threshold: float) -> bool:
        """The gate. A head can be sure of nonsense, so the text must also be of its domain."""
        return self.entropy < entropy_threshold and all(self.familiar)

    def drafter(self, fallback: Drafter | None, unguided: bool = True) -> Drafter:
        """For one decode. If that is `unguided`, the drafts have the model's usual slips."""
        guess = [] if self.lost else [*self.tokens, self.end]
        if not unguided:
            return SequenceDrafter(guess, fallback, self.doubts)
        trust = [1.0 if known else _STRANGE_PAIR_TRUST for known in self.familiar]
        for place, steps in self.doubts.items():
            trust[place] *= 1 - min(sum(p for _, _, p in steps), 0.5)
        return SequenceDrafter(guess, fallback, self.doubts, trust, self.habits)


class CtcHead:
    def __init__(
        self,
        path: str | os.PathLike[str] | Head,
        model_folder: Path,
        tokenizer: Tokenizer,
        team: Team,
    ) -> None:
        head = path if isinstance(path, Head) else read_head(path)
        fits = is_same(head.signature, encoder_signature(model_folder))
        if not fits or tokenizer.fingerprint != head.tokenizer:
            raise EdgeSpecError(
                f"The CTC head {path} was trained for another model, '{head.model}'. "
                "Use that model, or train a head for this one with `tokenmap train-ctc --model`."
            )
        self.language = head.language
        self._end = tokenizer.end
        self._tokens = [EDGE, *head.tokens.tolist()]  # by class
        self._pairs = set(map(tuple, head.pairs.tolist()))
        self._habits = Habits(head.habits)

        self._layer = layer = head.layer
        self._span, self._hop = layer.span, int(layer.hop)
        self._padded = aligned((WINDOW_ROWS + self._span, len(layer.mean)))
        frames = windows(self._padded, self._span, self._hop)
        matrix = Int8Matrix.pack(layer.weights, layer.scales, layer.bias)
        self._frames, self._logits = new_span(), aligned((len(frames), len(matrix.bias)))
        int8 = Int8Rows(*frames.shape)
        self._program = Program(team)
        self._program.linear(self._frames, frames, int8, matrix, self._logits)

    def ctc_logits(self, rows: np.ndarray) -> np.ndarray:
        """[frames, classes] for the audio's own encoder rows. Valid until the next call."""
        first = (self._span - self._hop) // 2
        standard = self._padded[first : first + len(rows)]
        np.subtract(rows, self._layer.mean, out=standard)
        standard *= self._layer.gain
        self._padded[first + len(rows) : len(rows) + self._span] = 0
        count = self._frames[1] = -(-len(rows) // self._hop)
        self._program.run()
        return self._logits[:count, : len(self._tokens)]

    def best_path(self, rows: np.ndarray) -> CtcPath:
        """What the head hears in the audio's own encoder rows, [n, width]."""
        logits = self.ctc_logits(rows)
        logits = logits - logits.max(axis=1, keepdims=True)
        np.maximum(logits, -60, out=logits)  # lower ones become denormal, which is slow
        chances = np.exp(logits)
        totals = chances.sum(axis=1)
        chances /= totals[:, None]
        log_totals = np.log(totals)
        entropies = log_totals - np.einsum("fc,fc->f", chances, logits)

        best = logits.argmax(axis=1).tolist()
        tokens: list[int] = []
        log_probs: list[float] = []
        places = []  # for each frame, that of its token or, for a blank, of the next one
        for (before, now), log_prob in zip(
            pairwise([0, *best]), (-log_totals).tolist(), strict=True
        ):
            if now and now != before:
                tokens.append(self._tokens[now])
                log_probs.append(log_prob)
            elif now:
                log_probs[-1] = max(log_probs[-1], log_prob)
            places.append(len(tokens) - bool(now))

        framed = [EDGE, *tokens, self._end]
        return CtcPath(
            tokens,
            log_probs,
            float(entropies.max(initial=0)),
            [pair in self._pairs for pair in pairwise(framed)],
            self._doubts(chances, best, places, framed),
            self._end,
            self._habits,
        )

    def _doubts(
        self, chances: np.ndarray, best: list[int], places: list[int], framed: list[int]
    ) -> dict[int, list[Step]]:
        """The runners-up that would be at home in the domain."""
        doubts: dict[int, list[Step]] = defaultdict(list)
        frames, classes = np.nonzero(chances > _DOUBT)
        for frame, other in zip(frames.tolist(), classes.tolist(), strict=True):
            if other == best[frame]:
                continue
            place = places[frame]
            before, guessed = framed[place : place + 2]
            if other:  # in place of the frame's token, or else one that the path lacks
                token, advance = self._tokens[other], int(best[frame] > 0)
            elif best[max(frame - 1, 0) : frame + 2].count(best[frame]) == 1:
                token, advance = framed[place + 2], 2  # the frame's token may be nothing
            else:
                continue
            if token not in (before, guessed) and (before, token) in self._pairs:
                doubts[place].append((token, advance, float(chances[frame, other])))
        return dict(doubts)
