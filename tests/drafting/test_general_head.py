"""The general head: its kernels against plain Python, its search, its drafts and its file."""

import shutil
from itertools import groupby, product

import numpy as np
import pytest
from engine_tools import TEXTS, clip, engine, recognizer, tokenizer
from grammar_tools import example, grammar, numbers
from live_support import SYNTHETIC
from rapidfuzz.distance import Levenshtein

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.checkpoints.models import model_folder
from edge_spec.commands import proposing
from edge_spec.commands.posteriors import Posteriors
from edge_spec.drafting import letters
from edge_spec.drafting.ctc_file import read_letters
from edge_spec.drafting.general_head import GeneralHead
from edge_spec.drafting.symbol_search import Aligner
from edge_spec.grammar.grammar import network_of
from edge_spec.text.letters import LETTERS, in_letters
from edge_spec.text.lexicon import lexicon
from edge_spec.text.phonemes import PHONEMES


def collapsed(path, symbols=LETTERS):
    return "".join(symbols[kind] for kind, _ in groupby(path) if kind)


def model():
    return recognizer()._pipeline.letters


def nearest(text, given, language="en"):
    own = lexicon(language)
    classes = [kind for symbol in own.usual(text) for kind in (0, 0, own.symbols.index(symbol))]
    posteriors = Posteriors(np.eye(len(own.symbols), dtype="f")[[*classes, 0, 0]], own, model())
    return posteriors.proposals(network_of(given).start())


@pytest.mark.parametrize("seed", range(10))
def test_a_text_gets_the_best_alignment_of_any_of_its_spellings(seed):
    random = np.random.default_rng(seed)
    log_probs, best = np.log(random.dirichlet([1, 1, 1], 6)).astype("f"), {}
    for path in product(range(3), repeat=6):
        text = collapsed(path, "_ab")
        best[text] = max(best.get(text, -np.inf), log_probs[range(6), path].sum())
    aligner, short = Aligner(engine().team), [text for text in best if 0 < len(text) < 4]
    for count in [0, *[1, 2, 3] * 10]:
        words = [tuple(random.choice(short, random.integers(1, 4))) for _ in range(count)]
        scores = [best[text] for text in map("".join, product(*words)) if text in best]
        path = aligner.align(log_probs, words, "_ab")
        assert bool(path) == bool(scores)
        if path:
            assert log_probs[range(6), path.classes].sum() == pytest.approx(max(scores), abs=1e-4)
            own = (collapsed(path.classes[path.words == n], "_ab") for n in range(count))
            assert all(said in spellings for said, spellings in zip(own, words, strict=True))


