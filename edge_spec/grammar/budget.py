"""A bound on the work of reading a text. It counts steps, so it is the same on any machine."""

from edge_spec.errors import EdgeSpecError

_STEPS = 30_000  # about a second. A command of Home Assistant's takes a few hundred


class OverBudget(EdgeSpecError):
    def __init__(self) -> None:
        super().__init__(
            "The templates can read one sentence in too many ways. Look for a permutation or "
            "a row of optional parts that have wildcards or the same words, and simplify it."
        )


class Budget:
    def __init__(self) -> None:
        self._left: float = _STEPS

    def spend(self, steps: float) -> None:
        self._left -= steps
        if self._left < 0:
            raise OverBudget
