"""How much text a stretch of audio can hold, and what a runaway decode looks like."""

import re

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.words import split_words

# Whisper's own bounds: the decoder reads 448 tokens, and a prompt may take half of them.
_CONTEXT, _MOST_TOKENS, MOST_PROMPT_TOKENS = 448, 224, 223

# Spelled letters with hyphens reach 8 tokens a second in English. Scripts that the tokenizer
# cuts into single bytes need several times as many.
_ENGLISH_RATE, _OTHER_RATE = 12, 32
_SPARSE_RATE, _SEVERAL_SENTENCES = 2, 8  # read speech has over 3 tokens a second; and seconds
# Copies in a row that count as a loop, for a phrase of 1, 2, and 3 or more words.
_LOOP_COPIES = (5, 3, 2)
_THREE_ALIKE, _DOUBTFUL = re.compile(r"(\d)( ?\1){2}|\b(\w+)( \3\b){2}"), 0.7


def token_limit(seconds: float, language: str, opening_length: int, extra: int = 0) -> int:
    rate = _ENGLISH_RATE if language == "en" else _OTHER_RATE
    return min(_MOST_TOKENS, _CONTEXT - opening_length, 12 + extra + round(rate * seconds))


def is_suspect(best: Hypothesis, text: str, audio: Analysis) -> bool:
    """The guard. Folding is an approximation, and it fails by running on or by stopping early."""
    if not best.finished or repeats_itself(text):
        return True
    # It also tips a doubtful count of equal sounds, as in "six six six".
    if best.confidence < _DOUBTFUL and _THREE_ALIKE.search(" ".join(split_words(text))):
        return True
    count, seconds = len(best.tokens), len(audio.trimmed) / SAMPLE_RATE
    # Little text is more often a command amid noise, but telling the two apart takes time.
    return is_sparse(count, seconds) and is_sparse(count, audio.seconds_of_speech)


def is_sparse(tokens: int, seconds: float) -> bool:
    """Whether a stretch of speech has so little text that the model may have stopped early."""
    return seconds >= _SEVERAL_SENTENCES and tokens < _SPARSE_RATE * seconds


def repeats_itself(text: str) -> bool:
    """Whether a phrase follows itself more often than people tend to say it."""
    words = split_words(text)
    for period in range(1, len(words) // 2 + 1):
        needed = period * (_LOOP_COPIES[min(period, 3) - 1] - 1)
        run = 0
        for word, earlier in zip(words[period:], words, strict=False):
            run = run + 1 if word == earlier else 0
            if run >= needed:
                return True
    return False
