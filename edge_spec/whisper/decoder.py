"""Whisper's decoder on our kernels: one pass over any tree of tokens.

Each token's keys and values are kept in a slot that points to the slot of the token before. A
token attends to its own ancestors only, so a rejected branch leaves nothing to undo, and several
texts can be alive at once. session.py hands the slots out.
"""

from collections.abc import Sequence

import numpy as np

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import HEAD, MOST_KEYS, aligned, key_memory
from edge_spec.kernels.program import Int8Rows, KeyRange, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.blocks import Blocks
from edge_spec.whisper.folding import padding_bias
from edge_spec.whisper.vocabulary import Vocabulary

MOST_ROWS = 512  # in one pass
SLOTS = 1536


class Decoder:
    def __init__(
        self, weights: Weights, padding: Weights | None, team: Team, suppressed: Sequence[int]
    ) -> None:
        width = weights.width
        self._audio_rows, self._rows, self._scored = new_span(), new_span(), new_span()
        self._audio, self._keys, self._padding = aligned((MOST_KEYS, width)), KeyRange(), padding
        memories = [key_memory(width) for _ in range(weights.layers)]
        self._tokens, self._positions, self._slots = aligned((3, MOST_ROWS), np.int32)
        self._parents = aligned(SLOTS, np.int32)
        self.last_position = len(weights["positions"]) - 1
        self.projections = 0  # so far; each ends the session before it

        self.projection = program = Program(team)
        int8, both = Int8Rows(MOST_KEYS, width), aligned((MOST_KEYS, 2 * width))
        matrices = [weights.int8(f"{layer}.cross.keys") for layer in range(weights.layers)]
        program.quantize(self._audio_rows, self._audio, int8, matrices)
        for matrix, memory in zip(matrices, memories, strict=True):
            program.multiply(self._audio_rows, int8, matrix, both)
            program.store_keys(self._audio_rows, both, memory)

        self.program = Program(team)
        self.vocabulary = self._write_pass(self.program, weights, memories, suppressed)

    def _write_pass(
        self,
        program: Program,
        weights: Weights,
        memories: list[np.ndarray],
        suppressed: Sequence[int],
    ) -> Vocabulary:
        width, rows = weights.width, self._rows
        blocks = Blocks(program, weights, MOST_ROWS)
        projected, attended = aligned((MOST_ROWS, 3 * width)), aligned((MOST_ROWS, width))
        table = "embeddings" if "embeddings" in weights else "projection"
        program.add(
            "embed_tokens",
            rows,
            48,
            embeddings=weights[table],
            scales=weights[f"{table}.scales"],
            tokens=self._tokens,
            encodings=weights["positions"],
            positions=self._positions,
            width=width,
            out=blocks.x,
        )
        for layer, memory in enumerate(memories):
            blocks.enter(rows, f"{layer}.self", projected)
            program.add(
                "attend_tokens",
                rows,
                MOST_ROWS,  # one block: a row reads what the rows before it have stored
                parts=width // HEAD,
                projected=projected,
                width=width,
                slots=self._slots,
                parents=self._parents,
                cache=aligned((width // HEAD, SLOTS, 2, HEAD)),
                capacity=SLOTS,
                out=attended,
            )
            if layer == len(memories) - 1:
                rows = self._scored  # the other rows have left their keys, and are done
            blocks.leave(rows, f"{layer}.self", attended)
            blocks.enter(rows, f"{layer}.cross", projected)
            stored = self._padding[f"{layer}.cross"] if self._padding else None
            program.attend_audio(rows, projected, stored, memory, self._keys, attended)
            blocks.leave(rows, f"{layer}.cross", attended)
            blocks.feed_forward(rows, layer)
        return Vocabulary(program, weights, rows, blocks.x, suppressed)

    def project_cross_attention(self, audio: np.ndarray, sizes: np.ndarray) -> None:
        """Project the keys and values of an encoder's rows, which stand for `sizes` rows each."""
        count = self._audio_rows[1] = len(audio)
        self._audio[:count] = audio
        self._keys.select(padding_bias(sizes.sum()), count, np.log(sizes))
        self.projection.run()
        self.projections += 1

    def forward(
        self,
        tokens: Sequence[int],
        positions: Sequence[int],
        slots: Sequence[int],
        parents: Sequence[int],
        unscored: int,
    ) -> None:
        """One pass. Row i leaves its keys and values in slots[i], and follows the slot parents[i].

        That is -1 for a text's first token. The first `unscored` rows get no logits.
        """
        count = len(tokens)
        self._tokens[:count], self._positions[:count] = tokens, positions
        self._slots[:count] = slots
        self._parents[self._slots[:count]] = parents
        self._rows[1] = self._scored[1] = count
        self._scored[0] = unscored
        self.program.run()
