"""A stretch's text as segments and words, with their times in the stretch."""

import codecs
import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.drafting.pieces import Pieces
from edge_spec.pipeline.limits import is_sparse
from edge_spec.results import Segment, Word
from edge_spec.search.hypothesis import Hypothesis
from edge_spec.text.words import UNSPACED_LANGUAGES
from edge_spec.whisper.folding import ROWS_PER_SECOND
from edge_spec.whisper.tokenizer import Tokenizer

_OPENING_MARKS = frozenset("\"'“¿¡([{-«「『")
_USUAL_WORD, _LONGEST_WORD = 0.6, 1.5  # seconds; more than this may include a pause
_DETECTOR_LAG, _MARGIN = 0.03, 0.25  # seconds


def segments_of(best: Hypothesis, tokenizer: Tokenizer, audio: Analysis) -> list[Segment]:
    """One for each pair of timestamps. Without any, one for the whole text."""
    # Guidance may respell a text, and then only the mean is known.
    scored = len(best.log_probs) == len(best.tokens) + best.finished
    log_probs = best.log_probs if scored else [math.log(best.confidence)] * len(best.tokens)
    (start, end), text, segments = _extent(audio, len(best.tokens)), list[int](), []
    for index, token in enumerate([*best.tokens, tokenizer.end]):
        if token < tokenizer.end:
            text.append(token)
            continue
        time = end if token == tokenizer.end else (token - tokenizer.first_time) / ROWS_PER_SECOND
        if words := tokenizer.decode(text).strip():
            times = audio.seconds_at(start), audio.seconds_at(max(time, start))
            own = log_probs[index - len(text) : index]
            segments.append(Segment(*times, words, text, best.confidence, log_probs=own))
        start, text = time, []
    return segments


def _extent(audio: Analysis, tokens: int) -> tuple[float, float]:
    """A few words in a long stretch lie amid noise, which loudness alone cannot trim."""
    seconds = len(audio.trimmed) / SAMPLE_RATE
    if is_sparse(tokens, seconds):
        runs = [run for run in audio.speech_runs if run[1] - run[0] > _MARGIN]
        if runs:
            return runs[0][0] - _MARGIN, runs[-1][1] + _MARGIN
    return 0.0, seconds


class _Unit(NamedTuple):
    text: str
    first: int  # token
    stop: int


def with_words(
    segments: Sequence[Segment],
    times: Sequence[float],
    pieces: Pieces,
    language: str,
    audio: Analysis,
) -> list[Segment]:
    """`times` has each token's start in the encoded audio, and the last one's end."""
    timed, offset = [], 0
    for segment in segments:
        words, follows_pause = [], True
        for text, first, stop in word_units(segment.tokens, pieces, language in UNSPACED_LANGUAGES):
            start, end = times[offset + first], times[offset + stop]
            if end - start > (
                _USUAL_WORD * bool(offset + first) if follows_pause else _LONGEST_WORD
            ):
                start, end = _without_pause(audio, start, end)
            chance = fmean(map(math.exp, segment.log_probs[first:stop]))
            words.append(Word(audio.seconds_at(start), audio.seconds_at(end), text, chance))
            follows_pause = not text[-1].isalnum()
        offset += len(segment.tokens)
        timed.append(replace(segment, start=words[0].start, end=words[-1].end, words=words))
    return timed


def _without_pause(audio: Analysis, start: float, end: float) -> tuple[float, float]:
    """Time warping gives every moment to some token, also the silence before a sentence."""
    near = audio.speech_between(max(start, end - 2 * _LONGEST_WORD), end + _USUAL_WORD)
    if not (runs := [run for run in near if run[0] < end]):
        return max(start, end - _MARGIN), end
    onset, offset = max(runs, key=lambda run: run[1] - run[0])
    onset = max(start, onset - _DETECTOR_LAG)
    return onset, min(offset, end) if end - onset > _LONGEST_WORD else end


def word_units(tokens: Sequence[int], pieces: Pieces, unspaced: bool) -> list[_Unit]:
    """A word takes the text of the punctuation around it, but not its tokens' time."""
    words, opening = list[_Unit](), ""
    units = list(_units(tokens, pieces, unspaced))
    for unit in units:
        bare = unit.text.strip()
        opens = bare in _OPENING_MARKS and (unit.text != bare or bare not in "\"'-")
        if unit is not units[-1] and (opens or not bare or (opening and _is_marks(bare))):
            opening += unit.text
        elif words and _is_marks(bare):
            words[-1], opening = words[-1]._replace(text=words[-1].text + opening + unit.text), ""
        else:
            words.append(unit._replace(text=opening + unit.text))
            opening = ""
    return words


def _units(tokens: Sequence[int], pieces: Pieces, unspaced: bool) -> Iterator[_Unit]:
    """A space or a mark begins a new unit. Without spaces, each whole token does."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    unit, text, first = None, "", 0
    for stop, token in enumerate(tokens, 1):
        text += decoder.decode(pieces[token], final=stop == len(tokens))
        if decoder.getstate()[0] or not text:
            continue
        if unit and not (unspaced or text[0].isspace() or _is_marks(text)):
            unit = _Unit(unit.text + text, unit.first, stop)
        else:
            yield from filter(None, [unit])
            unit = _Unit(text, first, stop)
        text, first = "", stop
    yield from filter(None, [unit])


def _is_marks(text: str) -> bool:
    return all(unicodedata.category(character)[0] in "PZ" for character in text)
