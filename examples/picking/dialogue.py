"""Voice picking: a grammar for each step, and a question wherever there is doubt.

python examples/picking/dialogue.py [--model base] [RECORDING]

Without a recording it listens to the microphone. synthetic.flac is a run in synthetic speech.
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edge_spec import Grammar, Heard, Intent, Listener, Microphone, Recognizer
from edge_spec.audio.reading import read_blocks

JOB = [{"bin": 12, "digits": "583", "product": "hex bolts", "count": 3}]


class Dialogue:
    def __init__(self, listener: Listener, speech: Iterator[Heard], grammar: Grammar) -> None:
        self._listener, self._speech, self._grammar = listener, speech, grammar

    def ask(self, prompt: str, *intents: str) -> Intent:
        print(prompt, flush=True)
        while True:
            self._listener.grammar = self._grammar.only(*intents, "Repeat")
            result = next(self._speech).transcript
            intent = result.intent
            if result.verdict == "confirm" and "Yes" not in intents:
                guess = result.alternatives[0]
                intent = guess.intent if self.agrees(f"Did you say {guess.text}?") else None
            if intent and intent.name != "Repeat":
                return intent
            if result.verdict != "reject":  # other talk gets no answer
                print(prompt, flush=True)

    def agrees(self, question: str) -> bool:
        return self.ask(question, "Yes", "No").name == "Yes"

    def pick(self, bin: int, digits: str, product: str, count: int) -> None:
        prompt = f"Go to bin {bin}. Say its check digits."
        while self.ask(prompt, "Arrive").slots["digits"] != digits:
            prompt = f"Those are not the digits of bin {bin}."
        while True:
            taken = self.ask(f"Pick {count} {product}. Say how many you took.", "Picked").slots[
                "count"
            ]
            if taken == count or self.agrees(f"You took {taken} of {count}. Is that right?"):
                print(f"Recorded {taken} {product}.", flush=True)
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?")
    parser.add_argument("--model", default="base")
    args = parser.parse_args()
    grammar = Grammar(Path(__file__).with_name("grammar.yaml"))
    grammar = grammar.with_lists(product=[line["product"] for line in JOB])
    recognizer = Recognizer(args.model, grammar=grammar)
    blocks = read_blocks(args.recording) if args.recording else Microphone()
    listener = Listener(recognizer, getattr(blocks, "sample_rate", 16_000), partials=False)
    dialogue = Dialogue(listener, listener.listen(blocks), grammar)
    with suppress(KeyboardInterrupt, StopIteration):
        for line in JOB:
            dialogue.pick(**line)
        print("The job is done.")


if __name__ == "__main__":
    main()
