"""The native encoder against CTranslate2's, and folding against the full window."""

import numpy as np
import pytest
from engine_tools import clip, engine, tokenizer
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.feature_extractor import FeatureExtractor

from edge_spec.audio import filterbank
from edge_spec.checkpoints.models import model_folder
from edge_spec.checkpoints.packing import decoder_arrays, encoder_arrays
from edge_spec.checkpoints.weights import Weights
from edge_spec.kernels import cpu
from edge_spec.kernels.layout import MASKED
from edge_spec.storage import cache_folder
from edge_spec.whisper import folding, padding
from edge_spec.whisper.encoder import Encoder
from edge_spec.whisper.stock import StockWhisper


def difference(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize("length", [400, 16_001, 16_159, 480_000])
def test_the_spectrogram_is_faster_whispers(length):
    samples = np.resize(clip("timer")[8000:], length)
    out = np.zeros((3000, 80), np.float32)
    frames = engine().encoder.spectrogram.compute(samples, out)
    np.testing.assert_allclose(out[:frames], FeatureExtractor()(samples)[:, :-1].T, atol=2e-3)


@pytest.mark.parametrize("bins", [80, 128])
def test_the_filters_ignore_the_frequencies_that_are_left_out(bins):
    whole = FeatureExtractor(feature_size=bins).mel_filters
    np.testing.assert_allclose(
        filterbank.filters_for_squares(bins).sum(1), 2 * whole.sum(1), rtol=1e-5
    )


@pytest.fixture(scope="module")
def stock_rows():
    """CTranslate2's output for a clip, in float32 and in int8."""
    mel = pad_or_trim(FeatureExtractor()(clip("timer"))[:, :-1])
    models = (
        WhisperModel(str(model_folder("tiny")), "cpu", 0, kind) for kind in ("float32", "int8")
    )
    return [np.array(model.encode(mel))[0] for model in models]


@pytest.mark.parametrize("kernels", cpu.supported_paths())
def test_the_full_window_matches_ctranslate2(kernels, stock_rows):
    """Rounding activations to int8 is the whole difference, so CTranslate2's own sets the scale."""
    floats, int8 = stock_rows
    audio = slice(len(clip("timer")) // 320)
    with engine(kernels).working():
        ours = engine(kernels).encode(clip("timer"), fold=False).rows
    assert difference(ours, floats) < 0.15
    theirs = difference(int8[audio], floats[audio])  # from 0.03 to 0.06, by the CPU
    assert difference(ours[audio], floats[audio]) < min(0.06, 2 * theirs)


def test_auto_leaves_long_audio_to_ctranslate2_on_the_portable_path():
    auto = engine("portable", name="auto")
    assert len(auto.encode(clip("timer"), fold=True).rows) < 300
    long = np.resize(clip("timer"), 20 * 16_000)
    stock = StockWhisper(model_folder("tiny"), tokenizer(), 2)
    np.testing.assert_array_equal(
        auto.encode(long, fold=True).rows, np.array(stock.encode(long))[0]
    )


def test_folded_rows_are_close_to_the_full_windows():
    full = engine().encode(clip("music"), fold=False).rows
    folded, _ = engine().encoder.encode(clip("music"), fold=True, merge=False)
    assert len(folded) == len(clip("music")) // 320 + folding.MARGIN
    assert difference(folded, full[: len(folded)]) < 0.15


def test_a_pause_merges_more_than_speech_and_every_row_keeps_its_place():
    samples = np.concatenate([clip("kitchen"), np.zeros(32_000, "f"), clip("timer")])
    merged = engine().encode(samples, fold=True)
    whole, _ = engine().encoder.encode(samples, fold=True, merge=False)
    sizes, start = merged.sizes.repeat(merged.sizes), len(clip("kitchen")) // 320
    assert len(merged.rows) < 0.8 * len(whole) == 0.8 * len(sizes)
    assert sizes[start + 10 : start + 90].mean() > 1.5 * sizes[20 : start - 20].mean()
    rows = merged.audio_rows
    assert difference(rows, whole[: len(rows)]) < 0.75 * difference(rows, whole[3:][: len(rows)])


def test_the_result_depends_on_neither_the_threads_nor_the_last_clip():
    alone = engine(threads=1).encode(clip("kitchen"), fold=True).rows
    with engine().working():
        engine().encode(np.resize(clip("timer"), 480_000), fold=True)
        np.testing.assert_array_equal(engine().encode(clip("kitchen"), fold=True).rows, alone)


@pytest.mark.parametrize("sinks", [0, 9])
def test_encoded_and_stored_keys_always_stand_for_the_whole_window(sinks):
    for audio_rows in range(1501):
        rows = folding.rows_to_encode(audio_rows)
        bias = folding.padding_bias(folding.stretches(sinks), rows)
        assert rows >= audio_rows
        assert rows + np.exp(bias[bias != MASKED]).sum() == pytest.approx(
            1500 + sinks * (rows < 1500)
        )
    assert folding.rows_to_encode(1450) == 1500


@pytest.mark.parametrize("kernels", cpu.supported_paths())
def test_a_models_few_sinks_get_keys_of_their_own(kernels):
    """tiny.en has about ten. large-v3-turbo breaks its texts off if it loses its own.

    Rounding decides which rows they are, and moves a few other rows far. So this counts the sinks
    that the stored keys stand for, and bounds the error of the median row.
    """
    folder, team = model_folder("tiny.en"), engine(kernels).team
    heard = Weights(folder, "encoder", lambda: encoder_arrays(folder))
    said = Weights(folder, "decoder", lambda: decoder_arrays(folder))
    stored, whole = dict(padding.padding_arrays(heard, said, team)), Encoder(heard, None, team)
    sinks = padding._rare_sinks(whole, padding.donor("timer.flac"))
    stands_for = np.exp(folding.padding_bias(stored["stretches"], folding.FIRST_STORED))
    assert 5 <= len(sinks) <= 20
    assert stands_for[np.isin(padding._stored_rows(sinks), sinks)].sum() == len(sinks)

    folded, _ = Encoder(heard, stored, team).encode(clip("music"), fold=True, merge=False)
    full, _ = whole.encode(clip("music"), fold=False, merge=False)
    assert np.median(list(map(difference, folded, full))) < 0.08


def test_each_kernel_path_records_its_own_padding():
    for path in cpu.supported_paths():
        engine(path)
        assert list(cache_folder().glob(f"packed/*-padding-{path}-[0-9]"))
