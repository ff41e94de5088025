"""Is anyone speaking? The detector's opinion, checked against what a voice sounds like."""

import numpy as np

from edge_spec.audio.loudness import Loudness, decibels, smoothed
from edge_spec.audio.vad import FRAME, SpeechDetector, at_usual_level

_FIRST_LOOK_FRAMES, _CHUNK_FRAMES = 8, 32
# Silero alone puts hum and clatter (up to 0.8) above a mumbled word (0.5). So it must be sure for
# a while, or else the frames must also be voiced and rise and fall as a syllable does.
_SURE, _SURE_FRAMES = 0.85, 5
_POSSIBLE = 0.3
_VOICED_EVIDENCE = 1.0  # a sum of probabilities: two frames of a quick "go", or three of a mumble
_SHORTEST_WORD = 3  # frames
_SYLLABLE_FRAMES, _SYLLABLE_DECIBELS = 12, 5.0
_STEADY_DECIBELS = 0.3
_PERIODIC = 0.65
_PITCH_LAGS = slice(40, 230)  # 400 down to 70 Hz
_VOICE_BINS = slice(5, 96)  # 80 to 1,500 Hz
_TAPER = np.hanning(FRAME).astype(np.float32)
_TAPER_OVERLAP = np.correlate(_TAPER, _TAPER, "full")[FRAME - 1 :] / (_TAPER @ _TAPER)


def has_speech(loudness: Loudness) -> bool:
    """Whether there is speech anywhere in a stretch, at any level. Stops at the first evidence."""
    samples, powers = loudness.samples, loudness.frames
    if len(powers) < _SHORTEST_WORD or not powers.any():
        return False
    levels = decibels(powers)
    frames = samples[: len(levels) * FRAME].reshape(-1, FRAME)
    swells = _swells(levels)

    # Averaging decibels favours a sustained sound over a bang.
    likeliest = int(smoothed(levels, _FIRST_LOOK_FRAMES).argmax())
    start = max(likeliest - _FIRST_LOOK_FRAMES // 2, 0)
    look = slice(start, start + _FIRST_LOOK_FRAMES)
    return _finds_speech(frames[look], swells[look]) or _finds_speech(frames, swells)


def is_voiced(loudness: Loudness) -> bool:
    """A quick look, without the detector: are the loudest syllables of a longer sound vowels?"""
    levels = decibels(loudness.frames)
    if len(levels) < _CHUNK_FRAMES:
        return False
    swelling = np.flatnonzero(_swells(levels))
    if len(swelling) < 2 * _FIRST_LOOK_FRAMES:
        return False
    loudest = swelling[levels[swelling].argsort()[-_FIRST_LOOK_FRAMES:]]
    frames = loudness.samples[: len(levels) * FRAME].reshape(-1, FRAME)[loudest]
    return int((_periodicity(frames) > _PERIODIC).sum()) >= _FIRST_LOOK_FRAMES // 2


def swells(loudness: Loudness) -> bool:
    """Whether anything rises over the background for as long as a word does."""
    levels = decibels(loudness.frames)
    if len(levels) < _SHORTEST_WORD:
        return False
    is_over = levels > np.sort(levels)[len(levels) // 10] + _SYLLABLE_DECIBELS
    return int((_swells(levels) & is_over).sum()) >= _SHORTEST_WORD


def spoken_frames(samples: np.ndarray) -> np.ndarray:
    """Which frames may be speech. This reads all of the sound, at about 2 ms for each second."""
    return SpeechDetector().feed(samples) > _POSSIBLE


def has_voice(loudness: Loudness) -> bool:
    """The stricter half of `has_speech`, for a sound that has been given silence around it.

    The detector needs some lead-in to hear a word. But then it is sure of any sudden sound.
    """
    levels = decibels(loudness.frames)
    frames = loudness.samples[: len(levels) * FRAME].reshape(-1, FRAME)
    return _finds_speech(frames, _swells(levels), sure_frames=len(frames) + 1)


def _finds_speech(frames: np.ndarray, swells: np.ndarray, sure_frames: int = _SURE_FRAMES) -> bool:
    detector = SpeechDetector()
    sure, voiced = 0, 0.0
    for start in range(0, len(frames), _CHUNK_FRAMES):
        # Each chunk has its own gain, so that a loud noise elsewhere does not hide quiet speech.
        chunk = at_usual_level(frames[start : start + _CHUNK_FRAMES])
        probabilities = detector.feed(chunk.reshape(-1))
        sure += int((probabilities > _SURE).sum())
        if sure >= sure_frames:
            return True
        possible = (probabilities > _POSSIBLE) & swells[start : start + _CHUNK_FRAMES]
        voiced += float(probabilities[possible] @ (_periodicity(chunk[possible]) > _PERIODIC))
        if voiced > _VOICED_EVIDENCE:
            return True
    return False


def _swells(levels: np.ndarray) -> np.ndarray:
    """Which frames are clearly louder than some frame shortly before, and some shortly after."""
    # A word may begin with the first sample or end with the last, so silence lies beyond them.
    padded = np.pad(levels, _SYLLABLE_FRAMES, constant_values=-np.inf)
    around = padded[np.arange(len(levels))[:, None] + np.arange(2 * _SYLLABLE_FRAMES + 1)]
    before, after = around[:, :_SYLLABLE_FRAMES], around[:, _SYLLABLE_FRAMES + 1 :]
    raised = levels > np.maximum(before.min(axis=1), after.min(axis=1)) + _SYLLABLE_DECIBELS
    # A buzzer also starts and stops, but holds its level in between.
    change = np.minimum(np.abs(levels - before[:, -1]), np.abs(levels - after[:, 0]))
    return raised & (change > _STEADY_DECIBELS)


def _periodicity(frames: np.ndarray) -> np.ndarray:
    """Each frame's best correlation with itself one pitch period later: about 1 for a vowel."""
    spectra = np.fft.rfft(frames * _TAPER, 2 * FRAME)
    powers = np.zeros(spectra.shape, np.float32)
    powers[:, _VOICE_BINS] = np.abs(spectra[:, _VOICE_BINS]) ** 2
    correlations = np.fft.irfft(powers)
    best = (correlations[:, _PITCH_LAGS] / _TAPER_OVERLAP[_PITCH_LAGS]).max(axis=1)
    return best / (correlations[:, 0] + 1e-20)
