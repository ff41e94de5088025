"""No text without speech, and text for all speech, however quiet or noisy.

    python -m bench.no_speech DATA [--model base] [--map DATA/coffee/corpus.txt --mode guided]

It prints counts, names each failure on standard error, and fails if there is one that it requires.
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bench.data import Clip, clips, with_noise
from bench.grammar_sets import LANGUAGES
from bench.no_speech_sounds import at_peak, beep, click, without_speech
from edge_spec import Recognizer
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.cli.options import add_recognizer_options, recognizer_settings
from edge_spec.cli.reporting import run_command
from edge_spec.text.scoring import units

_SETS = ("coffee-dev", "home-dev", "an4-dev", "librispeech-dev", "fleurs-dev", "warehouse-dev")
_SILENT_CLIPS = 300


def check(recognizer: Recognizer, data: Path, limit: int | None) -> bool:
    noise = read_samples(data / "noise" / "dishes.flac")
    speech = [clip for name in _SETS for clip in list(clips(data, name))[:limit]]
    speech += [c for code in LANGUAGES for c in list(clips(data, f"commands/{code}-dev"))[:limit]]
    changes: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
        "as recorded": lambda samples, _: samples,
        "at -45 dBFS": lambda samples, _: at_peak(samples, -45),
        "with dishes at 10 dB": lambda samples, seed: with_noise(samples, noise, seed),
    }
    silent = (
        (f"{kind}: {result.text!r}", not result.text and result.reason is not None)
        for kind, samples in without_speech(_SILENT_CLIPS, noise)
        for result in [recognizer.transcribe(samples, language="en")]
    )
    passed = _count("No speech gives empty text and a reason", silent, _SILENT_CLIPS // 100)
    for label, change in changes.items():
        heard = (
            (clip.name, bool(_words(recognizer, clip, change(clip.samples, seed))))
            for seed, clip in enumerate(speech)
        )
        passed &= _count(f"Speech {label} gives text", heard)
    commands = list(clips(data, "home-dev"))[:limit]
    for signal in (beep, click):
        unchanged = (
            (clip.name, _adds_no_word(recognizer, clip, signal(np.random.default_rng(seed))))
            for seed, clip in enumerate(commands)
        )
        # Only counted: a model that hears the same speech a little later may split a word in two.
        _count(f"A {signal.__name__} before a command adds no word", unchanged)
    return passed


def _words(recognizer: Recognizer, clip: Clip, samples: np.ndarray) -> list[str]:
    return units(recognizer.transcribe(samples, language=clip.language).text, clip.language)


def _adds_no_word(recognizer: Recognizer, clip: Clip, signal: np.ndarray) -> bool:
    signalled = np.concatenate([np.pad(at_peak(signal, -6), SAMPLE_RATE // 5), clip.samples])
    return len(_words(recognizer, clip, signalled)) <= len(_words(recognizer, clip, clip.samples))


def _count(claim: str, outcomes: Iterable[tuple[str, bool]], allowed: int = 0) -> bool:
    every = list(outcomes)
    failed = [name for name, held in every if not held]
    for name in failed:
        print(f"  failed: {name}", file=sys.stderr)
    print(f"{claim}: {len(every) - len(failed)}/{len(every)}", flush=True)
    return len(failed) <= allowed


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.no_speech", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("--limit", type=int, metavar="N", help="the first N clips of each set")
    add_recognizer_options(parser)
    args = parser.parse_args()
    return run_command(
        "no_speech",
        lambda: int(not check(Recognizer(**recognizer_settings(args)), args.data, args.limit)),
    )


if __name__ == "__main__":
    sys.exit(main())
