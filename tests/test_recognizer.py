"""The public interface, from audio to text."""

import gc
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from engine_tools import CORPUS, TEXTS, clip, recognizer

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.cli.main import main
from edge_spec.pipeline import limits
from edge_spec.text.scoring import units
from edge_spec.whisper import folding


@pytest.mark.parametrize("name", TEXTS)
def test_the_map_saves_passes_and_changes_no_token(name):
    arms = recognizer(letters=False), recognizer(token_map=CORPUS, letters=False)
    plain, drafted = (arm.transcribe(clip(name)) for arm in arms)
    assert units(plain.text) == units(TEXTS[name])
    assert (drafted.tokens, drafted.confidence) == (plain.tokens, plain.confidence)
    assert drafted.stats.passes < plain.stats.passes == len(plain.tokens) + 1
    assert 0 < drafted.stats.accepted <= drafted.stats.drafted
    assert plain.stats.encode_ms + plain.stats.decode_ms < plain.stats.total_ms


@pytest.mark.parametrize("engine", ["native", "ctranslate2", "reference"])
def test_every_engine_detects_the_language_and_agrees(engine):
    result = recognizer(engine=engine, language=None).transcribe(EXAMPLE / "kitchen.flac")
    expected = recognizer().transcribe(clip("kitchen"))
    assert (result.text, result.tokens, result.language) == (
        TEXTS["kitchen"],
        expected.tokens,
        "en",
    )
    assert result.confidence == pytest.approx(expected.confidence, abs=0.06)


@pytest.mark.parametrize("mode", ["exact", "guided", "fast"])
def test_audio_without_speech_gives_no_text_and_a_reason(mode):
    listener, seconds = recognizer(token_map=CORPUS, mode=mode), np.arange(32_000) / 16_000
    noise = np.random.default_rng(0).normal(0, 0.1, len(seconds))
    for sound in (0 * seconds, noise, np.sin(2 * np.pi * 50 * seconds), np.zeros(1)):
        result = listener.transcribe(sound)
        assert (result.text, result.tokens, result.reason) == ("", [], "no_speech")
    assert listener.transcribe(np.zeros(0, np.float32)).reason == "empty_audio"


def test_quiet_speech_in_long_silence_is_found():
    samples = np.pad(clip("kitchen"), 80_000)
    result = recognizer().transcribe(samples * 10 ** (-45 / 20) / np.abs(samples).max())
    (segment,) = result.segments
    assert result.text == TEXTS["kitchen"]
    assert 4.5 < segment.start < segment.end < 8


def test_audio_over_thirty_seconds_loses_nothing():
    names = list(TEXTS)
    result = recognizer().transcribe(np.concatenate([np.pad(clip(n), 20_000) for n in names]))
    assert len(result.segments) == 2
    assert result.segments[0].end <= result.segments[1].start
    assert units(result.text) == units(" ".join(TEXTS[name] for name in names))


def test_the_guard_redoes_a_runaway_on_the_full_window(monkeypatch):
    # With the padding cut off instead of folded, stock Whisper repeats itself.
    with_padding = folding.padding_bias
    monkeypatch.setattr(folding, "padding_bias", lambda own, rows: with_padding(0 * own, rows))
    result = recognizer().transcribe(clip("kitchen"))
    assert (result.text, result.stats.full_window_retries) == (TEXTS["kitchen"], 1)


def test_the_guard_redoes_a_text_that_is_too_short_for_its_speech(monkeypatch):
    kitchen, timer = clip("kitchen"), clip("timer")
    paused = np.concatenate([kitchen, np.zeros(10 * 16000, np.float32), timer])
    assert recognizer().transcribe(paused).stats.full_window_retries == 0

    talk = np.concatenate([kitchen, timer])
    monkeypatch.setattr(limits, "_SEVERAL_SENTENCES", 2)
    assert recognizer().transcribe(talk).stats.full_window_retries == 0
    monkeypatch.setattr(limits, "_SPARSE_RATE", 20)  # as if most of the text were missing
    assert recognizer().transcribe(talk).stats.full_window_retries == 1


