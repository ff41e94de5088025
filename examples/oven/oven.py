"""An oven that wakes on "hey Bruno", and asks when it must.

python examples/oven/oven.py [RECORDING] [--model MODEL]
"""

import argparse
from contextlib import suppress
from pathlib import Path

from edge_spec import Listener, Microphone, Recognizer, decode_audio

parser = argparse.ArgumentParser()
parser.add_argument("recording", nargs="?", help="default: the microphone")
parser.add_argument("--model", default="base")
args = parser.parse_args()

if args.recording:
    samples, rate = decode_audio(args.recording), 16_000
    blocks = (samples[start : start + 320] for start in range(0, len(samples), 320))
else:
    blocks = Microphone()
    rate = blocks.sample_rate

grammar = Path(__file__).with_name("grammar.yaml")
recognizer = Recognizer(args.model, grammar=grammar, caution={"Heat": 1})  # heat is always asked
listener = Listener(recognizer, rate, wake="hey bruno", at_once=["Stop"], partials=False)


def say(text: str) -> None:
    with listener.speaking():  # a real oven would play the words here
        print(text, flush=True)


with suppress(KeyboardInterrupt):
    for heard in listener.listen(blocks):
        result = heard.transcript
        if heard.woke:
            print("(awake)", flush=True)
        elif result.verdict == "accept":
            say(f"Done: {result.intent.name} {result.intent.slots}")
        elif result.missing:
            say(f"Please give the {result.missing[0]}.")
            listener.answering = result
        elif result.verdict == "confirm":
            say(f"Did you say {result.alternatives[0].text}?")
            listener.answering = result
        else:
            say(result.explanation)
