"""What an author would want to know about a grammar that loads."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import (
    NEVER,
    Blank,
    Choice,
    Expression,
    Permutation,
    Series,
    Term,
    Value,
)
from edge_spec.grammar.lists import SlotList
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.readers import Reader
from edge_spec.results import Intent
from edge_spec.text.symbols import plain

# Overlaps are looked for in a seeded sample, since templates can stand for billions of sentences.
_SAMPLES, _MOST_PER_SENTENCE, _MOST_WORDS = 200, 16, 100
_MOST_REPORTED = 5  # of one kind


def undefined(sentences: Sequence[Sentence]) -> list[str]:
    return sorted({name for sentence in sentences for name in sentence.undefined})


def unreachable(sentences: Sequence[Sentence]) -> Iterator[str]:
    """An empty list switches its sentences off on purpose, so that alone is not reported."""
    live = {sentence.intent for sentence in sentences if sentence.expression is not NEVER}
    for sentence in sentences:
        causes = [f"{name} is undefined" for name in sorted(sentence.undefined)]
        causes += [f"no list has the context '{key}'" for key in sorted(sentence.lacking)]
        if causes and sentence.intent not in live and not sentence.built_in:
            live.add(sentence.intent)
            yield f"The intent {sentence.intent} can never be reached: {' and '.join(causes)}."


def homonyms(lists: Mapping[str, SlotList]) -> Iterator[str]:
    for name, values in lists.items():
        reports = {}
        for forms in (forms for phrases in values.phrases() for forms in phrases.homonyms()):
            first: dict[str, object] = {}
            for text, entry in forms:
                if (other := first.setdefault(plain(text), entry.value)) != entry.value:
                    reports[
                        f"In {{{name}}}, '{text}' means both {other!r} and {entry.value!r}."
                    ] = 0
        yield from list(reports)[:_MOST_REPORTED]


def overlaps(sentences: Sequence[Sentence], parse: Callable[[str], list[Meaning]]) -> Iterator[str]:
    own = [each for each in sentences if not each.built_in and each.expression is not NEVER]
    count, chance = min(max(_SAMPLES // max(len(own), 1), 1), _MOST_PER_SENTENCE), random.Random(0)
    reports: dict[tuple[str, str], str] = {}
    lost: dict[str, str] = {}
    won = {each.intent for each in own[_SAMPLES:]}
    for sentence in own[:_SAMPLES]:
        for text in dict.fromkeys(example(sentence.expression, chance) for _ in range(count)):
            if not (found := parse(text)):
                continue
            best, *tied = found
            won.add(best.intent.name)
            lost.setdefault(sentence.intent, f"'{text}' is taken by {best.intent.name}")
            for other in tied:
                report = f"'{text}' means both {_shown(best.intent)} and {_shown(other.intent)}."
                reports.setdefault((best.intent.name, other.intent.name), report)
    yield from list(reports.values())[:_MOST_REPORTED]
    for intent in sorted(lost.keys() - won):
        yield f"The intent {intent} may never be reached: {lost[intent]}."


def _shown(intent: Intent) -> str:
    return f"{intent.name} {intent.slots}" if intent.slots else intent.name


def example(expression: Expression, chance: random.Random) -> str:
    return " ".join("".join(text for text, _ in drawn(expression, chance)).split())


def drawn(expression: Expression, chance: random.Random) -> list[tuple[str, Reader | None]]:
    """A random sentence in parts, each with what reads it. It is empty if it is too long."""
    parts, waiting = list[tuple[str, Reader | None]](), [expression]
    for _ in range(20 * _MOST_WORDS):
        if not waiting:
            return parts
        part = waiting.pop()
        if isinstance(part, Term):
            parts.append((part.reader.example(chance.random()), part.reader))
        elif isinstance(part, Blank):
            parts.append((part.text, None))
        elif isinstance(part, Choice):
            waiting.append(chance.choice(part.items))
        elif isinstance(part, Series):
            waiting += reversed(part.items)
        elif isinstance(part, Permutation):
            waiting += [each for item in part.items for each in (item, Blank(" "))]
        elif isinstance(part, Value):
            waiting.append(part.inner)
    return []
