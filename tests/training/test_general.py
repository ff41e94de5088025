"""Training a general head, through the code that makes the bundled ones."""

import numpy as np
import pytest
from engine_tools import clip, engine, recognizer
from grammar_tools import example
from live_support import EXAMPLE, TINY

from edge_spec.drafting.ctc_file import LetterWeights, read_letters
from edge_spec.drafting.general_head import GeneralHead
from edge_spec.kernels.layout import LETTER_CLASSES
from edge_spec.training import command
from edge_spec.training.augmentation import Surroundings
from tokenmap_builder.cli import main as tokenmap

LETTERS_ALONE = ["train-ctc", "--letters", *TINY]


@pytest.fixture
def torch():
    module = pytest.importorskip("torch", reason="it is in the `train` extra")
    module.set_num_threads(1)
    return module


def test_the_kernels_run_the_network_that_torch_trains(torch):
    from edge_spec.training.general.network import Network

    torch.manual_seed(0)
    network, rows = Network(384, 128, 2), torch.randn(2, 40, 384)
    for layer in network.layers.values():
        torch.nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
    rows[0, 25:] = 0
    expected = network(rows, torch.tensor([25, 40]))[0, :25].detach().numpy()
    arrays = network.quantized() | {"mean": np.zeros(384, "f"), "gain": np.ones(384, "f")}
    found = GeneralHead(LetterWeights("", [], "", arrays), engine().team).logits(
        rows[0, :25].numpy()
    )
    for own, first in (found.letters, 0), (found.phonemes, LETTER_CLASSES):
        assert np.abs(own - expected[:, first : first + own.shape[1]]).max() < 0.25


def test_a_very_small_head_learns_its_clips(torch, tmp_path, monkeypatch, capsys):
    from edge_spec.training.general import training

    small = training.Recipe
    monkeypatch.setattr(training, "Recipe", lambda steps, seed: small(steps, 128, 1, seed))
    head = tmp_path / "own.letters"
    assert (
        tokenmap([*LETTERS_ALONE, str(EXAMPLE / "clips.jsonl"), "--steps=150", f"-o={head}"]) == 0
    )
    assert "used in en" in capsys.readouterr().out and list(tmp_path.iterdir()) == [head]
    assert read_letters(head).phoneme_languages == ["en"]
    assert recognizer(letters=head).transcribe(clip("door")).stats.accepted >= 4
    first = recognizer(letters=head).transcribe(clip("timer"), grammar=example()).alternatives[0]
    assert first.intent.slots == {"minutes": 10}


def test_training_chooses_a_pronunciation_and_finds_where_each_word_ends(torch, tmp_path):
    from edge_spec.benchmark.clips import Clip
    from edge_spec.training.general.transcripts import aligned, transcript_of

    pipeline = recognizer()._pipeline
    given = Clip("", EXAMPLE / "kitchen.flac", "en", "Turn on the kitchen lights.")
    transcript = transcript_of(given, tmp_path / "samples.npy", pipeline, None)
    transcript.sounds[3] = "bɑθɹum", *transcript.sounds[3]
    found = aligned(transcript, pipeline, pipeline.letters.head, pipeline.letters.aligner)
    assert found.sounds[3] == ("kɪčən",) and found.cuts == sorted(set(found.cuts))
    word = found.samples[found.cuts[3] : found.cuts[5]]
    assert recognizer().transcribe(word).text.lower().startswith("kitchen light")


def test_takes_are_encoded_once(torch, tmp_path, monkeypatch):
    from edge_spec.benchmark.clips import find_clips
    from edge_spec.options import Options
    from edge_spec.training.general import training

    monkeypatch.setattr(training, "_FIRST_RECIPE", training.Recipe(2, 128, 1))
    trainer = training.Trainer(Options("tiny", threads=1), tmp_path, Surroundings(), 0)
    transcripts = trainer.transcripts(find_clips(EXAMPLE / "clips.jsonl")[:2])
    first = trainer.takes(transcripts, 2)
    monkeypatch.setattr(training, "Studio", None)
    for old, new in zip(first, trainer.takes(transcripts, 2), strict=True):
        assert np.array_equal(old.rows, new.rows) and old.phonemes == new.phonemes


def test_without_torch_the_extra_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    assert tokenmap([*LETTERS_ALONE, str(EXAMPLE / "door.flac"), f"-o={tmp_path / 'a'}"]) == 1
    assert '".[train]"' in capsys.readouterr().err
