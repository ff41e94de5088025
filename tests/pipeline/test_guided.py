"""Guided mode: the domain settles what the audio leaves open, and nothing else."""

import pytest
from engine_tools import CORPUS, TEXTS, clip, recognizer, tokenizer

from edge_spec import Recognizer
from edge_spec.search.guidance.domain import Domain
from edge_spec.search.guidance.edits import Edit, applied, could_change_meaning, edits_between
from edge_spec.search.guidance.judging import Judge
from edge_spec.search.guidance.prompting import Prompter
from edge_spec.search.guidance.refining import closer_in_sound
from edge_spec.search.guidance.words import Language

ENGLISH = Language("en")


def keys(text):
    return tuple(word.key for word in ENGLISH.words(text))


def guided(tmp_path, corpus, name, **settings):
    (tmp_path / "corpus.txt").write_text(corpus, encoding="utf-8")
    with Recognizer(
        "tiny", tmp_path / "corpus.txt", language="en", mode="guided", **settings
    ) as guide:
        return guide.transcribe(clip(name))


def test_a_known_command_costs_no_second_decode():
    result = recognizer(token_map=CORPUS, mode="guided").transcribe(clip("kitchen"))
    exact = recognizer(token_map=CORPUS).transcribe(clip("kitchen"))
    assert (result.text, result.in_domain, result.guided) == (TEXTS["kitchen"], True, False)
    assert (result.stats.passes, result.confidence) == (exact.stats.passes, exact.confidence)


def test_a_name_takes_the_corpus_spelling(tmp_path):
    corpus = "turn on the KitChinn lights\nturn off the KitChinn lights\nturn on the porch lights"
    result = guided(tmp_path, corpus, "kitchen")
    assert (result.text, result.guided) == ("Turn on the KitChinn lights.", True)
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


def test_other_speech_is_left_alone(tmp_path):
    (tmp_path / "corpus.txt").write_text("i want a small latte\nbrew a light roast for the road")
    guide = Recognizer("tiny", tmp_path / "corpus.txt", language="en", mode="guided")
    for name in TEXTS:
        result = guide.transcribe(clip(name))
        assert result.tokens == recognizer().transcribe(clip(name)).tokens
        assert result.in_domain is False


@pytest.mark.parametrize(
    ("old", "new", "risky"),
    [
        ("unlock", "lock", True),
        ("lock", "unlock", True),
        ("un-mute", "mute", True),
        ("amute", "mute", True),
        ("decrease", "increase", True),
        ("bequease", "increase", True),
        ("off", "on", True),
        ("50", "fifteen", True),
        ("fifty minits", "15 minutes", True),
        ("twenty five", "twenty", True),
        ("don't", "do", True),
        ("without", "with", True),
        ("can't", "can", True),
        ("door", "outdoor", True),
        ("the lock", "unlock", True),
        ("un mute", "unmute", False),
        ("about door", "of outdoor", False),
        ("rose", "roast", False),
        ("Americana", "americano", False),
        ("60 Noun's", "sixteen ounce", False),
        ("A-town's", "eight ounce", False),
        ("vermin", "almond", False),
    ],
)
def test_near_misses_are_never_edited(old, new, risky):
    assert could_change_meaning(keys(old), keys(new), False, ENGLISH) == risky


@pytest.mark.parametrize(
    ("heard", "other", "result"),
    [
        (" A medium-roso, please.", "a medium roast please", " A medium roast, please."),
        (" Brue a 12-ounce latte", "brew a twelve ounce latte.", " Brew a 12-ounce latte"),
        (" An 8S latte.", "an 8 ounce latte", " An 8 ounce latte."),
        (" A latte.", "A latte with milk.", " A latte."),
        (" Don't brew it.", "Brew it.", " Don't brew it."),
    ],
)
def test_edits_replace_words_and_never_add_or_drop_any(heard, other, result):
    words = ENGLISH.words(heard)
    assert applied(heard, words, edits_between(words, ENGLISH.words(other), other)) == result


def test_a_word_that_makes_another_command_is_harder_to_overrule():
    edit = Edit(6, 7, ("some",), "some")

    def allowed(*corpus):
        judge = Judge(Domain(corpus, {}, "en"), tokenizer(), 1)

        def reading(word, nats):
            tokens = tokenizer().encode(f" I want a large mocha and {word} milk.")
            return judge.reading(tokens, [0.0] * (len(tokens) - 2) + [-nats, 0.0, 0.0])

        return judge.allowed(reading("skim", 0), reading("some", 5.5), [edit])

    assert allowed("i want a large mocha and some milk") == [edit]
    assert allowed("i want a large mocha and some milk", "a latte with skim milk") == []


@pytest.mark.parametrize(
    ("written", "judged"),
    [("Party Time", "party time"), ("Zarvik", "Zarvik"), ("I", "I"), ("a iced tea", "an iced tea")],
)
def test_an_edit_is_judged_in_whispers_own_style(written, judged):
    judge = Judge(Domain(["run"], {}, "en"), tokenizer(), 1)
    heard = judge.reading(tokenizer().encode(" Run parting."), [])
    assert judge.as_whisper_writes(heard, Edit(1, 2, keys(written), written)).text == judged


@pytest.mark.parametrize(
    ("heard", "second", "result"),
    [
        ("a dark waste house coffee", "a dark roast iced coffee", "a dark roast house coffee"),
        ("a coffee with skin milk", "a coffee with some milk", "a coffee with skim milk"),
        ("a dark roast ice coffee", "a dark roast iced coffee", "a dark roast iced coffee"),
    ],
)
def test_a_proposal_keeps_what_was_heard_well(heard, second, result):
    corpus = [f"a dark roast {kind} coffee" for kind in ("house", "iced")]
    domain = Domain(corpus + [f"a coffee with {kind} milk" for kind in ("skim", "some")], {}, "en")
    words = ENGLISH.words(heard)
    alikes = Prompter(domain, tokenizer()).sound_alikes(words, domain.joints(words))
    (edit,) = edits_between(words, ENGLISH.words(second), second)
    assert applied(heard, words, [closer_in_sound(domain, words, edit, alikes)]) == result


@pytest.mark.parametrize(("heard", "second"), [("14%", "fifteen percent"), ("14", "about 15")])
def test_a_proposal_never_becomes_a_dropped_or_added_word(heard, second):
    domain = Domain(["dim to 15", "dim to fifteen percent", "dim to about 15"], {}, "en")
    words, second = ENGLISH.words(f"dim to {heard}"), f"dim to {second}"
    (edit,) = edits_between(words, ENGLISH.words(second), second)
    new, old = set(closer_in_sound(domain, words, edit, []).keys), set(keys(heard))
    assert new - old and old - new


def test_any_name_of_a_list_fits_where_one_does():
    domain = Domain(["set the EcoBee to 20"], {"name": ["EcoBee", "Bed Light"]}, "en")
    assert all(domain.joints(ENGLISH.words("Set the bed light to fifty five.")))
    assert domain.respelled(" Set the bed light, I said.") == " Set the Bed Light, I said."


def test_the_prompt_is_chosen_by_what_was_heard():
    names = [f"lamp {a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in "lmnprst"] + ["Zarvik"]
    domain = Domain([f"turn on the {name}" for name in names], {"name": names}, "en")
    prompter, words = Prompter(domain, tokenizer()), ENGLISH.words("Turn on the czar vick.")
    joints = domain.joints(words)
    prompt = prompter.prompt(words, joints, prompter.sound_alikes(words, joints))
    assert "Turn on the Zarvik." in tokenizer().decode(prompt)
    assert len(prompt) <= 64
