"""No command destroys a user's file, and what is private is for its owner alone."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from live_support import EXAMPLE, TIMER, TINY

from edge_spec import Recognizer
from edge_spec.cli.main import main as edge_spec
from edge_spec.storage import cache_folder
from tokenmap_builder.cli import main as tokenmap

MAP = min((Path(__file__).parent / "fixtures").rglob("*.tokenmap"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    shutil.copy(EXAMPLE / "timer.flac", "clips/a.flac")
    shutil.copy(MAP, "other.tokenmap")
    Path("clips/a.txt").write_text("my label")
    Path("corpus.txt").write_text("set a timer\n")
    Path("clips.json").write_text(json.dumps({"audio": "clips/a.flac", "text": "x"}))
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("program", "line", "cause"),
    [
        (tokenmap, "train-ctc clips --map corpus.txt -o other.tokenmap", "exists already"),
        (tokenmap, "train-ctc clips --map corpus.txt -o clips/a.txt --overwrite", "inputs"),
        (tokenmap, "build corpus.txt -o clips.json", "exists already"),
        (tokenmap, "build corpus.txt -o clips/../corpus.txt --overwrite", "inputs"),
        (edge_spec, "adapt clips --grammar corpus.txt -o other.tokenmap", "exists already"),
        (edge_spec, "adapt clips --grammar corpus.txt -o clips/a.txt --overwrite", "inputs"),
        (edge_spec, "bench clips.json -o clips --overwrite", "inputs"),
        (edge_spec, "transcribe clips/a.flac --output-dir clips", "exists already"),
        (edge_spec, "transcribe corpus.wav --map corpus.txt --output-dir . --overwrite", "inputs"),
    ],
)
def test_a_users_file_is_never_replaced(files, capsys, program, line, cause):
    before = files()
    assert program([*line.split(), "--model", "tiny"]) == 1
    assert cause in capsys.readouterr().err and files() == before


def test_a_file_is_replaced_on_request_and_a_map_by_its_next_build():
    assert (
        edge_spec(["transcribe", *TINY, "clips/a.flac", "--output-dir=clips", "--overwrite"]) == 0
    )
    assert Path("clips/a.txt").read_text().strip() == TIMER
    assert tokenmap(["build", "corpus.txt", "-o", "other.tokenmap", "--model", "tiny"]) == 0
    assert Path("other.tokenmap").read_bytes() != MAP.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="the user's own folder guards them there")
def test_learned_text_and_the_maps_of_corpora_are_for_the_owner_alone():
    Recognizer("tiny", "corpus.txt", learn="learned.txt").close()
    private = Path("learned.txt"), cache_folder() / "maps"
    assert [path.stat().st_mode & 0o777 for path in private] == [0o600, 0o700]
