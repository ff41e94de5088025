"""`WhisperModel` and `BatchedInferencePipeline` beside faster-whisper's, at the same settings.

Each pair of figures has ours first. The long recording is the librispeech clips, joined.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

import faster_whisper
import numpy as np

import edge_spec
from bench import harness, scoring
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.benchmark.measuring import Row, in_turn
from edge_spec.checkpoints.models import model_folder
from edge_spec.text.scoring import count_errors
from edge_spec.text.words import split_words
from edge_spec.training.manifests import write_flac

_REST = 0.25  # seconds, for CTranslate2's threads to stop spinning
_TRANSCRIBE_FILE = """
import sys, edge_spec
model = edge_spec.WhisperModel(sys.argv[1], cpu_threads=int(sys.argv[2]))
sum(1 for _ in model.transcribe(sys.argv[3], "en", word_timestamps=True)[0])
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, orders, long, joined, memory)


run = harness.run_parts


def orders(args: argparse.Namespace) -> Iterator[str]:
    cases = harness.clips(args, "coffee")[:40]
    speed, both = _both(args, [case.samples for case in cases], beam_size=5, word_timestamps=True)
    right = [scoring.orders_right(args.data, cases, own) for own in both]
    yield f"{len(cases)} orders: {speed:.1f} times as fast, with {right[0]} and {right[1]} right"


def long(args: argparse.Namespace) -> Iterator[str]:
    said = " ".join(case.row["text"] for case in harness.clips(args, "librispeech"))
    for batched, beam in ((False, 1), (False, 5), (True, 1)):
        settings: Any = {"batched": batched, "beam_size": beam, "word_timestamps": not batched}
        speed, ((ours,), (theirs,)) = _both(args, [_joined(args, "librispeech")], **settings)
        rates = " and ".join(f"{count_errors(said, o['text']).rate:.1%}" for o in (ours, theirs))
        yield f"long, {settings}: {speed:.1f} times as fast, with {rates} word errors"
        if not batched:
            yield f"  {_close_ends(ours['words'], theirs['words']):.1%} of words end within 100 ms"


def joined(args: argparse.Namespace) -> Iterator[str]:
    """Their best way through many short files is one recording, which fills its 30 s windows."""
    speed, _ = _both(args, [_joined(args, "coffee", "coffee-train")], batched=True, beam_size=1)
    yield f"the orders, joined and batched: {speed:.1f} times as fast"


def memory(args: argparse.Namespace) -> Iterator[str]:
    for copies in (1, 10):
        samples = np.tile(_joined(args, "librispeech"), copies)
        with tempfile.TemporaryDirectory() as folder:
            write_flac(file := Path(folder, "long.flac"), samples)
            _, peak = harness.whole_process("-c", _TRANSCRIBE_FILE, args.model, args.threads, file)
        yield f"{len(samples) / SAMPLE_RATE / 60:.0f} minutes of audio: a peak of {peak:.0f} MB"


def _joined(args: argparse.Namespace, *names: str) -> np.ndarray:
    return np.concatenate([case.samples for name in names for case in harness.clips(args, name)])


def _both(
    args: argparse.Namespace, recordings: list[np.ndarray], batched: bool = False, **settings: Any
) -> tuple[float, list[list[Row]]]:
    """The ratio of the median times, and each side's outputs."""

    def transcribe(model: Any, samples: np.ndarray) -> Row:
        time.sleep(_REST)
        segments: list[Any] = []
        ms = harness.timed(lambda: segments.extend(model.transcribe(samples, "en", **settings)[0]))
        words = [word for segment in segments for word in segment.words or ()]
        return {"ms": ms, "text": "".join(segment.text for segment in segments), "words": words}

    folder, arms = str(model_folder(args.model)), {}
    for package in (edge_spec, faster_whisper):
        model = package.WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=args.threads)
        model = package.BatchedInferencePipeline(model) if batched else model
        arms[package] = partial(transcribe, model)
        arms[package](read_samples(EXAMPLE / "timer.flac"))  # a warm-up
    both = list(in_turn(arms, recordings).values())
    ours, theirs = (np.median([output["ms"] for output in own]) for own in both)
    return float(theirs / ours), both


def _close_ends(ours: list[Any], theirs: list[Any]) -> float:
    """Among the words that both write."""
    our_keys, their_keys = (["".join(split_words(w.word)) for w in own] for own in (ours, theirs))
    blocks = SequenceMatcher(None, our_keys, their_keys, autojunk=False).get_matching_blocks()
    apart = [abs(ours[a + i].end - theirs[b + i].end) for a, b, n in blocks for i in range(n)]
    return float(np.mean(np.array(apart) <= 0.1001))
