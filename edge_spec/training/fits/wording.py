"""Commands as people word them: with fillers, slips and second thoughts, or beside a denial."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from edge_spec.commands.utterance import STOCK_PHRASES
from edge_spec.commands.verdict import INCOMPLETE
from edge_spec.text.dialogue_words import dialogue_words
from edge_spec.training.fits.grammars import BESIDE, MEANT, Grammars, Made

CONJUNCTION = "conjunction"
_KINDS = {"filler": 5, "wake": 2, "repeat": 2, "repair": 3, CONJUNCTION: 3, INCOMPLETE: 2}
_DENIED_SHARE = 0.5  # of what is no command
_DENIALS = (
    "don't {0}|don't {0}|do not {0}|never {0}|no don't {0}|please don't {0}|okay, don't {0}|"
    "nobody {0}|can't {0}|{0}, no|{0}, not|{0} later|{0} or {1}|if you {0}|{0} unless|i didn't {0}"
).split("|")


def worded(
    texts: Sequence[str], grammars: Grammars, is_command: bool, random: Random
) -> tuple[str, Made]:
    """What is said, and the grammar."""
    text, other = random.sample([each for each in texts if 1 < each.count(" ") < 6], 2)
    (kind,) = random.choices(list(_KINDS), list(_KINDS.values()))
    if kind == INCOMPLETE and is_command:
        return grammars.incomplete(text)
    is_denied = not is_command and (kind == INCOMPLETE or random.random() < _DENIED_SHARE)
    made = Made("", {}, None)
    while "value" not in made.document.get("lists", ()):
        made = (grammars.command if is_command or is_denied else grammars.near_miss)(text)
    if is_denied:
        return random.choice(_DENIALS).format(text, other), Made("denial", made.document, None)
    own, words, made = dialogue_words("en"), text.split(), made._replace(kind=kind)
    if kind == CONJUNCTION:
        made.document["intents"] = {
            MEANT: made.document["intents"][MEANT],
            BESIDE: {"data": [{"sentences": [other]}]},
        }
        return f" {random.choice(own.joining)} ".join(random.sample([text, other], 2)), made
    if kind == "wake":
        return f"{random.choice(STOCK_PHRASES)}, {text}", made
    if kind == "repeat":
        start = random.choice([words[0], " ".join(words[:2]), f"{words[0][0]}uh"])
        return f"{start}, {text}", made
    at = made.template.split().index("{value}")
    if kind == "repair":
        slips = [each for each in made.document["lists"]["value"]["values"] if each != words[at]]
        slip = " ".join([*words[:at], random.choice(slips or grammars.words)])
        return f"{slip}, {random.choice(own.correcting)}, {' '.join(words[at:])}", made
    inside = " ".join([*words[:at], f"{random.choice(own.anywhere)},", *words[at:]])
    opened, closed = f"{random.choice(own.opening)}, {text}", f", {random.choice(own.closing)}"
    return random.choice([opened, opened, text + closed, opened + closed, inside]), made


def minimal_pairs(texts: Sequence[str]) -> list[tuple[str, int, list[str]]]:
    """Each text that others differ from in one word, with that word's place and their words."""
    frames = defaultdict[tuple[str, str], list[str]](list)
    for words in map(str.split, sorted(set(texts))):
        for at, word in enumerate(words):
            if len(words) > 2 and word not in ("a", "an", "the"):
                frames[" ".join(words[:at]), " ".join(words[at + 1 :])].append(word)
    return [
        (" ".join(f"{before} {word} {after}".split()), len(before.split()), own)
        for (before, after), own in frames.items()
        for word in own[:3]
        if len(own) > 1
    ]
