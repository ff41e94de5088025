"""Training a head on the bundled (synthetic) clips, its file, and decoding with it."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.arms import Plan
from edge_spec.benchmark.clips import EXAMPLE, find_clips
from edge_spec.benchmark.sweep import with_sweep
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting import ctc_file
from edge_spec.drafting.ctc import CtcHead
from edge_spec.drafting.ctc_file import frames_of, read_head, write_head
from edge_spec.kernels import cpu
from edge_spec.kernels.library import load_library
from edge_spec.kernels.team import Team
from edge_spec.text.scoring import units
from edge_spec.training.domain.style import in_one_style
from edge_spec.training.domain.synthesis import in_a_room
from edge_spec.whisper.tokenizer import load_tokenizer
from tokenmap_builder.cli import main

CORPUS = EXAMPLE / "commands.txt"
CLIPS = find_clips(EXAMPLE / "clips.jsonl")
TAUGHT, OTHER = CLIPS[:4], CLIPS[4:]
# Trained on TAUGHT by the first release. Every later release must read it: never write it again.
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1.ctc"


def train(output, *arguments):
    arguments = [*arguments, "--map", CORPUS, "-o", output, "--model", "tiny", "--language", "en"]
    return main(["train-ctc", *map(str, arguments)])


def recognizer(head, token_map=None, **settings):
    return Recognizer("tiny", token_map, head, "en", threads=1, **settings)


@pytest.fixture(scope="module")
def head(tmp_path_factory):
    file = tmp_path_factory.mktemp("ctc") / "home.ctc"
    assert train(file, *(clip.path for clip in TAUGHT), "--steps", 150) == 0
    return file


@pytest.fixture(scope="module")
def plain():
    with recognizer(None) as model:
        return {clip.name: model.transcribe(clip.path) for clip in CLIPS}


@pytest.mark.parametrize("token_map", [None, CORPUS])
def test_exact_mode_keeps_its_tokens_in_fewer_passes(head, plain, token_map):
    with recognizer(head, token_map) as model:
        for clip in CLIPS:
            result = model.transcribe(clip.path)
            assert result.tokens == plain[clip.name].tokens
            assert clip not in TAUGHT or result.stats.passes <= 2


@pytest.mark.parametrize(
    ("entropy", "step", "passes"), [(2, "ctc_gate", 0), (0, "ctc_verified", 1)]
)
def test_fast_mode_says_which_step_ended_a_command(head, entropy, step, passes):
    with recognizer(head, mode="fast", entropy_threshold=entropy) as model:
        result = model.transcribe(TAUGHT[0].path)
    assert units(result.text) == units(TAUGHT[0].text)
    assert (result.stats.ended_by, result.stats.passes) == (step, passes)
    assert 0.3 < result.confidence <= 1


def test_other_speech_and_noise_do_not_pass_even_an_open_gate(head, plain):
    with recognizer(head, CORPUS, mode="fast", entropy_threshold=100) as model:
        for clip in OTHER:
            assert units(model.transcribe(clip.path).text) == units(plain[clip.name].text)
        assert model.transcribe(np.random.default_rng(0).normal(0, 0.1, 32_000)).text == ""


def test_a_head_of_format_1_still_drafts(plain):
    with recognizer(FORMAT_1) as model:
        result = model.transcribe(TAUGHT[0].path)
    assert (result.tokens, result.stats.passes) == (plain[TAUGHT[0].name].tokens, 1)


def test_the_kernels_compute_the_layer_that_was_trained():
    team = Team(load_library(cpu.choose_path("auto")), 1)
    listener = CtcHead(FORMAT_1, model_folder("tiny"), load_tokenizer("tiny"), team)
    layer = read_head(FORMAT_1).layer
    for count in (1500, 1, 4, 77):  # the long one leaves its rows behind
        standard = np.random.default_rng(count).standard_normal((count, 384), np.float32)
        frames = frames_of(standard, layer.span, int(layer.hop))
        expected = frames @ (layer.weights.T * layer.scales) + layer.bias
        logits = listener.ctc_logits(standard / layer.gain + layer.mean)
        # The inputs are rounded: to about 6 bits without VNNI, which is an error of 2%.
        assert np.linalg.norm(logits - expected) < 0.03 * np.linalg.norm(expected - layer.bias)
    assert listener.best_path(np.zeros((0, 384), np.float32)).lost


def test_training_is_seeded_and_reports_on_clips_set_aside(tmp_path, capsys):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert train(tmp_path / name, EXAMPLE / "clips.jsonl", "--steps", 5, "--seed", seed) == 0
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c
    printed = capsys.readouterr()
    assert "Trained on 7 clips (7 transcribed)" in printed.out
    assert "On 1 transcribed clips that were set aside" in printed.out
    assert "Training" in printed.err


def test_clips_that_cannot_be_labelled_are_left_out(tmp_path, capsys):
    import wave

    with wave.open(str(tmp_path / "silence.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    rows = [{"audio": str(clip.path)} for clip in TAUGHT[:2]]
    rows += [{"audio": "silence.wav"}, {"audio": str(OTHER[0].path), "language": "de"}]
    manifest = tmp_path / "clips.jsonl"
    manifest.write_text("\n".join(map(json.dumps, rows)))
    assert train(tmp_path / "head", manifest, "--steps", 1) == 0
    printed = capsys.readouterr()
    assert "(2 model-labelled)" in printed.out
    assert "without speech: silence.wav" in printed.err
    assert "not in the head's language" in printed.err


@pytest.mark.parametrize(
    ("output", "arguments", "cause"),
    [
        ("head", [], "nothing to train on"),
        ("head", ["nowhere.jsonl"], "nowhere.jsonl"),
        ("head", [CLIPS[0].path], "Too few clips"),
        ("head", [CLIPS[0].path, "--steps", 0], "--steps"),
        ("head", [CLIPS[0].path, "--voice", "x"], "--synthesize"),
        ("no/head", [CLIPS[0].path], "Cannot write"),
    ],
)
def test_mistakes_in_training(tmp_path, capsys, output, arguments, cause):
    assert train(tmp_path / output, *arguments) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_input_is_not_overwritten(tmp_path):
    clip = Path(shutil.copy(CLIPS[0].path, tmp_path))
    assert train(clip, tmp_path, CLIPS[1].path) == 1
    assert clip.read_bytes() == CLIPS[0].path.read_bytes()


def test_any_damage_is_found(tmp_path):
    whole, chance, file = FORMAT_1.read_bytes(), random.Random(0), tmp_path / "damaged.ctc"
    damaged = [b"", whole[:7], whole[:500], whole[:-1], whole + b"\0", CORPUS.read_bytes()]
    for place in [*range(0, 900, 3), *chance.sample(range(len(whole)), 30)]:
        damaged.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for content in damaged:
        file.write_bytes(content)
        with pytest.raises(EdgeSpecError, match="damaged.ctc"):
            read_head(file)
    with pytest.raises(EdgeSpecError, match="no CTC head"):
        read_head(tmp_path)


def test_a_newer_format_gives_both_numbers(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ctc_file, "_TOKENS", ctc_file._TOKENS._replace(format=7))
        write_head(read_head(FORMAT_1), tmp_path / "new.ctc")
    with pytest.raises(EdgeSpecError, match="format 7.* up to 1"):
        read_head(tmp_path / "new.ctc")


def test_a_head_is_tied_to_the_weights_and_not_to_their_precision(tmp_path):
    stored, file = read_head(FORMAT_1), tmp_path / "head.ctc"
    write_head(stored._replace(signature=stored.signature * np.float32(1.004)), file)
    recognizer(file).close()
    for change in (
        {"signature": stored.signature[::-1].copy()},
        {"signature": np.ones(1536, np.float32)},
        {"tokenizer": "another"},
    ):
        write_head(stored._replace(**change), file)
        with pytest.raises(EdgeSpecError, match="another model, 'tiny'"):
            recognizer(file)


def test_labels_get_one_style():
    usual = ["Can I get a 12 ounce americano?", "Set it to 2-3, then 1,5.", "打开灯。"]
    odd = ["can I get a 12-ounce, Americano.", "Set it to 2-3, then 1,5."]
    assert in_one_style(usual * 2 + odd) == usual * 2 + usual[:2]


def test_synthetic_rooms_are_seeded_and_leave_speech_intelligible():
    speech = read_samples(CLIPS[0].path)
    a, b, c = (in_a_room(speech, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)
    with recognizer(None) as model:
        assert "kitchen" in model.transcribe(a).text


def test_the_sweep_surrounds_fast_mode_with_a_head():
    def swept(head):
        plan = Plan(["tiny"], [1], modes=["exact", "fast"], token_map="map", ctc_head=head)
        return {arm.variant: arm for arm in with_sweep(plan.arms()) if arm.step == "sweep"}

    assert not swept(None)
    arms = swept("head")
    assert arms["plain decoding"].settings["ctc_head"] is None
    assert arms["both 3.0 0.1"].settings["entropy_threshold"] == 3.0
    assert arms["CTC only"].builds_on == arms["plain decoding"].name
