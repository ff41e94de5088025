"""What speaks for a candidate and against it, as named numbers. No word of any language is here.

A new feature is a field of `Evidence` and a line below. training/fits/verdict.py weighs it.
"""

import math
import re
from collections.abc import Callable, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.commands.anchoring import PhoneticKey
from edge_spec.commands.changes import Worded, Words, changes
from edge_spec.commands.nbest import NBest, Reading
from edge_spec.commands.posteriors import Posteriors, worst_stretch
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.sounds import sound_alike
from edge_spec.text.spoken import speech
from edge_spec.text.words import QUESTION_MARKS

CLEAR_LEAD = 4.2  # nats; the search follows rivals at least this far
_LONG_NUMBER = re.compile(r"\d\d")
_LONG, _FAR_AHEAD, _HOPELESS = 40, 8, 20  # sounds, nats and nats, beyond which more says nothing
_EVEN = math.log(2)  # the doubt of what is as likely as not
_COMMON = 5  # the logarithm of a common token's id. Ids are in the order of their frequency


class Evidence(NamedTuple):
    """A doubt is a negative log-probability. Most are taken as ln(1 + doubt), since the first nat
    says more than the tenth. A *change* is a place where the free text has other words."""

    bias: float = 1.0
    # From the decoder
    doubt: float = 0.0  # of all the candidate's spellings together
    free_doubt: float = 0.0  # of the free text: where that is high, a change proves less
    gap: float = 0.0  # by which the decoder prefers the free text
    worst_token: float = 0.0  # in nats
    end_doubt: float = 0.0  # that the speech ends with it
    lead: float = 0.0  # over the next meaning, in nats
    # From its words beside the free text's
    length: float = 0.0  # its sounds outside wildcards: other speech seldom comes near a long one
    same_sounds: float = 0.0
    gap_in_changes: float = 0.0  # a gap elsewhere is worse: the new words do not fit the rest
    far_change: float = 0.0  # a change's gap, times the share of its sounds that differ
    sureness: float = 0.0  # of the free words that it replaces
    rarity: float = 0.0  # of the words that it puts in, which the decoder doubts however clear
    merged_words: float = 0.0  # free words are dropped, or fewer sounds stand for several
    other_prefix: float = 0.0  # a word only gets another start
    lost_first_ending: float = 0.0  # in English, "turned" becomes "turn": a statement, an order
    other_figures: float = 0.0  # the free text has another number, code or spelled letter
    other_name: float = 0.0  # the decoder is sure of a name that does not sound like the listed one
    # From the kind of sentence
    long_number: float = 0.0
    code: float = 0.0
    wildcard_share: float = 0.0  # of its letters
    wildcard_doubt: float = 0.0
    open_question: float = 0.0  # it begins with a wildcard, and the free text is a question
    lost_start: float = 0.0  # if it needs earlier sounds: how far inside speech the audio begins
    # From the general head
    head_lead: float = 0.0  # over the next meaning, in nats
    head_change: float = 0.0  # for each frame in which it and the free text are aligned apart
    head_left_over: float = 0.0  # symbols that the head hears where it has none
    head_worst: float = 0.0  # its most doubtful stretch, if it is the free text
    head_number: float = 0.0  # its most doubtful stretch, if it has a long number


# Only these can raise a probability. The fit holds every other weight at zero or below.
SUPPORTING = frozenset(
    "bias free_doubt lead length same_sounds gap_in_changes rarity lost_start head_lead".split()
)


def examine(
    n_best: NBest, decode: Callable[[Sequence[int]], str], posteriors: Posteriors | None = None
) -> list[Evidence]:
    """For each reading."""
    if not n_best.readings:
        return []
    examiner = _Examiner(n_best, PhoneticKey(decode, speech(n_best.language)), posteriors)
    return [examiner.of(reading) for reading in n_best.readings]


