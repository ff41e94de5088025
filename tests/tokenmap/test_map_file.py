import gc
import json
import os
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from map_tools import COMMANDS, FIXTURES, best_guess, build, drafter_of, tokenizer, tokenmap, write

from edge_spec.drafting import learned
from edge_spec.drafting.map_source import MapSource
from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.container import pack
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import load_tokenizer


@pytest.fixture
def path(tmp_path):
    return build(tmp_path, COMMANDS * 8)


def source_of(path, **settings):
    return MapSource(path, tokenizer(), "tiny", "en", **settings)


def test_a_map_of_format_1_opens_whole_and_can_be_updated(tmp_path):
    path = write(tmp_path / "old.tokenmap", (FIXTURES / "format-1.tokenmap").read_bytes())
    assert tokenmap("verify", path) == 0
    for _ in range(2):
        drafter = drafter_of(path)
        assert best_guess(drafter, " Set the timer for 99") == " minutes and start the oven."
        assert best_guess(drafter, " Order part ZX-81") == " from the warehouse."
        assert best_guess(drafter, " Dim the disco ball") == " in the evening."
        assert drafter.names() == {"name": ["Reading Lamp", "Disco Ball"]}
        assert "what's the weather in Zürich" in drafter.sentences()
        assert tokenmap("update", path, write(tmp_path / "more.txt", "feed the cat")) == 0


def test_any_truncation_or_changed_byte_is_an_error(path):
    whole, chance = path.read_bytes(), random.Random(0)
    for at in [*range(30), len(whole) - 1, *chance.sample(range(len(whole)), 60)]:
        flipped = whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        for damaged in (whole[:at], flipped):
            with pytest.raises(EdgeSpecError, match="damaged|newer"):
                source_of(write(path, damaged))


def test_a_damaged_map_under_another_name_is_not_taken_for_a_corpus(path, tmp_path):
    for damaged in (path.read_bytes()[:3], path.read_bytes()[:999], b"\0" * 99):
        with pytest.raises(EdgeSpecError, match="damaged"):
            source_of(write(tmp_path / "map.bin", damaged))


def test_a_newer_version_gives_both_numbers(path):
    whole = path.read_bytes()
    with pytest.raises(EdgeSpecError, match="version 7.*version 1"):
        TokenMap(write(path, whole[:8] + struct.pack("<I", 7) + whole[12:]))


def test_another_tokenizer_is_refused(path):
    with pytest.raises(EdgeSpecError, match="tokenizer"):
        MapSource(path, load_tokenizer("tiny.en"), "tiny.en", "en")


def test_sections_of_a_later_release_survive_an_update(path, tmp_path):
    whole = path.read_bytes()
    start = 24 + struct.unpack_from("<I", whole, 12)[0]
    header = json.loads(whole[24:start])
    sections = {n: whole[start + s["offset"] :][: s["size"]] for n, s in header["sections"].items()}
    write(path, b"".join(pack(header, {**sections, "later": b"kept"})))
    assert tokenmap("update", path, write(tmp_path / "more.txt", "feed the cat")) == 0
    assert TokenMap(path).sections == {"later": b"kept"}


def test_opening_writes_nothing_beside_the_map_and_needs_no_cache(path, tmp_path, monkeypatch):
    tokenizer()
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(path / "not a folder"))
    before = set(tmp_path.iterdir())
    first, second = source_of(path), source_of(path)
    first.close()
    assert best_guess(second.current(), " So what's the") == " weather in Zürich?"
    assert set(tmp_path.iterdir()) == before


def test_a_replaced_map_is_picked_up_and_a_bad_one_is_not(path, tmp_path, caplog):
    source = source_of(path, memory_budget_mb=0)
    assert source.current() is source.current()
    assert tokenmap("update", path, write(tmp_path / "more.txt", ["feed the cat"] * 9)) == 0
    assert best_guess(source.current(), " Feed") == " the cat."
    write(path, b"overwritten in place")
    assert best_guess(source.current(), " Turn") == " on the kitchen light."
    assert best_guess(source.current(), " Feed") == " the cat."
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_threads_share_a_drafter(path):
    drafter = source_of(path, memory_budget_mb=0.01).current()
    texts = [" Turn", " What's the", " Set the timer for 3"] * 50
    with ThreadPoolExecutor(4) as pool:
        guesses = list(pool.map(lambda text: best_guess(drafter, text), texts))
    assert guesses == [best_guess(drafter, text) for text in texts] and all(guesses)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_reads_the_map(path):
    source = source_of(path, memory_budget_mb=0)
    if not (child := os.fork()):
        try:
            os._exit(best_guess(source.current(), " Turn") != " on the kitchen light.")
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_corpus_is_built_once_and_its_errors_come_through(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path / "cache"))
    corpus, stamps = write(tmp_path / "corpus.txt", COMMANDS * 8), set()
    for _ in range(2):
        assert best_guess(source_of(corpus).current(), " Turn") == " on the kitchen light."
        stamps |= {file.stat().st_mtime_ns for file in tmp_path.glob("cache/maps/*.tokenmap")}
    assert len(stamps) == 1
    with pytest.raises(EdgeSpecError, match="has no sentences"):
        source_of(write(corpus, "\n"))


def test_learning_is_at_once_bounded_and_feeds_update(path, tmp_path, monkeypatch):
    monkeypatch.setattr(learned, "MAX_UTTERANCES", 1)
    file, text = tmp_path / "learned.txt", " Water my garden."
    off, on = source_of(path), source_of(path, learn=file)
    for source in (off, on):
        source.learn(text, tokenizer().encode(text))
    assert best_guess(off.current(), " Water") == ""
    assert best_guess(on.current(), " Water") == " my garden."
    on.learn("Known.", tokenizer().encode(" Turn on the kitchen light."))
    on.learn("Feed a cat.", tokenizer().encode(" Feed a cat."))
    assert best_guess(on.current(), " Water") == ""
    assert file.read_text() == "Water my garden.\nFeed a cat.\n"
    assert tokenmap("update", path, file) == 0
    assert best_guess(off.current(), " Water").startswith(" my garden")


def test_the_lmdb_section_is_copied_once_and_a_damaged_copy_is_replaced(tmp_path, monkeypatch):
    path = build(tmp_path, ["a map that no other test has open"])
    gc.collect()
    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path / "cache"))

    def opened():
        token_map = TokenMap(path)
        rows = dict(token_map.warm)
        token_map.close()
        (copy,) = tmp_path.glob("cache/open-maps/*")
        return rows, copy, copy.stat().st_ino

    rows, copy, _ = first = opened()
    assert opened() == first
    whole = copy.read_bytes()
    copy.write_bytes(whole[:-9] + b"?" * 9)
    assert opened()[0] == rows and copy.read_bytes() == whole
