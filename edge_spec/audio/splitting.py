"""Long audio as pieces that fit Whisper's window."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from edge_spec.audio.loudness import STEP, decibels, smoothed, step_powers
from edge_spec.audio.resampling import SAMPLE_RATE

WINDOW = 30 * SAMPLE_RATE
# Pieces of about a sentence: attention costs the square of the length, and without timestamps
# Whisper tends to skip words in a full window.
_EARLIEST_CUT, _LATEST_CUT = 5 * SAMPLE_RATE, 16 * SAMPLE_RATE
_PAUSE_STEPS = 40  # longer than the closure of a stop consonant
_GAP_STEPS = 8
_DECIBELS_FOR_LATEST = 6.0  # how much louder the last possible cut may be than the first


def split_at_pauses(blocks: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """Yield (first sample's index, piece). Every sample is in one piece of at most 30 s."""
    start, held, count = 0, [], 0
    for block in blocks:
        held.append(block)
        count += len(block)
        while count > WINDOW:
            samples = _joined(held)
            cut = _best_cut(samples[:_LATEST_CUT], _EARLIEST_CUT)
            yield start, samples[:cut]
            start, held, count = start + cut, [samples[cut:]], count - cut
    if count:
        yield start, _joined(held)


def middle_pause(samples: np.ndarray) -> int:
    """Where to cut a piece of several seconds in two."""
    return _best_cut(samples[: 2 * len(samples) // 3], len(samples) // 4)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _best_cut(samples: np.ndarray, earliest: int) -> int:
    """The middle of a long, quiet and late pause."""
    powers = step_powers(samples[earliest:])
    # All that is 40 dB under the average is equally silent, so the latest such pause wins.
    powers = powers + powers.mean() * 1e-4
    # The short average keeps the cut between words when no pause is as long as the long one.
    levels = decibels(np.sqrt(smoothed(powers, _PAUSE_STEPS) * smoothed(powers, _GAP_STEPS)))
    cost = levels - np.linspace(0, _DECIBELS_FOR_LATEST, len(levels))
    return earliest + int(cost[: -_PAUSE_STEPS // 2].argmin()) * STEP


def split_clips(
    blocks: Iterable[np.ndarray], times: Sequence[float]
) -> Iterator[tuple[int, np.ndarray]]:
    """`split_at_pauses` for parts: start, end, start… in seconds. The last may have no end."""
    edges = [round(min(time, 1e9) * SAMPLE_RATE) for time in times]

    def parts() -> Iterator[tuple[int, np.ndarray]]:
        """Each with the number of edges that come before it."""
        position = 0
        for block in blocks:
            while len(block):
                passed = bisect(edges, position)
                if passed == len(edges) and passed % 2 == 0:
                    return
                length = edges[passed] - position if passed < len(edges) else len(block)
                part, block = block[:length], block[length:]
                yield passed, part
                position += len(part)

    for passed, clip in groupby(parts(), itemgetter(0)):
        for start, samples in split_at_pauses(map(itemgetter(1), clip)) if passed % 2 else ():
            yield edges[passed - 1] + start, samples
