"""What speaks for a candidate and against it, as named numbers. No word of any language is here.

A new feature is a field of `Evidence` and a line below. training/fits/verdict.py weighs it.
"""

import math
from collections.abc import Callable, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.commands.changes import Worded, Words, changes
from edge_spec.commands.head_evidence import LONG_NUMBER, best_alignment, damped, heard
from edge_spec.commands.nbest import NBest, Reading
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.posteriors import Posteriors
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.sounds import sound_alike, sounds
from edge_spec.text.spoken import Speech, speech
from edge_spec.text.words import QUESTION_MARKS

CLEAR_LEAD = 4.2  # nats; the search follows rivals at least this far
OF_HEADS = "head_", "early_", "both_"  # how the names of the features that need a head begin
_LONG, _HOPELESS = 40, 20  # sounds and nats, beyond which more says nothing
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
    brevity: float = 0.0  # the inverse of that
    same_sounds: float = 0.0
    same_phonemes: float = 0.0  # it has changes, but only of spelling
    gap_in_changes: float = 0.0  # a gap elsewhere is worse: the new words do not fit the rest
    far_change: float = 0.0  # a change's gap, times the share of its sounds that differ
    value_doubt: float = 0.0  # of the least likely word of a slot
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
    missing_slot: float = 0.0
    primed: float = 0.0  # the share of its tokens that the primer made the decoder expect
    # From the utterance: the constructions of utterance.py, and the state of the audio
    wake: float = 0.0
    filler: float = 0.0
    repeat: float = 0.0
    repair: float = 0.0
    conjunction: float = 0.0
    mark_doubt: float = 0.0  # of the fillers, joiners and words that announce a repair
    clipping: float = 0.0
    dropouts: float = 0.0
    faint: float = 0.0  # the detector hears no speech in it
    # From the general head. Its doubt in a frame is how far the text falls behind the best class.
    head_lead: float = 0.0  # over the next meaning, in nats
    head_doubt: float = 0.0  # for each symbol
    head_worst: float = 0.0  # its most doubtful stretch
    head_left_over: float = 0.0  # symbols that the head hears where it has none
    head_start: float = 0.0  # up to its second symbol, where a denial or a prefix would be
    head_weakest: float = 0.0  # its least likely symbol
    head_value: float = 0.0  # how unlikely the symbols of its slots are, on average
    head_value_worst: float = 0.0  # the most doubtful stretch among those
    head_value_word: float = 0.0  # that average in the worst word of a slot
    head_other_value: float = 0.0  # its square, since a little doubt is usual
    head_and_decoder: float = 0.0  # `head_value_word` times `value_doubt`: both doubt a value
    head_all_bad: float = 0.0  # `head_value_worst` times `head_doubt`: the second adds less
    head_fixed: float = 0.0  # and in all the fixed words
    head_other_word: float = 0.0  # its square in the worst of those
    head_wildcard: float = 0.0  # its most doubtful stretch in a wildcard
    head_number: float = 0.0  # its most doubtful stretch, if it has a long number
    head_ending: float = 0.0  # in English, the chance that its first word has an "-ed"
    head_blur: float = 0.0  # how unsure the head is of anything in this audio
    head_aside: float = 0.0  # the most doubtful stretch in the words that are no command's
    head_change: float = 0.0  # for each frame in which it and the free text are aligned apart
    head_gap: float = 0.0  # by which the head prefers the free text
    head_gain: float = 0.0  # by which the head prefers it to the free text
    head_exact: float = 0.0  # its most doubtful stretch, if it is the free text
    # In a short sentence a little doubt says more: these are times `brevity`.
    head_brief_weakest: float = 0.0
    head_brief_worst: float = 0.0
    head_brief_blur: float = 0.0
    # A primer sways the decoder, so the head must then count for more.
    head_gap_primed: float = 0.0
    head_exact_primed: float = 0.0
    # Some of those again from the early head, and the less of the two heads' doubts
    early_doubt: float = 0.0
    early_worst: float = 0.0
    early_left_over: float = 0.0
    early_weakest: float = 0.0
    early_value_word: float = 0.0
    early_other_value: float = 0.0
    early_wildcard: float = 0.0
    both_worst: float = 0.0
    both_left_over: float = 0.0
    both_value_worst: float = 0.0
    both_other_value: float = 0.0

    def with_products(self) -> "Evidence":
        return self._replace(
            head_and_decoder=self.head_value_word * self.value_doubt,
            head_brief_weakest=self.head_weakest * self.brevity,
            head_brief_worst=self.head_worst * self.brevity,
            head_brief_blur=self.head_blur * self.brevity,
            head_gap_primed=self.head_gap * self.primed,
            head_exact_primed=self.head_exact * self.primed,
        )


