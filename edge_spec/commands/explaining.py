"""One plain sentence on why a command was not accepted."""

from dataclasses import replace
from difflib import SequenceMatcher

from edge_spec.grammar import missing_slots
from edge_spec.grammar.network import Network
from edge_spec.grammar.parsing import MISSING
from edge_spec.results import ACCEPT, REJECT, Transcript
from edge_spec.text.spoken import speech

_BY_REASON = {
    "no_speech": "Nobody spoke.",
    "empty_audio": "The recording is empty.",
    "too_long": "The speech is too long for a command.",
    "no_sentence": "No sentence of the grammar fits what was said.",
    "out_of_budget": "The search reached its limit before it was sure of a sentence.",
    "unfinished_dictation": "The dictation lacks its closing words.",
    "declined": "The speaker said no.",
    "several_commands": "There are several commands, and each has its own verdict.",
    "after_doubtful_command": 'The command before "{first}" is in doubt, so this one is not run.',
    "corrected": 'The speaker may have corrected the command to "{first}".',
    "other_meaning": 'It may be "{first}", but "{second}" fits nearly as well.',
    "other_number": 'The number or code in "{heard}" is not that of "{first}".',
    "other_name": 'The name in "{heard}" is not that of "{first}".',
    "mostly_wildcard": 'Most of "{first}" is a wildcard, so there is too little to check.',
    "unsure_wildcard": 'The free words in "{first}" may have been misheard.',
    "unknown_command": 'The delayed command in "{first}" is not in the grammar.',
    "lost_start": 'The sound begins inside speech, so it may have been "{first}".',
}
_UNLIKE = 0.5  # the share of words in common, below which a sentence is not worth comparing
_MOST_WORDS, _LONGEST_VALUE = 20, 3


def explained(result: Transcript, network: Network | None = None) -> Transcript:
    if result.verdict in (None, ACCEPT):
        return result
    parts = [explained(each, network) for each in result.parts]
    return replace(result, parts=parts, explanation=_explanation(result, network))


def _explanation(result: Transcript, network: Network | None) -> str:
    first, second = [*(each.text for each in result.alternatives), "", ""][:2]
    if result.missing:
        return f'The command "{first}" needs a valid value for {" or ".join(result.missing)}.'
    reason = result.verdict_reason or ""
    has_other_words = reason in ("far_from_free_text", "speech_left_over", "no_sentence")
    if network and has_other_words and (unlisted := _unlisted(result.free_text.split(), network)):
        return unlisted
    if reason in _BY_REASON:
        return _BY_REASON[reason].format(heard=result.free_text, first=first, second=second)
    return _difference(result) if first else f'"{result.free_text}" is not like any command.'


def _unlisted(words: list[str], network: Network) -> str | None:
    """The fewest words that stand where a list's value should."""
    if len(words) > _MOST_WORDS or network.parse(" ".join(words), spoken=True):
        return None
    for length in range(1, min(_LONGEST_VALUE, len(words) - 2) + 1):
        for start in range(1, len(words) - length + 1):
            before, after = " ".join(words[:start]), " ".join(words[start + length :])
            for each in missing_slots.incomplete(network, f"{before} {after}")[:1]:
                key, value = network.speech.alphabet.key, " ".join(words[start : start + length])
                if len(each.slots) == 1 and key(each.said.partition(MISSING)[2]) == key(after):
                    slots = " or ".join(each.slots[0].names)
                    return f'"{value.strip(".,!?")}" is not in the list for {slots}.'
    return None


def _difference(result: Transcript) -> str:
    first, spoken = result.alternatives[0], speech(result.language or "en")
    heard, listed = (spoken.phrases(text) for text in (result.free_text, first.text))
    ours, theirs = ([min(spoken.keys(word)) for word in words] for words in (heard, listed))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    changes = [
        (" ".join(heard[a:b]).strip(".,!?"), " ".join(listed[c:d]))
        for kind, a, b, c, d in matcher.get_opcodes()
        if kind != "equal"
    ]
    if not changes or result.verdict_reason == "caution":
        chance = f"{first.probability:.2f}"
        return f'It sounds like "{first.text}", but a probability of {chance} is not enough.'
    if matcher.ratio() < _UNLIKE and result.verdict == REJECT:
        return f'"{result.free_text}" is not like any command.'
    was, now = max(changes, key=lambda pair: len(pair[0]))
    if was and now:
        return f'The nearest command, "{first.text}", has "{now}" where "{was}" was heard.'
    lack = f'has no "{was}"' if was else f'also has "{now}"'
    return f'The nearest command, "{first.text}", {lack}.'
