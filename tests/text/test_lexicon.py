"""Pronunciations: from the dictionaries, from the rules, and of numbers, codes and names."""

from random import Random

import pytest

from edge_spec.text.lexicon import lexicon
from edge_spec.text.sounds import sound_alike
from edge_spec.text.spoken import speech


@pytest.mark.parametrize(
    ("language", "word", "phonemes"),
    [
        ("en", "kitchen", "kɪčən"),
        ("en", "Café,", "kæfe"),
        ("en", "Kwiznook", "kwɪznʊk"),
        ("en", "snowboy", "snobö"),
        ("en", "Kwiznook's", "kwɪznʊks"),
        ("en", "EcoBee", "ikobi"),
        ("en", "USB", "juɛsbi"),
        ("fr", "l'entrée", "lãtre"),
        ("fr", "les", "lez"),
        ("de", "Küche", "kyxə"),
        ("es", "baño", "bɑnjo"),
        ("it", "cucina", "kʊčinɑ"),
        ("nl", "woonkamer", "vonkɑmər"),
    ],
)
def test_a_word_has_its_pronunciation(language, word, phonemes):
    assert phonemes in lexicon(language).of_words([word])[0]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("21%", "twenty one percent"),
        ("-4.5", "minus four point five"),
        ("105", "one hundred and five"),
        ("105", "one oh five"),
        ("1967", "nineteen sixty seven"),
        ("B12", "bravo twelve"),
        ("oz", "ounces"),
        ("4.25", "four point two five"),
        ("4.225", "four point two two five"),
        ("4,225", "four thousand two hundred twenty five"),
        ("0.05", "point oh five"),
        ("-.05", "minus zero point zero five"),
        ("1500", "fifteen hundred"),
        ("21st,", "twenty first"),
        ("$12.50.", "twelve dollars and fifty cents"),
        ("$1", "one dollar"),
        ("mg", "milligrams"),
        ("2.5kPa", "two point five kilopascals"),
        ("A.12", "A point one two"),
    ],
)
@pytest.mark.parametrize("phonemes", [False, True])
def test_numbers_and_codes_go_through_their_spoken_forms(written, said, phonemes):
    own = lexicon("en", phonemes)
    assert own.usual(said) in own.of_words([written])[0]


def test_a_last_t_may_be_lost_only_between_consonants():
    ice = lexicon("en").usual("ice")
    before = (lexicon("en").of_sentence(f"iced {word}")[0] for word in ("mocha", "americano", ""))
    assert [ice in spellings for spellings in before] == [True, False, False]


@pytest.mark.parametrize("language", ["en", "fr", "de", "ru", "zh", "xx"])
def test_any_text_has_spellings_in_the_symbols_alone_or_in_a_list(language):
    random, own = Random(language), lexicon(language)
    pieces = [*"aeßZé'’.,-%°#/_0195ÿœЖ灯٣²ﬁ\0", "the", "10000000000000", "ı"]
    words = ["".join(random.choices(pieces, k=random.randint(1, 8))) for _ in range(500)]
    together = type(own)(language).of_words(words)
    assert (
        together == [type(own)(language).of_words([word])[0] for word in words[:50]] + together[50:]
    )
    spellings = [each for ways in together for each in ways]
    assert (
        len(spellings) > 100 and all(spellings) and set("".join(spellings)) < set(own.symbols[1:])
    )


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("Jon's", "John's", True),
        ("Catherine", "Kathryn", True),
        ("Eco Bee", "EcoBee", True),
        ("Mario's", "Maria's", False),
        ("Ben", "Ken", False),
    ],
)
def test_names_are_told_apart_by_sound_and_not_by_spelling(one, other, is_alike):
    assert sound_alike(one, other, speech("en")) == is_alike


def test_a_long_word_in_capitals_may_be_spelled():
    (ways,) = lexicon("en").of_words(["HIGHLAND"])
    assert "".join(map(lexicon("en").name_of, "HIGHLAND")) in ways
