"""Whole processes: one clip, the map builder, and a command while another process has a core."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from bench import harness, sets
from edge_spec import Recognizer
from edge_spec.benchmark.measuring import in_turn
from edge_spec.checkpoints.models import model_folder
from edge_spec.whisper.tokenizer import Tokenizer, load_tokenizer

_FASTER_WHISPER = """
import sys
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[1], "cpu", compute_type="int8", cpu_threads=int(sys.argv[2]))
options = dict(language="en", beam_size=1, temperature=0, without_timestamps=True)
print("".join(segment.text for segment in model.transcribe(sys.argv[3], **options)[0]))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, clip, builder, load)
    parser.add_argument("--lines", type=int, default=1_000_000, help="of the builder's corpus")


run = harness.run_parts


def clip(args: argparse.Namespace) -> Iterator[str]:
    ours = ["--model", args.model, "--threads", args.threads, "--language=en"]
    commands = {
        "faster-whisper": ["-c", _FASTER_WHISPER, model_folder(args.model), args.threads],
        "edge-spec transcribe": ["-m", "edge_spec", "transcribe", *ours],
    }
    arms = {name: partial(harness.whole_process, *command) for name, command in commands.items()}
    files = [min((args.data / "coffee" / "clips").iterdir())] * (1 + (args.limit or 5))
    for name, (_, *warm) in in_turn(arms, files).items():
        yield "{}: {:.2f} s, and a peak of {:.0f} MB".format(name, *np.median(warm, axis=0))


def builder(args: argparse.Namespace) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = Path(folder, "corpus.txt"), Path(folder, "corpus.tokenmap")
        corpus.write_text("\n".join(_generated(args.lines, load_tokenizer(args.model))), "utf-8")
        build = ["build", corpus, "-o", output, "--model", args.model, "--language=en"]
        seconds, peak = harness.whole_process("-m", "tokenmap_builder", *build)
        size = output.stat().st_size / 2**20
    yield f"a map of {size:.0f} MB from {args.lines:,} lines: {seconds:.0f} s, and {peak:.0f} MB"


def _generated(lines: int, tokenizer: Tokenizer) -> Iterator[str]:
    """Lines of 2 to 6 phrases, drawn by Zipf's law from 300,000. A third hold a random number."""
    random = np.random.default_rng(0)
    pieces = (tokenizer.decode([token]) for token in range(tokenizer.end))
    words = np.array([p[1:] for p in pieces if p[:1] == " " and p[1:].isalpha() and p.isascii()])

    def zipf(items: np.ndarray, count: int) -> np.ndarray:
        return items[(((len(items) + 10) / 10) ** random.random(count) * 10 - 10).astype(int)]

    def joined(table: np.ndarray, fewest: int) -> Iterator[str]:
        lengths = random.integers(fewest, table.shape[1] + 1, len(table))
        return (" ".join(row[:length]) for row, length in zip(table, lengths, strict=True))

    phrases = np.array(list(joined(zipf(words, 1_200_000).reshape(-1, 4), 1)), object)
    table = zipf(phrases, lines * 6).reshape(lines, 6)
    table[::3, 1] = random.integers(0, 1_000_000, len(table[::3])).astype(str)
    return joined(table, 2)


def load(args: argparse.Namespace) -> Iterator[str]:
    corpus, orders = sets.corpus(args.data, "coffee"), harness.clips(args, "coffee")[:10]
    recognizer = Recognizer(args.model, corpus, language="en", threads=args.threads)
    quiet, loaded = [], []
    for _ in range(5):
        quiet += [harness.timed(recognizer.transcribe, case.samples) for case in orders]
        spin = [sys.executable, "-uc", "print()\nwhile True: pass"]
        with subprocess.Popen(spin, stdout=subprocess.PIPE) as busy:
            try:
                assert busy.stdout and busy.stdout.readline()
                loaded += [harness.timed(recognizer.transcribe, case.samples) for case in orders]
            finally:
                busy.kill()
    yield f"with one core busy, p50 is {np.median(loaded) / np.median(quiet):.1f} times as long"
