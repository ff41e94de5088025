"""Whisper's decoder on our kernels: one pass over any tree of tokens.

Each token's keys and values are kept in a slot that points to the slot of the token before. A
token attends to its own ancestors only, so a rejected branch leaves nothing to undo, and several
texts can be alive at once. session.py hands the slots out.
"""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels.layout import HEAD, MOST_KEYS, aligned, key_memory, stored_keys
from edge_spec.kernels.program import Int8Rows, KeyRange, Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper import folding
from edge_spec.whisper.blocks import Blocks
from edge_spec.whisper.row_cost import RowCost
from edge_spec.whisper.vocabulary import Vocabulary

MOST_ROWS = 512  # in one pass
SLOTS, PRIMER_SLOTS = 1637, 101  # of a lane, and those of them that outlast a session


class Rows(NamedTuple):
    """Row i leaves its keys and values in slots[i], and follows the slot parents[i], or -1."""

    tokens: Sequence[int]
    positions: Sequence[int]
    slots: Sequence[int]
    parents: Sequence[int]
    unread: int  # the first rows, which are only context for the others
    unscored: int  # the first rows, which need no logits; at least `unread`


class Lane:
    """One stretch of audio in the decoder: its keys and values, and its rows of the last pass."""

    def __init__(self, weights: Weights, team: Team, index: int, room: "_Room") -> None:
        slots = range(index * SLOTS, (index + 1) * SLOTS)
        self.slots, self.primer_slots = slots[:-PRIMER_SLOTS], slots[-PRIMER_SLOTS:]
        self.primer: Sequence[int] = ()  # the tokens whose keys and values those hold
        self.rows, self.last_layer_rows, self.keys = new_span(), new_span(), KeyRange()
        self.memories = [key_memory(weights.width) for _ in range(weights.layers)]
        self.projections = 0  # so far; each ends the session before it
        self._span, self._audio, self._stretches = new_span(), room.audio, room.stretches
        self.projection = program = Program(team)
        matrices = [weights.int8(f"{layer}.cross.keys") for layer in range(weights.layers)]
        program.quantize(self._span, room.audio, room.int8, matrices)
        for matrix, memory in zip(matrices, self.memories, strict=True):
            program.multiply(self._span, room.int8, matrix, room.both)
            program.store_keys(self._span, room.both, memory)

    def project_cross_attention(self, audio: np.ndarray, sizes: np.ndarray) -> None:
        """Project the keys and values of an encoder's rows, which stand for `sizes` rows each."""
        count = self._span[1] = len(audio)
        self._audio[:count] = audio
        self.keys.select(folding.padding_bias(self._stretches, sizes.sum()), count, np.log(sizes))
        self.projection.run()
        self.projections += 1

    def priming(self, primer: Sequence[int]) -> Rows:
        """The pass that stores a primer. Its last row is read, since a pass must read one."""
        count, slots = len(primer), list(self.primer_slots[: len(primer)])
        return Rows(primer, range(count), slots, [-1, *slots[:-1]], count - 1, count - 1)

    def audio_keys(self, layer: int, head: int) -> np.ndarray:
        return stored_keys(self.memories[layer], head, self._span[1])


class _Room:
    """What the lanes share. A projection needs the arrays only while it runs."""

    def __init__(self, width: int, padding: Weights | None) -> None:
        self.stretches = padding["stretches"] if padding else folding.stretches()
        self.audio, self.both = aligned((MOST_KEYS, width)), aligned((MOST_KEYS, 2 * width))
        self.int8 = Int8Rows(MOST_KEYS, width)


class Decoder:
    """A pass mostly waits for its weights, so one pass for several lanes costs little more."""

    def __init__(self, weights: Weights, padding: Weights | None, team: Team, lanes: int) -> None:
        room = _Room(weights.width, padding)
        self.lanes = [Lane(weights, team, index, room) for index in range(lanes)]
        self._rows, self._read, self._scored = new_span(), new_span(), new_span()
        self._tokens, self._positions, self._slots = aligned((3, MOST_ROWS), np.int32)
        self._parents = aligned(lanes * SLOTS, np.int32)
        self._queries = aligned((weights.layers, MOST_ROWS, weights.width))  # for the audio
        self.last_position = len(weights["positions"]) - 1
        self.program, self.row_cost = Program(team), RowCost(team.library.path)
        x = self._write_layers(self.program, weights, padding)
        self.vocabulary = Vocabulary(self.program, weights, self._read, self._scored, x)

    def _write_layers(
        self, program: Program, weights: Weights, padding: Weights | None
    ) -> np.ndarray:
        width, rows, capacity = weights.width, self._rows, len(self._parents)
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
        for layer, queries in enumerate(self._queries):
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
                cache=aligned((width // HEAD, capacity, 2, HEAD)),
                capacity=capacity,
                out=attended,
            )
            is_last = layer == weights.layers - 1
            rows = self._read if is_last else rows  # the other rows have left their keys
            blocks.leave(rows, f"{layer}.self", attended)
            blocks.enter(rows, f"{layer}.cross", queries)
            stored = padding[f"{layer}.cross"] if padding else None
            for lane in self.lanes:
                span = lane.last_layer_rows if is_last else lane.rows
                program.attend_audio(
                    span, queries, stored, lane.memories[layer], lane.keys, attended
                )
            blocks.leave(rows, f"{layer}.cross", attended)
            blocks.feed_forward(rows, layer)
        return blocks.x

    def forward(self, wanted: Mapping[Lane, Rows]) -> None:
        """One pass. Only the first lane's first rows can be spared any work."""
        for lane in self.lanes:
            lane.rows[:] = lane.last_layer_rows[:] = 0
        end = 0
        for lane, rows in wanted.items():
            start, end = end, end + len(rows.tokens)
            if not start:
                self._read[0], self._scored[0] = rows.unread, rows.unscored
            lane.rows[:], lane.last_layer_rows[:] = (start, end), (start or rows.unread, end)
            self._tokens[start:end], self._positions[start:end] = rows.tokens, rows.positions
            self._slots[start:end] = rows.slots
            self._parents[self._slots[start:end]] = rows.parents
        self._rows[1] = self._read[1] = self._scored[1] = end
        began = time.perf_counter()
        self.program.run()
        if not self._scored[0]:  # a first pass finds the caches cold
            self.row_cost.note(end, time.perf_counter() - began)

    def audio_scores(self, lane: Lane, layer: int, head: int) -> np.ndarray:
        """One head's cross-attention before the softmax: [the lane's last rows, audio rows]."""
        queries = self._queries[layer, slice(*lane.rows), head * HEAD : (head + 1) * HEAD]
        # Not `@`: BLAS would wake threads of its own, which then compete with the team's.
        return np.einsum("qd,dk->qk", queries, lane.audio_keys(layer, head))
