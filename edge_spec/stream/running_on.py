"""A command that runs on from its wake phrase may lose a sound at the cut, as "un-lock" can.

So it is heard a second time with the phrase, and it counts only if both hearings begin alike.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edge_spec.results import CONFIRM, Transcript
from edge_spec.stream.lost_words import ends_in_a_denial, has_command, with_lost_start

if TYPE_CHECKING:
    from edge_spec.wake.phrase import Phrase

_FIRST_LETTERS = 4


class Lead(NamedTuple):
    """The phrase, and its sound up to the cut."""

    phrase: "Phrase"
    samples: np.ndarray

    def before(self, samples: np.ndarray) -> np.ndarray:
        return np.concatenate([self.samples, samples])


def is_worth_checking(rest: Transcript) -> bool:
    return has_command(rest) or rest.verdict == CONFIRM


def checked(rest: Transcript, whole: Transcript, phrase: "Phrase") -> Transcript:
    """`rest` was heard from the cut on, and `whole` with the phrase."""
    if rest.verdict == CONFIRM:
        # A doubt about its start is settled by audio that has the start.
        if whole.intent not in [each.intent for each in rest.alternatives]:
            return rest
        segments = [replace(each, text=whole.text) for each in rest.segments]
        return replace(whole, free_text=rest.free_text, tokens=rest.tokens, segments=segments)
    is_same = whole.intent == rest.intent if whole.intent else _begin_alike(rest, whole, phrase)
    return rest if is_same else with_lost_start(rest)


def _begin_alike(rest: Transcript, whole: Transcript, phrase: "Phrase") -> bool:
    """Whisper may write an odd name in fewer words than it has."""
    words = whole.free_text.split()
    first = tuple(
        _letters(text.split()[0])[:_FIRST_LETTERS] for text in (rest.text, rest.free_text) if text
    )
    return any(
        _letters("".join(words[count:])).startswith(first)
        and not ends_in_a_denial(" ".join(words[:count]))
        for count in {*range(len(phrase.words.split()) + 1), phrase.opens(words)}
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
