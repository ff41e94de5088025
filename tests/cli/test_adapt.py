"""`edge-spec adapt`, on synthetic speech that is made hard to understand."""

import json

import numpy as np
import pytest
from grammar_tools import document, grammar
from live_support import SYNTHETIC, audio, wav

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.cli.main import main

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
    assert adapt(tmp_path, TEXTS) == 0 and "Before:" in capsys.readouterr().out
    grammar, file = tmp_path / "grammar.yaml", tmp_path / "a.voice"
    plain, adapted = (Recognizer("tiny", grammar=grammar, voice=each) for each in (None, file))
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
    plain, adapted = (Recognizer("tiny", grammar=own, voice=each) for each in (None, file))
    before, after = (
        model.transcribe(take("bruno", 9)).alternatives[0] for model in (plain, adapted)
    )
    assert after.text == TEXTS["bruno"] and after.probability > max(before.probability, 0.9)
