"""Random templates mean here what they mean to hassil."""

import random

import hassil
import pytest
from grammar_tools import numbers

from edge_spec import Grammar

WORDS = "turn lamp door open quickly garden warm please window music".split()
LISTS = {
    "room": {"values": ["hall", "guest room", {"in": "(loft|attic)", "out": "top"}]},
    "level": numbers(0, 100, step=5),
    "item": {"wildcard": True},
}
SAID = {"room": ["hall", "guest room", "loft", "attic"], "level": ["5", "40", "seventy"]}
SAID["item"] = ["rye bread", "figs"]


def template(chance, lists, depth=0):
    """A template, and a function that draws one of its sentences."""
    kinds = ["word"] * 3 + ["list"] * bool(lists) + ["rule"]
    kind = chance.choice(kinds + ["series", "choice", "option", "permutation"] * 2 * (depth < 3))
    if kind == "word":
        return (word := chance.choice(WORDS)), lambda: word
    if kind == "rule":
        return "<polite>", lambda: chance.choice(["kindly", "kindly now"])
    if kind == "list":
        name = lists.pop()
        return f"{{{name}}}", lambda: chance.choice(SAID[name])
    texts, draws = zip(*(template(chance, lists, depth + 1) for _ in range(2)), strict=True)
    if kind == "series":
        return " ".join(texts), lambda: " ".join(draw() for draw in draws)
    if kind == "choice":
        return f"({'|'.join(texts)})", lambda: chance.choice(draws)()
    if kind == "option":
        return (
            f"{texts[0]} [{texts[1]}]",
            lambda: f"{draws[0]()} {chance.choice([draws[1], str])()}",
        )
    return f"({';'.join(texts)})", lambda: " ".join(draw() for draw in chance.sample(draws, 2))


def meanings(text, intents):
    return [
        (found.intent.name, {k: v.value for k, v in found.entities.items()})
        for found in hassil.recognize_all(text, intents)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_a_drawn_sentence_gets_a_meaning_that_hassil_gives_it_and_its_spelling(seed):
    chance = random.Random(seed)
    made = [template(chance, chance.sample(list(LISTS), 3)) for _ in range(4)]
    blocks = [{"sentences": [f"go {text}"], "slots": {"n": n}} for n, (text, _) in enumerate(made)]
    document = {
        "language": "en",
        "intents": {f"I{n}": {"data": [block]} for n, block in enumerate(blocks)},
        "lists": LISTS,
        "expansion_rules": {"polite": "kindly [now]"},
    }
    ours, theirs = Grammar(document), hassil.Intents.from_dict(document)
    for _, draw in made * 4:
        text = " ".join(f"go {draw()}".split())
        best = ours._network.parse(text.capitalize() + ".")[0]
        meaning = best.intent.name, best.intent.slots
        assert ours.match(text) == best.intent
        assert meaning in meanings(text, theirs) and meaning in meanings(best.text, theirs)
