"""Where the speech starts and ends, so that silence costs no encoder time.

Every threshold is relative to the clip's own levels. Where there is doubt, the sound is kept.
"""

from collections.abc import Callable

import numpy as np

from edge_spec.audio.loudness import STEP, Loudness, decibels, smoothed, step_powers
from edge_spec.audio.resampling import SAMPLE_RATE

# Lengths in steps of 10 ms.
_MARGIN = 25  # kept on each side of the speech
_WORTH_CUTTING = 25  # less than this beyond the margin is left alone
_SMOOTHING = 5
_CLICK, _GAP_AFTER_CLICK = 3, 20  # a longer gap than any consonant has inside a word
_GAP_AFTER_BEEP, _SHORTEST_BEEP, _LONGEST_BEEP = 4, 4, 150
_SHORTEST_WORD, _STEADIEST_VOWEL = 10, 25
_ATTACK = 2  # half steps. A gate opens this fast, where a word that is whole mostly does not
_MOST_SIGNALS = 6

_WORD_DECIBELS = 30  # from its vowel down to its softest consonant
_SILENT_DECIBELS = 70  # under a word. No room is that quiet
_TONE_BINS, _TONE_SHARE = 12, 0.9
_LOWEST_TONE_HZ = 350  # a voice has its fundamental below this


MayBeSpeech = Callable[[np.ndarray], bool]  # asked about a short sound before it is dropped


def speech_bounds(loudness: Loudness, may_be_speech: MayBeSpeech) -> tuple[int, int]:
    """The start and end, in samples, of all but long background and a leading beep or click."""
    samples, powers = loudness.samples, loudness.steps
    if len(powers) < _SHORTEST_WORD:
        return 0, len(samples)
    skipped = _leading_signals(samples, powers, may_be_speech)
    count = len(powers) - skipped
    sounds = _sounds(powers[skipped:])
    start, end = _worth_keeping(sounds, count)
    if (start, end) != (0, count):
        sounds += _sounds(loudness.slope(skipped))
        start, end = _worth_keeping(sounds, count)
    return (skipped + start) * STEP, (skipped + end) * STEP if end < count else len(samples)


def margins(samples: np.ndarray) -> tuple[int, int]:
    """The silence to put around a word that was cut out closely. Whisper mishears it otherwise."""
    if not STEP <= len(samples) < SAMPLE_RATE:
        return 0, 0
    levels = decibels(step_powers(samples))
    first, last = np.flatnonzero(levels >= levels.max() - _WORD_DECIBELS)[[0, -1]].tolist()
    return max(_MARGIN - first, 0) * STEP, max(_MARGIN - (len(levels) - 1 - last), 0) * STEP


