"""The reply to a question: yes, no, another value, the missing value, or a new command."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from edge_spec.commands.repairs import may_deny
from edge_spec.commands.verdict import ALWAYS_ASKED, CLEAR, CORRECTED, INCOMPLETE
from edge_spec.grammar import missing_slots
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import EMPTY, SPACE, Choice, Expression, Series, Term
from edge_spec.grammar.missing_slots import reply_sentence
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import MISSING
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry
from edge_spec.options import CAUTION
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative, Transcript
from edge_spec.text.dialogue_words import dialogue_words

_YES, _NO, _VALUE = "@yes", "@no", "@value"  # intents
_FILLING, _FRAME = "filling", "frame"  # slots
DECLINED = "declined"


def question_of(result: Transcript | None) -> Alternative | None:
    """The command that a result has left open, if any."""
    is_open = result and result.alternatives and (result.verdict == CONFIRM or result.missing)
    return result.alternatives[0] if result and is_open else None


@lru_cache(1)
def with_replies(network: Network, asked: str) -> Network:
    """`asked` is the open command's text."""
    replies = list(_replies(network, asked))
    return network.with_sentences([*network.sentences, *replies]) if replies else network


def _replies(network: Network, asked: str) -> Iterator[Sentence]:
    def any_of(*texts: str) -> Expression:
        return Term(Phrases([(text, Entry(text)) for text in texts], network.speech), None)

    def once_or_twice(words: Expression) -> Expression:  # as in "yes, go ahead"
        return Series(words, Choice(Series(SPACE, words), EMPTY))

    words, own = dialogue_words(network.language), network.reply_words
    gaps = missing_slots.incomplete(network, asked) if MISSING in asked else []
    meanings = [] if MISSING in asked else network.parse(asked)  # the grammar may have changed
    for gap in gaps:
        yield reply_sentence(_VALUE, gap.slots[0].reply(_FILLING), **{_FRAME: gap.meaning.text})
    for meaning in meanings[:1]:
        yield reply_sentence(_YES, once_or_twice(any_of(*words.yes, *own.yes)))
        for frame, slot in missing_slots.replaceable(network, meaning):
            correction = Series(any_of(*words.correcting), SPACE, slot.reply(_FILLING))
            yield reply_sentence(_VALUE, correction, **{_FRAME: frame})
    if gaps or meanings:
        yield reply_sentence(_NO, once_or_twice(any_of(*words.no, *own.no)))


def answered(reply: Transcript, asked: Alternative, network: Network, caution: float) -> Transcript:
    """A new command stays as it is. `caution` is that of the open command."""
    first, plain = next(iter(reply.alternatives), None), _without_replies(reply)
    if not first or not _is_reply(first):
        return plain
    if reply.verdict == REJECT:
        return replace(plain, alternatives=[])
    plain, reason = replace(plain, is_reply=True), reply.verdict_reason
    # A speaker who corrects one value of a question has vouched for the rest of it.
    is_correction = MISSING not in asked.text
    known = 1.0 if is_correction else asked.probability
    if first.intent.name == _NO:
        return unaccepted(plain, REJECT, DECLINED, [])
    if first.intent.name == _YES:
        # The speaker has vouched for the command, also for one that is always asked about.
        wholes, caution = [replace(asked, probability=first.probability)], min(caution, CAUTION)
    elif MISSING in (text := _filled(first)):
        return incomplete(plain, network, text, known * first.probability)
    elif not (wholes := _completed(reply, known, network)):
        return unaccepted(plain, REJECT, "no_sentence", [])
    elif is_correction and wholes[0].intent == asked.intent:  # "No, the back door" ends a denial
        return unaccepted(plain, REJECT, DECLINED, [])
    elif is_correction and may_deny(reply.free_text.split(), wholes[0].intent):
        reason = CORRECTED
    if reason in ALWAYS_ASKED:
        return unaccepted(plain, CONFIRM, reason, wholes)
    if wholes[0].probability <= caution:
        return unaccepted(plain, CONFIRM, "caution", wholes)
    accepted = replace(plain, verdict=ACCEPT, verdict_reason=CLEAR, alternatives=wholes)
    return with_text(replace(accepted, intent=wholes[0].intent), wholes[0].text)


def _filled(value: Alternative) -> str:
    return value.intent.slots[_FRAME].replace(MISSING, value.intent.slots[_FILLING], 1)


def _completed(reply: Transcript, known: float, network: Network) -> list[Alternative]:
    """Both halves must have been heard right. Several frames may give the same command."""
    wholes: dict[str, Alternative] = {}
    for value in (each for each in reply.alternatives if each.intent.name == _VALUE):
        for found in (several := network.parse(_filled(value), spoken=True)):
            key = repr((found.intent.name, sorted(found.intent.slots.items())))
            old = wholes.get(key, Alternative(found.text, found.intent, 0.0))
            share = known * value.probability / len(several)
            wholes[key] = replace(old, probability=old.probability + share)
    return sorted(wholes.values(), key=lambda each: -each.probability)


def incomplete(result: Transcript, network: Network, text: str, probability: float) -> Transcript:
    """The result for a command that lacks a value."""
    if not (found := missing_slots.incomplete(network, text)):
        return unaccepted(result, REJECT, "no_sentence", [])
    names = dict.fromkeys(name for each in found for slot in each.slots for name in slot.names)
    known = Alternative(found[0].said, found[0].known, probability)
    return replace(unaccepted(result, REJECT, INCOMPLETE, [known]), missing=list(names))


def unaccepted(
    result: Transcript, verdict: str, reason: str | None, alternatives: list[Alternative]
) -> Transcript:
    changed = replace(result, verdict=verdict, verdict_reason=reason, alternatives=alternatives)
    return with_text(replace(changed, intent=None), result.free_text)


def with_text(result: Transcript, text: str) -> Transcript:
    segments = [replace(each, text=text) for each in result.segments]
    return replace(result, text=text, segments=segments if len(segments) == 1 else result.segments)


def _is_reply(alternative: Alternative) -> bool:
    return alternative.intent.name in (_YES, _NO, _VALUE)


def _without_replies(result: Transcript) -> Transcript:
    return replace(result, alternatives=[a for a in result.alternatives if not _is_reply(a)])