@pytest.mark.parametrize("phonemes", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_sentence_whatever_it_has_visited(seed, phonemes):
    words, own = ["tea", "meat", "team", "a"], lexicon("en", phonemes)
    classes = [0, *map(own.symbols.index, sorted(set(own.usual(" ".join(words)))))]
    chances = np.zeros((16, len(own.symbols)), np.float32)
    chances[:, classes] = np.random.default_rng(seed).dirichlet([2] + [1] * len(classes[1:]), 16)
    posteriors, start = (
        Posteriors(chances, own, model()),
        network_of(grammar("{x} {x:y}", x=words)).start(),
    )
    first, again = (posteriors.proposals(start).sentences for _ in range(2))
    texts = map(" ".join, product(words, repeat=2))
    doubts = {text: posteriors.align(text).doubts.sum() for text in texts}
    assert first[0].doubt == pytest.approx(min(doubts.values()), abs=1e-3)
    assert first[0].doubt == pytest.approx(doubts[first[0].text], abs=1e-3) and first[0] == again[0]


def test_a_text_that_sounds_alike_leads_to_the_sentence():
    mochas = grammar("make {n} iced mochas", n=numbers(1, 99))
    near, far = (nearest(text, mochas) for text in ("Make 16 ice mokas.", "What is the weather?"))
    assert near.sentences[0].text == "make sixteen iced mochas" and near.distance < far.distance / 3


@pytest.mark.parametrize(
    ("template", "body", "said", "value"),
    [
        ("(turn|switch)[ing] {x} light[s]", ["on", "off"], "switching off lights", "off"),
        ("find {x}", ["Kwiznook", "snowboy"], "find quiz nook", "Kwiznook"),
        ("find {x}", ["Heater 2", "Heater 12"], "find heater twelve", "Heater 12"),
        ("find {x}", ["CV-2471", "CB-2471"], "find charlie victor two four seven one", "CV-2471"),
        ("add {x}", [{"in": "(soda|pop)[s]", "out": "S"}, "pup"], "add pops", "S"),
        ("add {x}", ["12 oz", "2 oz"], "add twelve ounces", "12 oz"),
        ("set {x}", numbers(-20, 2000), "set one thousand two hundred and five", 1205),
        ("set {x}", numbers(-20, 20, fractions="tenths"), "set minus four point two", -4.2),
        ("set {x}", numbers(-9, 999, step=0.001), "set minus point oh two five", -0.025),
        ("set {x}", numbers(1, 31, ordinal=True), "set twenty third", 23),
        ("set {x}", numbers(1900, 2099), "set nineteen sixty seven", 1967),
        ("tag {x}", {"code": "[0-9]{1,2}.[0-9]{1,2}"}, "tag one dot two three", "1.23"),
        ("tag {x}", {"code": "[A-Z]{2}[0-9]{3}"}, "tag bee kilo seven forty two", "BK742"),
    ],
)
def test_every_kind_of_list_is_searched_by_its_sound(template, body, said, value):
    own = grammar(template, x=body)
    found = nearest(said, own).sentences[0]
    assert own.match(found.text).slots == {"x": value} and found.doubt < 1


@pytest.mark.parametrize(
    ("language", "template", "said", "value"),
    [
        ("fr", "allum(e|ez) l'entrée à {x}", "allumez l'entrée à quatre-vingt-dix", 90),
        ("de", "stell[e] auf {x}", "stelle auf einhundertzweiundzwanzig", 122),
    ],
)
def test_other_languages_are_searched_by_their_own_sounds(language, template, said, value):
    own = grammar(template, language, x=numbers(0, 200))
    assert own.match(nearest(said, own, language).sentences[0].text).slots == {"x": value}


def test_a_long_list_is_pronounced_once(monkeypatch):
    own = grammar("find {x}", x=[f"{a} {b}" for a, b in product(["red", "blue"], ["cup", "mug"])])
    nearest("find red cup", own), nearest("find blue cup", own)
    network_of(own).start().automaton.notes.clear()  # as when the graph has filled up
    monkeypatch.setattr(type(lexicon("en")), "connected", None)
    assert nearest("find blue mug", own).sentences[0].text == "find blue mug"


def test_text_in_letters():
    assert (
        in_letters("Don’t set Café-2 to 21%!", "en") == "don't set cafe two to twenty one percent"
    )


@pytest.mark.parametrize("phonemes", [False, True])
def test_the_bundled_head_hears_the_example_clips(phonemes):
    own = lexicon("en", phonemes)
    rows = (engine().encode(clip(name), fold=True).audio_rows for name in TEXTS)
    best = (model().head.logits(each)[phonemes].argmax(axis=1) for each in rows)
    heard = "".join(collapsed(each, own.symbols) for each in best).replace(" ", "")
    said = own.usual(" ".join(TEXTS.values()))
    assert Levenshtein.distance(said, heard) < 0.2 * len(said)


@pytest.mark.parametrize(("name", "symbols"), [("format-1", LETTERS), ("format-2", PHONEMES)])
def test_a_stored_head_opens_drafts_and_serves_a_grammar(name, symbols):
    stored = recognizer(letters=SYNTHETIC.parent / f"{name}.letters")
    assert stored._pipeline.letters.lexicon("en").symbols == symbols
    assert stored.transcribe(clip("timer")).stats.accepted >= 3
    first = stored.transcribe(clip("timer"), grammar=example()).alternatives[0]
    assert first.intent.slots == {"minutes": 10} and first.probability > 0.7
    assert stored.transcribe(clip("alarm"), grammar=example()).verdict == "reject"


def test_its_drafts_keep_the_tokens_and_save_passes():
    plain, drafted = (
        [recognizer(letters=setting).transcribe(clip(name)) for name in TEXTS]
        for setting in (False, True)
    )
    assert [each.tokens for each in drafted] == [each.tokens for each in plain]
    assert sum(r.stats.passes for r in drafted) < sum(r.stats.passes for r in plain) / 1.5


@pytest.mark.parametrize(("corpus", "most"), [("own", 0.8), ("strange", 1.1)])
def test_a_map_adds_to_the_heads_drafts_and_never_silences_them(corpus, most, tmp_path):
    lines = TEXTS.values() if corpus == "own" else ["turn the page", "set the table", "what is it"]
    (file := tmp_path / "corpus.txt").write_text("\n".join([*lines] * 5))
    alone, both = (
        [each.transcribe(clip(name)) for name in TEXTS]
        for each in (recognizer(), Recognizer("tiny", file, language="en"))
    )
    assert [each.tokens for each in both] == [each.tokens for each in alone]
    assert sum(r.stats.passes for r in both) <= most * sum(r.stats.passes for r in alone)


@pytest.mark.parametrize("settings", [{"language": "de"}, {"task": "translate"}])
def test_it_does_not_run_where_it_does_not_help(settings, monkeypatch):
    monkeypatch.setattr(GeneralHead, "logits", None)
    assert recognizer().transcribe(clip("kitchen"), **settings).stats.drafted == 0


@pytest.mark.parametrize(("name", "verdict"), [("timer", "accept"), ("alarm", "reject")])
def test_a_clear_command_and_clear_other_speech_need_no_beam(name, verdict, monkeypatch):
    monkeypatch.setattr(proposing, "Beam", None)
    assert recognizer().transcribe(clip(name), grammar=example()).verdict == verdict


def test_fast_mode_skips_the_decoder_only_if_it_is_told_to():
    usual = recognizer(mode="fast").transcribe(clip("kitchen"))
    gated = recognizer(mode="fast", entropy_threshold=9).transcribe(clip("kitchen"))
    assert usual.text == TEXTS["kitchen"] and usual.stats.passes > 0
    assert (gated.stats.ended_by, gated.stats.passes) == ("ctc_gate", 0) and "lights" in gated.text


@pytest.mark.parametrize("size", ["tiny", "base", "base.early", "small", "tiny.en", "base.en"])
def test_each_bundled_head_is_small_and_credits_its_data(size):
    head = read_letters(file := letters.HEADS / f"{size}.letters")
    assert head.model == size and "LibriSpeech" in head.credit and file.stat().st_size <= 2.5e6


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


def test_an_english_model_has_a_head_of_its_own():
    assert letters.head_of(model_folder("tiny.en"), True).model == "tiny.en"
    assert letters.size_of(model_folder("tiny.en")) is None  # its verdict was not fitted


def test_a_word_is_trusted_less_where_the_head_doubts_it_and_a_pause_brings_a_comma():
    def words(text, doubtful=""):
        frames = [
            kind
            for symbol in text
            for kind in ((0,) if symbol == "_" else (LETTERS.index(symbol), 0))
        ]
        chances = np.eye(len(LETTERS), dtype="f")[frames] + 1e-5
        chances[np.isin(frames, [*map(LETTERS.index, doubtful)]), 3:] += 0.1
        return model().speller.words(np.log(chances / chances.sum(axis=1, keepdims=True)))

    clear, unsure, paused = (
        words("open window"),
        words("open window", "wd"),
        words(f"open{'_' * 25} window"),
    )
    assert [each.text for each in clear] == [each.text for each in unsure] == ["open", "window"]
    assert unsure[1].trust < clear[1].trust - 0.2 and unsure[0].trust == clear[0].trust
    assert tokenizer().decode(model().speller.guess(clear).tokens[:-1]) == " Open window."
    assert tokenizer().decode(model().speller.guess(paused).tokens[:-1]) == " Open, window."
