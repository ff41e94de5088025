"""Base's early head, which can accept a command before the encoder's last layers."""

import engine_tools
import numpy as np
import pytest
from engine_tools import TEXTS, engine
from grammar_tools import example, grammar
from live_support import audio

from edge_spec import EdgeSpecError, Recognizer
from edge_spec.drafting.letters import HEADS
from edge_spec.whisper.encoder import Encoder


def base(**settings):
    return engine_tools.base(grammar=example(), **settings)


def test_a_clear_command_is_accepted_without_the_last_layers(monkeypatch):
    whole = base(gate=False).transcribe(audio("kitchen"))
    monkeypatch.setattr(Encoder, "finish", None)
    early = base().transcribe(audio("kitchen"))
    assert early.intent == whole.intent == example().match(TEXTS["kitchen"])
    assert (early.stats.early_exits, early.stats.ended_by) == (1, "ctc_gate")
    assert (whole.stats.early_exits, whole.stats.encodes) == (0, 1)


def test_the_end_of_a_turn_is_judged_there_too():
    longer = grammar("turn on the kitchen lights [and the fan]")
    heard = base().transcribe(audio("kitchen"), grammar=longer)
    assert heard.stats.early_exits and heard.can_go_on and 0 < heard.chance_of_more < 0.5


@pytest.mark.parametrize("names", [("do-not", "kitchen"), ("kitchen", "cancel"), ("denied",)])
def test_the_encoder_goes_on_from_there_for_anything_else(names):
    heard, ungated = (own.transcribe(audio(*names)) for own in (base(), base(gate=False)))
    assert (heard.intent, heard.stats.early_exits, heard.stats.encodes) == (None, 0, 1)
    assert (heard.tokens, heard.alternatives) == (ungated.tokens, ungated.alternatives)


def test_a_look_at_the_early_rows_changes_nothing():
    seen = []
    looked = engine().encode(audio("door"), True, seen.append)
    assert np.array_equal(looked.rows, engine().encode(audio("door"), True).rows)
    stopped = engine().encode(audio("door"), True, lambda _: True)
    assert np.array_equal(stopped.rows, seen[0].rows)
    assert stopped.audio_rows.shape == looked.audio_rows.shape
    assert not np.allclose(stopped.audio_rows, looked.audio_rows, atol=0.5)


def test_an_encoder_that_cannot_stop_early_still_has_the_last_head():
    heard = base(engine="ctranslate2").transcribe(audio("kitchen"))
    assert heard.intent == example().match(TEXTS["kitchen"]) and not heard.stats.early_exits


def test_it_cannot_be_given_as_the_only_head():
    with pytest.raises(EdgeSpecError, match="early head"):
        Recognizer("base", letters=HEADS / "base.early.letters")
