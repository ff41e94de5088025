"""Write each language's dictionary and rules into edge_spec/lexicons.

English comes from CMUdict. The others are their commonest words, as eSpeak NG says them.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from wordfreq import top_n_list

from edge_spec.text.phonemes import PHONEMES
from edge_spec.text.pronouncing import BETWEEN_WAYS, FOLDER, Pronouncer, hashes_of
from edge_spec.training.espeak import pronounced
from edge_spec.training.rules import Dictionary, learned_rules

LANGUAGES = ("de", "en", "es", "fr", "it", "nl")
_ARPABET = (
    "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW B CH D DH F G HH JH K L M N NG P R S SH T TH "
    "V W Y Z ZH"
).split()
_WORDS, _IN_CONTEXT, _ASIDE_ONE_IN = 50_000, 1000, 20
_CLITICS = {"fr": "c d j l m n qu s t jusqu", "it": "c d l un all dall dell nell quest sull"}
_AFTER = "ami", "papa"  # a word with a vowel first, and one with a consonant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cmudict", type=Path, metavar="CMUDICT", help="the file cmudict.dict")


def run(args: argparse.Namespace) -> None:
    FOLDER.mkdir(exist_ok=True)
    for language in LANGUAGES:
        words = read_cmudict(args.cmudict) if language == "en" else _by_espeak(language)
        aside = list(words)[::_ASIDE_ONE_IN]
        taught = {word: words[word] for word in words.keys() - set(aside)}
        guessed = zip(aside, pronouncer_of(taught).by_rules(aside), strict=True)
        right = [(ways[0] in words[w], bool({*ways} & {*words[w]})) for w, ways in guessed]
        first, either = np.mean(right, axis=0)
        np.savez_compressed(FOLDER / f"{language}.npz", **pronouncer_of(words)._asdict())
        print(f"{language}: {len(words)} words. Of those set aside, the rules' first way is right")
        print(f"  for {first:.1%}, and either way for {either:.1%}.")


def pronouncer_of(words: Dictionary) -> Pronouncer:
    """The dictionary keeps only the words for which the rules give anything else."""
    nothing = np.zeros(0)
    rules = Pronouncer(nothing, nothing, nothing, *learned_rules(words))
    guessed = zip(words, rules.by_rules(list(words)), strict=True)
    listed = [word for word, ways in guessed if ways != words[word] or not word.isalpha()]
    hashes, order = np.unique(hashes_of(listed), return_index=True)
    classes = {phoneme: index for index, phoneme in enumerate(PHONEMES)} | {"|": BETWEEN_WAYS}
    entries = [bytes(map(classes.__getitem__, "|".join(words[listed[n]]))) for n in order]
    starts = np.cumsum([0, *map(len, entries)], dtype=np.int32)
    joined = np.frombuffer(b"".join(entries), np.uint8)
    return rules._replace(hashes=hashes, starts=starts, entries=joined)


def read_cmudict(file: Path) -> Dictionary:
    """Without stress."""
    words, shared = Dictionary(), dict(zip(_ARPABET, PHONEMES[1:], strict=False))
    for line in file.read_text("utf-8").splitlines():
        word, *sounds = re.sub(r"\(\d+\)|#.*|(?<=[A-Z])\d", "", line).split()
        ways = words.setdefault(word, [])
        ways[:] = dict.fromkeys([*ways, "".join(map(shared.__getitem__, sounds))])
    return words | {"'s": ["z", "s", "ɪz"]}  # CMUdict has the name of the letter


def _by_espeak(language: str) -> Dictionary:
    words = Dictionary()
    for rank, word in enumerate(top_n_list(language, _WORDS)):
        if re.fullmatch("[a-zß-öø-ÿ]+", word):
            words[word] = list(dict.fromkeys(_ways(word, language, rank < _IN_CONTEXT)))
    for letter in ascii_lowercase:
        words[f"{letter}."] = [pronounced(letter.upper(), language).replace(" ", "")]
    for clitic in _CLITICS.get(language, "").split():
        whole = pronounced(f"{clitic}'{_AFTER[0]}", language).replace(" ", "")
        words[f"{clitic}'"] = [whole[: -len(pronounced(_AFTER[0], language))]]
    return {word: ways for word, ways in words.items() if all(ways)}


def _ways(word: str, language: str, is_common: bool) -> Iterator[str]:
    """A common word also gets its weak form and its liaison."""
    yield pronounced(word, language).replace(" ", "")
    for after in _AFTER if is_common else ():
        yield from pronounced(f"{word} {after}", language).split()[:-1][:1]
