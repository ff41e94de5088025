"""Brings a proposal back towards what was heard.

A prompt can carry the second decode past the audio: "dark waste house coffee" comes back as "dark
roast iced coffee". The domain has "roast house" too, and that sounds closer.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from edge_spec.search.guidance.domain import Domain
from edge_spec.search.guidance.edits import Edit
from edge_spec.search.guidance.prompting import SoundAlike
from edge_spec.search.guidance.words import Phrase, Word

# In closeness. The second decode has heard the audio, so it wins a near tie, and only a word that
# was all but written ("skin" for "skim") may stand against it.
_CLEARLY_CLOSER, _ALL_BUT_WRITTEN = 0.15, 1.7


def closer_in_sound(
    domain: Domain, words: Sequence[Word], edit: Edit, alikes: Sequence[SoundAlike]
) -> Edit:
    """`edit`, or a phrase that fits the domain as well and is more like the words it replaces."""
    keys, closeness = tuple(word.key for word in words), domain.language.closeness
    options: set[Phrase] = {(w.key,) for w in words[edit.first : edit.last] if domain.knows(w)}
    options |= {
        alike.phrase
        for alike in alikes
        if edit.first <= alike.first < alike.last <= edit.last
        and closeness(keys[alike.first : alike.last], alike.phrase) >= _ALL_BUT_WRITTEN
    }
    heard = keys[edit.first : edit.last]
    to_heard = partial(closeness, heard)
    unknown_pairs = partial(domain.unknown_pairs, words, edit.first, edit.last)

    best, allowed = edit.keys, unknown_pairs(edit.keys)
    for _ in edit.keys:
        enough = to_heard(best) + _CLEARLY_CLOSER
        closer = [p for p in _one_change_from(best, sorted(options)) if to_heard(p) >= enough]
        # A phrase of heard words alone would only drop some, and one with them all only add some.
        fitting = [
            phrase
            for phrase in closer
            if not (set(phrase) <= set(heard) or set(heard) <= set(phrase))
            and unknown_pairs(phrase) <= allowed
        ]
        if not fitting:
            break
        best = max(fitting, key=to_heard)
    return edit if best == edit.keys else edit._replace(keys=best, text=domain.spelling(best))


def _one_change_from(phrase: Phrase, options: Sequence[Phrase]) -> Iterator[Phrase]:
    for index in range(len(phrase)):
        for option in (*options, ()):
            if changed := (*phrase[:index], *option, *phrase[index + 1 :]):
                yield changed
