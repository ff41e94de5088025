"""This CPU's ceilings, and each stage of a command against them.

python -m bench.ceilings --model base --threads 2
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.checkpoints.models import model_folder
from edge_spec.engines.native import NativeEngine
from edge_spec.engines.protocol import Encoded
from edge_spec.kernels.layout import HEAD, PADDING_KEYS, aligned
from edge_spec.kernels.library import load_library
from edge_spec.kernels.program import Program, new_span
from edge_spec.kernels.team import Team
from edge_spec.whisper.session import START
from edge_spec.whisper.stock import StockWhisper
from edge_spec.whisper.tokenizer import load_tokenizer

_REPEATS = 15


def median_ms(
    *actions: Callable[[], object], repeats: int = _REPEATS, warm: bool = False
) -> list[float]:
    """The actions take turns. If `warm`, each runs twice and the second run is timed."""
    times = np.zeros((repeats, len(actions)))
    for repeat, index in np.ndindex(times.shape):
        if warm:
            actions[index]()
        began = time.perf_counter()
        actions[index]()
        times[repeat, index] = time.perf_counter() - began
    return (1e3 * np.median(times, axis=0)).tolist()


def multiplier(team: Team, products: int) -> Program:
    program = Program(team)
    share = np.array([products // 64])
    program.add("multiply_in_registers", new_span(0, 64), 1, products=share)
    return program


def readers(team: Team, size: int) -> list[Callable[[], None]]:
    """Ways to read `size` bytes. The best distance to prefetch at depends on the CPU."""
    lines, programs = aligned((size // 64, 16)), [Program(team) for _ in range(3)]
    lines[:] = 1
    for program, lookahead in zip(programs, (0, 32, 256), strict=True):
        program.add("read_memory", new_span(0, len(lines)), 4096, lines=lines, lookahead=lookahead)
    return [program.run for program in programs]


def by_kernel(
    program: Program,
    beside: Callable[[], object] = lambda: None,
    reset: Callable[[], object] = lambda: None,
) -> tuple[dict[str, float], float]:
    """The time of each kind of step, and that of `beside`, measured in turns."""
    steps = [lambda step=step: program.run(step, step + 1) for step in range(len(program.kernels))]
    _, *times, other = median_ms(reset, *steps, beside)
    totals: dict[str, float] = defaultdict(float)
    for kernel, milliseconds in zip(program.kernels, times, strict=True):
        totals[kernel] += milliseconds
    return totals, other


def _listed(times: dict[str, float]) -> str:
    return ", ".join(f"{kernel} {ms:.2f}" for kernel, ms in times.items())


def profile_encoder(
    engine: NativeEngine, file: ModelFile, samples: np.ndarray, fold: bool
) -> Encoded:
    assert engine.encoder
    encoded = engine.encode(samples, fold)
    engine.open(encoded)
    rows, width = encoded.sizes.sum(), encoded.rows.shape[1]
    products = (rows * 12 * file.layers("encoder") + len(samples) // 320 * 3) * width**2
    encoder, ceiling = engine.encoder, multiplier(engine.team, products).run
    merged, _ = by_kernel(encoder.program, reset=lambda: encoder.prepare(samples, fold, True))
    times, ideal = by_kernel(
        encoder.program, ceiling, lambda: encoder.prepare(samples, fold, False)
    )
    (mel,) = median_ms(engine.encoder.spectrogram.program.run)
    print(f"int8 ceiling: {products / ideal / 1e6:.0f} GMAC/s")
    print(f"encoder, {rows} rows: {sum(times.values()):.1f} ms ({_listed(times)}); mel {mel:.2f}")
    share = ideal / times["int8_product"]
    print(f"  its products: {products / times['int8_product'] / 1e6:.0f} GMAC/s, {share:.0%}")
    print(
        f"  merged to {len(encoded.rows)} rows: {sum(merged.values()):.1f} ms ({_listed(merged)})"
    )
    print(
        f"  cross-attention projection: {_listed(by_kernel(engine.decoder.lanes[0].projection)[0])}"
    )
    return encoded


def profile_decoder(engine: NativeEngine, file: ModelFile, encoded: Encoded) -> None:
    decoder, (keys, width), layers = engine.decoder, encoded.rows.shape, file.layers("decoder")
    session = engine.open(encoded)

    def one_pass(rows: int) -> None:
        first = session.last_pass.stop
        session.extend([START, *range(first, first + rows - 1)], [HEAD] * rows)
        session.keep([])

    weights = (14 * layers + 1) * width**2 + file.vocabulary_size * width // 4
    audio = layers * (keys + PADDING_KEYS) * width * 4
    counts = (1, 2, 4, 6, 8, 12, 16)
    passes = [lambda rows=rows: one_pass(rows) for rows in counts]
    times = median_ms(*readers(engine.team, weights), *passes, warm=True)
    streaming = min(times[: -len(counts)])
    print(f"streaming the decoder's {weights / 1e6:.1f} MB of weights: {streaming:.2f} ms")
    for rows, ms in zip(counts, times[-len(counts) :], strict=True):
        print(f"  a pass of {rows:2} rows: {ms:.2f} ms, {ms / streaming:.2f} times that")
    print(f"  (a pass also reads {audio / 1e6:.1f} MB of the audio's keys and values)")
    for rows in (1, 6):
        one_pass(rows)
        print(f"  {rows} rows, step by step: {_listed(by_kernel(decoder.program)[0])}")


def compare_full_window(engine: NativeEngine, stock: StockWhisper, samples: np.ndarray) -> None:
    def ours() -> np.ndarray:
        with engine.working():
            return engine.encode(samples, fold=False).rows

    def theirs() -> np.ndarray:
        return np.array(stock.encode(samples))[0]

    native, ctranslate2, _ = median_ms(ours, theirs, lambda: time.sleep(0.3), repeats=7)
    error = np.linalg.norm(ours() - theirs()) / np.linalg.norm(theirs())
    print(
        f"full window, samples to encoder output: {native:.0f} ms against CTranslate2's "
        f"{ctranslate2:.0f}, {ctranslate2 / native:.2f} times as fast; "
        f"relative difference {error:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.ceilings", description=__doc__.split("\n")[0])
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--kernels", default="auto")
    parser.add_argument("--full-window", action="store_true", help="also with folding off")
    args = parser.parse_args()
    folder, tokenizer = model_folder(args.model), load_tokenizer(args.model)
    team = Team(load_library(args.kernels), args.threads)
    engine = NativeEngine(folder, tokenizer, team, "native")
    file = ModelFile(folder)
    samples = np.resize(read_samples(EXAMPLE / "timer.flac"), 56_000)  # a typical 3.5 s

    with engine.working():
        memory = min(median_ms(*readers(engine.team, 1 << 28), repeats=3))
        print(f"{engine.team.library.path}; memory bandwidth: {(1 << 28) / memory / 1e6:.1f} GB/s")
        profile_decoder(engine, file, profile_encoder(engine, file, samples, fold=True))
        if args.full_window:
            profile_encoder(engine, file, samples, fold=False)
    if args.full_window:
        compare_full_window(engine, StockWhisper(folder, tokenizer, args.threads), samples)


if __name__ == "__main__":
    main()
