"""CTC over a head's symbols: a beam search through a graph, and the alignment of one text.

Both take the best alignment, not the sum of all. Class 0 is the blank.
"""

from edge_spec.kernels.layout import (
    CLASSES,
    DEAD,
    FIELDS,
    FRAME,
    HELD,
    MASKED,
    MOST_OFFERS,
    NODES,
    UNKNOWN,
    WANTED,
)
from edge_spec.kernels.ops.declaring import Floats, Int32s, kernel, routine

# A hypothesis is a row of five ints, and of two scores: that it ends in a blank, or in its symbol.
# Its hash is of its marks, so two ways to say the same words become one.
_STATE, _SYMBOL, _NODE, _HASH, _MARK = range(FIELDS)


@routine
def _offer(
    offers: Int32s, scores: Floats, count: int, own: Int32s, state: int, symbol: int, mark: int
) -> int:
    """The row of the hypothesis that `own` becomes, which is `count` if it is new."""
    code = (own[_HASH] * 1_000_003 + mark) & 0x7FFFFFFF if mark else own[_HASH]
    for row in range(count):
        old = offers + FIELDS * row
        if old[_STATE] == state and old[_HASH] == code and old[_SYMBOL] == symbol:
            return row
    new = offers + FIELDS * count
    new[_STATE], new[_SYMBOL], new[_NODE] = state, symbol, own[_NODE]
    new[_HASH], new[_MARK] = code, mark
    scores[2 * count] = scores[2 * count + 1] = MASKED
    return count


@routine
def _score(scores: Floats, row: int) -> float:
    return max(scores[2 * row], scores[2 * row + 1])


@routine
def _before(hypotheses: Int32s, scores: Floats, row: int, symbol: int) -> float:
    """A symbol can follow itself only after a blank."""
    return scores[2 * row] if symbol == hypotheses[FIELDS * row + _SYMBOL] else _score(scores, row)


@kernel
def search_symbols(
    first: int,
    last: int,  # frames
    part: int,
    scratch: Floats,
    log_probs: Floats,  # [frames, CLASSES]
    states: Int32s,  # [states, 3]: the first edge, the one after the last, and whether it may end
    edges: Int32s,  # [edges, 3]: the symbol, the next state or UNKNOWN or DEAD, and a mark or 0
    costs: Floats,  # [edges]
    limits: Int32s,  # [3]: hypotheses in all, in one state, and the margin in nats
    progress: Int32s,  # see layout.py
    beam: Int32s,  # [width, FIELDS], best first
    scores: Floats,  # [width, 2]
    offers: Int32s,  # [MOST_OFFERS, FIELDS]: the next frame's hypotheses
    nodes: Int32s,  # [nodes, 2]: the node before, and the mark
    ended: Floats,  # [2]: the score and node of the best one that has been able to end
    wanted: Int32s,  # [width]: the edges that the caller must follow
    chosen: Int32s,  # [MOST_OFFERS]: rows of `offers`
) -> None:
    """One task. It stops at a frame in which a hypothesis on an UNKNOWN edge would be kept, and
    can then be run again. Until then, such a hypothesis has DEAD - 1 - edge for its state."""
    offered, width = scratch, limits[0]
    while progress[FRAME] < last:
        frame, count = log_probs + progress[FRAME] * CLASSES, progress[HELD]
        best, worst = MASKED, -MASKED
        for row in range(count):  # those that stay as they are
            own = beam + FIELDS * row
            for field in range(FIELDS):
                offers[FIELDS * row + field] = own[field]
            offered[2 * row] = _score(scores, row) + frame[0]
            offered[2 * row + 1] = scores[2 * row + 1] + frame[own[_SYMBOL]]
            best, worst = max(best, _score(offered, row)), min(worst, _score(offered, row))
        least = worst if count == width else MASKED  # no lower one could be kept
        for row in range(progress[HELD]):
            own = beam + FIELDS * row
            for edge in range(states[3 * own[_STATE]], states[3 * own[_STATE] + 1]):
                symbol, target, mark = edges[3 * edge], edges[3 * edge + 1], edges[3 * edge + 2]
                score = _before(beam, scores, row, symbol) + frame[symbol] - costs[edge]
                if target == DEAD or score <= max(least, best - limits[2]) or count == MOST_OFFERS:
                    continue
                target = DEAD - 1 - edge if target == UNKNOWN else target
                at = _offer(offers, offered, count, own, target, symbol, mark)
                offered[2 * at + 1] = max(offered[2 * at + 1], score)
                count += at == count
                best = max(best, score) if target >= 0 else best

        held = _choose(offers, offered, count, limits, best - limits[2], chosen)
        for row in range(held):
            state = offers[FIELDS * chosen[row] + _STATE]
            if state < 0:
                wanted[progress[WANTED]] = DEAD - 1 - state
                progress[WANTED] += 1
        if progress[WANTED]:
            return
        ended[0] += frame[0]
        for row in range(held):
            own = offers + FIELDS * chosen[row]
            node = _node_of(own, nodes, progress)
            for field in range(FIELDS):
                beam[FIELDS * row + field] = own[field]
            for field in range(2):
                scores[2 * row + field] = offered[2 * chosen[row] + field]
            if states[3 * own[_STATE] + 2] and _score(scores, row) > ended[0]:
                ended[0], ended[1] = _score(scores, row), node
        progress[HELD], progress[FRAME] = held, progress[FRAME] + 1