def onset(samples: np.ndarray, is_start: bool = True) -> float:
    """How abruptly the speech begins, at the recording's start or out of digital silence, which is
    what a gated microphone sends: 0 if it does not, and 1 if it is at once as the loudest word."""
    levels = decibels(step_powers(samples))
    if len(levels) < _SHORTEST_WORD:
        return 0.0
    loud = _background_and_loud(levels)[1]
    silence = loud - _SILENT_DECIBELS
    # A recording that is cut closely has no pause, so only its quietest moment shows the room.
    background = smoothed(levels[levels >= silence], _SMOOTHING).min()
    floor = max(background + 6, loud - _WORD_DECIBELS)
    fine = decibels(step_powers(samples[: (np.argmax(levels > floor) + 2) * STEP], STEP // 2))
    first = int(np.argmax(fine > floor))
    before = fine[max(first - _ATTACK, 0) : first]
    is_abrupt = (is_start and first < _ATTACK) or (before < silence).any()
    rise = float(fine[first : first + _ATTACK].max() - floor) / max(loud - floor, 6)
    return min(max(rise, 0.0), 1.0) if is_abrupt else 0.0


def _worth_keeping(sounds: list[tuple[int, int]], count: int) -> tuple[int, int]:
    start = min((first for first, _ in sounds), default=0) - _MARGIN
    end = max((last for _, last in sounds), default=count) + _MARGIN
    return start if start >= _WORTH_CUTTING else 0, end if count - end >= _WORTH_CUTTING else count


def _sounds(powers: np.ndarray) -> list[tuple[int, int]]:
    """The stretches that rise above the background and could be part of a word."""
    levels = decibels(smoothed(powers, _SMOOTHING))
    background, loud = _background_and_loud(levels)
    # A sound must reach `clear` once, and then counts for as long as it is `audible`.
    audible = max(background + 3, loud - 55)
    clear = max(background + max(4, 0.2 * (loud - background)), loud - 45)
    sounds = []
    for start, end in runs(levels > audible):
        peak = levels[start:end].max()
        brief = np.count_nonzero(levels[start:end] > peak - 10) < _SHORTEST_WORD + _SMOOTHING
        # A faint tick is no word. If it is a word's last "t", the margin keeps it.
        if peak > (max(clear, loud - 30) if brief else clear):
            sounds.append((start, end))
    return sounds


def _background_and_loud(levels: np.ndarray) -> tuple[float, float]:
    """The level of the quietest tenth, and that of the loudest word; a bang is too short."""
    ordered = np.sort(levels)
    return float(ordered[len(levels) // 10]), float(ordered[-min(_SHORTEST_WORD, len(levels))])


def runs(mask: np.ndarray, shortest_gap: int = 1) -> list[tuple[int, int]]:
    """The start and end of each stretch of True, with shorter gaps closed."""
    places = np.flatnonzero(mask)
    if not len(places):
        return []
    breaks = np.flatnonzero(np.diff(places) > shortest_gap)
    starts, ends = [places[0], *places[breaks + 1]], [*places[breaks], places[-1]]
    return [(int(start), int(end) + 1) for start, end in zip(starts, ends, strict=True)]


def _leading_signals(samples: np.ndarray, powers: np.ndarray, may_be_speech: MayBeSpeech) -> int:
    """How many steps to skip for the beeps and clicks that come before everything else."""
    levels = decibels(powers)
    background, loud = _background_and_loud(levels)
    sounds = runs(levels > max(background + 10, loud - 40), _GAP_AFTER_BEEP)
    last_word = max((start for start, end in sounds if end - start >= _SHORTEST_WORD), default=0)
    skipped = 0
    for (start, end), (following, _) in zip(sounds[:_MOST_SIGNALS], sounds[1:], strict=False):
        if following > last_word:
            break
        sound = samples[start * STEP : end * STEP]
        beep = _is_even(levels[start:end]) and _is_tone(sound)
        if not beep and (following - end < _GAP_AFTER_CLICK or not _is_click(powers[start:end])):
            break
        if beep or levels[start:end].max() > loud - 20:  # a faint tick does no harm
            if not (beep and end - start > _STEADIEST_VOWEL) and may_be_speech(sound):
                break
            skipped = end + 1
    return skipped


def _is_click(powers: np.ndarray) -> bool:
    return bool(np.convolve(powers, np.ones(_CLICK)).max() > 0.9 * powers.sum())


def _is_even(levels: np.ndarray) -> bool:
    """Whether a sound lasts as a beep does, and holds its level or fades evenly."""
    if not _SHORTEST_BEEP <= len(levels) <= _LONGEST_BEEP:
        return False
    bends = np.abs(levels[2:] - 2 * levels[1:-1] + levels[:-2])
    return 2 * int((bends < 1).sum()) >= len(bends)


def _is_tone(sound: np.ndarray) -> bool:
    """Whether a few fixed frequencies hold the sound's power. A voice wavers, which smears them."""
    length = min(len(sound), 4096)
    middle = sound[(len(sound) - length) // 2 :][:length]
    spectrum = np.abs(np.fft.rfft((middle - middle.mean()) * np.hanning(length))) ** 2
    total = spectrum.sum()
    low = spectrum[: length * _LOWEST_TONE_HZ // SAMPLE_RATE].sum()
    tones = np.partition(spectrum, -_TONE_BINS)[-_TONE_BINS:].sum()
    return bool(tones > _TONE_SHARE * total and low < 0.01 * total)
