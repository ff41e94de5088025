"""Other ways to write the same sounds are no doubt about them, and no rivals in a wildcard."""

import pytest
from engine_tools import recognizer, tokenizer, tree
from grammar_tools import grammar
from live_support import audio

from edge_spec.commands.forms import AnyForm
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.utterance import Utterance
from edge_spec.grammar.grammar import network_of
from edge_spec.search.speculative import greedy
from edge_spec.text.spoken import speech


def forms(name="timer"):
    return AnyForm(tree(name), PhoneticKey(tokenizer().decode, speech("en")))


@pytest.mark.parametrize(
    ("other", "rest", "is_same"),
    [
        (" Yellow", " yellow submarine", True),
        (" Sub", " submarine", True),
        (" 2", " two onions", True),
        (" to", " 2", True),
        (" OK", " O-K", True),
        ("-", ", please", True),
        (" close", " closed", False),
        (" Close", " Closed", False),
        (" turn", " turned off", False),
        (" 16", " 160", False),
        (" 50", " 15", False),
        (".", " with milk", False),
        (" lock", " unlock", False),
    ],
)
def test_which_tokens_say_the_same(other, rest, is_same):
    (token,) = tokenizer().encode(other)
    assert forms().says_the_same(token, tokenizer().encode(rest)) == is_same


def test_any_closing_mark_is_the_end():
    own, end = forms(), tokenizer().end
    (stop,), (query,), (comma,) = map(tokenizer().encode, ".?,")
    assert own.says_the_same(end, [stop, end]) and own.says_the_same(query, [end])
    assert not own.says_the_same(comma, [stop, end])
    assert not own.says_the_same(end, [stop, *tokenizer().encode(" No"), end])


def test_a_delayed_command_does_not_keep_whispers_sentences():
    given = grammar(
        "{conversation_command} in ten minutes", conversation_command={"wildcard": True}
    )
    (found,) = network_of(given).parse("Turn on. The TV in 10 minutes.", spoken=True)
    assert found.intent.slots == {"conversation_command": "turn on the TV"}


def test_a_number_is_as_likely_in_words_as_in_digits():
    own = forms()
    ((free,),) = own.tree.run(greedy(own.tree))
    (digits,), (word,), (other,) = map(tokenizer().encode, (" 10", " ten", " 20"))
    node = own.tree.root
    for token in free.tokens[: free.tokens.index(digits)]:
        node = node.child(token)
    assert own.log_prob(node, [word]) > own.tree.log_probs(node, [word])[0] + 1
    assert own.log_prob(node, [word]) > -0.2 > -4 > own.log_prob(node, [other])
    assert free.score <= own.rescored(free).score <= 0


@pytest.mark.parametrize("name", ["timer", "alarm", "music", "temperature", "countdown", "blinds"])
def test_a_wildcard_keeps_the_free_texts_spelling(name):
    first = recognizer().transcribe(audio(name)).text.split()[0]
    given = grammar(f"{first} {{rest}}", rest={"wildcard": True})
    heard = recognizer().transcribe(audio(name), grammar=given)
    values = [each.intent.slots["rest"] for each in heard.alternatives]
    assert values[0] == heard.free_text.partition(" ")[2].rstrip(".?!")
    assert len({value.lower() for value in values}) == len(values)


def test_a_verb_is_not_taken_for_a_wake_phrase():
    def first_word(text):
        words = [f" {word}" for word in text.split()]
        return Utterance(words, speech("en"), lambda _: []).paths().whole[0].words[0]

    assert first_word("Close the blinds") == 0
    assert (first_word("Alexa, close it"), first_word("Okay Naboo, close it")) == (1, 2)
