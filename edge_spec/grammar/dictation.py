"""A dictation slot holds any number of free words. Only the words around them are matched."""

from collections.abc import Callable, Iterable, Iterator
from random import Random

from edge_spec.grammar.checks import drawn
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.parsing import Meaning
from edge_spec.grammar.readers import DICTATION
from edge_spec.results import Intent

LONG = 240  # characters, beyond which a text's middle can only be dictated
_ENDS, _STAND_IN = 100, "qzxqzx"  # characters at each end that are matched, and a word for the rest


def closings(sentences: Iterable[Sentence]) -> Iterator[str]:
    """For each sentence that has a dictation, some words that may follow it."""
    for sentence in (each for each in sentences if each.has_dictation):
        parts = drawn(sentence.expression, Random(0))
        readers = [reader for _, reader in parts]
        after = parts[readers.index(DICTATION) + 1 :] if DICTATION in readers else []
        yield "".join(text for text, _ in after).strip()


def with_long_dictation(text: str, parse: Callable[[str], list[Meaning]]) -> list[Meaning]:
    """The meanings in which all the middle of a long text is dictated."""
    first, last = text.find(" ", _ENDS, LONG // 2), text.rfind(" ", -LONG // 2, -_ENDS)
    middle = text[_ENDS if first < 0 else first : -_ENDS if last < 0 else last]
    if _STAND_IN in text:
        return []
    start = text.index(middle, _ENDS)
    found = parse(f"{text[:start]} {_STAND_IN} {text[start + len(middle) :].lstrip()}")

    def whole(part: object) -> object:
        own = f" {_STAND_IN} ", middle + " " * (last >= 0)
        return part.replace(*own) if isinstance(part, str) else part

    def restored(meaning: Meaning) -> Meaning:
        intent = Intent(meaning.intent.name, {k: whole(v) for k, v in meaning.intent.slots.items()})
        pieces = tuple(p._replace(written=str(whole(p.written))) for p in meaning.pieces)
        return meaning._replace(intent=intent, text=str(whole(meaning.text)), pieces=pieces)

    return [restored(each) for each in found if f" {_STAND_IN} " in each.dictated]
