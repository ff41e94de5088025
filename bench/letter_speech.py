"""Synthetic speech for training the letter heads: requests, words, names, numbers and letters.

Read English alone teaches a head to hear, and hardly to spell. This writes FOLDER/train.jsonl.
It needs the `tts` extra and the programs espeak-ng and flite.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from string import ascii_uppercase

from home_assistant_intents import get_intents
from tqdm import tqdm

from bench.data import plain_lines, write_flac, write_manifest
from bench.voices import Voices
from edge_spec.checkpoints.models import model_folder
from edge_spec.text.numbers import spellings
from edge_spec.whisper.tokenizer import load_tokenizer

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl")
_SHARES = 0.15, 0.6  # of English, for Piper and Flite. Piper sounds best, and is by far the slowest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("requests", type=Path, nargs="+", metavar="TEXT", help="a sentence a line")
    parser.add_argument("--clips", type=int, default=8000)


def run(args: argparse.Namespace) -> None:
    random, lines = Random(0), []
    voices = Voices(random, _SHARES)
    args.folder.mkdir(parents=True)
    texts = _texts([line for file in args.requests for line in plain_lines(file)], random)
    for index, (language, text) in zip(tqdm(range(args.clips)), texts, strict=False):
        write_flac(path := args.folder / f"{index}.flac", voices.say(text, language))
        lines.append({"audio": path.name, "language": language, "text": text, "voice": "synthetic"})
    write_manifest(args.folder / "train.jsonl", lines)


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
