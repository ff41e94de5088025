"""The word changes that guidance proposes, and those that it must never make."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from edge_spec.search.guidance.words import Language, Phrase, Word

# Words on which a command's meaning turns, whatever the domain.
_NEGATIONS = frozenset(
    "no not never none nothing without cannot dont "
    "nicht kein keine keinen nie ohne nunca sin non pas sans jamais senza não sem niet geen "
    "не нет 不 别 別 没 沒 唔".split()
)
_DIRECTIONS = frozenset(
    "on off up down in out open close closed shut start stop more less left right high low higher "
    "lower raise max min maximum minimum forward backward back next last first all any am pm "
    "an aus ein auf zu ab aan uit".split()
)
_OPPOSING_PREFIXES = tuple("un dis de dé des non in im en ex up down out ent ver ab an".split())
_SPOKEN_PREFIXES = ("un", "dis", "de")
_SHORTEST_STEM = 3
_CLOSE, _TOO_CLOSE = 1.3, 0.05  # in Language.closeness


class Edit(NamedTuple):
    first: int  # the words that were heard, first to last - 1
    last: int
    keys: Phrase  # the words to put there
    text: str  # and how to write them
    by_sound: bool = False  # found by its sound alone, not by the second decode


def edits_between(heard: Sequence[Word], other: Sequence[Word], other_text: str) -> list[Edit]:
    """The replacements that turn `heard` into `other`.

    Words are never only added or only dropped: guidance respells sounds, and makes up none.
    """
    keys = [word.key for word in other]
    matcher = SequenceMatcher(None, [word.key for word in heard], keys, autojunk=False)
    return [
        Edit(
            first, last, tuple(keys[start:end]), other_text[other[start].start : other[end - 1].end]
        )
        for change, first, last, start, end in matcher.get_opcodes()
        if change == "replace"
    ]


def applied(text: str, words: Sequence[Word], edits: Sequence[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        start, end = words[edit.first].start, words[edit.last - 1].end
        before, after = text[:start], text[end:]
        new = edit.text if before.strip() else edit.text[0].upper() + edit.text[1:]
        # Whisper joins a word that it is unsure of to its neighbours: "medium-roso".
        if before.endswith("-") and not before[-2:-1].isdigit():
            before = before[:-1] + " "
        elif before[-1:].isdigit() and new[0].isascii():  # the word was joined on: "8S"
            before += " "
        if after.startswith("-"):
            after = " " + after[1:]
        elif after[:1].isdigit() and new[-1].isascii():  # a currency sign stood here
            after = " " + after
        text = before + new + after
    return text


def could_change_meaning(old: Phrase, new: Phrase, is_name: bool, language: Language) -> bool:
    """Whether putting `new` for `old` might turn a command into its near miss."""
    lost, gained = set(old) - set(new), set(new) - set(old)
    if _negations(old) != _negations(new) or (lost & _DIRECTIONS and gained & _DIRECTIONS):
        return True
    joined = "".join(old)  # "un-mute" is read as two words
    # A word that was heard whole, though with a space in it, gains no prefix.
    gained = {key for key in gained | {"".join(new)} if not _straddles(key, old)}
    if any(a != b and _stems(a) & _stems(b) for a in lost | {joined} for b in gained):
        return True
    old_numbers, new_numbers = ([key for key in keys if key[0].isdigit()] for keys in (old, new))
    if old_numbers and len(old_numbers) != len(new_numbers):
        return True

    # The corpus may have only one side of a pair. If the other side is as much like what was heard,
    # the audio cannot settle it: "amute" must not become "mute", nor "fifty minits" "15 minutes",
    # though "60 nouns" may become "16 ounce".
    if old_numbers != new_numbers and old_numbers:
        heard = iter(old_numbers)
        kept = tuple(next(heard) if key[0].isdigit() else key for key in new)
        if language.likeness(old, kept) >= language.likeness(old, new):
            return True

    if is_name or len(new) > 1:
        return False
    opposites = {(prefix + stem,) for stem in _stems(new[0]) for prefix in _SPOKEN_PREFIXES} - {new}
    too_close = max(language.closeness(old, new) - _TOO_CLOSE, _CLOSE)
    return any(language.closeness(old, other) > too_close for other in opposites)


def _straddles(key: str, heard: Phrase) -> bool:
    """Whether `key` ends with a word that was heard, and starts in the one before it."""
    return any(key.endswith(b) and key != b and (a + b).endswith(key) for a, b in pairwise(heard))


def _negations(keys: Sequence[str]) -> int:
    return sum(key in _NEGATIONS or key.endswith("n't") for key in keys)


def _stems(key: str) -> set[str]:
    """A word, and what is left of it without a prefix that could turn it into its opposite."""
    stems = {key.removeprefix(prefix) for prefix in _OPPOSING_PREFIXES}
    return {key} | {stem for stem in stems if len(stem) >= _SHORTEST_STEM}
