"""The letter head: its kernels against plain Python, its drafts, its file and its training."""

import shutil
from itertools import groupby, product
from types import SimpleNamespace

import numpy as np
import pytest
from engine_tools import TEXTS, clip, engine, recognizer
from grammar_tools import example, grammar, numbers
from live_support import EXAMPLE, TINY
from rapidfuzz.distance import Levenshtein

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.checkpoints.models import model_folder
from edge_spec.cli.main import main
from edge_spec.drafting import letters
from edge_spec.drafting.ctc_file import read_letters
from edge_spec.drafting.draft import Draft
from edge_spec.drafting.letter_graph import LetterAligner
from edge_spec.drafting.letter_head import LetterHead
from edge_spec.grammar.grammar import network_of
from edge_spec.kernels.layout import LETTER_CLASSES, MASKED
from edge_spec.text.letters import LETTERS, in_letters
from edge_spec.understanding import proposing
from edge_spec.understanding.hearing import Hearing
from tokenmap_builder.cli import main as tokenmap
from tokenmap_builder.ctc.letter_network import Network


def collapsed(path):
    return "".join(LETTERS[kind] for kind, _ in groupby(path) if kind)


def model():
    return recognizer()._pipeline.letters


@pytest.mark.parametrize("seed", range(10))
def test_a_spelling_gets_its_best_alignment(seed):
    classes, log_probs = [0, 3, 4], np.full((6, LETTER_CLASSES), MASKED, np.float32)
    log_probs[:, classes] = np.log(np.random.default_rng(seed).dirichlet([1, 1, 1], 6))
    best = {}
    for path in product(classes, repeat=6):
        text = collapsed(path)
        best[text] = max(best.get(text, -np.inf), log_probs[range(6), path].sum())
    aligner = LetterAligner(engine().team)
    for text, score in best.items():
        path = aligner.path(log_probs, text)
        assert collapsed(path) == text
        assert log_probs[range(6), path].sum() == pytest.approx(score, abs=1e-4)
    assert aligner.path(log_probs, "aaaa") is None  # with blanks between, it takes seven frames


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_best_sentence_of_a_grammar(seed):
    words = ["ab", "abb", "ba", "bab", "cab", "acc"]
    chances = np.zeros((12, LETTER_CLASSES), np.float32)
    chances[:, [0, 3, 4, 5]] = np.random.default_rng(seed).dirichlet([2, 1, 1, 1], 12)
    hearing, texts = Hearing(chances, model()), ["".join(p) for p in product(words, repeat=2)]
    found = hearing.proposals(network_of(grammar("{x} {x:y}", x=words)).start()).sentences[0]
    doubts = {text: hearing.align(text, "en").doubts.sum() for text in texts}
    assert found.doubt == pytest.approx(min(doubts.values()), abs=1e-3)
    assert found.doubt == pytest.approx(doubts[found.letters], abs=1e-3)


def test_a_misspelt_text_leads_to_the_nearest_sentence():
    start = network_of(grammar("make {n} iced mochas", n=numbers(1, 99))).start()
    near, far = (
        Hearing.of_text(text, "en", model()).proposals(start)
        for text in ("Make 16 ice mokas.", "What is the weather like today?")
    )
    assert near.sentences[0].letters == "makesixteenicedmochas" and near.distance < far.distance / 3


def test_text_in_letters():
    assert (
        in_letters("Don’t set Café-2 to 21%!", "en") == "don't set cafe two to twenty one percent"
    )


def test_the_bundled_head_spells_the_example_clips():
    said = "".join(in_letters(text, "en") for text in TEXTS.values())
    rows = (engine().encode(clip(name), fold=True).audio_rows for name in TEXTS)
    heard = "".join(collapsed(model().head.log_probs(each).argmax(axis=1)) for each in rows)
    assert Levenshtein.distance(said, heard) < 0.15 * len(said)


def test_its_drafts_keep_the_tokens_and_save_passes():
    plain, drafted = (
        [recognizer(letters=setting).transcribe(clip(name)) for name in TEXTS]
        for setting in (False, True)
    )
    assert [each.tokens for each in drafted] == [each.tokens for each in plain]
    assert sum(r.stats.passes for r in drafted) < sum(r.stats.passes for r in plain) / 1.5


