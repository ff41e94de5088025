"""Speech that is more than one sentence: a slip and its correction, or several commands.

The words only say where to cut. The audio is then heard again, and gets its own verdict.
"""

from collections.abc import Iterator, Sequence

from edge_spec.grammar import missing_slots
from edge_spec.grammar.network import Network
from edge_spec.results import Intent, Transcript
from edge_spec.text.dialogue_words import dialogue_words
from edge_spec.text.sounds import sounds

Cut = list[range]  # of words, to be heard in this order
_MOST_WORDS, _SLACK = 40, 2  # a slip may have this many more words than its correction
_PAUSES = tuple(",.;!…，。、！-—")


def correction(words: Sequence[str], network: Network) -> tuple[Cut, Intent, bool] | None:
    """The corrected sentence and its meaning, and whether it can only be a correction. With no
    pause before a listed value, "with milk, no cream" may also deny that value."""
    marks = list(_marks(words, dialogue_words(network.language).correcting, network))
    if not marks:
        return None
    start = marks[-1].start
    for mark in reversed(marks):  # as in "no, sorry"
        start = mark.start if mark.stop >= start else start
    slip, meant = range(start), range(marks[-1].stop, len(words))
    before = _meaning(words, [slip], network)
    for end in reversed(slip) if before else slip[-1:]:  # the latest words are corrected first
        starts = {*range(max(end + 1 - len(meant) - _SLACK, 0), end + 1), 0}
        cuts = ([slip[:first], meant, slip[end + 1 :]] for first in sorted(starts, reverse=True))
        found = [(c, m) for c in cuts if (m := _meaning(words, c, network)) and m != before]
        # A correction changes values. Only a whole new command may have other slots.
        found = [
            (c, m)
            for c, m in found
            if not (before and (c[0] or c[2])) or m.slots.keys() == before.slots.keys()
        ]
        if found and (before or _may_begin(words, slip, network) or found[0][0][0]):
            is_marked = words[marks[-1].stop - 1].endswith(_PAUSES) or len(marks[-1]) > 1
            key, values = network.speech.alphabet.key, found[0][1].slots.values()
            listed = (key(value) for value in values if isinstance(value, str))
            is_marked |= not any(value.startswith(key(words[meant[0]])) for value in listed)
            is_clear = all(meaning == found[0][1] for _, meaning in found)
            return (*found[0], is_marked) if is_clear else None
    return None


def commands(words: Sequence[str], network: Network, strictly: bool) -> list[range]:
    """Two or more, or none. Some may be misheard, unless `strictly`."""
    joints = list(_marks(words, dialogue_words(network.language).joining, network))
    stops = (n for n, word in enumerate(words[:-1], 1) if word.endswith((".", "。")))
    joints += [range(n, n) for n in stops if all(joint.start != n for joint in joints)]
    parts, start = list[range](), 0
    for joint in sorted(joints, key=lambda each: each.start):
        first, rest = range(start, joint.start), range(joint.stop, len(words))
        if first and (_meaning(words, [first], network) or _meaning(words, [rest], network)):
            parts, start = [*parts, first], joint.stop
    parts = [*parts, range(start, len(words))] if parts else []
    return [] if strictly and not all(_meaning(words, [p], network, True) for p in parts) else parts


def agrees(said: str, part: Transcript, network: Network) -> bool:
    """Whether a part that was heard alone says what the whole did: `said` is its words there."""
    if found := network.parse(said, spoken=True):
        return any(each.intent == first.intent for each in found for first in part.alternatives[:1])
    spoken = network.speech
    texts = said, part.free_text, part.text
    whole, *own = (sounds(spoken.alphabet.key(text), spoken) for text in texts)
    return whole in own


def _marks(words: Sequence[str], marks: Sequence[str], network: Network) -> Iterator[range]:
    """Between other words. The longest one wins."""
    key, at = network.speech.alphabet.key, 1
    keys, wanted = list(map(key, words)), set(map(key, marks))
    while at < len(words) <= _MOST_WORDS:
        ends = range(min(at + 4, len(words) - 1), at, -1)
        end = next((end for end in ends if "".join(keys[at:end]) in wanted), at)
        yield from [range(at, end)] * (end > at)
        at = max(end, at + 1)


def _meaning(
    words: Sequence[str], cut: Cut, network: Network, wildcards: bool = False
) -> Intent | None:
    found = network.parse("".join(words[n] for part in cut for n in part).strip(), spoken=True)
    return found[0].intent if len(found) == 1 and (wildcards or not found[0].wildcards) else None


def _may_begin(words: Sequence[str], part: range, network: Network) -> bool:
    return bool(missing_slots.incomplete(network, "".join(words[n] for n in part).strip()))
