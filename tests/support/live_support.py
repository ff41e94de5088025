"""What the tests of listening, serving and long recordings share."""

import io
import re
import subprocess
import sys
import threading
import wave
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

import edge_spec
from edge_spec.audio.reading import read_samples

EXAMPLE = Path(edge_spec.__file__).parent / "example"
EXAMPLES = Path(__file__).parents[2] / "examples"
SYNTHETIC = Path(__file__).parents[1] / "fixtures" / "synthetic"
SENTENCES = str(EXAMPLES / "home" / "sentences.yaml")
TINY = ["--model", "tiny", "--language", "en", "--threads", "1"]
EDGE_SPEC = [sys.executable, "-m", "edge_spec"]
KITCHEN, TIMER = "Turn on the kitchen lights.", "Set a timer for 10 minutes."


@cache
def tiny():
    return edge_spec.Recognizer("tiny", language="en", threads=1)


def clip_file(name):
    bundled = EXAMPLE / f"{name}.flac"
    return bundled if bundled.exists() else SYNTHETIC / bundled.name


def audio(*parts):
    """Clips by name, and silences in seconds."""
    return np.concatenate(
        [
            read_samples(clip_file(part))
            if isinstance(part, str)
            else np.zeros(int(part * 16000), np.float32)
            for part in parts
        ]
    )


def pcm(samples, rate=16000, width=2, channels=1):
    times = np.arange(len(samples) * rate // 16000) * 16000 / rate
    resampled = np.interp(times, np.arange(len(samples)), samples) if len(samples) else samples
    whole = (np.repeat(resampled, channels) * 0.99 * 2**31).astype("<i4")
    top = whole.view(np.uint8).reshape(-1, 4)[:, 4 - width :]
    return (top ^ 0x80 if width == 1 else top).tobytes()


def wav(samples):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes(pcm(samples))
    return file.getvalue()


@contextmanager
def running(command, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(command, **options) as process:
        watchdog = threading.Timer(120, process.kill)  # so that a fault fails and does not hang
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@contextmanager
def server(log, *arguments, model=TINY):
    """A real `edge-spec serve`, with its addresses in `.urls` and its messages in `log`."""
    with (
        log.open("w") as errors,
        running([*EDGE_SPEC, "serve", *model, *arguments], stderr=errors) as process,
    ):
        while not (ready := re.search("Ready on (.*)\n", log.read_text())):
            try:
                process.wait(0.05)
            except subprocess.TimeoutExpired:
                continue
            raise AssertionError(log.read_text())
        process.urls = ready[1].split(" and ")
        yield process
    assert "Traceback" not in log.read_text()
