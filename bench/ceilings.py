"""Where a coffee order's time goes, by stage and kernel, beside the least that this CPU could take.

A floor is the longer of two times: that of the kernel's products at the rate in registers, and that
of reading its weights. An int16 product counts as two of int8, a float as four, and a sign as a
quarter. The order is decoded with the map, and without the general head.
"""

import argparse
from collections.abc import Callable, Iterator
from unittest.mock import patch

import numpy as np

from bench import harness, sets
from edge_spec import Recognizer
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.engines.native import NativeEngine
from edge_spec.kernels.layout import aligned
from edge_spec.kernels.program import Program, Step, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.session import START

_ORDERS, _PRODUCTS, _TEXT = 40, 10**9, list(range(300, 310))
_LOOK_UPS, _PYTHON = ("Python", "map look-ups"), ("Python", "the rest")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    parser.add_argument("--kernels", default="auto")


def run(args: argparse.Namespace) -> None:
    settings = {"threads": args.threads, "kernels": args.kernels, "letters": False}
    corpus = sets.corpus(args.data, "coffee")
    with Recognizer(args.model, token_map=corpus, language="en", **settings) as recognizer:
        first, *orders = sets.load(args.data, "coffee", 1 + (args.limit or _ORDERS))
        recognizer.transcribe(first.samples)
        assert recognizer._pipeline and isinstance(recognizer._pipeline.engine, NativeEngine)
        profile = _Profile(recognizer._pipeline.engine)
        for order in orders:
            profile.add(recognizer, order.samples)
        header = ["stage", "kernel", "ms", "G products", "MB", "floor, ms"]
        harness.show(header, profile.rows(len(orders)))
        print(*profile.summary(), sep="\n")


def _work(step: Step) -> tuple[float, float]:
    """Its int8 products, and the bytes of its weights."""
    rows, given = int(step.span[1] - step.span[0]), step.arguments
    if step.kernel in ("int8_product", "float_product"):
        return rows * given["weights"].nbytes, given["weights"].nbytes
    if step.kernel == "bound_logits":
        return rows * given["signs"].nbytes * 2, given["signs"].nbytes
    if step.kernel == "attend_audio":
        size = 4 * given["width"] * int(np.ptp(given["key_span"]))  # of the keys and the values
        return rows * size, size
    return 0, 0


def _warm_ms(action: Callable[[], object]) -> float:
    """The second run counts, since it finds in the caches whatever fits there."""
    action()
    return harness.timed(action)


def _readers(team: Team, size: int) -> Iterator[Program]:
    lines = aligned((size // 64, 16))
    lines[:] = 1
    for lookahead in (0, 32, 256):  # the best distance to prefetch at depends on the CPU
        reader = Program(team)
        reader.add("read_memory", new_span(0, len(lines)), 4096, lines=lines, lookahead=lookahead)
        yield reader


class _Profile:
    """The CPU's speed drifts, so the ceilings are measured again after each order."""

    def __init__(self, engine: NativeEngine) -> None:
        assert engine.encoder
        self._engine, decoder = engine, engine.decoder
        self._stages = {
            engine.encoder.spectrogram.program: "spectrogram",
            engine.encoder.program: "encoder",
            decoder.lanes[0].projection: "projection",
            decoder.program: "decoder passes",
        }
        weights = (step for step in decoder.program.steps if step.kernel != "attend_audio")
        self._size = int(sum(_work(step)[1] for step in weights))
        self._readers = list(_readers(engine.team, self._size))
        self._multiplier = Program(engine.team)
        each = np.array([_PRODUCTS // 64])
        self._multiplier.add("multiply_in_registers", new_span(0, 64), 1, products=each)
        self._steps: list[tuple[tuple[str, str], float, float, float]] = []  # name, ms, work
        self._ceilings: list[list[float]] = []  # ms: multiplying, 1 row, 8 rows, each reader

    def add(self, recognizer: Recognizer, samples: np.ndarray) -> None:
        run, propose, before = Program.run, MapDrafter.propose, len(self._steps)

        def stepwise(program: Program, first: int = 0, last: int | None = None) -> None:
            for index, step in enumerate(program.steps[first:last], first):
                name, work = (self._stages.get(program, "next token"), step.kernel), _work(step)
                self._steps.append((name, harness.timed(run, program, index, index + 1), *work))

        def look_up(*arguments: object) -> object:
            found: list[object] = []
            ms = harness.timed(lambda: found.append(propose(*arguments)))  # type: ignore[arg-type]
            self._steps.append((_LOOK_UPS, ms, 0, 0))
            return found[0]

        inside: list[float] = []
        with (
            patch.object(
                Program, "run", lambda *given: inside.append(harness.timed(stepwise, *given))
            ),
            patch.object(MapDrafter, "propose", look_up),
        ):
            whole = harness.timed(recognizer.transcribe, samples)
        looking = sum(ms for name, ms, _, _ in self._steps[before:] if name == _LOOK_UPS)
        self._steps.append((_PYTHON, whole - sum(inside) - looking, 0, 0))
        with self._engine.working():
            self._ceilings.append(list(self._measure_ceilings(samples)))

    def _measure_ceilings(self, samples: np.ndarray) -> Iterator[float]:
        yield _warm_ms(self._multiplier.run)
        session = self._engine.open(self._engine.encode(samples, True))
        text = session.extend([START, *range(len(_TEXT) - 1)], _TEXT, len(_TEXT))

        def one_pass(rows: int) -> None:
            first = session.last_pass.stop
            session.extend([text[-1], *range(first, first + rows - 1)], _TEXT[:rows])

        yield _warm_ms(lambda: one_pass(1))
        yield _warm_ms(lambda: one_pass(8))
        yield from (_warm_ms(reader.run) for reader in self._readers)

    def rows(self, orders: int) -> Iterator[list[object]]:
        multiplying, _, _, *reading = np.median(self._ceilings, axis=0)
        totals: dict[tuple[str, str], np.ndarray] = {}
        for (stage, kernel), ms, products, size in self._steps:
            floor = max(products / _PRODUCTS * multiplying, size / self._size * min(reading))
            name = stage, kernel if floor or stage == "Python" else "the rest"
            work = np.array([ms, products / 1e9, size / 1e6, floor]) / orders
            totals[name] = totals.get(name, 0) + work
        stages = [*self._stages.values(), "next token", "Python"]
        for name in sorted(totals, key=lambda name: (stages.index(name[0]), -totals[name][-1])):
            yield [*name, *(each or "" for each in totals[name].tolist())]
        yield ["all", "", *sum(totals.values(), np.zeros(4)).tolist()]

    def summary(self) -> Iterator[str]:
        multiplying, one, eight, *reading = np.median(self._ceilings, axis=0)
        rates = _PRODUCTS / multiplying / 1e6, self._size / min(reading) / 1e6
        yield "{:.0f} G int8 products a second in registers, and {:.0f} GB a second".format(*rates)
        yield f"a pass of one row: {one:.2f} ms, {one / min(reading):.2f} times reading its weights"
        yield f"a pass of 8 rows: {eight:.2f} ms, {eight / one:.2f} times a pass of one"
