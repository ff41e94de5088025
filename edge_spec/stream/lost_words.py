"""Speech that was cut away may have been a "do not". So a command just after it is asked about."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from edge_spec.results import CONFIRM, Transcript
from edge_spec.stream.endpointing import RESUMES_WITHIN, Span

_AS_LOUD = 2  # a ratio of levels, within which two stretches of speech may well be one voice
# The last word of a denial that its command has yet to follow. A model wrote the list.
_DENIAL = re.compile(
    r"(\b(not|\w+n['’]t|never|ever|nobody|no|non|nicht|nie|niemals|niet|nooit|ikke|inte|aldri|"
    r"aldrig|ne|pas|jamais|nunca|mai|não|nigdy|не|никогда)|不要|别|別)\W*$",
    re.IGNORECASE,
)


class Cut(NamedTuple):
    """Speech that is in no later command's audio. In frames."""

    end: int
    reach: int = RESUMES_WITHIN  # speech that begins this soon may be its rest
    is_the_speakers: bool = True  # otherwise it only may have been, so urgent intents still count
    level: float = math.inf  # a much louder voice is another

    def bears_on(self, span: Span, level: float) -> bool:
        is_near = span.start >= self.end - 1 and span.speech_start <= self.end + self.reach
        return is_near and self.level * _AS_LOUD >= level


def ends_in_a_denial(text: str) -> bool:
    return bool(_DENIAL.search(text))


def has_command(result: Transcript) -> bool:
    return any(each.intent for each in (result, *result.parts))


def with_lost_start(result: Transcript) -> Transcript:
    """The result, or each command among its parts, as one to ask about."""
    if result.parts:
        return replace(result, parts=[with_lost_start(p) if p.intent else p for p in result.parts])
    from edge_spec.commands.replies import unaccepted  # a plain listener never needs it

    return replace(
        unaccepted(result, CONFIRM, "lost_start", result.alternatives),
        explanation=f'Words may have been lost just before "{result.free_text}".',
    )
