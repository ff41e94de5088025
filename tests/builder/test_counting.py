import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from map_tools import COMMANDS, best_guess, build, drafter_of, tokenizer, tokenmap, write

from edge_spec.drafting.pieces import Pieces
from edge_spec.tokenmap.reading import Place
from edge_spec.tokenmap.rows import MASKS, entries
from edge_spec.tokenmap.token_map import TokenMap
from tokenmap_builder import build as building
from tokenmap_builder import counting, ngrams

WORDS = "the red door open close light of it in what's anti-clockwise 7 twenty five 50% well, 電気"


def random_lines(count, words=WORDS):
    chance = random.Random(1)
    return [" ".join(chance.choices(words.split(), k=chance.randint(1, 9))) for _ in range(count)]


def stored(path, lines):
    """For each n-gram of these sentences as the drafter reads them: its count, and the map's."""
    token_map, pieces, counts = TokenMap(path), Pieces(tokenizer()), Counter()
    for line in lines:
        place = Place()
        for token in tokenizer().encode(line):
            context = token_map.reader.context(place)
            counts.update({(context & mask, token) for mask in MASKS})
            place = token_map.reader.step(place, pieces[token])
    return [
        (count, dict(entries(token_map.row(context) or b"")).get(token, 0))
        for (context, token), count in counts.items()
    ]


def test_counts_match_a_plain_count_within_the_quantization(tmp_path):
    lines = [f" Go {line}." for line in random_lines(500, "the red door open it in of")]
    assert all(
        abs(kept / count - 1) < 0.045 for count, kept in stored(build(tmp_path, lines), lines)
    )


def test_the_builder_and_the_drafter_read_text_alike(tmp_path):
    lines = [f" Go {line} now." for line in random_lines(500)]
    names = write(
        tmp_path / "n.yaml", "lists: {a: {values: [red door, red door light, the light]}}"
    )
    assert all(kept for _, kept in stored(build(tmp_path, lines, names), lines))


def test_batches_and_spilling_do_not_change_the_map(tmp_path, monkeypatch):
    whole = build(tmp_path, random_lines(2000)).read_bytes()
    monkeypatch.setattr(counting, "IN_MEMORY", 500)
    monkeypatch.setattr(building, "_BATCH_CHARACTERS", 5000)
    monkeypatch.setattr(ngrams, "_MOST_UNITS", 50)
    assert build(tmp_path, random_lines(2000)).read_bytes() == whole


def test_numbers_stay_slots_in_a_huge_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr(ngrams, "_MANY_UNITS", -1)
    monkeypatch.setattr(building, "_ROWS_PER_MIN_COUNT", 0.5)
    monkeypatch.setattr(building, "_BATCH_CHARACTERS", 200)
    path = build(tmp_path, [f"close order {n} right now" for n in range(5000, 5100)])
    assert best_guess(drafter_of(path), " Close order 77") == " right now."


def test_tiers_follow_the_thresholds(tmp_path):
    lines = ["go north"] * 101 + ["look east"] * 5 + ["run west"] * 4
    path = build(tmp_path, lines, "--min-count=5")
    token_map = TokenMap(path)
    north, east, west = (tokenizer().encode(f" {word}")[0] for word in ("north", "east", "west"))
    go, look = (token_map.reader.context(Place(chunk=word)) for word in (b" go", b" look"))
    assert entries(token_map.hot.get(go))[0][0] == north
    assert token_map.hot.get(look) is None and entries(token_map.row(look))[0][0] == east
    assert all(west not in dict(entries(row)) for _, row in token_map.warm)


def test_the_size_cap_drops_the_least_useful_first(tmp_path):
    lines = random_lines(6000) + COMMANDS * 30
    assert build(tmp_path, lines).stat().st_size > 300_000
    path = build(tmp_path, lines, "--max-size=0.15")
    assert 100_000 < path.stat().st_size <= 150_000 and tokenmap("verify", path) == 0
    assert best_guess(drafter_of(path), " Turn") == " on the kitchen light."


def test_an_update_with_small_counts_equals_a_rebuild(tmp_path):
    path = build(tmp_path, ["go north"], name="first.txt")
    assert tokenmap("update", path, write(tmp_path / "more.txt", ["go south"])) == 0
    assert path.read_bytes() == build(tmp_path, ["go north", "go south"]).read_bytes()


@pytest.mark.parametrize("command", ["build", "update"])
def test_a_kill_while_writing_leaves_the_old_map_whole(tmp_path, command):
    path = build(tmp_path, COMMANDS)
    old, big = path.read_bytes(), write(tmp_path / "big.txt", random_lines(20_000))
    arguments = [big, "-o", path, "--model=tiny"] if command == "build" else [path, big]
    with subprocess.Popen([sys.executable, "-m", "tokenmap_builder", command, *arguments]) as child:
        while child.poll() is None and not any(tmp_path.glob(".*.partial")):
            time.sleep(0.001)
        child.kill()
    assert path.read_bytes() == old or TokenMap(path).header["sentences"] >= 20_000
    assert tokenmap("update", path, write(tmp_path / "more.txt", "feed the cat")) == 0


def test_many_small_additions_are_not_counted_over_and_over(tmp_path):
    looks = []

    class Watched(counting.Counts):
        @property
        def tokens(self):
            looks.append(1)
            return self[1]

    with ExitStack() as files:
        spill = counting._Spill(tmp_path, files)
        for _ in range(500):
            spill.add(Watched(*counting.EMPTY))
    assert len(looks) <= 1000