def test_a_map_that_lacks_one_word_does_not_call_for_the_head(monkeypatch):
    monkeypatch.setattr(LetterHead, "log_probs", None)
    empty = SimpleNamespace(propose=lambda *_: Draft())
    drafter = letters.Letters(model(), np.zeros((0, 384)), empty)
    assert drafter.propose([], None) == drafter.propose([1], None) == Draft()
    with pytest.raises(TypeError, match="not callable"):
        drafter.propose([1, 2], None)


@pytest.mark.parametrize("settings", [{"language": "de"}, {"task": "translate"}])
def test_it_does_not_run_where_it_does_not_help(settings, monkeypatch):
    monkeypatch.setattr(LetterHead, "log_probs", None)
    assert recognizer().transcribe(clip("kitchen"), **settings).stats.drafted == 0


@pytest.mark.parametrize(("name", "verdict"), [("timer", "accept"), ("alarm", "reject")])
def test_a_clear_command_and_clear_other_speech_need_no_beam(name, verdict, monkeypatch):
    monkeypatch.setattr(proposing, "near_free", None)
    assert recognizer().transcribe(clip(name), grammar=example()).verdict == verdict


def test_fast_mode_skips_the_decoder_only_if_it_is_told_to():
    usual = recognizer(mode="fast").transcribe(clip("kitchen"))
    gated = recognizer(mode="fast", entropy_threshold=9).transcribe(clip("kitchen"))
    assert usual.text == TEXTS["kitchen"] and usual.stats.passes > 0
    assert (gated.stats.ended_by, gated.stats.passes) == ("ctc_gate", 0) and "kitchen" in gated.text


@pytest.mark.parametrize("size", ["tiny", "base", "small"])
def test_each_bundled_head_is_small_and_credits_its_data(size):
    head = read_letters(file := letters.HEADS / f"{size}.letters")
    assert head.model == size and "LibriSpeech" in head.credit and file.stat().st_size <= 2e6


def test_a_head_is_tied_to_its_encoder(monkeypatch):
    with pytest.raises(EdgeSpecError, match="another model, 'base'"):
        Recognizer("tiny", letters=letters.HEADS / "base.letters")
    tuned = letters.encoder_signature(model_folder("tiny")) * 1.02
    monkeypatch.setattr(letters, "encoder_signature", lambda folder: tuned)
    assert letters.head_of(model_folder("tiny"), True) is None


def test_a_damaged_head_is_named(tmp_path):
    with open(shutil.copy(letters.HEADS / "tiny.letters", tmp_path), "r+b") as file:  # noqa: PTH123
        file.seek(500_000)
        file.write(b"damage")
    with pytest.raises(EdgeSpecError, match="damaged"):
        Recognizer("tiny", letters=tmp_path / "tiny.letters")


def test_the_networks_gradients_are_its_slopes():
    random = np.random.default_rng(0)
    network, inside = Network(6, random, width=8), np.array([[1.0], [1], [0], [1]])
    network.values = {name: values.astype(float) for name, values in network.values.items()}
    pairs, weights = random.normal(size=(4, 6)), random.normal(size=(8, LETTER_CLASSES))
    logits, backward = network(pairs, inside)
    backward(weights)
    for name, values in network.values.items():
        step = 1e-6 * random.normal(size=values.shape)
        values += step
        change = ((network(pairs, inside)[0] - logits) * weights).sum()
        values -= step
        assert change == pytest.approx((network.gradients[name] * step).sum(), rel=0.01)


def test_a_head_that_is_trained_drafts_what_it_was_taught(tmp_path, capsys):
    head, files = str(tmp_path / "own.letters"), [str(EXAMPLE / "door.flac")]
    options = ["--letters", "--steps", "80", "-o", head, *TINY]
    assert tokenmap(["train-ctc", *files, *options]) == 0
    assert recognizer(letters=head).transcribe(clip("door")).stats.accepted >= 4
    capsys.readouterr()
    assert main(["transcribe", *files, *TINY, "--no-letters", "--json"]) == 0
    assert '"drafted": 0' in capsys.readouterr().out
