"""The reply to a question: yes, no, the missing value, or a new command."""

from dataclasses import replace
from functools import lru_cache

from edge_spec.commands.verdict import ALWAYS_ASKED
from edge_spec.grammar import missing_slots
from edge_spec.grammar.compiling import Sentence
from edge_spec.grammar.expressions import Term
from edge_spec.grammar.grammar import Grammar, network_of, with_network
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import MISSING
from edge_spec.grammar.phrases import Phrases
from edge_spec.grammar.readers import Entry
from edge_spec.options import CAUTION
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative, Transcript
from edge_spec.text.dialogue_words import dialogue_words

_YES, _NO, _VALUE = "@yes", "@no", "@value"  # intents
_FILLING, _FRAME = "filling", "frame"  # slots
INCOMPLETE, DECLINED = "incomplete", "declined"


def question_of(result: Transcript | None) -> Alternative | None:
    """The command that a result has left open, if any."""
    is_open = result and result.alternatives and (result.verdict == CONFIRM or result.missing)
    return result.alternatives[0] if result and is_open else None


@lru_cache(1)
def with_replies(grammar: Grammar, asked: str) -> Grammar:
    """`asked` is the open command's text."""
    network = network_of(grammar)
    words, replies = dialogue_words(network.language), list[Sentence]()

    def any_of(intent: str, texts: list[str]) -> Sentence:
        phrases = Phrases([(text, Entry(text)) for text in texts], network.speech)
        return missing_slots.reply_sentence(intent, Term(phrases, None))

    if MISSING in asked:
        for each in missing_slots.incomplete(network, asked):
            reply = each.holes[0].reply(_FILLING)
            replies.append(missing_slots.reply_sentence(_VALUE, reply, **{_FRAME: each.frame}))
    elif words.yes and network.parse(asked):  # the grammar may have changed since
        replies.append(any_of(_YES, words.yes))
    if not replies:
        return grammar
    replies += [any_of(_NO, words.no)] if words.no else []
    return with_network(grammar, network.with_sentences([*network.sentences, *replies]))


def answered(reply: Transcript, asked: Alternative, network: Network, caution: float) -> Transcript:
    """A new command stays as it is. `caution` is that of the open command."""
    first, plain = next(iter(reply.alternatives), None), _without_replies(reply)
    if not first or not _is_reply(first):
        return plain
    if reply.verdict == REJECT:
        return replace(plain, alternatives=[])
    if first.intent.name == _NO:
        return unaccepted(plain, REJECT, DECLINED, [])
    if first.intent.name == _YES:
        # The speaker has vouched for the command, also for one that is always asked about.
        wholes, caution = [replace(asked, probability=first.probability)], min(caution, CAUTION)
    elif MISSING in (text := _filled(first)):
        still_open = with_holes(plain, network, text, asked.probability * first.probability)
        return still_open or unaccepted(plain, REJECT, "no_sentence", [])
    elif not (wholes := _completed(reply, asked, network)):
        return unaccepted(plain, REJECT, "no_sentence", [])
    if reply.verdict_reason in ALWAYS_ASKED:
        return unaccepted(plain, CONFIRM, reply.verdict_reason, wholes)
    if wholes[0].probability <= caution:
        return unaccepted(plain, CONFIRM, "caution", wholes)
    accepted = replace(plain, verdict=ACCEPT, verdict_reason="clear", alternatives=wholes)
    return with_text(replace(accepted, intent=wholes[0].intent), wholes[0].text)


def _filled(value: Alternative) -> str:
    return value.intent.slots[_FRAME].replace(MISSING, value.intent.slots[_FILLING], 1)


def _completed(reply: Transcript, asked: Alternative, network: Network) -> list[Alternative]:
    """Both halves must have been heard right. Several frames may give the same command."""
    wholes: dict[str, Alternative] = {}
    for value in (each for each in reply.alternatives if each.intent.name == _VALUE):
        for found in (several := network.parse(_filled(value), spoken=True)):
            key = repr((found.intent.name, sorted(found.intent.slots.items())))
            old = wholes.get(key, Alternative(found.text, found.intent, 0.0))
            share = asked.probability * value.probability / len(several)
            wholes[key] = replace(old, probability=old.probability + share)
    return sorted(wholes.values(), key=lambda each: -each.probability)


def with_holes(
    result: Transcript, network: Network, text: str, probability: float
) -> Transcript | None:
    """The result for a command that lacks a value. None if `text` is no such command."""
    if not (found := missing_slots.incomplete(network, text)):
        return None
    slots = dict.fromkeys(slot for each in found for hole in each.holes for slot in hole.slots)
    known = Alternative(found[0].said, found[0].known, probability)
    return replace(unaccepted(result, REJECT, INCOMPLETE, [known]), missing=list(slots))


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
