"""The decoder at work on one stretch of audio: a growing tree of tokens, and their slots."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from edge_spec.whisper.decoder import MOST_ROWS, PRIMER_SLOTS, Decoder, Lane, Rows
from edge_spec.whisper.vocabulary import Candidates

START, PRIMED = -1, -3  # the parent of a text's first token: nothing, or the lane's primer
MOST_PRIMER_TOKENS = PRIMER_SLOTS - 1  # after the token that opens a prompt
Forward = Callable[[Mapping[Lane, Rows]], None]


class Session:
    """Nodes are numbered in the order in which they are added. A lane has one session at a time.

    Logits can be read for the nodes of the last pass, and later from a node's `hidden` row.
    """

    def __init__(self, decoder: Decoder, lane: Lane, forward: Forward, start_token: int) -> None:
        self._decoder, self._lane, self._forward = decoder, lane, forward
        self._projection, self._start_token = lane.projections, start_token
        self._live = {START: (-1, -1, START)}  # each node's slot, position and parent
        if primed := len(lane.primer):
            self._live[PRIMED] = lane.primer_slots[primed - 1], primed - 1, START
        self._lasting, self._free = dict(self._live), list(reversed(lane.slots))
        self.last_pass = range(0)  # its nodes; the next pass goes on from its end
        self.passes = 0
        # The hidden row of the first start-of-transcript: it tells the language, or of no speech.
        self.after_start: np.ndarray | None = None

    def __contains__(self, node: int) -> bool:
        return node in self._live

    def __len__(self) -> int:
        return len(self._live) - len(self._lasting)

    def extend(self, parents: Sequence[int], tokens: Sequence[int], unscored: int = 0) -> range:
        """Add a node for each token in one pass, under a live node or an earlier one of this pass.

        The first `unscored` nodes are only context, which spares their logits.
        """
        if self._lane.projections != self._projection:
            raise RuntimeError("The decoder has gone on to other audio")
        if len(tokens) > min(MOST_ROWS, len(self._free)):
            raise ValueError(f"No room for a pass of {len(tokens)} rows")
        nodes = range(self.last_pass.stop, self.last_pass.stop + len(tokens))
        slots, positions, before = [self._free.pop() for _ in nodes], [], []
        for node, slot, parent in zip(nodes, slots, parents, strict=True):
            parent_slot, position, _ = self._live[parent]
            # A draft may overshoot the model's context. The text ends before such a row is read.
            position = min(position + 1, self._decoder.last_position)
            self._live[node] = slot, position, parent
            positions.append(position)
            before.append(parent_slot)
        start = tokens.index(self._start_token) if self._start_token in tokens else None
        unread = unscored if start is None else min(start, unscored)
        self._forward({self._lane: Rows(tokens, positions, slots, before, unread, unscored)})
        self.last_pass = nodes
        self.passes += 1
        if start is not None and self.after_start is None:
            self.after_start = self.hidden(nodes[start])
        return nodes

    def keep(self, nodes: Iterable[int]) -> None:
        """Free the slot of every node but these and their ancestors."""
        kept = {node: self._live.pop(node) for node in self._lasting}
        for node in nodes:
            while node not in kept:
                kept[node] = self._live.pop(node)
                node = kept[node][2]
        self._free += [slot for slot, _, _ in self._live.values()]
        self._live = kept

    def candidates(self, node: int, banned: Sequence[int] = ()) -> Candidates:
        """What may follow a node of the last pass."""
        row, vocabulary = self._row(node), self._decoder.vocabulary
        vocabulary.ban(row, banned)
        return vocabulary.candidates(row)

    def hidden(self, node: int) -> np.ndarray:
        """A copy of the decoder's last row for a node of the last pass."""
        return self._decoder.vocabulary.hidden[self._row(node)].copy()

    def logits(self, hidden: np.ndarray, tokens: Sequence[int] | np.ndarray) -> np.ndarray:
        """The real logits of any tokens, suppressed or not."""
        return self._decoder.vocabulary.logits(hidden, tokens)

    def audio_scores(self, tokens: Sequence[int], heads: Iterable[Sequence[int]]) -> np.ndarray:
        """Where these (layer, head) pairs look during a text: [heads, tokens, audio rows].

        It takes one pass, and frees all other nodes.
        """
        self.keep([])
        first = self.last_pass.stop
        self.extend([START, *range(first, first + len(tokens) - 1)], tokens, len(tokens))
        return np.stack([self._decoder.audio_scores(self._lane, *head) for head in heads])

    def _row(self, node: int) -> int:
        return int(self._lane.rows[0]) + self.last_pass.index(node)