def test_an_earlier_result_as_the_draft_takes_one_pass():
    first = recognizer().transcribe(clip("timer"))
    again = recognizer().transcribe(clip("timer"), draft=first.tokens)
    assert (again.tokens, again.stats.passes) == (first.tokens, 1)


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_a_prompt_of_any_length_sets_the_style(engine):
    prompt = "open the window close the door make some tea " * 60
    result = recognizer(engine=engine, language=None).transcribe(clip("kitchen"), prompt=prompt)
    assert result.text == "turn on the kitchen lights"


def test_threads_may_share_a_recognizer():
    shared, names = recognizer(token_map=CORPUS), list(TEXTS) * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda name: shared.transcribe(clip(name)).tokens, names))
    assert together == [shared.transcribe(clip(name)).tokens for name in names]


def test_closing_ends_the_threads():
    gc.collect()
    before = set(threading.enumerate())
    with Recognizer("tiny", threads=2) as closing:
        started = set(threading.enumerate()) - before
    for thread in started:
        thread.join(5)
        assert not thread.is_alive()
    with pytest.raises(EdgeSpecError, match="closed"):
        closing.transcribe(clip("kitchen"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": "guided"}, "Give it a map"),
        ({"mode": "fast", "letters": False}, "Give it a map"),
        ({"mode": "quick"}, "exact, guided, fast"),
        ({"engine": "reference", "token_map": CORPUS}, "verifies no drafts"),
        ({"threads": 0}, "1 or more"),
        ({"threads": "2"}, "whole number"),
        ({"language": "english"}, "Unknown language"),
        ({"kernels": "sse"}, "Choose from"),
        ({"window": [1, 0]}, "from 1 to 32"),
        ({"strength": float("nan")}, "from 0 to 3"),
        ({"token_map": "absent.tokenmap"}, "absent.tokenmap"),
        ({"learn": "learned.txt"}, "Give a map"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(EdgeSpecError, match=message):
        Recognizer("tiny", **settings)


def test_a_bad_file_does_not_stop_the_others(tmp_path, capsys):
    (tmp_path / "bad.wav").write_text("not audio")
    files = [str(tmp_path / "bad.wav"), str(EXAMPLE / "kitchen.flac")]
    assert main(["transcribe", *files, "--model", "tiny", "--map", str(CORPUS), "--json"]) == 1
    bad, good = map(json.loads, capsys.readouterr().out.splitlines())
    assert set(bad) == {"audio", "error"}
    assert (good["audio"], good["text"]) == (files[1], TEXTS["kitchen"])
    assert good["stats"]["accepted"] > 0


def test_download_prints_only_a_folder_that_faster_whisper_loads(capsys):
    from faster_whisper import WhisperModel

    assert main(["download", "tiny"]) == 0
    whisper = WhisperModel(capsys.readouterr().out.removesuffix("\n"), "cpu", compute_type="int8")
    segments, _ = whisper.transcribe(clip("kitchen"), "en", beam_size=1, without_timestamps=True)
    assert next(segments).tokens == recognizer().transcribe(clip("kitchen")).tokens


def test_doctor_passes_and_can_fail(capsys, monkeypatch):
    assert main(["doctor", "--model", "tiny"]) == 0
    assert "passed" in capsys.readouterr().out
    monkeypatch.setattr("edge_spec.whisper.vocabulary.Candidates.best", lambda _: (100, 0.0))
    assert main(["doctor", "--model", "tiny"]) == 1
    assert "self-check failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"llvmlite", "numba", "sounddevice", "ctranslate2"}),
        (
            ["transcribe", str(EXAMPLE / "kitchen.flac"), "--model", "tiny"],
            {"numba", "sounddevice", "ctranslate2", "huggingface_hub"},
        ),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    recognizer()
    command = [sys.executable, "-X", "importtime", "-m", "edge_spec", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "edge_spec.cli.main" in imported
    assert not imported & unwanted
