"""What a sentence pays for the free words that it overrules."""

import pytest
from engine_tools import tokenizer

from edge_spec.search.amending import overruled
from edge_spec.search.anchoring import Ear
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.verdict import Fit
from edge_spec.text.spoken import speech


def loss(free, sentence):
    """In nats, where the model was unsure of every token."""
    texts = [tokenizer().phrase(text) for text in (free, sentence)]
    pair = (Hypothesis(list(tokens), [-3.0] * (len(tokens) + 1)) for tokens in texts)
    fit = Fit(gap=2.0, cost=0.0, different=0, uncovered=0, length=25)
    found = overruled(*pair, Ear(tokenizer().decode, speech("en")))
    return fit.log_odds - fit._replace(overruled=found).log_odds


@pytest.mark.parametrize(
    ("free", "sentence", "nats"),
    [
        ("Don't turn off the fan.", "turn off the fan", 3.5),
        ("Turn off the fan later.", "turn off the fan", 3.5),
        ("Lights not in the hall.", "lights on the hall", 1.75),
        ("Unlock the door.", "lock the door", 4.0),
        ("A large large coffee.", "a large coffee", 0),
        ("Turn off fan.", "turn off the fan", 0),
        ("A cap a chino.", "a cappuccino", 0),
        ("A dark rose coffee.", "a dark roast coffee", 0),
    ],
)
def test_leaving_out_a_word_or_a_prefix_costs_more_than_mishearing_one(free, sentence, nats):
    assert loss(free, sentence) == pytest.approx(nats, abs=0.05)
