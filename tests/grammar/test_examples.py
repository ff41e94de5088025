"""A grammar from a table of examples, and `edge-spec check`."""

import json

import pytest
from grammar_tools import document, numbers

from edge_spec import EdgeSpecError, Grammar, Intent
from edge_spec.cli.main import main
from edge_spec.grammar.sources import merged_document

ROWS = [
    ["intent", "sentence"],
    ["Order", "Can I get a [large](size) [latte](drink)?"],
    ["Order", "I want a [mocha](drink) with [crème](milk:cream)"],
    ["Order", 'Brew a [small](size) [flat white]{"entity": "drink", "value": "flat"}, please'],
    ["Timer", "wait [5](minutes) minutes (or so)"],
    ["Stop", "No; stop."],
]


def saved(tmp_path, rows=ROWS, delimiter=",", end="\n", encoding="utf-8"):
    lines = (delimiter.join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)
    (file := tmp_path / "examples.csv").write_bytes(end.join(lines).encode(encoding))
    return file


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("can I get a large latte", Intent("Order", {"size": "large", "drink": "latte"})),
        ("brew a large flat white please", Intent("Order", {"size": "large", "drink": "flat"})),
        ("I want a latte with creme", Intent("Order", {"drink": "latte", "milk": "cream"})),
        ("wait five minutes or so", Intent("Timer", {"minutes": 5})),
        ("no stop", Intent("Stop", {})),
        ("I want a large", None),
        ("wait a latte", None),
    ],
)
def test_a_value_works_in_every_sentence_with_its_slot(tmp_path, text, intent):
    assert Grammar(saved(tmp_path)).match(text) == intent


@pytest.mark.parametrize(
    "form",
    [
        {"rows": [["Our commands", ""], [], *ROWS[:3], ["", ""], [], *ROWS[3:]]},
        {"rows": [[" Sentence ", "note", "INTENT"], *([b, "x", a] for a, b in ROWS[1:])]},
        {"delimiter": ";"},
        {"delimiter": "\t", "end": "\r"},
        {"encoding": "utf-8-sig", "end": "\r\n"},
    ],
)
def test_a_table_as_people_save_it_gives_the_same_grammar(tmp_path, form):
    clean = merged_document([saved(tmp_path)], None)
    assert merged_document([saved(tmp_path, **form)], None) == clean


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"rows": ROWS[1:]}, "no header"),
        ({"rows": ROWS[:1]}, "no examples"),
        ({"rows": [*ROWS, ["", "go"]]}, "line 7.*both an intent"),
        ({"rows": [*ROWS, ["Go", "go", "now"]]}, "line 7.*more cells"),
        ({"rows": [*ROWS, ["Go", "go [left] (way)"]]}, "line 7.*marks no slot"),
        ({"rows": [*ROWS, ["Go", "[a](x) to [b](x)"]]}, "line 7.*repeated"),
        ({"rows": [*ROWS, ["Go", "go [a](x y)"]]}, "line 7.*not one word"),
        ({"rows": [*ROWS, ["order", "go"]]}, "line 7.*Spell them alike"),
        ({"encoding": "cp1252"}, "Save it as CSV UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, form, cause):
    with pytest.raises(EdgeSpecError, match=cause):
        Grammar(saved(tmp_path, **form))


def test_check_writes_the_same_grammar_as_yaml_and_replaces_nothing(tmp_path):
    table, written = (
        saved(tmp_path, [*ROWS, ["Go", "go [no](x) [007](y)"]]),
        tmp_path / "examples.yaml",
    )
    assert main(["check", str(table), "--write"]) == 0
    assert merged_document([written], None) == merged_document([table], None)
    written.write_text("# edited")
    assert main(["check", str(table), "--write"]) != 0 and written.read_text() == "# edited"


def checked(tmp_path, capsys, *arguments, **lists):
    (file := tmp_path / "grammar.yaml").write_text(json.dumps(document(*arguments, **lists)))
    status = main(["check", str(file), "--json", "--strict"])
    return status, json.loads(capsys.readouterr().out)


def test_check_puts_the_closest_pairs_first(tmp_path, capsys):
    sentences = {"Lock": "lock the door", "Unlock": "unlock the door", "Go": "go"}
    sentences |= {"Valve": "open valve {v}", "Wait": "wait {n} minutes"}
    status, report = checked(tmp_path, capsys, sentences, v=["a", "eight", "x"], n=numbers(10, 50))
    top = {frozenset(each["words"]): each for each in report["confusable"][:6]}
    assert status == 1 and {frozenset(["15", "50"]), frozenset(["a", "eight"])} <= top.keys()
    lock = top[frozenset(["lock", "unlock"])]
    assert sorted(lock["texts"]) == ["lock the door", "unlock the door"] and lock["opposite"]
    assert sum(each["opposite"] for each in top.values()) == 1
    assert report["short"] == {"Go": "go"} and report["samples"].keys() == sentences.keys()


def test_words_that_sound_alike_are_no_warning_if_they_mean_the_same(tmp_path, capsys):
    sentences = {"Light": "switch the {room} (light|lights)", "Heat": "more heat in the {room}"}
    status, report = checked(tmp_path, capsys, sentences, room=["kitchen", "garage"])
    assert (status, report["confusable"]) == (0, [])
