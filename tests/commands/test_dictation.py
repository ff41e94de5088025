"""Dictated notes: in text, in files, through a listener and in the inspection example."""

import json
import random
import subprocess
import sys

import pytest
from engine_tools import engine, recognizer, tokenizer
from grammar_tools import grammar
from live_support import EXAMPLES, audio

from edge_spec import Commands, Dictation, Listener
from edge_spec.commands.changes import Worded
from edge_spec.commands.forms import AnyForm
from edge_spec.commands.phonetic import PhoneticKey
from edge_spec.commands.scoring import Scorer
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.tree import Tree
from edge_spec.text.spoken import speech

NOTES = grammar(
    {"Note": "note {text} [end note]", "Lights": "turn on the kitchen lights"},
    text={"dictation": True},
)
CLOSED = grammar({"Note": "note {text} end note"}, text={"dictation": True})
SENTENCES = "timer", "countdown", "temperature", "blinds", "music", "alarm"
LONG = ["note", *(part for name in SENTENCES * 3 for part in (0.4, name))]


def finals(given, *parts):
    listener = Listener(recognizer(), partials=False)
    listener.grammar = given
    samples = audio(*parts)
    return list(listener.listen(samples[at : at + 1600] for at in range(0, len(samples), 1600)))


@pytest.mark.parametrize("seed", range(10))
def test_a_text_of_any_length_is_kept_as_it_is_written(seed):
    chance = random.Random(seed)
    words = "Oil, 4.2 (left) leaks. Why? A-7 and turn on the kitchen lights x".split()
    note = f"The {' '.join(chance.choices(words, k=chance.choice([3, 40, 70, 2000])))} seal."
    for given, text in (NOTES, f"Note, {note}"), (CLOSED, f"Note: {note} End note."):
        assert given.match(text).slots == {"text": note}
    assert not CLOSED.match(f"Note, {note}") and not NOTES.match(f"Do not note, {note}")


def test_a_function_takes_a_dictation():
    commands = Commands()

    @commands.on("note {text} [end note]")
    def note(text: Dictation):
        return text

    result = recognizer().transcribe(audio("note"), grammar=commands.grammar)
    assert commands.run(result).lower() == "the cover of the pump is broken."
    assert result.dictating and result.stats.encodes == 1


def test_a_command_inside_a_note_is_not_run():
    (heard,) = finals(NOTES, "note", 1.5, "kitchen", 3)
    assert (
        heard.transcript.intent.name == "Note"
        and "kitchen" in heard.transcript.intent.slots["text"]
    )


def test_a_long_pause_ends_a_note():
    names = [each.transcript.intent.name for each in finals(NOTES, "note", 3, "kitchen", 1)]
    assert names == ["Note", "Lights"]


def test_a_note_without_the_closing_words_that_it_needs_is_rejected():
    result = recognizer().transcribe(audio("note"), grammar=CLOSED)
    assert (result.verdict, result.verdict_reason) == ("reject", "unfinished_dictation")


def test_no_word_of_a_long_note_is_lost_or_doubled():
    (heard,) = finals(NOTES, *LONG, 3)
    assert heard.end - heard.start > 45
    for result in heard.transcript, recognizer().transcribe(audio(*LONG), grammar=NOTES):
        text = result.intent.slots["text"].lower()
        counts = [text.count(word) for word in ("pump", "how much", "living", "close", "tomorrow")]
        assert counts == [1, 3, 3, 3, 3]


def test_the_inspection_example():
    folder = EXAMPLES / "inspection"
    command = [sys.executable, folder / "inspection.py", folder / "synthetic.flac"]
    *said, last = subprocess.check_output(command, text=True).splitlines()
    record = json.loads(last)
    assert "I heard: the pressure is 4.2 bar. Is that right?" in said
    assert "seal next week" in record.pop("notes")[0]
    assert record == {"asset": "P247", "pressure": 4.3, "temperature": 65, "guard": "loose"}


def test_many_candidates_for_a_long_text_fit_in_one_pass():
    options = SearchOptions(tokenizer().opening("en", "transcribe"), tokenizer().end, 224)
    tree = Tree(engine().open(engine().encode(audio("note"), True)), options)
    phonetic = PhoneticKey(tokenizer().decode, speech("en"))
    tokens = tokenizer().encode(" so" + " on and" * 70)
    whole = Worded.of(Hypothesis(tokens, [0.0] * (len(tokens) + 1), True), phonetic)
    scorer = Scorer(AnyForm(tree, phonetic), whole, range(len(whole.keys)), phonetic)
    texts = [([[token], *scorer.own[1:]], 0.0) for token in range(300, 310)]
    assert 0 < len(scorer.scored(texts, 1e9)) < len(texts)
