"""Act on spoken commands: python examples/command_loop.py [MODEL]"""

import sys
from contextlib import suppress
from pathlib import Path

from edge_spec import Grammar, Listener, Microphone, Recognizer

grammar = Grammar(Path(__file__).parent / "home" / "sentences.yaml")
recognizer = Recognizer(*sys.argv[1:2], grammar=grammar)
microphone = Microphone()
listener = Listener(recognizer, microphone.sample_rate, partials=False)
with suppress(KeyboardInterrupt):
    for heard in listener.listen(microphone):
        intent = heard.transcript.intent
        if heard.transcript.verdict == "confirm":
            print(f"Did you say {heard.transcript.alternatives[0].text}?", flush=True)
        elif intent is None:
            print(f"Not a command: {heard.text}", flush=True)
        elif intent.name == "SwitchLights":
            print("The {room} lights go {state}.".format(**intent.slots), flush=True)
        elif intent.name == "StartTimer":
            print(f"The timer rings in {60 * intent.slots['minutes']} s.", flush=True)
