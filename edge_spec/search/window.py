"""How far ahead to draft, given how the last drafts fared."""

from dataclasses import dataclass

from edge_spec.drafting.draft import Limits


@dataclass(frozen=True)
class WindowPolicy:
    schedule: tuple[int, ...] = (1, 3, 5, 8, 12, 16)  # depths, narrowest first
    start: int = 5  # index of the first depth; a drafter stops short of it where it is unsure
    nodes: int = 16
    row_cost: float = 0.08  # one more row, as a share of a pass
    patience: int = 3  # drafts in a row of which nothing is kept, before drafting stops
    rejoin: int = 1  # tokens in a row that the drafter must foresee, before it starts again
    # Outside its domain the map is skipped, to save look-ups. A pass is fruitless if no draft
    # token was kept or foreseen.
    astray: int = 3  # fruitless passes, plus the tokens kept, before only easy guesses are made
    lost: int = 8  # fruitless passes before the drafter is only glanced at
    glance: int = 6  # passes from one glance to the next


class Window:
    """The state of one decode."""

    def __init__(self, policy: WindowPolicy) -> None:
        self._policy = policy
        self._step = min(policy.start, len(policy.schedule) - 1)
        self._misses = 0
        self._foreseen = 0
        self._fruitless = 0
        self._kept = 0

    @property
    def reverted(self) -> bool:
        """Whether drafts have missed so often that they are watched but not verified."""
        return self._misses >= self._policy.patience

    def asks(self) -> bool:
        """Whether to ask the drafter before this pass. Call it once for each."""
        self._fruitless += 1
        beyond = self._fruitless - self._policy.lost
        return beyond <= 0 or beyond % self._policy.glance == 0

    def limits(self) -> Limits:
        policy = self._policy
        # A draft that is only watched needs only its first tokens.
        depth = 1 if self.reverted else policy.schedule[self._step]
        astray = self._fruitless > policy.astray + self._kept
        return Limits(depth, policy.nodes, policy.row_cost, astray)

    def record(self, accepted: int, held: bool) -> None:
        """Note a verified draft. It `held` if a whole branch was accepted."""
        widest = len(self._policy.schedule) - 1
        self._step = min(self._step + 1, widest) if held else max(self._step - 1, 0)
        self._misses = 0 if accepted else self._misses + 1
        self._fruitless *= not accepted
        self._kept += accepted

    def watch(self, foreseen: bool) -> None:
        """Note whether an unverified draft began with the token that the model chose."""
        self._foreseen = self._foreseen + 1 if foreseen else 0
        self._fruitless *= not foreseen
        if self._foreseen >= self._policy.rejoin:
            self._misses = self._foreseen = 0
