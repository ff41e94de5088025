"""Make the synthetic clips of the examples and tests again: python examples/make_example_clips.py

Needs the `tts` extra. To try your own commands, change COMMANDS and FOLDER.
"""

import json
from pathlib import Path

import numpy as np

from edge_spec import Grammar
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.training.manifests import write_flac
from edge_spec.training.speaker import Speaker

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "edge_spec" / "example"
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


# Sentences, and pauses in seconds.
OVEN = [0.5, "Set a timer for five minutes.", 1.5, "Hey Bruno, set a timer.", 2.2, "Twenty five."]
OVEN += [1.5, "Hey Bruno.", 1, "Set the oven to two hundred degrees.", 1.7, "Yes.", 1]
INSPECTION = [0.5, "Asset papa two four seven.", 2, "Yes.", 2]
INSPECTION += ["The pressure is four point two bar.", 2]
INSPECTION += ["No, four point three.", 2, "Yes.", 2, "The temperature is sixty five degrees.", 2]
INSPECTION += ["The guard is loose.", 2, "Note, there is oil under the pump.", 1.5]
INSPECTION += ["Replace the seal next week. End note.", 3, "Finish the inspection.", 1]
FOR_TESTS = {
    "other-number": "No, twenty five minutes.",
    "note": "Note, the cover of the pump is broken.",
    "end-note": "End note.",
    "bruno": "Hey Bruno.",
    "juno": "Hey Juno.",
    "nabu": "Okay Nabu, turn on the kitchen lights.",
    "yes": "Yes.",
    "do-not": "Do not.",
    "cancel": "Never mind.",
    "number": "Twenty five minutes.",
    "no-value": "Set a timer.",
    "too-long": "Set a timer for four hundred minutes.",
    "slip": "Set a timer for ten minutes, no, twenty five minutes.",
    "two": "Stop the music and turn on the kitchen lights.",
    "denied": "Don't stop the music and turn on the kitchen lights.",
    "unlisted": "Give me ten minutes on the timer.",
    "unlisted-again": "Give me twenty five minutes on the timer.",
    "unlisted-no-value": "I need a new timer.",
}


def main() -> None:
    speaker, grammar = Speaker(VOICE, vary=False), Grammar(FOLDER / "grammar.yaml")
    with (FOLDER / "clips.jsonl").open("w", encoding="utf-8", newline="\n") as manifest:
        for name, text in COMMANDS.items():
            write_flac(FOLDER / f"{name}.flac", np.pad(speaker.say(text, 0.9), SAMPLE_RATE // 4))
            row = {"audio": f"{name}.flac", "language": "en", "text": text, "voice": "synthetic"}
            intent = grammar.match(text)
            row |= {"intent": intent and intent.name, "slots": intent and intent.slots}
            print(json.dumps(row), file=manifest)
    for file, script in ("oven/synthetic-dialogue", OVEN), ("inspection/synthetic", INSPECTION):
        parts = [
            speaker.say(part, 0.9) if isinstance(part, str) else np.zeros(int(part * SAMPLE_RATE))
            for part in script
        ]
        write_flac(ROOT / "examples" / f"{file}.flac", np.concatenate(parts))
    for name, text in FOR_TESTS.items():
        path = ROOT / "tests" / "fixtures" / "synthetic" / f"{name}.flac"
        write_flac(path, np.pad(speaker.say(text, 0.9), SAMPLE_RATE // 4))


if __name__ == "__main__":
    main()
