"""The speech check: no text without speech, and text for all speech, however quiet or noisy."""

import argparse

from bench import harness
from bench.data import Case, dishes, with_dishes
from bench.no_speech_sounds import at_peak, without_speech

_SETS = ("coffee", "home", "an4", "librispeech", "fleurs", "warehouse", "commands")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_settings(parser, "--set", "the recognizer")


def run(args: argparse.Namespace) -> None:
    speech = [case for _, cases in harness.each_set(args, _SETS) for case in cases]
    sounds = without_speech(args.limit or 300, dishes(args.data))
    groups = {
        "no speech": [Case({"language": "en"}, samples) for _, samples in sounds],
        "speech as recorded": speech,
        "speech at -45 dBFS": [Case(case.row, at_peak(case.samples, -45)) for case in speech],
        "speech with dishes at 10 dB": [
            Case(case.row, with_dishes(args.data, case.samples, index))
            for index, case in enumerate(speech)
        ],
    }
    rows = []
    for name, cases in groups.items():
        (outputs,) = harness.hear(cases, harness.arm(args, **dict(args.set)))
        rows.append([name, len(cases), sum(bool(output["text"]) for output in outputs)])
    harness.show(["", "clips", "with text"], rows)
