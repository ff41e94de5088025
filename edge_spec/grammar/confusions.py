"""The sentences of a grammar that mean different things and sound alike."""

import re
from collections.abc import Iterator
from heapq import nsmallest
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from edge_spec.grammar.checks import drawn
from edge_spec.grammar.network import Network
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Reader
from edge_spec.results import Intent
from edge_spec.text.lexicon import Lexicon, lexicon
from edge_spec.text.phonemes import distance

_CLOSE = 1.3  # phonemes
_DRAWS, _PLACES, _MOST_PAIRS, _BLOCK = 4000, 12, 3000, 1000
_UNDOING = "un dis de in aus an ab ent dé des ont uit aan вы в раз от за".split()
_OPPOSITES = (
    "on:off open:close open:closed up:down true:false lock:unlock start:stop yes:no".split()
)


class Confusion(NamedTuple):
    texts: tuple[str, str]
    words: tuple[str, str]  # in which they differ
    intents: tuple[Intent, Intent]
    distance: float  # in phonemes
    opposite: bool


class _Place(NamedTuple):
    before: str
    after: str


def confusions(network: Network) -> list[Confusion]:
    """Closest first. Any two words or values that sound alike are tried in each other's places."""
    places, readers = _places(network), dict[str, list[Reader]]()
    for reader in places:
        for text in reader.samples():
            readers.setdefault(text, []).append(reader)
    texts, found = list(readers), dict[frozenset[str], Confusion]()
    sounds = _sounds({text: own[0] for text, own in readers.items()}, lexicon(network.language))
    for apart, one, other in _close_pairs(sounds):
        words = _differing(texts[one], texts[other])
        if (key := frozenset(map(str.casefold, words))) in found:
            continue
        pair = sorted([texts[one], texts[other]], key=lambda text: len(readers[text]))
        for place in (each for reader in readers[pair[0]] for each in places[reader]):
            a, b = (
                " ".join(f"{place.before}{t}{place.after}".split())
                for t in (texts[one], texts[other])
            )
            if intents := _two_meanings(network, a, b):
                found[key] = Confusion((a, b), words, intents, apart, _is_opposite(words, intents))
                break
    return sorted(found.values(), key=lambda each: (each.distance, not each.opposite))


def _two_meanings(network: Network, *texts: str) -> tuple[Intent, Intent] | None:
    """A wildcard takes any word, so it would make every pair a confusion."""
    found = [each for text in texts for each in network.parse(text)[:1] if not each.wildcards]
    is_pair = len(found) == 2 and found[0].intent != found[1].intent
    return (found[0].intent, found[1].intent) if is_pair else None


def _places(network: Network) -> dict[Reader, list[_Place]]:
    """For each word and list, a few sentences around it, of as many intents as can be."""
    chance, places = Random(0), dict[Reader, dict[object, _Place]]()
    for draw in range(max(_DRAWS, len(network.sentences)) if network.sentences else 0):
        sentence = network.sentences[draw % len(network.sentences)]
        parts = drawn(sentence.expression, chance)
        for index, (_, reader) in enumerate(parts):
            if reader and len(own := places.setdefault(reader, {})) < _PLACES:
                before, after = (
                    "".join(t for t, _ in p) for p in (parts[:index], parts[index + 1 :])
                )
                is_word = isinstance(reader, Phrases) and len(reader.forms) == 1
                if not (is_word and re.match(r"\w", after)):  # a word's start is no word
                    own.setdefault((sentence.intent, draw % 3), _Place(before, after))
    return {reader: list(own.values()) for reader, own in places.items()}


def _sounds(texts: dict[str, Reader], lexicon: Lexicon) -> list[str]:
    """A letter that is a value is said by its name."""
    words = list({word for text in texts for word in text.split()})
    usual = {
        w: own[0] if own else "" for w, own in zip(words, lexicon.of_words(words), strict=True)
    }
    return [
        lexicon.name_of(text)
        if len(text) == 1 and text.isalpha() and len(reader.samples()) > 1
        else "".join(map(usual.__getitem__, text.split()))
        for text, reader in texts.items()
    ]


def _close_pairs(sounds: list[str]) -> list[tuple[float, int, int]]:
    """Plain edit distance is fast, and leaves few pairs for the finer one."""
    rough: list[tuple[int, int, int]] = []
    for start in range(0, len(sounds), _BLOCK):
        block = sounds[start : start + _BLOCK]
        edits = process.cdist(
            block,
            sounds[start:],
            scorer=Levenshtein.distance,
            score_cutoff=3,
            dtype=np.uint8,
            workers=-1,
        )
        rough += _nearest(edits, start, 100 * _MOST_PAIRS * len(block) // len(sounds))
    fine = (
        (round(distance(sounds[a], sounds[b]), 2), a, b)
        for _, a, b in rough
        if sounds[a] and sounds[b]
    )
    return nsmallest(_MOST_PAIRS, (each for each in fine if each[0] <= _CLOSE))


def _nearest(edits: np.ndarray, start: int, most: int) -> Iterator[tuple[int, int, int]]:
    edits[:, : len(edits)][np.tril_indices(len(edits))] = 255
    for count in range(4):
        found = np.argwhere(edits == count)[:most].tolist()
        yield from ((count, start + row, start + column) for row, column in found)
        if not (most := most - len(found)):
            return


def _differing(one: str, other: str) -> tuple[str, str]:
    ours, theirs = one.split(), other.split()
    for end in (0, -1):
        while len(ours) > 1 < len(theirs) and ours[end] == theirs[end]:
            del ours[end], theirs[end]
    return " ".join(ours), " ".join(theirs)


def _is_opposite(words: tuple[str, str], intents: tuple[Intent, Intent]) -> bool:
    one, other = (
        {w.lower().removeprefix(p) for p in _UNDOING if w.lower().startswith(p)} for w in words
    )
    if (
        words[0].lower() in other
        or words[1].lower() in one
        or any(len(stem) > 3 for stem in one & other)
    ):
        return True
    one, other = (
        {w.lower() for w in re.findall("[A-Z]?[a-z]+", f"{i.name} {list(i.slots.values())}")}
        for i in intents
    )
    return any(set(pair.split(":")) == one ^ other for pair in _OPPOSITES)
