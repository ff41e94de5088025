"""Commands in the same breath as the wake phrase, through Wyoming, in synthetic speech.

The client behaves as Home Assistant does, in real time. It sends audio to the wake word service
until the detection arrives, and only the rest to speech-to-text, on a new connection.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.wake import Detect

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.training.voices import Voices

_PHRASE, _FORM, _CHUNK = "Hey Bruno", (SAMPLE_RATE, 2, 1), SAMPLE_RATE // 100
_NAMES = {"Front Door": "lock", "Back Door": "lock", "Reading Lamp": "light", "Fan": "fan"}
_COMMANDS = (
    "unlock the front door",
    "lock the back door",
    "turn on the reading lamp",
    "switch off the fan",
    "turn off the kitchen lights",
)
_DENIALS = ("don't", "do not", "never", "please don't")
_ROOM = 0.001  # the RMS of its noise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="base")
    parser.add_argument("--count", type=int, default=20, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--comma", action="store_true", help="write one after the phrase")
    parser.add_argument("--end-commands", action="store_true", help="as the server's option")


def run(args: argparse.Namespace) -> None:
    voices, noise = Voices(Random(args.seed), (0.6, 0.3)), np.random.default_rng(args.seed)
    with _server(args) as uri:
        for kind in ("negated", "plain"):
            outcomes = Counter[str]()
            for index in range(args.count):
                command = _COMMANDS[index % len(_COMMANDS)]
                denial = [_DENIALS[index % len(_DENIALS)]] * (kind == "negated")
                said = " ".join([_PHRASE + "," * args.comma, *denial, command])
                sound = np.pad(voices.say(said), (SAMPLE_RATE // 2, SAMPLE_RATE))
                text = asyncio.run(_sent(uri, sound + noise.normal(0, _ROOM, len(sound))))
                outcomes[outcome := _outcome(text, command)] += 1
                print(f"  {said}: {outcome} {text or ''}", flush=True)
            print(f"{kind}: {dict(outcomes)} of {args.count}", flush=True)


def _outcome(text: str | None, command: str) -> str:
    if not text:
        return "no detection" if text is None else "withheld"
    return "command sent" if text.lower().strip(".") == command else "other text sent"


async def _microphone(sound: np.ndarray) -> AsyncIterator[AudioChunk]:
    began, whole = time.monotonic(), (np.clip(sound, -1, 1) * 32767).astype("<i2")
    for at in range(0, len(whole), _CHUNK):
        await asyncio.sleep(began + (at + _CHUNK) / SAMPLE_RATE - time.monotonic())
        yield AudioChunk(*_FORM, whole[at : at + _CHUNK].tobytes())


async def _sent(uri: str, sound: np.ndarray) -> str | None:
    """The text that Home Assistant would get. None if the phrase was not detected."""
    chunks = _microphone(sound)
    async with AsyncClient.from_uri(uri) as client:
        for message in (Detect(), AudioStart(*_FORM)):
            await client.write_event(message.event())
        detection = asyncio.create_task(client.read_event())
        async for chunk in chunks:
            if detection.done():
                break
            await client.write_event(chunk.event())
        else:
            detection.cancel()
            return None
    async with AsyncClient.from_uri(uri) as client:
        for opening in (Transcribe(language="en"), AudioStart(*_FORM), chunk):
            await client.write_event(opening.event())
        async for chunk in chunks:
            await client.write_event(chunk.event())
        await client.write_event(AudioStop().event())
        while (event := await client.read_event()) and event.type != "transcript":
            pass
        return event.data["text"] if event else ""


@contextmanager
def _server(args: argparse.Namespace) -> Iterator[str]:
    names = [{"in": name, "context": {"domain": domain}} for name, domain in _NAMES.items()]
    lists = {"name": {"values": names}, "area": {"values": ["Kitchen"]}}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "names.yaml")).write_text(json.dumps({"lists": lists}))
        command = [sys.executable, "-m", "edge_spec", "serve", "--uri=tcp://127.0.0.1:0"]
        command += [f"--model={args.model}", "--language=en", f"--wake={_PHRASE}", "--threads=1"]
        command += ["--grammar=home-assistant", f"--grammar={file}"]
        command += ["--end-commands"] * args.end_commands
        log = Path(folder, "log")
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors, cwd=folder) as up:
            try:
                while not (ready := re.search("Ready on (.*)\n", log.read_text())):
                    if up.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.1)
                yield ready[1]
            finally:
                up.kill()
