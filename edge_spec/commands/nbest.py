"""The N-best list: the few meanings that a verdict chooses among, and what else it may look at."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.lost_starts import with_lost_start
from edge_spec.drafting.general_head import Logits
from edge_spec.grammar.missing_slots import Incomplete
from edge_spec.grammar.parsing import MISSING, Meaning
from edge_spec.grammar.readers import Wildcard
from edge_spec.grammar.sources import DELAYED_COMMAND
from edge_spec.results import Intent
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.lexicon import lexicon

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
    is_incomplete: bool = False  # its text then marks each value that is missing
    dictated: str = ""
    ends_in_dictation: bool = False
    is_unfinished: bool = False  # its text has closing words that are yet to be said
    fixed: str | None = None  # if its spellings leave that out: the other words
    free_sounds: str = ""  # of its wildcards

    @classmethod
    def of(cls, meaning: Meaning, spellings: list[Hypothesis], guide: GrammarGuide) -> "Reading":
        listed = (p for p in meaning.pieces if p.slot not in (None, MISSING))
        names = tuple(piece.written for piece in listed if not isinstance(piece.reader, Wildcard))
        facts = spellings, tuple(_unchecked(meaning, guide)), meaning.has_code, names
        if MISSING not in meaning.intent.slots:
            is_unfinished = bool(meaning.dictated and spellings) and not guide.meanings(
                spellings[0].tokens
            )
            dictation = meaning.dictated, meaning.ends_in_dictation, is_unfinished
            free = " ".join(each for each in facts[1] if each != meaning.dictated)
            sounds = lexicon(guide.language).usual(free.lower()) if free else ""
            return cls(meaning.text, meaning.intent, *facts, None, False, *dictation, None, sounds)
        lacking = Incomplete.of(meaning)
        return cls(lacking.said, lacking.known, *facts, is_incomplete=True)

    @property
    def judged_text(self) -> str:
        """The words that the evidence is about."""
        return self.fixed or self.heard_part or self.text

    @property
    def choice(self) -> object:
        """Another dictation is no other command, nor is another spelling of a wildcard."""
        slots, free = self.intent.slots, (*self.wildcards, self.dictated)
        listed = {slot: value for slot, value in slots.items() if value not in free}
        return self.intent.name, listed, slots.keys(), self.is_incomplete, self.free_sounds


class NBest(NamedTuple):
    """For one command of an utterance. Its texts and frames are that command's alone."""

    free: Hypothesis
    readings: list[Reading]  # cheapest first
    language: str
    onset: float = 0.0  # see trimming.py
    logits: Logits | None = None  # the general head's
    shared: Mapping[str, float] = {}  # the features that all its readings have in common
    primer: frozenset[int] = frozenset()  # the tokens that the decoder was primed with
    distance: float = 0.0  # see `Candidates`
    is_complete: bool = True
    may_deny: bool = False  # see `Clause`


def readings_of(found: list[Hypothesis], guide: GrammarGuide, onset: float) -> list[Reading]:
    readings: list[Reading] = []
    for text in sorted(found, key=lambda each: each.cost):
        for new in (Reading.of(meaning, [text], guide) for meaning in guide.readings(text.tokens)):
            if own := next((each for each in readings if each.choice == new.choice), None):
                is_new = all(text.tokens != each.tokens for each in own.spellings)
                own.spellings.extend([text] * (is_new and new.intent == own.intent))
            elif len(readings) < MOST_READINGS:
                readings.append(new)
    if readings and onset and (rival := longer_rival(readings[0], guide)):
        readings = [each for each in readings if each.choice != rival.choice]
        lost = {"text": rival.text, "intent": rival.intent, "heard_part": readings[0].text}
        readings.append(readings[0]._replace(**lost, is_incomplete=False))  # type: ignore[arg-type]
    return readings


def longer_rival(reading: Reading, guide: GrammarGuide) -> Reading | None:
    """Another command that ends in this one."""
    longer = (Reading.of(each, [], guide) for each in with_lost_start(reading.text, guide))
    free = len("".join(reading.wildcards))  # "play {anything}" would end in every command
    rivals = (each for each in longer if len("".join(each.wildcards)) <= free)
    return next((each for each in rivals if each.choice != reading.choice), None)


def _unchecked(meaning: Meaning, guide: GrammarGuide) -> Iterator[str]:
    """The words of its wildcards. Those of a delayed command are checked if it is a command."""
    for piece in meaning.wildcards:
        inner = guide.meanings_of(piece.written) if piece.slot == DELAYED_COMMAND else []
        yield from (each.written for each in (inner[0].wildcards if inner else [piece]))
