"""What the general head hears for a sentence and against it. `Evidence` describes each feature."""

import math
import re
from collections.abc import Sequence

import numpy as np

from edge_spec.commands.nbest import Reading
from edge_spec.commands.posteriors import Alignment, Posteriors, worst_stretch
from edge_spec.grammar.parsing import MISSING
from edge_spec.text.letters import BLANK
from edge_spec.text.phonemes import PHONEMES

LONG_NUMBER = re.compile(r"\d\d")
_FEW = 3  # symbols, of which a mean says little
FAR_AHEAD = 8.0  # nats, beyond which more says nothing


def damped(nats: float) -> float:
    """The first nat says more than the tenth."""
    return math.log1p(max(nats, 0))


def best_alignment(posteriors: Posteriors, reading: Reading, said: str) -> Alignment:
    """`said` may have skip words, or say a code in other words than the templates do."""
    texts = dict.fromkeys([reading.judged_text.replace(MISSING, ""), said])
    return min(map(posteriors.align, texts), key=lambda each: each.doubt)


def heard(
    posteriors: Posteriors, reading: Reading, own: Alignment, lead: float
) -> dict[str, float]:
    """`lead` is in nats, over the next meaning."""
    is_symbol, symbols = own.classes != BLANK, posteriors.symbol_doubts(own)
    is_value = np.isin(own.words, _value_words(own.text, reading.names))
    starts = np.flatnonzero(is_symbol & (np.diff(own.places, prepend=0) != 0))
    in_values = symbols[is_value[starts]]
    worst, in_others = damped(worst_stretch(own.doubts)), symbols[~is_value[starts]]
    words = own.words[starts]
    by_word = np.bincount(words, symbols) / (np.bincount(words) + 1)
    is_value_word = np.bincount(words, is_value[starts]) > 0
    wild = _value_words(own.text, reading.wildcards)
    return {
        "head_wildcard": damped(worst_stretch(own.doubts * np.isin(own.words, wild))),
        "head_value_word": (value_word := by_word[is_value_word].max(initial=0)),
        "head_other_value": value_word**2,
        "head_other_word": by_word[~is_value_word].max(initial=0) ** 2,
        "head_fixed": in_others.sum() / (len(in_others) + _FEW),
        "head_lead": min(max(lead, -FAR_AHEAD), FAR_AHEAD),
        "head_doubt": (doubt := min(own.doubt / (len(symbols) + 1), 4)),
        "head_worst": worst,
        "head_left_over": damped(own.doubts[~is_symbol].sum()),
        "head_start": damped(own.doubts[: starts[:2].max(initial=0) + 1].sum()),
        "head_weakest": damped(symbols.max(initial=0)),
        "head_value": in_values.mean() if len(in_values) else 0.0,
        "head_value_worst": (value_worst := damped(worst_stretch(own.doubts * is_value))),
        "head_all_bad": doubt * value_worst,
        "head_number": worst * bool(LONG_NUMBER.search(reading.judged_text)),
        "head_ending": _past_tense(posteriors, own),
        "head_blur": posteriors.blur,
    }


def _value_words(text: str, names: Sequence[str]) -> list[int]:
    """If the text says the values in other words, all its words count."""
    words, listed = (re.sub(r"[^\w\s]", "", t.casefold()).split() for t in (text, " ".join(names)))
    found = [n for n, word in enumerate(words) if word in listed]
    return found or list(range(len(text.split()) * bool(names)))


def _past_tense(posteriors: Posteriors, own: Alignment) -> float:
    """The chance of a "t" or a "d" between the first two words, where the text has none."""
    spoken = np.flatnonzero(own.classes != BLANK)
    first, rest = spoken[own.words[spoken] == 0], spoken[own.words[spoken] > 0]
    lexicon, endings = posteriors.lexicon, [PHONEMES.index(each) for each in "td"]
    if lexicon.language != "en" or lexicon.symbols != PHONEMES or not (len(first) and len(rest)):
        return 0.0
    between = posteriors.chances[first[-1] + 1 : rest[0] + 1, endings].sum(axis=1)
    between[-1] *= own.classes[rest[0]] not in (*endings, PHONEMES.index("ð"))
    between[0] *= own.classes[first[-1]] not in endings
    return float(between.max())
