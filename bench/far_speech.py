"""Commands through a listener from across a room, in a whisper, and beside a television.

All three are simulated from clean recordings. The split "dev" has speakers, rooms and sounds that
no fit has heard.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.signal import fftconvolve

from bench import harness, sets
from bench.data import Case, dishes, mixed, rows, speech_end, surroundings
from bench.speaking import finals
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.stream import faint, foreground
from edge_spec.training.augmentation import whispered

_LEAD = 2 * SAMPLE_RATE  # of the room's sound, on each side of a command
_FAR_LEVEL, _WHISPER_LEVEL = 0.005, 0.008  # RMS
_FAR_ECHO = 1.5  # times as strong as it was measured, beside the direct sound
Scene = Callable[[argparse.Namespace, np.ndarray, int], np.ndarray]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    parser.add_argument("--split", choices=("train", "dev"), default="dev")
    harness.add_parts(parser, scenes, sounds, sweep)


run = harness.run_parts


def scenes(args: argparse.Namespace) -> Iterator[str]:
    return (_line(args, each) for each in (distance, whisper, television, kitchen, quiet))


def sounds(args: argparse.Namespace) -> Iterator[str]:
    """Short words are the easiest commands to invent."""
    grammar, own = _cases(args)[-1].grammar, surroundings(args.data, args.split).sounds
    heard = [h.transcript for sound in own for h, _ in finals(args, np.pad(sound, _LEAD), grammar)]
    accepted = sum(bool(each.intent) for each in heard)
    yield f"{len(own)} everyday sounds: {len(heard)} results, of which {accepted} are accepted"


def sweep(args: argparse.Namespace) -> Iterator[str]:
    """Other values for the listener's constants. A probability of 1 leaves the detector alone."""
    for least in 1, 0.2, 0.1, 0.05:
        with patch.object(faint, "LEAST", least):
            yield from (
                f"faint from {least}, {_line(args, e)}" for e in (distance, whisper, kitchen)
            )
    for frames in 70, 45, 30:
        with patch.object(foreground, "ENOUGH", frames):
            yield from (f"talk from {frames} frames, {_line(args, e)}" for e in (television, quiet))


def distance(args: argparse.Namespace, samples: np.ndarray, index: int) -> np.ndarray:
    """With a hum 20 dB under it."""
    heard = _in_a_room(args, np.pad(samples, _LEAD), index, _FAR_ECHO)
    heard *= _FAR_LEVEL / heard[_LEAD:-_LEAD].std()
    hum = fftconvolve(np.random.default_rng(index).normal(size=len(heard)), np.hanning(9), "same")
    return heard + hum * _FAR_LEVEL / 10 / hum.std()


def whisper(_: argparse.Namespace, samples: np.ndarray, index: int) -> np.ndarray:
    soft = whispered(samples, np.random.default_rng(index))
    return np.pad(soft * _WHISPER_LEVEL / soft.std(), _LEAD)


def television(args: argparse.Namespace, samples: np.ndarray, index: int) -> np.ndarray:
    """Read speech in a room, 15 dB under the command."""
    around = np.pad(samples, _LEAD)
    talk = _in_a_room(args, mixed(0 * around, _talk(args.data, args.split), index, 1), index)
    return around + talk * samples.std() / talk.std() / 10**0.75


def kitchen(args: argparse.Namespace, samples: np.ndarray, index: int) -> np.ndarray:
    """Dishes at 10 dB, which a more eager listener would take for speech."""
    return mixed(np.pad(samples, _LEAD), dishes(args.data), index, samples.var() / 10)


def quiet(_: argparse.Namespace, samples: np.ndarray, __: int) -> np.ndarray:
    return np.pad(samples, _LEAD)


def _line(args: argparse.Namespace, scene: Scene) -> str:
    counts, waits, cases = Counter[str](), [], _cases(args)
    for index, case in enumerate(cases):
        heard = list(finals(args, scene(args, case.samples, index).astype("f"), case.grammar))
        acted = [(each.transcript, at) for each, at in heard if each.transcript.intent]
        acts = [case.is_right(each.alternatives[0]) for each, _ in acted if case.is_right]
        counts.update(
            {"right": acts == [True], "wrong": not all(acts), "with no result": not heard}
        )
        waits += [at - _LEAD / SAMPLE_RATE - speech_end(case.samples) for _, at in acted]
    figures = ", ".join(f"{count:d} {name}" for name, count in counts.items())
    return f"{scene.__name__}: of {len(cases)}, {figures}; a mean wait of {np.mean(waits):.2f} s"


def _cases(args: argparse.Namespace) -> list[Case]:
    """As many orders as control words."""
    names = (f"{name}{'-train' * (args.split == 'train')}" for name in ("coffee", "words"))
    count = args.limit or 50
    return [each for name in names for each in _commands(args.data, name)[:count]]


@cache
def _commands(data: Path, name: str) -> list[Case]:
    cases = [case for case in sets.load(data, name) if case.is_right]
    return [cases[at] for at in np.random.default_rng(0).permutation(len(cases))]


@cache
def _talk(data: Path, split: str) -> np.ndarray:
    read = (
        s for row, s in rows(data / "speech" / f"{split}.jsonl") if row["source"] == "librispeech"
    )
    return np.concatenate([next(read) for _ in range(40)])


def _in_a_room(
    args: argparse.Namespace, samples: np.ndarray, index: int, echo: float = 1.0
) -> np.ndarray:
    rooms = surroundings(args.data, args.split).rooms
    room = rooms[index % len(rooms)]
    direct = int(np.abs(room).argmax()) + SAMPLE_RATE // 400
    return fftconvolve(samples, np.r_[room[:direct], room[direct:] * echo])[: len(samples)]
