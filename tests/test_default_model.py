"""Real Whisper base with every default, as a new user runs it. The other tests use tiny."""

from engine_tools import TEXTS, clip
from grammar_tools import example, grammar

from edge_spec import Recognizer
from edge_spec.text.scoring import count_errors


def test_base_transcribes_accepts_a_command_and_refuses_its_opposite():
    with Recognizer() as base:
        for name in "kitchen", "timer", "door":
            assert count_errors(TEXTS[name], base.transcribe(clip(name)).text).count == 0
        heard = base.transcribe(clip("timer"), grammar=example())
        assert (heard.verdict, heard.intent) == ("accept", example().match(TEXTS["timer"]))
        opposite = grammar("turn off the kitchen lights")
        assert base.transcribe(clip("kitchen"), grammar=opposite).intent is None
