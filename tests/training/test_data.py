"""What the heads and the lexicons learn from."""

from itertools import product
from random import Random

import numpy as np
import pytest
from engine_tools import clip, recognizer

from edge_spec.audio.analysis import Analysis
from edge_spec.text.pronouncing import Pronouncer
from edge_spec.training import augmentation
from edge_spec.training.manifests import write_flac, write_manifest
from edge_spec.training.rules import learned_rules
from edge_spec.training.splits import for_fits, for_heads


def test_rules_are_learned_that_hold_for_other_words():
    """A "c" is soft before an "i", an "x" is two phonemes, and an "h" is none."""

    def said(word):
        return word.replace("ci", "si").translate(str.maketrans({"c": "k", "x": "ks", "h": ""}))

    words = list(map("".join, product("bcxm", "iou", ["", "h"], "bcxm", "iou", "mcb")))
    Random(0).shuffle(words)
    rules = Pronouncer(None, None, None, *learned_rules({w: [said(w)] for w in words[100:]}))
    assert [ways[0] for ways in rules.by_rules(words[:100])] == list(map(said, words[:100]))


def test_whispering_keeps_the_words_and_loses_the_voice():
    whisper = augmentation.whispered(clip("kitchen"), np.random.default_rng(0))
    assert Analysis(clip("kitchen")).is_voiced and not Analysis(whisper).is_voiced
    assert "kitchen" in recognizer().transcribe(whisper).text


@pytest.mark.parametrize("seed", range(3))
def test_clipping_and_lost_blocks_damage_only_some_samples(seed):
    speech, random = np.tile(clip("kitchen"), 8) + 1e-3, np.random.default_rng(seed)
    assert 0 < np.mean(np.abs(augmentation.clipped(speech, random)) == 1) < 0.6
    assert 0.8 < np.count_nonzero(augmentation.with_lost_blocks(speech, random)) / len(speech) < 1


def test_no_home_and_no_speaker_is_in_two_splits(tmp_path):
    for number, name in enumerate(["a-hall", "a-bath", "b-hall", "c-hall"], 1):
        write_flac(tmp_path / "rooms" / f"{name}.flac", np.zeros(1000 * number, "f"))
    splits = (augmentation.Surroundings.of(tmp_path, split).rooms for split in ("train", "dev"))
    assert [sorted(map(len, rooms)) for rooms in splits] == [[3000], [1000, 2000, 4000]]

    (tmp_path / "words").mkdir()
    rows = [{"audio": f"{n}.flac", "speaker": str(n % 30)} for n in range(90)]
    write_manifest(tmp_path / "words" / "train.jsonl", rows)
    both = for_heads(tmp_path, "words"), for_fits(tmp_path, "words", "train")
    heads, fits = ({each.row["speaker"] for each in clips} for clips in both)
    assert fits and len(heads) > len(fits) and not heads & fits and len(heads | fits) == 30
