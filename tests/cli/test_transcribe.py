"""`edge-spec transcribe` on long recordings, and its output formats."""

import json
import subprocess
import sys
from dataclasses import replace

import av
import pytest
from live_support import EXAMPLE, KITCHEN, SENTENCES, TIMER, TINY, audio, wav

from edge_spec import Recognizer
from edge_spec.cli.main import main
from edge_spec.pipeline.pipeline import Pipeline

CLIP = str(EXAMPLE / "timer.flac")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "day.one.wav"
    path.write_bytes(wav(audio("kitchen", 65, "timer")))
    return str(path)


def test_segments_have_times_and_a_terminal_gets_a_bar(recording, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["transcribe", *TINY, "--json", recording]) == 0
    output = capsys.readouterr()
    result = json.loads(output.out)
    assert result["text"] == f"{KITCHEN} {TIMER}"
    assert 66 < result["segments"][1]["start"] < 68 and "day.one.wav:   0%" in output.err


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles(recording, tmp_path, kind):
    arguments = ["--format", kind, "--output-dir", str(tmp_path), "missing.wav", recording]
    assert main(["transcribe", *TINY, *arguments]) == 1
    assert [path.name for path in tmp_path.iterdir()] == [f"day.one.{kind}"]
    with av.open(str(tmp_path / f"day.one.{kind}")) as container:
        cues = [(cue.pts, bytes(cue).decode()) for cue in container.demux() if cue.size]
    assert [text for _, text in cues] == [KITCHEN, TIMER] and 66_000 < cues[1][0] < 68_000


def test_a_piece_whose_text_stops_early_is_heard_in_halves(monkeypatch):
    recognize = Pipeline.recognize

    def stopping(self, samples, request, offset):
        """Does on any piece of over 12 s what Whisper does on a few."""
        result = recognize(self, samples, request, offset)
        cut = result._replace(transcript=replace(result.transcript, text="", tokens=[]))
        return cut if len(samples) > 12 * 16000 else result

    monkeypatch.setattr(Pipeline, "recognize", stopping)
    with Recognizer("tiny", language="en") as recognizer:
        result = recognizer.transcribe(audio("kitchen", 8, "timer", 25))
    assert [segment.text for segment in result.segments] == [KITCHEN, TIMER]


def test_subtitle_limits_are_flags(capsys):
    limits = ["--max-line-width", "20", "--max-line-count", "1"]
    assert main(["transcribe", *TINY, "--format", "srt", *limits, str(EXAMPLE / "door.flac")]) == 0
    lines = [cue.split("\n", 2)[2] for cue in capsys.readouterr().out.strip().split("\n\n")]
    assert max(map(len, lines)) <= 20 and " ".join(lines).startswith("Lock the front door and")


def test_a_bad_file_in_a_batch_spoils_no_other(tmp_path, capsys):
    (tmp_path / "bad.wav").write_text("not audio")
    files = [CLIP, str(tmp_path / "bad.wav"), str(EXAMPLE / "kitchen.flac")]
    assert main(["transcribe", *TINY, "--batch-size", "4", *files]) == 1
    assert capsys.readouterr().out.splitlines() == [TIMER, "", KITCHEN]


def test_intents_follow_the_text(capsys):
    main(["transcribe", *TINY, "--grammar", SENTENCES, CLIP, str(EXAMPLE / "music.flac")])
    timer, other = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert json.loads(timer[2]) == {"name": "StartTimer", "slots": {"minutes": 10}}
    assert (timer[1], other[1]) == ("accept", "reject")


def test_outputs_that_would_collide_are_refused(tmp_path, capsys):
    assert main(["transcribe", "--format", "srt", "a.wav", "b.wav"]) == 1
    assert main(["transcribe", "--output-dir", str(tmp_path), "x/a.wav", "y/a.mp3"]) == 1
    assert capsys.readouterr().err.count("--output-dir") == 2


def test_the_plain_path_imports_none_of_the_extras():
    code = "import sys; from edge_spec.cli.main import main; main(); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code, "transcribe", *TINY, CLIP])
    unwanted = {"hassil", "sounddevice", "aiohttp", "wyoming", "faster_whisper", "edge_spec.stream"}
    assert "edge_spec.recognizer" in output.decode() and not unwanted & set(output.decode().split())
