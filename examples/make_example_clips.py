"""Make the bundled example's clips again: python examples/make_example_clips.py

Needs the `tts` extra. To try your own commands, change COMMANDS and FOLDER.
"""

import json
from pathlib import Path

import av
import numpy as np

from edge_spec import Grammar
from edge_spec.audio.reading import SAMPLE_RATE
from tokenmap_builder.speech import Speaker

FOLDER = Path(__file__).resolve().parents[1] / "edge_spec" / "example"
VOICE = "en_GB-cori-high"
COMMANDS = {
    "kitchen": "Turn on the kitchen lights.",
    "timer": "Set a timer for 10 minutes.",
    "countdown": "How much time is left on the timer?",
    "temperature": "What is the temperature in the living room?",
    "blinds": "Close the blinds in the bedroom.",
    "door": "Lock the front door and turn off the porch light.",
    "music": "Stop the music in the bedroom.",
    "alarm": "Wake me up at 7 tomorrow morning.",
}


def write_flac(path: Path, samples: np.ndarray) -> None:
    pcm = np.round(samples * 32767).astype(np.int16)
    frame = av.AudioFrame.from_ndarray(pcm[None], format="s16", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(str(path), "w") as container:
        stream = container.add_stream("flac", SAMPLE_RATE, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    speaker, grammar = Speaker(VOICE, vary=False), Grammar(FOLDER / "grammar.yaml")
    with (FOLDER / "clips.jsonl").open("w", encoding="utf-8", newline="\n") as manifest:
        for name, text in COMMANDS.items():
            write_flac(FOLDER / f"{name}.flac", np.pad(speaker.say(text, 0.9), SAMPLE_RATE // 4))
            row = {"audio": f"{name}.flac", "language": "en", "text": text, "voice": "synthetic"}
            intent = grammar.match(text)
            row |= {"intent": intent and intent.name, "slots": intent and intent.slots}
            print(json.dumps(row), file=manifest)


if __name__ == "__main__":
    main()