class _Examiner:
    def __init__(self, n_best: NBest, phonetic: PhoneticKey, posteriors: Posteriors | None) -> None:
        self._n_best, self._phonetic, self._posteriors = n_best, phonetic, posteriors
        self._free, self._text = (
            Worded.of(n_best.free, phonetic),
            phonetic.decode(n_best.free.tokens).strip(),
        )
        self._key, self._sounds = (
            phonetic.key(n_best.free.tokens),
            phonetic.sounds(n_best.free.tokens),
        )
        self._free_doubt = _damped(sum(_spoken_doubts(n_best.free, phonetic)))

    def of(self, reading: Reading) -> Evidence:
        best, phonetic = reading.spellings[0], self._phonetic
        key, said = phonetic.key(best.tokens), phonetic.sounds(best.tokens)
        text, is_free = reading.heard_part or reading.text, key == self._key
        wild = list(map(phonetic.speech.alphabet.key, reading.wildcards))
        share = min(len("".join(wild)) / max(len(key), 1), 1)
        doubt = -min(np.logaddexp.reduce([each.score for each in reading.spellings]), 0)
        rivals = [r for r in self._n_best.readings if r.spellings is not reading.spellings]
        lead = min((each.spellings[0].cost for each in rivals), default=math.inf) - best.cost
        is_open = bool(wild) and text.startswith(reading.wildcards[0])
        return Evidence(
            doubt=_damped(doubt),
            free_doubt=self._free_doubt,
            gap=_damped(doubt + self._n_best.free.score),
            worst_token=min(max(_spoken_doubts(best, phonetic), default=0), _HOPELESS),
            end_doubt=_damped(-best.log_probs[-1]),
            lead=min(max(lead, 0), CLEAR_LEAD),
            length=min((1 - share) * len(said), _LONG),
            same_sounds=said == self._sounds,
            other_figures=not is_free and self._has_other_figures(reading),
            long_number=bool(_LONG_NUMBER.search(text)),
            code=reading.has_code,
            wildcard_share=share,
            wildcard_doubt=_damped(self._wildcard_doubt(best, wild)) if wild else 0.0,
            open_question=is_open and self._text.endswith(QUESTION_MARKS),
            lost_start=bool(reading.heard_part) * self._n_best.onset,
            **{} if is_free else self._of_changes(best, reading.names),
            **self._of_head(self._posteriors, text, rivals, is_free) if self._posteriors else {},
        )

    def _of_changes(self, best: Hypothesis, names: Sequence[str]) -> dict[str, float]:
        phonetic, found, gap, rarity = self._phonetic, dict[str, float](), 0.0, 0.0
        for old, new in changes(self._free, Worded.of(best, phonetic)):
            if not phonetic.speech.is_same(
                phonetic.decode(old.tokens), phonetic.decode(new.tokens)
            ):
                gap += old.log_prob - new.log_prob
                rarity += sum(math.log1p(t) - _COMMON for t in new.tokens if phonetic.key([t]))
                for name, value in _of_change(old, new, phonetic).items():
                    found[name] = max(found.get(name, 0), value)
                if self._is_other_name(old, new, names):
                    found["other_name"] = 1
        return found | {"gap_in_changes": _damped(gap), "rarity": _damped(rarity)}

    def _is_other_name(self, old: Words, new: Words, names: Sequence[str]) -> bool:
        """A capital shows a name: the list's, or the free text's after its first word."""
        phonetic = self._phonetic
        heard, words = (
            phonetic.decode(old.tokens),
            [word for name in names for word in name.split()],
        )
        own = [
            word
            for word in words
            if (key := phonetic.speech.alphabet.key(word)) and key in new.keys
        ]
        if not (own and old.keys):
            return False
        is_name = any(word[0].isupper() for word in own) or (
            old.span.start and heard != heard.lower()
        )
        is_sure = sum(_spoken_doubts(self._n_best.free, phonetic, old.span)) < _EVEN
        return (
            bool(is_name)
            and is_sure
            and not sound_alike(heard, phonetic.decode(new.tokens), phonetic.speech)
        )

    def _of_head(
        self, posteriors: Posteriors, text: str, rivals: list[Reading], is_free: bool
    ) -> dict[str, float]:
        align = posteriors.align
        own, others = align(text), (align(each.heard_part or each.text) for each in rivals)
        lead = min((each.doubts.sum() for each in others), default=math.inf) - own.doubts.sum()
        worst = _damped(worst_stretch(own.doubts))
        found = {
            "head_lead": min(max(float(lead), -_FAR_AHEAD), _FAR_AHEAD),
            "head_left_over": _damped(own.doubts[own.is_blank].sum()),
            "head_number": worst * bool(_LONG_NUMBER.search(text)),
        }
        if is_free:
            return found | {"head_worst": worst}
        apart = own.doubts[own.doubts != align(self._text).doubts]
        return found | {"head_change": min(float(apart.sum()) / (len(apart) + 1), 4)}

    def _has_other_figures(self, reading: Reading) -> bool:
        own = self._phonetic.decode(reading.spellings[0].tokens).strip()
        ours, theirs = map(self._phonetic.speech.figures, (own, self._text))
        are_numbers = all(any(map(str.isdigit, each)) for each in (ours, theirs))
        are_letters = all(len(each) == 1 and each.isalpha() for each in (ours, theirs))
        return ours != theirs and (reading.has_code or are_numbers or are_letters)

    def _wildcard_doubt(self, best: Hypothesis, wildcards: list[str]) -> float:
        worded = Worded.of(best, self._phonetic)
        inside = (n for n, key in enumerate(worded.keys) if any(key in w for w in wildcards))
        spans = (worded.words(n, n + 1).span for n in inside)
        return sum(sum(_spoken_doubts(best, self._phonetic, span)) for span in spans)


def _of_change(old: Words, new: Words, phonetic: PhoneticKey) -> dict[str, float]:
    was, now = "".join(old.keys), "".join(new.keys)
    heard, said = phonetic.sounds(old.tokens), phonetic.sounds(new.tokens)
    different = Levenshtein.distance(heard, said) / (max(len(heard), len(said)) + 1)
    found = {"far_change": _damped(old.log_prob - new.log_prob) * different}
    if was:
        found["sureness"] = -math.log(1.01 - math.exp(min(old.log_prob, 0)))
        found["merged_words"] = len(new.keys) < len(old.keys) and len(heard) > len(said) + bool(now)
    if was and now:
        start, end = (len(commonprefix([was[::way], now[::way]])) for way in (1, -1))
        found["other_prefix"] = start < 2 and 2 * end >= max(len(was), len(now))
        is_verb = phonetic.speech.language == "en" and not old.span.start  # fitted on English alone
        found["lost_first_ending"] = is_verb and was.startswith(now)
    return found


def _damped(nats: float) -> float:
    return math.log1p(max(nats, 0))


def _spoken_doubts(
    text: Hypothesis, phonetic: PhoneticKey, span: slice = slice(None)
) -> list[float]:
    """Of each token but punctuation, which nobody says."""
    pairs = zip(text.tokens[span], text.log_probs[span], strict=False)
    return [-min(log_prob, 0) for token, log_prob in pairs if phonetic.key([token])]
