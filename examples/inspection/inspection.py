"""An inspection by voice: an asset tag, a checklist whose readings are read back, and notes.

python examples/inspection/inspection.py [--model base] [RECORDING]

Without a recording it listens to the microphone. synthetic.flac is a run in synthetic speech.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from edge_spec import Grammar, Heard, Intent, Listener, Microphone, Recognizer
from edge_spec.audio.reading import read_blocks

CHECKLIST = {  # each step's intent, and the limits of its reading
    "Pressure": {"from": 0, "to": 16, "step": 0.1},
    "Temperature": {"from": -20, "to": 120},
    "Guard": None,
}
READ_BACK = {"Asset": 1.0, "Pressure": 1.0}  # at a caution of 1, a command is always asked about


def ask(listener: Listener, speech: Iterator[Heard], prompt: str, step: Grammar) -> Intent:
    print(prompt, flush=True)
    listener.grammar = step
    while not (result := next(speech).transcript).intent:
        if result.verdict == "confirm":
            print(f"I heard: {result.alternatives[0].text}. Is that right?", flush=True)
            listener.answering = result
        elif result.missing:
            print("That value is missing or outside the limits. What is it?", flush=True)
            listener.answering = result
        elif result.is_reply:  # other talk gets no answer
            print(prompt, flush=True)
    return result.intent


def inspect(grammar: Grammar, record: dict[str, Any], asked: Callable[..., Intent]) -> None:
    record["asset"] = asked("Which asset?", grammar.only("Asset")).slots["tag"]
    for name, limits in CHECKLIST.items():
        step = grammar.with_lists(value={"range": limits}) if limits else grammar
        record[name.lower()] = asked(f"{name}?", step.only(name)).slots["value"]
    record["notes"], last = [], grammar.only("Note", "Done")
    while (said := asked("Add a note, or finish the inspection.", last)).name == "Note":
        record["notes"].append(said.slots["text"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?")
    parser.add_argument("--model", default="base")
    args = parser.parse_args()
    grammar, record = Grammar(Path(__file__).with_name("grammar.yaml")), dict[str, Any]()
    recognizer = Recognizer(args.model, grammar=grammar, caution=READ_BACK)
    blocks = read_blocks(args.recording) if args.recording else Microphone()
    listener = Listener(recognizer, getattr(blocks, "sample_rate", 16_000), partials=False)
    with suppress(KeyboardInterrupt, StopIteration):  # what has been said so far is still printed
        inspect(grammar, record, partial(ask, listener, listener.listen(blocks)))
    print(json.dumps(record))


if __name__ == "__main__":
    main()
