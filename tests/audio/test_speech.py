"""Splitting, trimming and the search for speech."""

from pathlib import Path

import numpy as np
import pytest

import edge_spec
from edge_spec.audio.analysis import Analysis
from edge_spec.audio.reading import read_samples
from edge_spec.audio.splitting import WINDOW, split_at_pauses
from edge_spec.audio.vad import FRAME, SpeechDetector

RATE = 16000
CLIPS = [read_samples(f) for f in sorted(Path(edge_spec.__file__).parent.glob("example/*.flac"))]
PADDING = RATE // 4  # the silence around each clip's speech


def noise(seconds, level=1.0, seed=0):
    return level * np.random.default_rng(seed).standard_normal(int(seconds * RATE), np.float32)


def has_speech(samples):
    return Analysis(samples).has_speech


def speech_bounds(samples):
    return Analysis(samples).bounds


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def tones(seconds, *pitches):
    time = np.arange(int(seconds * RATE)) / RATE
    return sum(0.3 * np.sin(2 * np.pi * pitch * time) for pitch in pitches).astype(np.float32)


def quiet(samples):
    """Peaks at -45 dBFS, in 16 bits, with a microphone's offset."""
    return np.round(samples / np.abs(samples).max() * 184 + 300) / np.float32(32768)


CLICK = noise(0.01, 0.5) * np.linspace(1, 0, 160, dtype=np.float32)
SIGNALS = {
    "beep": tones(0.2, 1000),
    "square": np.sign(tones(0.15, 880)) * 0.4,
    "chime": tones(0.5, 660, 990) * np.geomspace(1, 0.05, 8000, dtype=np.float32),
    "two beeps": np.concatenate([tones(0.1, 800), silence(0.08), tones(0.1, 1200)]),
    "click": CLICK,
}


@pytest.mark.parametrize("seed", range(8))
def test_pieces_hold_every_sample_once_however_the_blocks_fall(seed):
    random = np.random.default_rng(seed)
    samples = noise(random.uniform(30, 130), seed=seed)
    pieces = list(
        split_at_pauses(np.split(samples, np.sort(random.integers(len(samples), size=40))))
    )
    assert np.array_equal(np.concatenate([piece for _, piece in pieces]), samples)
    assert all(RATE <= len(piece) <= WINDOW for _, piece in pieces)
    assert all(piece[0] == samples[start] for start, piece in pieces)
    assert [start for start, _ in pieces] == [start for start, _ in split_at_pauses([samples])]


def test_up_to_30_seconds_is_one_piece():
    assert [len(piece) for _, piece in split_at_pauses([noise(30)])] == [WINDOW]
    assert list(split_at_pauses([])) == []


def test_the_cut_is_in_the_last_real_pause():
    samples = noise(45)
    for start, end in ((7, 7.6), (13, 13.6), (15, 15.06)):
        samples[int(start * RATE) : int(end * RATE)] *= 0.01
    assert 13.1 < list(split_at_pauses([samples]))[1][0] / RATE < 13.5


@pytest.mark.parametrize("level", [lambda samples: samples, quiet], ids=["usual", "quiet"])
@pytest.mark.parametrize("background", [silence(9), noise(9, 0.003), tones(9, 50, 150) * 0.03])
def test_long_background_is_dropped_and_all_speech_kept(level, background):
    for clip in CLIPS:
        samples = background.copy()
        samples[2 * RATE : 2 * RATE + len(clip)] += clip
        start, end = speech_bounds(level(samples))
        assert abs(start - 2 * RATE) < 0.15 * RATE
        assert -PADDING < end - 2 * RATE - len(clip) < 0.15 * RATE


def test_a_clip_that_is_already_cut_stays_whole():
    assert len(CLIPS) == 8
    for samples in (*CLIPS, noise(3), silence(3), silence(0.001), silence(0)):
        assert speech_bounds(samples) == (0, len(samples))


def test_soft_first_and_last_sounds_are_kept():
    hiss = np.diff(noise(0.5, 0.002))  # far under the hum, as a long "f" or "s" may be
    speech = np.concatenate(
        [hiss, CLIPS[0][PADDING:-PADDING], silence(0.6), CLIPS[1][PADDING:12000] * 0.05]
    )
    samples = np.pad(speech, 2 * RATE)
    start, end = speech_bounds(samples + tones(9, 50)[: len(samples)] * 0.03)
    assert RATE < start < 2 * RATE and len(samples) - 2 * RATE < end < len(samples) - RATE


@pytest.mark.parametrize("name", SIGNALS)
def test_a_leading_signal_is_cut_off(name):
    lead = np.concatenate([silence(0.1), SIGNALS[name]])
    for clip in CLIPS:
        samples = np.concatenate([lead, clip])
        samples += noise(9, 0.001)[: len(samples)]
        for heard in (samples, quiet(samples)):
            assert len(lead) <= speech_bounds(heard)[0] < len(lead) + PADDING // 2


def test_a_short_first_word_is_not_taken_for_a_signal():
    for clip in CLIPS:
        for start in range(PADDING, len(clip) - 2 * PADDING, 1600):
            word = clip[start : start + 2400]
            if word[800:1600].std() > clip.std() / 2:  # a syllable, not the edge of a pause
                assert speech_bounds(np.concatenate([word, silence(0.2), clip]))[0] == 0


def test_speech_is_found_however_quiet_noisy_or_late():
    for clip in CLIPS:
        assert has_speech(clip) and has_speech(quiet(clip))
        assert has_speech(clip + noise(9, clip.std() / 2)[: len(clip)])
        assert has_speech(np.concatenate([tones(1, 1000), silence(3), clip * 0.003]))


def test_other_sounds_are_not_speech():
    hum = tones(3, 60, 120, 180, 300)
    rumble = np.cumsum(noise(3))
    signals = [np.pad(signal, RATE) for signal in (*SIGNALS.values(), tones(0.4, 150), hum)]
    for samples in (
        hum,
        noise(3),
        rumble - rumble.mean(),
        np.tile(np.pad(CLICK, 2000), 9),
        *signals,
    ):
        assert not has_speech(samples) and not has_speech(quiet(samples))
    assert not any(map(has_speech, (silence(0), silence(0.01), silence(3), silence(3) + 0.25)))


def test_the_detector_gives_the_same_probabilities_however_it_is_fed():
    detector, clip = SpeechDetector(), CLIPS[0]
    whole = detector.feed(clip)
    assert len(whole) == len(clip) // FRAME and whole[:5].max() < 0.2 and np.median(whole) > 0.9
    detector.reset()
    blocks = np.split(clip, np.sort(np.random.default_rng(0).integers(len(clip), size=90)))
    np.testing.assert_allclose(np.concatenate([detector.feed(b) for b in blocks]), whole, atol=1e-4)
