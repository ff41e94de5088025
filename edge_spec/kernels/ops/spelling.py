"""CTC over letters: a beam search through a graph, and the alignment of one spelling.

Both take the best alignment, not the sum of all. Class 0 is the blank.
"""

from edge_spec.kernels.layout import (
    DEAD,
    FRAME,
    HELD,
    LETTER_CLASSES,
    MASKED,
    MOST_OFFERS,
    NODES,
    UNKNOWN,
    WANTED,
)
from edge_spec.kernels.ops.declaring import Floats, Int32s, kernel, routine

# A hypothesis is a row of four ints, and of two scores: that it ends in a blank, or in its letter.
_STATE, _LETTER, _NODE, _HASH = range(4)


@routine
def _offer(
    hypotheses: Int32s, scores: Floats, count: int, state: int, letter: int, node: int, code: int
) -> int:
    """The row of this hypothesis, which is `count` if it is new."""
    for row in range(count):
        if hypotheses[4 * row + _HASH] == code and hypotheses[4 * row + _STATE] == state:
            return row
    new = hypotheses + 4 * count
    new[_STATE], new[_LETTER], new[_NODE], new[_HASH] = state, letter, node, code
    scores[2 * count] = scores[2 * count + 1] = MASKED
    return count


@routine
def _score(scores: Floats, row: int) -> float:
    return max(scores[2 * row], scores[2 * row + 1])


@routine
def _before(hypotheses: Int32s, scores: Floats, row: int, letter: int) -> float:
    """A letter can follow itself only after a blank."""
    return scores[2 * row] if letter == hypotheses[4 * row + _LETTER] else _score(scores, row)


@kernel
def search_letters(
    first: int,
    last: int,  # frames
    part: int,
    scratch: Floats,
    log_probs: Floats,  # [frames, LETTER_CLASSES]
    states: Int32s,  # [states, 3]: the first edge, the one after the last, and whether it may end
    edges: Int32s,  # [edges, 2]: the letter, and the next state or UNKNOWN or DEAD
    costs: Floats,  # [edges]
    limits: Int32s,  # [3]: hypotheses in all, in one state, and the margin in nats
    progress: Int32s,  # see layout.py
    beam: Int32s,  # [width, 4], best first
    scores: Floats,  # [width, 2]
    offers: Int32s,  # [MOST_OFFERS, 4]: the next frame's hypotheses; the nodes of new ones are < 0
    nodes: Int32s,  # [nodes, 3]: the node before, the letter and its frame
    ended: Floats,  # [2]: the score and node of the best one that may end, however far behind
    wanted: Int32s,  # [MOST_OFFERS, 2]: the states and edges that the caller must follow
) -> None:
    """One task. It stops at a frame that needs an UNKNOWN edge, and can then be run again."""
    offered = scratch
    while progress[FRAME] < last:
        frame, best, count = log_probs + progress[FRAME] * LETTER_CLASSES, MASKED, 0
        for row in range(progress[HELD]):  # those that stay as they are
            own = beam + 4 * row
            _offer(offers, offered, count, own[_STATE], own[_LETTER], own[_NODE], own[_HASH])
            offered[2 * row] = _score(scores, row) + frame[0]
            offered[2 * row + 1] = scores[2 * row + 1] + frame[own[_LETTER]]
            best, count = max(best, _score(offered, row)), count + 1
        for sweep in range(2):  # the first only finds the best, to prune by
            for row in range(progress[HELD]):
                own = beam + 4 * row
                for edge in range(states[3 * own[_STATE]], states[3 * own[_STATE] + 1]):
                    letter, target = edges[2 * edge], edges[2 * edge + 1]
                    score = _before(beam, scores, row, letter) + frame[letter] - costs[edge]
                    if target == DEAD or score < best - limits[2] or count == MOST_OFFERS:
                        continue
                    if sweep == 0:
                        best = max(best, score)
                    elif target == UNKNOWN:
                        at = min(progress[WANTED], MOST_OFFERS - 1)
                        wanted[2 * at], wanted[2 * at + 1] = own[_STATE], edge
                        progress[WANTED] = at + 1
                    else:
                        code = (own[_HASH] * 31 + letter) & 0x7FFFFFFF
                        at = _offer(offers, offered, count, target, letter, -1 - own[_NODE], code)
                        offered[2 * at + 1] = max(offered[2 * at + 1], score)
                        count += at == count
        if progress[WANTED]:
            return

        held, done, done_row = 0, ended[0] + frame[0], -1
        for row in range(count):
            if states[3 * offers[4 * row + _STATE] + 2] and _score(offered, row) > done:
                done, done_row = _score(offered, row), row
        ended[0] = done
        if done_row >= 0:
            ended[1] = _node_of(offers + 4 * done_row, nodes, progress)
        while held < limits[0]:
            chosen, highest = -1, best - limits[2]
            for row in range(count):
                if _score(offered, row) >= highest:
                    chosen, highest = row, _score(offered, row)
            if chosen < 0:
                break
            own, alike = offers + 4 * chosen, 0
            for row in range(held):
                alike += beam[4 * row] == own[_STATE] and beam[4 * row + _LETTER] == own[_LETTER]
            if alike < limits[1]:
                _node_of(own, nodes, progress)
                for field in range(4):
                    beam[4 * held + field] = own[field]
                for field in range(2):
                    scores[2 * held + field] = offered[2 * chosen + field]
                held += 1
            offered[2 * chosen] = offered[2 * chosen + 1] = MASKED
        progress[HELD], progress[FRAME] = held, progress[FRAME] + 1


@routine
def _node_of(offer: Int32s, nodes: Int32s, progress: Int32s) -> int:
    """Only a hypothesis that is kept gets a node for its new letter."""
    if offer[_NODE] < 0:
        new = nodes + 3 * progress[NODES]
        new[0], new[1], new[2] = -1 - offer[_NODE], offer[_LETTER], progress[FRAME]
        offer[_NODE], progress[NODES] = progress[NODES], progress[NODES] + 1
    return offer[_NODE]


@kernel
def align_letters(
    first: int,
    last: int,  # frames
    part: int,
    scratch: Floats,
    log_probs: Floats,  # [frames, LETTER_CLASSES]
    states: Int32s,  # their number, and then their classes: the letters, with blanks around each
    table: Floats,  # [frames, states]: the score of the best alignment that has come to each
    path: Int32s,  # [frames]: the class of each frame
) -> None:
    """One task: Viterbi. The letters must fit into the frames."""
    count, classes = states[0], states + 1
    for state in range(count):
        table[state] = log_probs[classes[state]] if state < 2 else MASKED
    for frame in range(1, last):
        before, now = table + (frame - 1) * count, table + frame * count
        for state in range(count):
            own = log_probs[frame * LETTER_CLASSES + classes[state]]
            now[state] = before[_best_before(before, classes, state)] + own
    ends, state = table + (last - 1) * count, count - 1
    if count > 1 and ends[count - 2] > ends[state]:
        state -= 1
    for done in range(last):
        frame = last - 1 - done
        path[frame] = classes[state]
        if frame:
            state = _best_before(table + (frame - 1) * count, classes, state)


@routine
def _best_before(scores: Floats, classes: Int32s, state: int) -> int:
    """A blank can be skipped between two letters that differ."""
    best = state
    if state > 0 and scores[state - 1] > scores[best]:
        best = state - 1
    if state > 1 and classes[state] != classes[state - 2] and scores[state - 2] > scores[best]:
        best = state - 2
    return best
