"""The encoder against this CPU's rate of multiplying, and the decoder against its memory."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from bench import harness
from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.checkpoints.models import model_folder
from edge_spec.engines.native import NativeEngine
from edge_spec.kernels.layout import HEAD, aligned
from edge_spec.kernels.library import load_library
from edge_spec.kernels.program import Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.session import START
from edge_spec.whisper.tokenizer import load_tokenizer

_REPEATS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--kernels", default="auto")


def run(args: argparse.Namespace) -> None:
    folder, team = model_folder(args.model), Team(load_library(args.kernels), args.threads)
    engine = NativeEngine(folder, load_tokenizer(args.model), team, "native")
    samples = np.resize(read_samples(EXAMPLE / "timer.flac"), 56_000)  # a typical 3.5 s
    with engine.working():
        for stage in (_encoder, _decoder):
            print(*stage(engine, ModelFile(folder), samples), sep="\n")


def _median_ms(*actions: Callable[[], object]) -> list[float]:
    """The actions run in order, since each step of a program needs the one before."""
    times = [[harness.timed(action) for action in actions] for _ in range(_REPEATS)]
    return np.median(times, axis=0).tolist()


def _encoder(engine: NativeEngine, file: ModelFile, samples: np.ndarray) -> Iterator[str]:
    encoded, encoder = engine.encode(samples, True), engine.encoder
    assert encoder
    rows, width = encoded.sizes.sum(), encoded.rows.shape[1]
    products = (rows * 12 * file.layers("encoder") + len(samples) // 320 * 3) * width**2
    ceiling, kernels = Program(engine.team), np.array(encoder.program.kernels)
    ceiling.add("multiply_in_registers", new_span(0, 64), 1, products=np.array([products // 64]))
    steps = [partial(encoder.program.run, step, step + 1) for step in range(len(kernels))]
    for merge, count in ((True, len(encoded.rows)), (False, rows)):
        prepare = partial(encoder.prepare, samples, True, merge)
        _, *times, ideal = _median_ms(prepare, *steps, ceiling.run)
        yield f"the encoder, {'merged to' if merge else 'on'} {count} rows: {sum(times):.1f} ms"
    share = ideal / np.sum(times, where=kernels == "int8_product")
    yield f"its products: {share:.0%} of the int8 rate in registers"


def _decoder(engine: NativeEngine, file: ModelFile, samples: np.ndarray) -> Iterator[str]:
    encoded = engine.encode(samples, True)
    session, width = engine.open(encoded), encoded.rows.shape[1]

    def one_pass() -> None:
        session.extend([START], [HEAD])
        session.keep([])

    weights = (14 * file.layers("decoder") + 1) * width**2 + file.vocabulary_size * width // 4
    lines, actions = aligned((weights // 64, 16)), [one_pass]
    lines[:] = 1
    for lookahead in (0, 32, 256):  # the best distance to prefetch at depends on the CPU
        reader = Program(engine.team)
        reader.add("read_memory", new_span(0, len(lines)), 4096, lines=lines, lookahead=lookahead)
        actions.append(reader.run)
    # Each runs twice, and the second run counts, since it finds the caches warm.
    ms, *reads = _median_ms(*(action for action in actions for _ in range(2)))[1::2]
    yield f"a decoder pass of one row: {ms:.2f} ms, {ms / min(reads):.1f} times reading its weights"
