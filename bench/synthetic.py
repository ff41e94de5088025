"""Synthetic commands for `bench.grammar` and `bench.streaming`. Needs the `tts` extra.

python -m bench.synthetic FOLDER

It writes FOLDER/wildcards and FOLDER/prefixes, each with a dev.jsonl. The devices are those of the
evaluation data's English home.
"""

import argparse
import json
import wave
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from edge_spec.audio.reading import SAMPLE_RATE
from tokenmap_builder.speech import VOICES, Speaker

Row = dict[str, Any]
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

# Each begins with a shorter command of its grammar. With "digits", the whole is no command.
_PREFIXES = {
    "home": "stop the timer,pause the timer,resume the timer,pause the TV,mute the TV,"
    "turn on the lights in the kitchen,turn off the lights in the office,"
    "set a timer for five minutes and thirty seconds,set a timer for one hour and ten minutes,"
    "what is the temperature in the kitchen,cancel all timers in the office,"
    "what is the weather in New York,next track on the TV,never mind the weather",
    "digits": "fourteen,sixteen,seventeen,eighteen,nineteen,sixty,seventy,ninety,forty two,"
    "for a while,one moment please,two of them,three hundred,five more minutes,six o'clock,"
    "seven days a week,eight thousand,nine to five,zero degrees,too late,once again,forever",
}


def wildcards() -> Iterator[Row]:
    for fillers, sentences in _WILDCARDS.items():
        for sentence in sentences:
            yield from ({"text": sentence.format(each)} for each in fillers.split(","))


def prefixes() -> Iterator[Row]:
    for grammar, texts in _PREFIXES.items():
        for text in texts.split(","):
            yield from [{"text": text, "grammar": grammar}] * len(VOICES)


def write(folder: Path, rows: Iterable[Row], voices: Sequence[Callable[..., np.ndarray]]) -> None:
    """The voices take turns, and so do the speeds."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for index, (row, say, speed) in enumerate(zip(rows, cycle(voices), cycle(_SPEEDS))):
        samples = np.pad(say(row["text"] + ".", speed), SAMPLE_RATE // 4)
        with wave.open(str(folder / f"{index}.wav"), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        lines.append({"audio": f"{index}.wav", "language": "en", "voice": "synthetic", **row})
    (folder / "dev.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.synthetic", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, voices = parser.parse_args().folder, [Speaker(voice).say for voice in VOICES]
    write(folder / "wildcards", wildcards(), voices)
    write(folder / "prefixes", prefixes(), voices)


if __name__ == "__main__":
    main()
