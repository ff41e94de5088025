"""No command destroys a user's file, and what is private is for its owner alone."""

import gc
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from live_support import EXAMPLE, TIMER, TINY

from edge_spec import Recognizer
from edge_spec.cli.main import main as edge_spec
from edge_spec.storage import cache_folder, replacing
from edge_spec.tokenmap.token_map import TokenMap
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


@pytest.mark.skipif(sys.platform == "win32", reason="a file has its folder's permissions there")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o400])
@pytest.mark.parametrize(
    ("program", "line", "name"),
    [
        (tokenmap, "update other.tokenmap corpus.txt", "other.tokenmap"),
        (tokenmap, "build corpus.txt -o clips.json --overwrite --model tiny", "clips.json"),
        (
            edge_spec,
            "transcribe clips/a.flac --output-dir clips --overwrite --model tiny",
            "clips/a.txt",
        ),
    ],
)
def test_a_replaced_file_keeps_its_mode_and_is_never_wider(monkeypatch, program, line, name, mode):
    def fsync(descriptor):
        seen.append(os.fstat(descriptor))

    (file := Path(name)).chmod(mode)
    seen, before = [], file.read_bytes()
    monkeypatch.setattr(os, "fsync", fsync)  # by then all is written
    assert program(line.split()) == 0
    assert file.read_bytes() != before and file.stat().st_mode & 0o777 == mode
    assert [each.st_mode & 0o777 for each in seen if each.st_ino == file.stat().st_ino][-1] == 0o600


@pytest.mark.skipif(sys.platform == "win32", reason="a file has its folder's permissions there")
def test_a_group_that_cannot_be_kept_gives_its_rights_to_no_other(monkeypatch):
    def replaced():
        with replacing(file) as partial:
            partial.write_text("new")
        return file.stat().st_gid, file.stat().st_mode & 0o777

    own = (file := Path("corpus.txt")).stat().st_gid
    others = {*os.getgroups(), *[12345] * (os.geteuid() == 0)} - {own}
    if not others:
        pytest.skip("this user is in one group only")
    os.chown(file, -1, other := min(others))
    file.chmod(0o640)
    assert replaced() == (other, 0o640)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    assert replaced() == (own, 0o600)


@pytest.mark.skipif(sys.platform == "win32", reason="the user's own folder guards it there")
def test_the_caches_copy_of_a_map_is_for_the_owner_alone(tmp_path, monkeypatch):
    Path("corpus.txt").write_text("words that no other test has in a map\n")
    assert tokenmap(["build", "corpus.txt", "-o", "own.tokenmap", "--model", "tiny"]) == 0
    gc.collect()  # an open copy would be shared
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path / "cache"))
    assert list(TokenMap(Path("own.tokenmap")).warm)
    assert [each.stat().st_mode & 0o777 for each in tmp_path.rglob("*.mdb")] == [0o600]