def of_sentence(reading: Reading, spoken: Speech) -> dict[str, float]:
    """The features that need no audio."""
    key = spoken.alphabet.key(reading.judged_text)
    share = min(len(spoken.alphabet.key("".join(reading.wildcards))) / max(len(key), 1), 1)
    length = (1 - share) * len(sounds(key, spoken))
    return {
        "length": min(length, _LONG),
        "brevity": 1 / (1 + length),
        "long_number": bool(LONG_NUMBER.search(reading.judged_text)),
        "code": reading.has_code,
        "wildcard_share": share,
        "missing_slot": reading.is_incomplete,
    }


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
        tokens = n_best.free.tokens
        self._free, self._text = Worded.of(n_best.free, phonetic), phonetic.decode(tokens).strip()
        self._key, self._sounds = phonetic.key(tokens), phonetic.sounds(tokens)
        self._free_doubt = damped(sum(_spoken_doubts(n_best.free, phonetic)))

    def of(self, reading: Reading) -> Evidence:
        best, phonetic, n_best = reading.spellings[0], self._phonetic, self._n_best
        is_free = phonetic.key(best.tokens) == self._key
        wild = list(map(phonetic.speech.alphabet.key, reading.wildcards))
        doubt = -min(np.logaddexp.reduce([each.score for each in reading.spellings]), 0)
        rivals = [r for r in n_best.readings if r.spellings is not reading.spellings]
        lead = min((each.spellings[0].cost for each in rivals), default=math.inf) - best.cost
        is_open = bool(wild) and reading.judged_text.startswith(reading.wildcards[0])
        found = Evidence(
            doubt=damped(doubt),
            free_doubt=self._free_doubt,
            gap=damped(doubt + n_best.free.score),
            worst_token=min(max(_spoken_doubts(best, phonetic), default=0), _HOPELESS),
            end_doubt=damped(-best.log_probs[-1]),
            lead=min(max(lead, 0), CLEAR_LEAD),
            same_sounds=phonetic.sounds(best.tokens) == self._sounds,
            other_figures=not is_free and self._has_other_figures(reading),
            wildcard_doubt=damped(self._wildcard_doubt(best, wild)) if wild else 0.0,
            open_question=is_open and self._text.endswith(QUESTION_MARKS),
            value_doubt=damped(self._value_doubt(best, reading.names)),
            lost_start=bool(reading.heard_part) * n_best.onset,
            primed=sum(token in n_best.primer for token in best.tokens) / max(len(best.tokens), 1),
            **n_best.shared,
            **of_sentence(reading, phonetic.speech),
            **{} if is_free else self._of_changes(best, reading.names),
            **self._of_head(self._posteriors, reading, rivals, is_free) if self._posteriors else {},
        )
        return found.with_products()

    def _value_doubt(self, best: Hypothesis, names: Sequence[str]) -> float:
        phonetic, words = self._phonetic, [word for name in names for word in name.split()]
        keys = {key for word in words for key in phonetic.speech.keys(word)}
        keys.update(map(phonetic.speech.alphabet.key, words))
        worded = Worded.of(best, phonetic)
        spans = (worded.words(n, n + 1).span for n, key in enumerate(worded.keys) if key in keys)
        return max((sum(_spoken_doubts(best, phonetic, span)) for span in spans), default=0)

    def _of_changes(self, best: Hypothesis, names: Sequence[str]) -> dict[str, float]:
        phonetic, found, gap, rarity, are_alike = self._phonetic, dict[str, float](), 0.0, 0.0, True
        primer = self._n_best.primer
        for old, new in changes(self._free, Worded.of(best, phonetic)):
            texts = phonetic.decode(old.tokens), phonetic.decode(new.tokens)
            if not phonetic.speech.is_same(*texts):
                gap += old.log_prob - new.log_prob
                strange = (t for t in new.tokens if t not in primer and phonetic.key([t]))
                rarity += sum(math.log1p(token) - _COMMON for token in strange)
                for name, value in _of_change(old, new, phonetic).items():
                    found[name] = max(found.get(name, 0), value)
                if not sound_alike(*texts, phonetic.speech):
                    are_alike = False
                    found |= {"other_name": 1} if self._is_other_name(old, new, names) else {}
        spelling = {"same_phonemes": are_alike, "rarity": damped(rarity)}
        return found | spelling | {"gap_in_changes": damped(gap)}

    def _is_other_name(self, old: Words, new: Words, names: Sequence[str]) -> bool:
        """A capital shows a name: the list's, or the free text's after its first word."""
        phonetic, key = self._phonetic, self._phonetic.speech.alphabet.key
        written = phonetic.decode(old.tokens)
        own = [word for name in names for word in name.split() if (key(word) or None) in new.keys]
        if not (own and old.keys):
            return False
        is_name = any(word[0].isupper() for word in own) or (
            old.span.start and written != written.lower()
        )
        return bool(is_name) and sum(_spoken_doubts(self._n_best.free, phonetic, old.span)) < _EVEN

    def _of_head(
        self, posteriors: Posteriors, reading: Reading, rivals: list[Reading], is_free: bool
    ) -> dict[str, float]:
        own, *others = (
            best_alignment(
                posteriors, each, self._phonetic.decode(each.spellings[0].tokens).strip()
            )
            for each in (reading, *rivals)
        )
        lead = min((each.doubt for each in others), default=math.inf) - own.doubt
        found = heard(posteriors, reading, own, lead)
        if is_free:
            return found | {"head_exact": found["head_worst"]}
        free = posteriors.align(self._text)
        apart = own.doubts[own.doubts != free.doubts]
        return found | {
            "head_change": min(float(apart.sum()) / (len(apart) + 1), 4),
            "head_gap": damped(own.doubt - free.doubt),
            "head_gain": damped(free.doubt - own.doubt),
        }

    def _has_other_figures(self, reading: Reading) -> bool:
        own = self._phonetic.decode(reading.spellings[0].tokens).strip()
        opening = "code " * reading.has_code  # capitals in a first word are otherwise no letters
        ours, theirs = (self._phonetic.speech.figures(opening + each) for each in (own, self._text))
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
    before, said = phonetic.sounds(old.tokens), phonetic.sounds(new.tokens)
    different = Levenshtein.distance(before, said) / (max(len(before), len(said)) + 1)
    found = {"far_change": damped(old.log_prob - new.log_prob) * different}
    if was:
        found["sureness"] = -math.log(1.01 - math.exp(min(old.log_prob, 0)))
        found["merged_words"] = len(new.keys) < len(old.keys) and len(before) > len(said) + bool(
            now
        )
    if was and now:
        start, end = (len(commonprefix([was[::way], now[::way]])) for way in (1, -1))
        found["other_prefix"] = start < 2 and 2 * end >= max(len(was), len(now))
        is_verb = phonetic.speech.language == "en" and not old.span.start  # fitted on English alone
        found["lost_first_ending"] = is_verb and was.startswith(now)
    return found


def _spoken_doubts(
    text: Hypothesis, phonetic: PhoneticKey, span: slice = slice(None)
) -> list[float]:
    """Of each token but punctuation, which nobody says."""
    pairs = zip(text.tokens[span], text.log_probs[span], strict=False)
    return [-min(log_prob, 0) for token, log_prob in pairs if phonetic.key([token])]
