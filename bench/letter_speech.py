"""Synthetic speech for training the letter heads: requests, words, names, numbers and letters.

Read English alone teaches a head to hear, and hardly to spell. This writes FOLDER/train.jsonl.
It needs the `tts` extra and the programs espeak-ng and flite.
"""

import argparse
import json
import re
import subprocess
import wave
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from string import ascii_uppercase

import numpy as np
from home_assistant_intents import get_intents
from tqdm import tqdm

from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.checkpoints.models import model_folder
from edge_spec.text.numbers import spellings
from edge_spec.whisper.tokenizer import load_tokenizer
from tokenmap_builder.speech import VOICES, Speaker

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl")
_FLITE = ("slt", "rms", "awb", "kal16")
_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029")
_VARIANTS = "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3".split()
_PIPER_SHARE, _FLITE_SHARE = 0.15, 0.6  # of English. Piper sounds best, and is by far the slowest

Voice = Callable[[str], np.ndarray]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("requests", type=Path, nargs="+", metavar="TEXT", help="a sentence a line")
    parser.add_argument("--clips", type=int, default=8000)


def run(args: argparse.Namespace) -> None:
    random, pipers = Random(0), [Speaker(voice) for voice in VOICES[:2]]
    args.folder.mkdir(parents=True)
    texts = _texts([line for file in args.requests for line in _plain_lines(file)], random)
    with (args.folder / "train.jsonl").open("w", encoding="utf-8") as manifest:
        for index, (language, text) in zip(tqdm(range(args.clips)), texts, strict=False):
            path, draw = args.folder / f"{index}.wav", random.random()
            if language == "en" and draw < _PIPER_SHARE:
                samples = random.choice(pipers).say(f"{text}.", random.uniform(0.85, 1.2))
            elif language == "en" and draw < _PIPER_SHARE + _FLITE_SHARE:
                samples = _run(path, "flite", "-voice", random.choice(_FLITE), "-t", text, "-o")
            else:
                accent = random.choice(_ACCENTS) if language == "en" else language
                voice, rate = f"{accent}+{random.choice(_VARIANTS)}", random.randint(140, 200)
                samples = _run(path, "espeak-ng", "-v", voice, "-s", str(rate), text, "-w")
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
                file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
            row = {"audio": path.name, "language": language, "text": text, "voice": "synthetic"}
            print(json.dumps(row), file=manifest, flush=True)


def _run(path: Path, *command: str) -> np.ndarray:
    subprocess.run([*command, str(path)], check=True)
    return read_samples(path)


def _plain_lines(file: Path) -> list[str]:
    lines = file.read_text("utf-8").splitlines()
    return [line for line in lines if re.fullmatch(r"[A-Za-z][A-Za-z' ]{5,70}", line)]


def _texts(requests: list[str], random: Random) -> Iterator[tuple[str, str]]:
    """Without end. Whisper's vocabulary has the commonest words and names, commonest first."""
    tokenizer = load_tokenizer(str(model_folder("tiny.en")))
    pieces = (tokenizer.decode([token]) for token in range(tokenizer.end))
    known = (piece.lower()[1:] for piece in pieces if re.fullmatch(r" [A-Za-z][a-z]{3,}", piece))
    english = list(dict.fromkeys(known))
    others = {language: _template_words(language) for language in _OTHER_LANGUAGES}

    def number(language: str) -> str:
        highest = random.choice([10, 10, 20, 100, 100, 1000])
        return spellings(random.randrange(highest), language)[0].replace("-", " ")

    def several(make: Callable[[], str], most: int, between: str = " ") -> str:
        return between.join(make() for _ in range(random.randint(1, most)))

    while True:
        yield from (("en", random.choice(requests)) for _ in range(6))
        for _ in range(8):
            yield "en", several(lambda: english[int(len(english) * random.random() ** 1.5)], 8)
        yield from (("en", several(lambda: number("en"), most)) for most in (1, 2, 4))
        yield "en", several(lambda: random.choice(ascii_uppercase), 6, ", ")
        for language in random.sample(_OTHER_LANGUAGES, 2):
            yield language, " ".join([*random.sample(others[language], 4), number(language)])


def _template_words(language: str) -> list[str]:
    intents = (get_intents(language) or {})["intents"].values()
    text = " ".join(s for intent in intents for block in intent["data"] for s in block["sentences"])
    return sorted(set(re.findall(r"[^\W\d_]{3,}", re.sub(r"<.*?>|\{.*?\}", " ", text))))
