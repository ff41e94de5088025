"""Guided mode: the domain settles what the audio leaves open, and nothing else."""

import pytest
from engine_tools import CORPUS, TEXTS, clip, recognizer, tokenizer

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.commands.correcting import corrected
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.weights import weights_of
from edge_spec.grammar.domain import Domain
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.spoken import speech


def guided(tmp_path, corpus, name, mode="guided", **settings):
    (tmp_path / "corpus.txt").write_text(corpus, encoding="utf-8")
    with Recognizer("tiny", tmp_path / "corpus.txt", language="en", mode=mode, **settings) as guide:
        return guide.transcribe(clip(name))


def test_a_known_command_costs_no_second_decode():
    result = recognizer(token_map=CORPUS, mode="guided").transcribe(clip("kitchen"))
    exact = recognizer(token_map=CORPUS).transcribe(clip("kitchen"))
    assert (result.text, result.in_domain, result.guided) == (TEXTS["kitchen"], True, False)
    assert (result.stats.passes, result.confidence) == (exact.stats.passes, exact.confidence)


def test_a_name_takes_the_corpus_spelling(tmp_path):
    corpus = "turn on the KitChin lights\nturn off the KitChin lights\nturn on the porch lights"
    result = guided(tmp_path, corpus, "kitchen")
    assert (result.text, result.guided) == ("Turn on the KitChin lights.", True)
    assert tokenizer().decode(result.tokens).strip() == result.text
    # The model is not told about the name when it says how sure it is.
    assert result.confidence < recognizer().transcribe(clip("kitchen")).confidence
    assert guided(tmp_path, corpus, "kitchen", strength=0).text == TEXTS["kitchen"]


@pytest.mark.parametrize(
    "corpus",
    [
        "turn off the kitchen lights",
        "don't turn on the kitchen lights",
        "turn on the kitchen lights and the oven",
        "turn on the kitten lights\nturn on the porch lights",
        "turn on the lights",
    ],
)
def test_clear_audio_beats_the_map(tmp_path, corpus):
    result = guided(tmp_path, "\n".join([corpus] * 20), "kitchen")
    assert (result.text, result.guided) == (TEXTS["kitchen"], False)


def test_fast_mode_has_the_same_guard_however_lenient_it_is(tmp_path):
    corpus = "turn on the garden lights\n" * 20
    assert guided(tmp_path, corpus, "kitchen", "fast", likelihood_threshold=0).text.startswith(
        "Turn on the kitchen lights"
    )


def test_other_speech_is_left_alone(tmp_path):
    (tmp_path / "corpus.txt").write_text("i want a small latte\nbrew a light roast for the road")
    guide = Recognizer("tiny", tmp_path / "corpus.txt", language="en", mode="guided")
    for name in TEXTS:
        result = guide.transcribe(clip(name))
        assert result.tokens == recognizer().transcribe(clip(name)).tokens
        assert result.in_domain is False


ORDER = " Can I get a large {} cappuccino with some brown sugar?"


@pytest.mark.parametrize(
    ("sentence", "heard", "proposed", "gap", "changes"),
    [
        (ORDER, "rose", "roast", 4, True),
        (ORDER, "rose", "roast", 14, False),
        (ORDER, "60 nouns", "16 ounce", -1, True),
        (ORDER, "60 ounce", "16 ounce", 1, False),
        (ORDER, "hot", "", -1, False),
        (ORDER, "", "hot", -1, False),
        (ORDER, "but certainly not hot", "hat", -1.9, False),
        (" {} the door.", "Unlock", "Lock", 0.5, False),
        (" The valve is {}.", "blocked", "locked", 1, False),
        (" {}.", "Step", "Stop", 0.1, False),
        (" Pick twelve of part {} from bin seven, please.", "D-4471", "A-4471", 0.5, False),
        (" Pick twelve of part {} 4471 from bin seven, please.", "D", "A", 0.5, False),
        (" Order a {} valve.", "swage lock", "Swagelok", 8, True),
    ],
)
def test_the_guard(sentence, heard, proposed, gap, changes):
    def hypothesis(words, nats):
        before, after = (tokenizer().encode(part.rstrip()) for part in sentence.split("{}"))
        middle = tokenizer().encode(f" {words}".rstrip())
        doubts = [-nats / len(middle) for _ in middle]
        log_probs = [0.0] * len(before) + doubts + [0.0] * (len(after) + 1)
        return Hypothesis([*before, *middle, *after], log_probs, True)

    free, other = hypothesis(heard, 2), hypothesis(proposed, 2 + gap)
    kept = corrected(free, other, PhoneticKey(tokenizer().decode, speech("en")), weights_of("base"))
    assert kept.tokens == (other if changes else free).tokens


def test_any_name_of_a_list_fits_where_one_does():
    domain = Domain(["set the EcoBee to 20"], {"name": ["EcoBee", "Bed Light"]}, "en")
    assert domain.paired_share(domain.words("Set the bed light to fifty.")) == 1
    assert domain.respelled(" Set the bed light, I said.") == " Set the Bed Light, I said."


def test_several_corpora_make_one_map(tmp_path):
    files = [tmp_path / "lights.txt", tmp_path / "timers.txt"]
    for file, name in zip(files, ("kitchen", "timer"), strict=True):
        file.write_text(TEXTS[name])
    with Recognizer("tiny", files, language="en", mode="guided") as both:
        inside = [both.transcribe(clip(name)).in_domain for name in ("kitchen", "timer", "alarm")]
    assert inside == [True, True, False]


@pytest.mark.parametrize("given", [{"a": "b"}, [], [1], 3])
def test_other_kinds_of_map_are_refused(given):
    with pytest.raises(EdgeSpecError, match="token_map must be"):
        Recognizer("tiny", given)


@pytest.mark.parametrize(
    ("heard", "proposed", "holds"),
    [("decrease", "increase", False), ("unlock", "lock", False), ("inquiries", "increase", True)],
)
def test_another_prefix_needs_more_support_than_another_ending(heard, proposed, holds):
    def text(word, log_prob):
        tokens = tokenizer().encode(f" Now {word} the pressure in the second line.")
        return Hypothesis(tokens, [0, log_prob, *[0] * (len(tokens) - 1)], True)

    free, phonetic = text(heard, -0.5), PhoneticKey(tokenizer().decode, speech("en"))
    assert (corrected(free, text(proposed, -3), phonetic, weights_of("base")) is not free) == holds


def test_only_the_domains_own_words_are_put_in():
    def text(word, log_prob):
        tokens = tokenizer().encode(f" Now {word} the pressure in the second line.")
        return Hypothesis(tokens, [0, log_prob, *[0] * (len(tokens) - 1)], True)

    given = text("race", -3), text("raise", -1), PhoneticKey(tokenizer().decode, speech("en"))
    for known, holds in (" raise", True), (" lower", False):
        kept = corrected(*given, weights_of("base"), tokenizer().encode(known).__eq__)
        assert (kept is not given[0]) == holds
