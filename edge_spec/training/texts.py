"""Sentences for synthetic voices to say."""

import re
from pathlib import Path
from random import Random

from edge_spec.grammar.checks import example
from edge_spec.grammar.grammar import Grammar, network_of
from edge_spec.text.numbers import spellings


def plain_lines(file: Path) -> list[str]:
    """The short lines of a text that hold nothing but words."""
    lines = file.read_text("utf-8").splitlines()
    return [line for line in lines if re.fullmatch(r"[A-Za-z][A-Za-z' ]{5,70}", line)]


def home_sentences(language: str, random: Random) -> list[str]:
    """Drawn from Home Assistant's templates, without names or wildcards."""
    sentences = network_of(Grammar("home-assistant", language=language)).sentences
    texts = (example(random.choice(sentences).expression, random).lower() for _ in range(2000))
    spelled = (re.sub(r"\d+", lambda n: spellings(int(n[0]), language)[0], text) for text in texts)
    plain = (" ".join(re.findall(r"[^\W\d_]+(?:'\w+)?", text)) for text in spelled)
    return sorted({t for t in plain if 0 < len(t.split()) < 8 and "something" not in t})
