"""Learns a language's letter-to-sound rules from its dictionary. text/pronouncing.py applies them.

A *sound* is what one letter stands for: nothing, a phoneme or two, as first * CLASSES + second.
"""

import numba
import numpy as np

from edge_spec.text.phonemes import PHONEMES
from edge_spec.text.pronouncing import CODES, CONTEXT, letter_codes

Dictionary = dict[str, list[str]]  # each word's pronunciations, the usual one first

_CLASSES, _ROUNDS = len(PHONEMES), 6
_FROM_PARENT = 1.0  # a node's sounds are counted with this many letters' worth of its parent's
_WORTH_A_WAY = 0.2  # the share of a second sound


def learned_rules(dictionary: Dictionary) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A `Pronouncer`'s branches, sounds and doubts."""
    words = sorted(w for w, ways in dictionary.items() if w.isalpha() and len(ways[0]) < 2 * len(w))
    codes, places = letter_codes(words)
    sounds = _sounds_of_letters(codes[places], words, [dictionary[word][0] for word in words])
    kinds, sounds = np.unique(sounds, return_inverse=True)

    # Level by level. `nodes` has each letter's node among those of the latest level.
    shares = np.bincount(sounds)[None] / len(sounds)
    nodes, first = np.zeros(len(places), np.int64), 0
    branches, every = [], [_two_likeliest(shares)]
    for offset in CONTEXT:
        keys, nodes = np.unique(nodes * CODES + codes[places + offset], return_inverse=True)
        counts = np.zeros((len(keys), len(kinds)), np.float32)
        np.add.at(counts, (nodes, sounds), 1)
        inherited, totals = shares[keys // CODES], counts.sum(axis=1, keepdims=True)
        own = (counts + _FROM_PARENT * inherited) / (totals + _FROM_PARENT)
        is_mixed = counts.max(axis=1) < totals[:, 0]
        # A leaf that only repeats what its parent is sure of is not worth its room.
        is_known = inherited[np.arange(len(keys)), counts.argmax(axis=1)] > 1 - _WORTH_A_WAY
        kept = is_mixed | ~is_known
        branches.append(keys[kept] + first * CODES)
        first, shares = first + len(shares), own[kept]
        every.append(_two_likeliest(shares))
        going = is_mixed[nodes]
        nodes, places, sounds = (kept.cumsum() - 1)[nodes[going]], places[going], sounds[going]
    likeliest, doubts = map(np.concatenate, zip(*every, strict=True))
    pairs = np.stack(np.divmod(kinds[likeliest], _CLASSES), axis=2)
    return np.concatenate(branches).astype(np.int32), pairs.astype(np.uint8), doubts


def _two_likeliest(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    likeliest = np.argsort(-shares, axis=1, kind="stable")[:, :2]
    second = shares[np.arange(len(shares)), likeliest[:, 1]]
    likeliest[second < _WORTH_A_WAY, 1] = 0
    return likeliest, np.where(second < _WORTH_A_WAY, 0, 100 * second).astype(np.uint8)


def _sounds_of_letters(letters: np.ndarray, words: list[str], said: list[str]) -> np.ndarray:
    """Viterbi training: each round aligns the words by the counts of the round before."""
    phonemes = np.array([PHONEMES.index(each) for own in said for each in own])
    bounds = np.cumsum([(0, 0), *zip(map(len, words), map(len, said), strict=True)], axis=0)
    # To begin with, a letter is likeliest to be the phoneme in its own place in a word as long.
    counts = np.full((CODES, _CLASSES**2), 0.01)
    for word, own in zip(words, said, strict=True):
        for letter, phoneme in zip(word, own, strict=True) if len(word) == len(own) else ():
            counts[ord(letter), PHONEMES.index(phoneme) * _CLASSES] += 1
    counts[:, 0] += counts.sum(axis=1) / 4
    sounds = np.zeros(len(letters), np.int64)
    for _ in range(_ROUNDS):
        _align(letters, phonemes, bounds, np.log(counts / counts.sum(axis=1)[:, None]), sounds)
        counts[:] = 0.01
        np.add.at(counts, (letters, sounds), 1)
    return sounds


@numba.njit
def _align(
    letters: np.ndarray,
    phonemes: np.ndarray,
    bounds: np.ndarray,  # [words + 1, 2]: where each word begins in those two
    log_probs: np.ndarray,  # [CODES, sounds]
    sounds: np.ndarray,  # for each letter
) -> None:
    for word in range(len(bounds) - 1):
        start, said = bounds[word, 0], phonemes[bounds[word, 1] : bounds[word + 1, 1]]
        length = bounds[word + 1, 0] - start
        scores = np.full((length + 1, len(said) + 1), -np.inf)  # [letters, phonemes] so far
        chosen, scores[0, 0] = np.zeros(scores.shape, np.int64), 0
        for at in range(length):
            for done in range(len(said) + 1):
                sound = 0
                for taken in range(min(2, len(said) - done) + 1):
                    if taken:
                        sound += said[done + taken - 1] * (_CLASSES if taken == 1 else 1)
                    score = scores[at, done] + log_probs[letters[start + at], sound]
                    # Of a doubled letter, the first is said.
                    if score > scores[at + 1, done + taken] - 1e-9:
                        scores[at + 1, done + taken], chosen[at + 1, done + taken] = score, sound
        done = len(said)
        for at in range(length, 0, -1):
            sounds[start + at - 1] = sound = chosen[at, done]
            done -= (sound > 0) + (sound % _CLASSES > 0)
