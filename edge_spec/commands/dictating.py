"""The verdict on a dictation, which vouches for the fixed words alone."""

from dataclasses import replace

from edge_spec.commands.changes import Worded
from edge_spec.commands.guide import GrammarGuide
from edge_spec.commands.nbest import Reading
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.replies import unaccepted, with_text
from edge_spec.commands.verdict import CLEAR, UNFINISHED
from edge_spec.drafting.letters import Letters
from edge_spec.grammar.network import Network
from edge_spec.results import ACCEPT, CONFIRM, REJECT, Alternative, Transcript, joined
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.search.speculative import Verified
from edge_spec.search.tree import Node, Tree

_WRITTEN = 0.5  # of the sounds that the head hears. A text with fewer has not reached the end
_OPENING, _NEXT = 8, 2  # tokens: of a text that is made to go on, and of the head's to do it with


def past_the_opening(
    letters: Letters, heard: Posteriors, guide: GrammarGuide, tree: Tree, node: Node, _: Verified
) -> tuple[int, float]:
    """A choice for `greedy`. Whisper is apt to stop after "Note.", which would lose the note.
    Later in a text, to be made to go on only makes it invent words."""
    if (found := tree.candidates(node)).best()[0] != tree.options.end:
        return found.best()
    text = guide.spelling.tokenizer.decode(node.text).strip()
    is_short = len(heard.lexicon.usual(text)) < _WRITTEN * len(heard.symbol_frames)
    at = len(text.split())
    is_due = is_short and letters.are_used and len(node.text) <= _OPENING and guide.can_go_on(text)
    if not (others := letters.path().tokens[at : at + _NEXT] if is_due else []):
        return found.best()
    return max(zip(others, tree.log_probs(node, others), strict=True), key=lambda pair: pair[1])


def dictated_words(text: Worded, dictated: str, phonetic: PhoneticKey) -> range:
    """Empty unless some other words are fixed."""
    key = phonetic.speech.alphabet.key
    wanted, texts = key(dictated), text.texts(phonetic)
    for first in (n for n, own in enumerate(text.keys) if wanted[:1] == own[:1]):
        for stop in range(len(texts), first, -1):
            words = "".join(texts[first:stop])
            if len(words) < len(dictated):
                break
            if stop - first < len(texts) and key(words) == wanted:
                return range(first, stop)
    return range(0)


def without(text: Hypothesis, dictated: str, phonetic: PhoneticKey) -> Hypothesis | None:
    """Where the dictation comes last, it takes the doubt about the end with it."""
    worded = Worded.of(text, phonetic)
    if not (words := dictated_words(worded, dictated, phonetic)):
        return None
    span = worded.words(words.start, words.stop).span
    after = text.log_probs[span.stop :] if span.stop < len(text.tokens) else [0.0]
    tokens = text.tokens[: span.start] + text.tokens[span.stop :]
    return replace(text, tokens=tokens, log_probs=text.log_probs[: span.start] + after)


def fixed_parts(readings: list[Reading], phonetic: PhoneticKey) -> list[Reading]:
    """Those that have the first one's dictation, with that left out of their spellings."""
    dictated, found = readings[0].dictated, []
    for reading in (each for each in readings if each.dictated == dictated):
        spellings = (without(each, dictated, phonetic) for each in reading.spellings)
        if own := list(filter(None, spellings)):
            wildcards = tuple(each for each in reading.wildcards if each != dictated)
            fixed = phonetic.decode(own[0].tokens).strip()
            found.append(reading._replace(spellings=own, wildcards=wildcards, fixed=fixed))
    return found


def whole_note(parts: list[Transcript], network: Network) -> Transcript:
    """From the results of a recording's stretches. Speech after its closing words is too much."""
    note = parts[0]
    for more in parts[1:]:
        note = continued(note, more, network) if note.dictating else joined([note, more], None)
    return note


def continued(note: Transcript, more: Transcript, network: Network) -> Transcript:
    """A result that is `dictating`, with the speech that followed it. The first part's verdict
    holds, unless the rest brings a value that no verdict has covered."""
    if not more.free_text:
        return replace(note, stats=joined([note, more], note.language).stats)
    whole, first = joined([note, more], note.language), note.alternatives[0]
    found = [e for e in network.parse(whole.free_text, True) if e.intent.name == first.intent.name]
    if not found:
        is_open = note.verdict_reason == UNFINISHED
        reason, kept = (UNFINISHED, [first]) if is_open else ("no_sentence", [])
        return replace(unaccepted(whole, REJECT, reason, kept), dictating=is_open, can_go_on=True)
    meaning = found[0]
    whole = replace(whole, dictating=meaning.ends_in_dictation, can_go_on=meaning.ends_in_dictation)
    own = Alternative(meaning.text, meaning.intent, first.probability)
    values = (value for value in meaning.intent.slots.values() if value != meaning.dictated)
    has_new_values = any(value not in first.intent.slots.values() for value in values)
    if note.verdict == CONFIRM or has_new_values or len(found) > 1:
        cause = note.verdict_reason if note.verdict == CONFIRM else "caution"
        return unaccepted(whole, CONFIRM, cause, [own])
    accepted = replace(whole, verdict=ACCEPT, verdict_reason=CLEAR, alternatives=[own])
    return with_text(replace(accepted, intent=own.intent), own.text)
