"""The file of confirmed wordings, and the grammar that has them."""

import csv
import sys

import pytest
from grammar_tools import EXAMPLE_GRAMMAR, example

from edge_spec import EdgeSpecError, Grammar, Intent, Wording
from edge_spec.grammar.grammar import network_of
from edge_spec.paraphrases.remembered import with_wordings
from edge_spec.paraphrases.suggesting import suggestions
from edge_spec.paraphrases.table import Table

TIMER = Wording("StartTimer", "Count [10](minutes) minutes, will you", {}, "en")
STOP = Wording("Stop", "silence", {}, "en")


def test_a_row_is_added_once_and_is_a_private_table_of_examples(tmp_path):
    table = Table(file := tmp_path / "said.csv")
    assert not file.exists()
    for each in (TIMER, STOP, TIMER):
        table.add(each)
    assert Table(file).rows() == table.rows() == (TIMER, STOP)
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600
    as_a_source = Grammar(EXAMPLE_GRAMMAR, file)
    assert as_a_source.match("count 7 minutes will you") == Intent("StartTimer", {"minutes": 7})


def test_a_spreadsheets_layout_and_the_users_own_column_are_kept(tmp_path):
    saved = "\ufeffSentence;Note;Intent\r\nhush;mine;Stop".encode()
    (file := tmp_path / "said.csv").write_bytes(saved)
    Table(file).add(STOP)
    assert file.read_bytes() == saved + b"\r\nsilence;;Stop\r\n"


def test_a_failed_write_leaves_the_file_as_it_was(tmp_path, monkeypatch, caplog):
    table = Table(tmp_path / "said.csv")
    table.add(STOP)

    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    table.add(TIMER)
    assert table.rows() == (STOP,) and "No space" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,phone\nAnna,1\n", "no table of examples"),
        (b"intent,sentence\nStop,hush [now\n", "line 2: a square bracket"),
        (b"intent,sentence\nStop,hush, now\n", "line 2: it has more cells"),
        (b"intent,sentence\nStop\n", "line 2: it needs both"),
        (b"intent,sentence,slots\nStop,hush,on\n", "line 2: its slots"),
        (b"intent,sentence\nStop,arr\xeate\n", "not UTF-8"),
    ],
)
def test_a_fault_stops_a_start_but_only_warns_later(tmp_path, caplog, content, cause):
    running = Table(file := tmp_path / "said.csv")
    running.add(STOP)
    assert running.rows()
    file.write_bytes(content)
    with pytest.raises(EdgeSpecError, match=cause):
        Table(file)
    running.add(TIMER)
    assert running.rows() == () and cause in caplog.text and file.read_bytes() == content


@pytest.mark.parametrize("name", ["speech.flac", "nowhere/said.csv"])
def test_a_path_that_cannot_be_a_table_is_refused(tmp_path, name):
    with pytest.raises(EdgeSpecError, match=r"\.csv"):
        Table(tmp_path / name)


def test_speech_does_not_become_a_formula_or_a_mark(tmp_path):
    (first,) = suggestions(network_of(example()), "+I need a [ten] minute (timer).")
    Table(file := tmp_path / "said.csv").add(first.wording)
    (row,) = csv.DictReader(file.read_text().splitlines())
    assert row["sentence"] == "I need a [10](minutes) minute timer"


def test_a_wording_takes_the_templates_values_and_goes_with_its_intent():
    known = with_wordings(example(), [TIMER])
    assert known.match("count ninety minutes will you") == Intent("StartTimer", {"minutes": 90})
    assert known.match("count 400 minutes will you") is None
    assert with_wordings(example().only("Stop"), [TIMER]).intents == ["Stop"]
    unfit = [Wording("StartTimer", "countdown", {}, "en"), Wording("Stop", "countdown", {}, "de")]
    assert with_wordings(example(), unfit).match("countdown") is None


def test_a_wording_keeps_fixed_slots_and_conditions_and_needs_no_skip_word():
    kinds = {"lamp": "light", "torch": "light", "door": "lock"}
    blocks = [
        {"sentences": ["unlock {name}"], "requires_context": {"domain": "lock"}},
        {"sentences": ["turn off {name}"], "requires_context": {"domain": "light"}},
        {"sentences": ["fans off"], "slots": {"domain": "fan"}},
        {"sentences": ["lights off"], "slots": {"domain": "light"}},
    ]
    names = [{"in": name, "context": {"domain": kind}} for name, kind in kinds.items()]
    source = {"intents": {"Off": {"data": blocks}}, "lists": {"name": {"values": names}}}
    rows = [
        Wording("Off", "Please kill [lamp](name)", {}, "en"),
        Wording("Off", "go dark", {"domain": "light"}, "en"),
    ]
    known = with_wordings(Grammar(source | {"skip_words": ["please"]}), rows)
    assert known.match("kill torch") == Intent("Off", {"name": "torch"})
    assert known.match("kill door") is None
    assert known.match("go dark") == Intent("Off", {"domain": "light"})
