"""Speak requests, words, names, numbers and letters, for the heads to learn from.

Read English has few of those, and there is little real speech in the other languages. This writes
WORK/synthetic/train.jsonl. It needs the programs espeak-ng and flite.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random
from string import ascii_uppercase

from tqdm import tqdm
from wordfreq import top_n_list

from edge_spec.text.numbers import spellings
from edge_spec.training.manifests import write_flac, write_manifest
from edge_spec.training.texts import home_sentences, plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl")
_SHARES = 0.3, 0.5  # of English, for Piper and Flite. Piper sounds best, and is by far the slowest
_COMMON_WORDS = 20_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clips", type=int, default=10_000)


def run(args: argparse.Namespace) -> None:
    random, lines, folder = Random(0), [], args.work / "synthetic"
    voices = Voices(random, _SHARES, *VOICES_OF["train"])
    files = (args.data / "text" / f"{name}-train.txt" for name in ("slurp", "snips"))
    texts = islice(
        _texts([line for file in files for line in plain_lines(file)], random), args.clips
    )
    for index, (language, text) in enumerate(tqdm(texts, total=args.clips, mininterval=10)):
        write_flac(path := folder / f"{index}.flac", voices.say(text, language))
        lines.append({"audio": path.name, "language": language, "text": text, "voice": "synthetic"})
    write_manifest(folder / "train.jsonl", lines)


def _texts(requests: list[str], random: Random) -> Iterator[tuple[str, str]]:
    """Without end."""
    languages = "en", *_OTHER_LANGUAGES
    commands = {code: home_sentences(code, random) for code in languages}
    words = {
        code: [
            word for word in top_n_list(code, _COMMON_WORDS) if re.fullmatch(r"[a-zà-ÿ]{3,}", word)
        ]
        for code in languages
    }

    def word(language: str) -> str:
        return words[language][int(len(words[language]) * random.random() ** 2)]

    def number(language: str) -> str:
        highest = random.choice([10, 10, 20, 100, 100, 1000])
        return spellings(random.randrange(highest), language)[0].replace("-", " ")

    def letter(_: str) -> str:
        return random.choice(ascii_uppercase)

    def several(make: Callable[[str], str], code: str, most: int, between: str = " ") -> str:
        return between.join(make(code) for _ in range(random.randint(1, most)))

    while True:
        yield from (("en", random.choice(requests)) for _ in range(5))
        yield "en", random.choice(commands["en"])
        yield from (("en", several(word, "en", most)) for most in (2, 4, 6, 6, 6, 6))
        yield from (("en", several(number, "en", most)) for most in (1, 2, 4))
        yield "en", several(letter, "en", 6, ", ")
        for code in random.sample(_OTHER_LANGUAGES, 4):
            yield code, random.choice(commands[code])
            yield code, f"{several(word, code, 5)} {number(code)}"
