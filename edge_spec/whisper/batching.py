"""Several stretches of audio in the same decoder passes.

Each job is ordinary code that runs as a coroutine, in a lane of its own. It is suspended when it
wants a pass, and the pass runs once all have asked. A row's result never depends on the other
rows, so each job's result is what it would be alone.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from greenlet import greenlet

from edge_spec.whisper.decoder import MOST_ROWS, Decoder, Lane, Rows

T = TypeVar("T")


class Batch:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self.lane = decoder, decoder.lanes[0]  # that of the job that is running
        self._wanted: dict[Lane, Rows] = {}

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """A lane that is free takes the next job."""
        results: list[Any] = [None] * len(jobs)
        waiting = enumerate(jobs)

        def work() -> None:
            for index, job in waiting:
                results[index] = job()

        self._home, self._wanted = greenlet.getcurrent(), {}
        workers = {lane: greenlet(work) for lane in self.decoder.lanes}
        try:
            served = list(workers)
            while served:
                for self.lane in served:
                    workers[self.lane].switch()
                served = self._pass()
        finally:
            for worker in filter(None, workers.values()):  # suspended, after another's error
                worker.throw()
        return results

    def forward(self, wanted: Mapping[Lane, Rows]) -> None:
        self._wanted.update(wanted)
        self._home.switch()

    def _pass(self) -> list[Lane]:
        chosen, room = {}, MOST_ROWS
        for lane, rows in sorted(self._wanted.items(), key=lambda each: -each[1].unscored):
            if len(rows.tokens) <= room:
                chosen[lane], room = self._wanted.pop(lane), room - len(rows.tokens)
        if chosen:
            self.decoder.forward(chosen)
        return list(chosen)
