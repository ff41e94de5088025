"""The N-best list: the few meanings that a verdict chooses among, and what else it may look at."""

from collections.abc import Iterator
from typing import NamedTuple

from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.lost_starts import with_lost_start
from edge_spec.drafting.general_head import Logits
from edge_spec.grammar.codes import Code
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.readers import WILDCARD
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.results import Intent
from edge_spec.search.hypothesis import Hypothesis

MOST_READINGS = 5


class Reading(NamedTuple):
    """One meaning, with the texts that the search found for it."""

    text: str  # as the templates spell it
    intent: Intent
    spellings: list[Hypothesis]  # cheapest first
    wildcards: tuple[str, ...] = ()  # their words
    has_code: bool = False
    names: tuple[str, ...] = ()  # the values that it takes from lists
    heard_part: str | None = None  # if its start is lost: the sentence that it ends in


class NBest(NamedTuple):
    free: Hypothesis
    readings: list[Reading]  # cheapest first
    language: str
    onset: float = 0.0  # see trimming.py
    logits: Logits | None = None  # the general head's


def readings_of(found: list[Hypothesis], guide: GrammarGuide, onset: float) -> list[Reading]:
    readings: list[Reading] = []
    choices: list[object] = []
    for text in sorted(found, key=lambda each: each.cost):
        for meaning in guide.meanings(text.tokens):
            if _choice(meaning) in choices:
                own = readings[choices.index(_choice(meaning))]
                if meaning.intent == own.intent and all(
                    text.tokens != each.tokens for each in own.spellings
                ):
                    own.spellings.append(text)
            elif len(readings) < MOST_READINGS:
                wildcards = tuple(_unchecked(meaning, guide))
                has_code = any(isinstance(piece.reader, Code) for piece in meaning.pieces)
                listed = (p for p in meaning.pieces if p.slot and p.reader is not WILDCARD)
                facts = wildcards, has_code, tuple(piece.written for piece in listed)
                readings.append(Reading(meaning.text, meaning.intent, [text], *facts))
                choices.append(_choice(meaning))
    if readings and onset:
        first = readings[0]
        wild = len(first.wildcards)
        longer = (m for m in with_lost_start(first.text, guide) if len(m.wildcards) <= wild)
        if rival := next((each for each in longer if _choice(each) != choices[0]), None):
            readings = [r for r, c in zip(readings, choices, strict=True) if c != _choice(rival)]
            lost = first._replace(text=rival.text, intent=rival.intent, heard_part=first.text)
            readings.append(lost)
    return readings


def _unchecked(meaning: Meaning, guide: GrammarGuide) -> Iterator[str]:
    """The words of its wildcards. Those of a delayed command are checked if it is a command."""
    for piece in meaning.wildcards:
        inner = guide.meanings_of(piece.written) if piece.slot == DELAYED_COMMAND else []
        yield from (each.written for each in (inner[0].wildcards if inner else [piece]))


def _choice(meaning: Meaning) -> object:
    """The intent without its wildcards: other free words are no other command."""
    free = dict.fromkeys(piece.slot for piece in meaning.wildcards)
    return meaning.intent.name, meaning.intent.slots | free
