"""pocketsphinx and microWakeWord, on the audio of `always_on`.

They are never dependencies. Install them first: pip install pocketsphinx pymicro-wakeword

pocketsphinx takes any phrase whose words are in its dictionary. microWakeWord needs a trained
model, and has none for the recorded calls, so only its false wakes can be counted.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench import harness
from bench.always_on import PHRASES, ROOMS, read_speech, wake_calls
from edge_spec.audio.reading import SAMPLE_RATE

_TRAINED = ("alexa", "hey jarvis", "hey mycroft", "okay nabu")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, pocketsphinx, micro_wake_word)
    parser.add_argument("--threshold", default="1e-15", help="of pocketsphinx (default: 1e-15)")


run = harness.run_parts


def pocketsphinx(args: argparse.Namespace) -> Iterator[str]:
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, loglevel="FATAL")
    known = [each for each in PHRASES if all(map(decoder.lookup_word, each.split()))]
    with tempfile.TemporaryDirectory() as folder:
        for name, phrases in [("all", known), *((each, [each]) for each in known)]:
            lines = "".join(f"{each} /{args.threshold}/\n" for each in phrases)
            (file := Path(folder, "phrases")).write_text(lines, "utf-8")
            decoder.add_kws(name, str(file))
    usual_mean = decoder.get_cmn()

    def wakes(phrase: str, sound: np.ndarray) -> bool:
        """It adapts slowly to a microphone, so it gets two tries from a fresh start."""
        decoder.set_cmn(usual_mean)
        return any(_spotted(decoder, phrase, sound) for _ in range(2))

    for room in ROOMS:
        calls = wake_calls(args, room)
        misses = Counter(text for text, sound, _ in calls if not wakes(text, sound))
        yield f"pocketsphinx, {room}: {misses.total()} of {len(calls)} missed {dict(misses)}"
    talk = read_speech(args, "dev")
    yield _false_wakes("pocketsphinx", _spotted(decoder, "all", talk), len(known), talk)


def _spotted(decoder: Any, search: str, samples: np.ndarray) -> list[str]:
    found = []
    decoder.activate_search(search)
    decoder.start_utt()
    for block in _blocks(samples):
        decoder.process_raw(block)
        if decoder.hyp():
            found.append(decoder.hyp().hypstr.strip())
            decoder.end_utt()
            decoder.start_utt()
    decoder.end_utt()
    return found


def micro_wake_word(args: argparse.Namespace) -> Iterator[str]:
    from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

    models = {each: MicroWakeWord.from_builtin(Model(each.replace(" ", "_"))) for each in _TRAINED}
    talk, front, woken = read_speech(args, "dev"), MicroWakeWordFeatures(), []
    for features in (each for block in _blocks(talk) for each in front.process_streaming(block)):
        for phrase, model in models.items():
            if model.process_streaming(features):
                woken.append(phrase)
                model.reset()
    yield _false_wakes("microWakeWord", woken, len(models), talk)


def _blocks(samples: np.ndarray) -> Iterator[bytes]:
    """Of 10 ms."""
    whole = (samples[: len(samples) // 160 * 160].clip(-1, 1) * 32767).astype("<i2")
    return (block.tobytes() for block in whole.reshape(-1, 160))


def _false_wakes(name: str, woken: list[str], phrases: int, talk: np.ndarray) -> str:
    hours = len(talk) / SAMPLE_RATE / 3600
    counted = f"{len(woken)} false wakes of {phrases} phrases in {hours:.2f} hours"
    return f"{name}: {counted} {dict(Counter(woken))}"
