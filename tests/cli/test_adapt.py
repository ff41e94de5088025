"""`edge-spec adapt`, on synthetic speech that is made hard to understand."""

import json
import re

import numpy as np
import pytest
from grammar_tools import document, grammar
from live_support import SYNTHETIC, audio, wav

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.checkpoints.models import model_folder
from edge_spec.cli.main import main
from edge_spec.commands.voice import Likeness, read_voice, write_voice
from edge_spec.drafting.ctc_file import encoder_signature

# The grammar's words are not quite those that are said, as if the speaker had an accent.
TEXTS = {"bruno": "hey brando", "cancel": "lever mine", "yes": "guess", "no-value": "said a diner"}


def take(name, seed):
    samples = audio(0.05 * seed, name)
    return samples + np.random.default_rng(seed).normal(0, 0.004, len(samples)).astype("f")


def adapt(folder, texts):
    rows = []
    for name, text in texts.items():
        for seed in range(4):
            (folder / f"{name}{seed}.wav").write_bytes(wav(take(name, seed)))
            rows.append(json.dumps({"audio": f"{name}{seed}.wav", "text": text}))
    (folder / "clips.jsonl").write_text("\n".join(rows))
    (folder / "grammar.yaml").write_text(json.dumps(document({t: t for t in texts.values()})))
    files = [folder / "clips.jsonl", "--grammar", folder / "grammar.yaml", "-o", folder / "a.voice"]
    return main(["adapt", *map(str, files), "--model", "tiny"])


def test_a_voice_helps_with_its_own_commands_and_invents_none(tmp_path, capsys):
    assert adapt(tmp_path, TEXTS) == 0 and "Near misses" in capsys.readouterr().out
    grammar, file = tmp_path / "grammar.yaml", tmp_path / "a.voice"
    plain, adapted = (
        Recognizer("tiny", grammar=grammar, voice=v, caution=0.7) for v in (None, file)
    )
    before, after = (
        [text for name, text in TEXTS.items() if model.transcribe(take(name, 9)).text == text]
        for model in (plain, adapted)
    )
    assert set(before) < set(after)
    assert not any(adapted.transcribe(audio(name)).intent for name in ("timer", "number", "music"))

    with pytest.raises(EdgeSpecError, match="another model"):
        Recognizer("tiny.en", voice=file)
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    with pytest.raises(EdgeSpecError, match="damaged"):
        Recognizer("tiny", voice=file)


def test_nothing_is_written_if_it_is_no_better(tmp_path):
    clear = {"kitchen": "turn on the kitchen lights", "music": "stop the music in the bedroom"}
    assert adapt(tmp_path, clear | {"blinds": "close the blinds in the bedroom"}) == 1
    assert not (tmp_path / "a.voice").exists()


def test_a_voice_of_format_1_opens_and_helps():
    own, file = (
        grammar({text: text for text in TEXTS.values()}),
        SYNTHETIC.parent / "format-1.voice",
    )
    plain, adapted = (Recognizer("tiny", grammar=own, voice=v, caution=0.7) for v in (None, file))
    before, after = (
        model.transcribe(take("bruno", 9)).alternatives[0] for model in (plain, adapted)
    )
    assert after.text == TEXTS["bruno"] and after.probability > max(2 * before.probability, 0.7)
    assert adapted.transcribe(take("bruno", 9)).intent is None  # the free text has "Bruno"


def test_a_voice_of_format_2_knows_how_its_commands_are_misheard():
    voice = read_voice(SYNTHETIC.parent / "format-2.voice", model_folder("tiny"))
    likeness, meaning = Likeness(voice, np.zeros(len(voice.texts))), str.upper
    assert len(voice.heard) == len(voice.texts) == len(voice.prints) == 16
    assert likeness.is_usual("never mind", "LEVER MINE", meaning)
    assert not likeness.is_usual("never mind", "GUESS", meaning)
    assert not likeness.is_usual("clever mind", "LEVER MINE", meaning)


@pytest.mark.parametrize("heard", [(), ["Never mind.", "Lever mine.", "", ""]])
def test_a_voice_never_overrules_the_free_text(tmp_path, heard):
    """At its worst: the recordings of a command are the very sound of other words."""
    voice = read_voice(SYNTHETIC.parent / "format-2.voice", model_folder("tiny"))
    voice = voice.without(set(TEXTS.values()) - {"lever mine"})._replace(worth=30.0, heard=heard)
    write_voice(voice, encoder_signature(model_folder("tiny")), tmp_path / "a.voice")
    model = Recognizer("tiny", grammar=grammar("lever mine"), voice=tmp_path / "a.voice")
    result = model.transcribe(take("cancel", 1))
    assert result.alternatives[0].probability > 0.99 and result.verdict == "confirm"


def test_adapt_refuses_a_voice_that_accepts_more_near_misses(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Likeness, "is_usual", lambda *_: True)
    monkeypatch.setattr(Likeness, "log_odds", lambda *_: 30.0)
    assert adapt(tmp_path, TEXTS) == 1 and not (tmp_path / "a.voice").exists()
    assert int(re.findall(r"Near misses accepted: (\d+)", capsys.readouterr().out)[1]) > 0
