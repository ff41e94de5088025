"""What a drafter is asked for, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

ROOT = -1
MOST_NODES = 64


class Draft(NamedTuple):
    """A small tree of guesses at the next tokens. A chain is a tree with one branch.

    Node i holds tokens[i] and follows node parents[i], or the text so far if that is ROOT.
    Parents come before their children, and siblings differ, best first.
    """

    tokens: tuple[int, ...] = ()
    parents: tuple[int, ...] = ()

    @classmethod
    def chain(cls, tokens: Sequence[int]) -> "Draft":
        return cls(tuple(tokens), tuple(range(ROOT, len(tokens) - 1)))


class Limits(NamedTuple):
    """How much one pass may verify."""

    depth: int  # tokens along one branch
    nodes: int  # tokens in the whole tree
    # What one more row costs, as a share of a pass. A node less likely than this does not pay.
    row_cost: float
    astray: bool = False  # drafts have stopped paying, so only an easy guess is worth its time


class Drafter(Protocol):
    def propose(self, text: Sequence[int], limits: Limits) -> Draft:
        """Guess what follows `text`: the ids so far, without Whisper's opening tokens."""


def merged(first: Draft, second: Draft) -> Draft:
    nodes = {edge: i for i, edge in enumerate(zip(first.parents, first.tokens, strict=True))}
    moved = {ROOT: ROOT}
    for node, (parent, token) in enumerate(zip(second.parents, second.tokens, strict=True)):
        if len(nodes) == MOST_NODES:
            break
        moved[node] = nodes.setdefault((moved[parent], token), len(nodes))
    return Draft(tuple(token for _, token in nodes), tuple(parent for parent, _ in nodes))
