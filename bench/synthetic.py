"""Writes the sets of synthetic speech. It needs the `tts` extra.

They are SYN/wildcards and SYN/maintenance, each with a dev.jsonl. The devices are
those of the evaluation data's English home.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.benchmark.measuring import Row
from edge_spec.training.manifests import write_flac, write_manifest
from edge_spec.training.speaker import VOICES, Speaker

_MAINTENANCE = Path(__file__).parents[1] / "examples" / "maintenance" / "held-out.txt"
_SPEEDS = (0.9, 1.0, 1.1, 1.2)

_ITEMS = "apples,coffee beans,dish soap,orange juice,rice,light bulbs,cat food,two onions,olive oil"
_MESSAGES = (
    "dinner is ready,the bus is here,it is time for bed,we leave in a minute,the movie is starting,"
    "someone is at the door,turn the music down,lunch is on the table,the laundry is done"
)
_MEDIA = "jazz,yellow submarine,morning news,classical music,the rolling stones,ocean waves"
_WILDCARDS = {
    _ITEMS: ["add {} to my shopping list", "put {} on the list", "remove {} from my shopping list"],
    _MESSAGES: ["broadcast {}", "announce that {}", "announce {}"],
    _MEDIA: ["play {}", "play {} in the kitchen", "play {} on the TV", "play the album {}"],
}


def wildcards() -> Iterator[Row]:
    for fillers, sentences in _WILDCARDS.items():
        for sentence in sentences:
            yield from ({"text": sentence.format(each)} for each in fillers.split(","))


def maintenance() -> Iterator[Row]:
    return ({"text": text} for text in _MAINTENANCE.read_text("utf-8").splitlines())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="SYN")
    parser.add_argument("--limit", type=int, metavar="N", help="the first N clips of each set")


def run(args: argparse.Namespace) -> None:
    voices = [Speaker(voice) for voice in VOICES]
    for sentences in (wildcards, maintenance):
        folder, lines = args.folder / sentences.__name__, []
        takes = zip(islice(sentences(), args.limit), cycle(voices), cycle(_SPEEDS))
        for index, (row, voice, speed) in enumerate(takes):
            samples = voice.say(row["text"].removesuffix(".") + ".", speed)
            write_flac(folder / f"{index}.flac", np.pad(samples, SAMPLE_RATE // 4))
            lines.append({"audio": f"{index}.flac", "language": "en", "voice": "synthetic", **row})
        write_manifest(folder / "dev.jsonl", lines)