@routine
def _choose(
    offers: Int32s, scores: Floats, count: int, limits: Int32s, least: float, chosen: Int32s
) -> int:
    """Put the rows of the best offers into `chosen`, best first, and return how many they are."""
    ranked = 0
    for row in range(count):
        if _score(scores, row) >= least:
            _insert(row, chosen, ranked, scores)
            ranked += 1
    held = 0
    for rank in range(ranked):
        own, alike = offers + FIELDS * chosen[rank], 0
        for row in range(held):
            other = offers + FIELDS * chosen[row]
            alike += other[_STATE] == own[_STATE] and other[_SYMBOL] == own[_SYMBOL]
        if alike < limits[1]:
            chosen[held], held = chosen[rank], held + 1
        if held == limits[0]:
            break
    return held


@routine
def _insert(row: int, rows: Int32s, count: int, scores: Floats) -> None:
    """From the end, since offers come nearly in order."""
    for at in range(count, 0, -1):
        if _score(scores, rows[at - 1]) >= _score(scores, row):
            rows[at] = row
            return
        rows[at] = rows[at - 1]
    rows[0] = row


@routine
def _node_of(offer: Int32s, nodes: Int32s, progress: Int32s) -> int:
    """Only a hypothesis that is kept gets a node for its new mark."""
    if offer[_MARK]:
        new = nodes + 2 * progress[NODES]
        new[0], new[1] = offer[_NODE], offer[_MARK]
        offer[_NODE], offer[_MARK], progress[NODES] = progress[NODES], 0, progress[NODES] + 1
    return offer[_NODE]


@kernel
def align_symbols(
    first: int,
    last: int,  # frames
    part: int,
    scratch: Floats,
    log_probs: Floats,  # [frames, CLASSES]
    places: Int32s,  # [1 + places, 3]: see below
    table: Floats,  # [frames, places, 2]: the best alignment's score in a place's symbol, and after
    path: Int32s,  # [frames]: 2 * place, and 1 more in the blanks after it
) -> None:
    """One task: Viterbi through a graph of symbols, in which each place follows earlier ones.

    A row of `places` has a class, the first place that it may follow, and the one after the last.
    Place 0 is the start, and has only blanks. The row before it has the number of places, and
    those that may be the last. The path's first entry is -1 if no text fits into the frames.
    """
    count, rows, start = places[0], places + 3, scratch
    for state in range(2 * count):
        start[state] = 0 if state == 1 else MASKED
    for frame in range(last):
        before = table + (frame - 1) * 2 * count if frame else start
        now, own = table + frame * 2 * count, log_probs + frame * CLASSES
        for state in range(2 * count):
            symbol = 0 if state % 2 else rows[3 * (state // 2)]
            now[state] = before[_best_before(before, rows, state)] + own[symbol]
    ends, state = table + (last - 1) * 2 * count, 2 * places[1]
    for other in range(2 * places[1], 2 * places[2]):
        state = other if ends[other] > ends[state] else state
    fits = ends[state] > MASKED / 2
    for frame in range(last - 1, 0, -1):
        path[frame] = state
        state = _best_before(table + (frame - 1) * 2 * count, rows, state)
    path[0] = state if fits else -1


@routine
def _best_before(scores: Floats, places: Int32s, state: int) -> int:
    """A blank can be skipped between two symbols that differ."""
    if state % 2:
        return state - 1 if scores[state - 1] > scores[state] else state
    own, best = places + 3 * (state // 2), state
    for place in range(own[1], own[2]):
        if scores[2 * place + 1] > scores[best]:
            best = 2 * place + 1
        if scores[2 * place] > scores[best] and places[3 * place] != own[0]:
            best = 2 * place
    return best
