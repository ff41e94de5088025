"""The manifest of --keep-doubtful on a disk that fills up."""

import json

import numpy as np
import pytest
from engine_tools import clip, recognizer
from grammar_tools import EXAMPLE_GRAMMAR

from edge_spec import EdgeSpecError
from edge_spec.benchmark.clips import find_clips
from edge_spec.stream.doubtful import MANIFEST, Doubtful


@pytest.fixture(scope="module")
def asked():
    return recognizer(grammar=EXAMPLE_GRAMMAR, caution=1).transcribe(clip("timer"))


@pytest.mark.parametrize("samples", [10, 16_000], ids=["in the row", "in the recording"])
def test_a_write_that_fails_leaves_nothing_behind(tmp_path, asked, samples, caplog):
    resource = pytest.importorskip("resource")
    keeper, sound = Doubtful(tmp_path), np.zeros(samples, np.float32)
    keeper.keep(sound, asked)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[tmp_path / MANIFEST]) + 50, limits[1]))
    try:
        keeper.keep(sound, asked)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert "No more recordings" in caplog.text
    keeper.keep(sound, asked)
    assert len(find_clips(tmp_path / MANIFEST)) == 2


def test_a_manifest_that_is_torn_anywhere_gives_its_whole_rows(tmp_path, asked, caplog):
    keeper, manifest = Doubtful(tmp_path), tmp_path / MANIFEST
    keeper.keep(np.zeros(10, np.float32), asked)
    row = json.loads(manifest.read_bytes()) | {"text": "Küche 厨房"}
    line = json.dumps(row, ensure_ascii=False).encode() + b"\n"
    for end in range(1, len(line)):
        for rest in b"", line, b"\r\n" + line:
            manifest.write_bytes(line + line[:end] + rest)
            count = 1 + bool(rest) + (end == len(line) - 1)
            assert [each.row for each in find_clips(manifest)] == [row] * count, end
    assert "line 2, has a row that was cut off" in caplog.text

    manifest.write_bytes(line[:60])
    keeper.keep(np.zeros(10, np.float32), asked)
    assert json.loads(manifest.read_bytes().splitlines()[1])["guess"] == row["guess"]

    manifest.write_bytes(line + line.replace(b'"K', b"K"))
    with pytest.raises(EdgeSpecError, match="line 2 is not JSON"):
        find_clips(manifest)
    manifest.write_bytes(line.replace("ü".encode(), "ü".encode("cp1252")))
    with pytest.raises(EdgeSpecError, match="not UTF-8"):
        find_clips(manifest)
