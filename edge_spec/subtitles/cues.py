"""Words into subtitle cues that keep their limits and break where a reader would."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from edge_spec.options import SubtitleOptions
from edge_spec.results import Segment
from edge_spec.text.words import UNSPACED_CHARACTER

_SENTENCE_ENDS, _CLAUSE_ENDS, _CLOSING = ".!?…。！？؟।", ",;:—–，、；：،", "\"'”’»)]」』）"
_PAUSE, _SILENCE = 0.5, 1.5  # seconds: as good as a full stop, and never inside a cue
_SHORTEST, _READABLE = 0.01, 1.0  # seconds
# What a break costs, beside 1 for each cue.
_AT_CLAUSE, _AT_WORD, _IN_WORD, _MISSED_END = 0.5, 2.0, 10.0, 0.8


class Cue(NamedTuple):
    start: float
    end: float
    lines: list[str]


class _Piece(NamedTuple):
    start: float
    end: float
    text: str  # with no space in it
    spaced: bool  # whether one comes before it


def cues(segments: Iterable[Segment], limits: SubtitleOptions) -> list[Cue]:
    pieces = [piece for segment in segments for piece in _pieces(segment, limits)]
    costs = [0.0, *map(_break_cost, pieces, pieces[1:]), 0.0]
    groups, made, free_from = _grouped(pieces, costs, limits), [], 0.0
    for first, stop in groups:
        start = max(pieces[first].start, free_from)
        following = pieces[stop].start if stop < len(pieces) else math.inf
        end = min(max(pieces[stop - 1].end, start + _READABLE), following)
        free_from = min(max(end, start + _SHORTEST), start + limits.max_cue_seconds)
        made.append(Cue(start, free_from, _lines(pieces[first:stop], costs[first:stop], limits)))
    return made


def _pieces(segment: Segment, limits: SubtitleOptions) -> Iterator[_Piece]:
    """Without word times, a segment's time is shared out by its characters."""
    timed = [(word.start, word.end, word.word) for word in segment.words or ()]
    spaced = not UNSPACED_CHARACTER.match(segment.text)
    for start, end, text in timed or [(segment.start, segment.end, segment.text)]:
        spaced, text = spaced or text[:1].isspace(), text.lstrip()
        step, position = (end - start) / max(len(text), 1), 0
        for word in text.split():
            found = text.index(word, position)
            spaced, position = spaced or found > position, found + len(word)
            unspaced = not timed and UNSPACED_CHARACTER.search(word)
            for part in _parts(
                word, 1 if unspaced else limits.max_line_width, limits.max_line_width
            ):
                yield _Piece(start + step * found, start + step * (found + len(part)), part, spaced)
                found, spaced = found + len(part), False
        spaced = spaced or position < len(text)


def _parts(word: str, usual: int, widest: int) -> Iterator[str]:
    """Only a word that no line can hold is cut. A mark stays with the letter before it."""
    part = ""
    for character in word:
        clings = unicodedata.category(character)[0] in "MP"
        if len(part) >= (widest if clings else usual):
            yield part
            part = ""
        part += character
    yield part


def _break_cost(before: _Piece, after: _Piece) -> float:
    mark = before.text.rstrip(_CLOSING)[-1:] or " "
    unspaced = UNSPACED_CHARACTER.search(before.text[-1] + after.text[0]) or mark in "，！？；："
    if not (after.spaced or unspaced):
        return _IN_WORD
    if mark in _SENTENCE_ENDS or after.start - before.end >= _PAUSE:
        return 0.0
    return _AT_CLAUSE if mark in _CLAUSE_ENDS else _AT_WORD


def _grouped(
    pieces: Sequence[_Piece], costs: Sequence[float], limits: SubtitleOptions
) -> list[tuple[int, int]]:
    """The cheapest cut, by dynamic programming. costs[i] is that of a break before piece i."""
    best = [(0.0, 0), *[(math.inf, 0)] * len(pieces)]  # up to each piece: the cost and the last cut
    room = limits.max_line_width * limits.max_line_count
    for first, opening in enumerate(pieces):
        lines, width, length, missed = 1, len(opening.text), len(opening.text), 0
        for stop in range(first + 1, len(pieces) + 1):
            # The square keeps neighbouring cues about equally long.
            cost = 1 + costs[stop] + _MISSED_END * missed + (length / room) ** 2
            best[stop] = min(best[stop], (best[first][0] + cost, first))
            if stop == len(pieces):
                break
            piece, missed = pieces[stop], missed + (not costs[stop])
            width, length = width + piece.spaced + len(piece.text), length + 1 + len(piece.text)
            if width > limits.max_line_width:
                lines, width = lines + 1, len(piece.text)
            too_long = piece.end - opening.start > limits.max_cue_seconds
            if (
                lines > limits.max_line_count
                or too_long
                or piece.start - pieces[stop - 1].end > _SILENCE
            ):
                break
    groups, stop = [], len(pieces)
    while stop:
        groups.append((best[stop][1], stop))
        stop = best[stop][1]
    return groups[::-1]


def _lines(pieces: Sequence[_Piece], costs: Sequence[float], limits: SubtitleOptions) -> list[str]:
    """As few as can be. Among those, even ones that break at a mark."""
    best: list[tuple[int, float, list[str]]] = [(0, 0.0, [])]
    for stop in range(1, len(pieces) + 1):
        ways, line = [], ""
        for first in range(stop - 1, -1, -1):
            gap = " " if line and pieces[first + 1].spaced else ""
            if len(line := pieces[first].text + gap + line) > limits.max_line_width:
                break
            count, cost, lines = best[first]
            cost += costs[first] / 10 + (len(line) / limits.max_line_width) ** 2
            ways.append((count + 1, cost, [*lines, line]))
        best.append(min(ways))
    return best[-1][2]
