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
OF_EARLY = "doubt worst left_over weakest value_word other_value wildcard".split()
OF_BOTH = "worst left_over value_worst other_value".split()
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
    """`lead` is in nats, over the next meaning. With no early head, the other stands in for it."""
    values = _value_words(own.text, reading.names)
    wild = _value_words(own.text, reading.wildcards)
    found = early = _doubts(posteriors, own, values, wild)
    if posteriors.early:
        early = _doubts(posteriors.early, posteriors.early.align(own.text), values, wild)
    return {
        **{f"head_{name}": value for name, value in found.items()},
        **{f"early_{name}": early[name] for name in OF_EARLY},
        **{f"both_{name}": min(found[name], early[name]) for name in OF_BOTH},
        "head_lead": min(max(lead, -FAR_AHEAD), FAR_AHEAD),
        "head_number": found["worst"] * bool(LONG_NUMBER.search(reading.judged_text)),
        "head_ending": _past_tense(posteriors, own),
        "head_blur": posteriors.blur,
    }


def _doubts(
    posteriors: Posteriors, own: Alignment, values: list[int], wild: list[int]
) -> dict[str, float]:
    """`values` and `wild` are indices of words."""
    is_symbol, symbols = own.classes != BLANK, posteriors.symbol_doubts(own)
    starts = np.flatnonzero(is_symbol & (own.places != np.r_[0, own.places[:-1]]))
    words, count = own.words[starts], len(own.text.split()) + 1  # the last is for frames before any
    is_value, is_wild = np.zeros((2, count), bool)
    is_value[values], is_wild[wild] = True, True
    in_values, in_others = symbols[is_value[words]], symbols[~is_value[words]]
    by_word = np.bincount(words, symbols, count) / (np.bincount(words, None, count) + 1)
    return {
        "wildcard": damped(worst_stretch(own.doubts * is_wild[own.words])) if wild else 0.0,
        "value_word": (value_word := by_word[is_value].max(initial=0)),
        "other_value": value_word**2,
        "other_word": by_word[~is_value].max(initial=0) ** 2,
        "fixed": in_others.sum() / (len(in_others) + _FEW),
        "doubt": (doubt := min(own.doubt / (len(symbols) + 1), 4)),
        "worst": damped(worst_stretch(own.doubts)),
        "left_over": damped(own.doubts[~is_symbol].sum()),
        "start": damped(own.doubts[: starts[:2].max(initial=0) + 1].sum()),
        "weakest": damped(symbols.max(initial=0)),
        "value": in_values.sum() / max(len(in_values), 1),
        "value_worst": (value_worst := damped(worst_stretch(own.doubts * is_value[own.words]))),
        "all_bad": doubt * value_worst,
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
