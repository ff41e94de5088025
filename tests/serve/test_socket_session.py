"""What one client of the listening socket shares with the server, and what it does not."""

from dataclasses import replace

import pytest
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR, document
from live_support import audio, pcm

from edge_spec import Heard
from edge_spec.serve.grammars import Grammars
from edge_spec.serve.service import Limits, Policy, Service
from edge_spec.serve.socket_messages import Answering, ChangeGrammar, Settings
from edge_spec.serve.socket_session import Session
from edge_spec.stream.heard_json import json_line


def session_of(grammars, **settings):
    policy = Policy(grammars, learns=True)
    service = Service(recognizer(**settings), "tiny", Limits(2**20, 30, 30, 8), policy)
    return Session(service, Settings(16000, None, [], False))


def said(session, name):
    return [heard.transcript for heard in session.feed(pcm(audio(name, 2.5)))]


def test_nothing_is_learned_from_a_client_with_lists_of_its_own(monkeypatch):
    monkeypatch.setattr(recognizer(), "learn", (learned := []).append)
    session = session_of(Grammars([EXAMPLE_GRAMMAR], "en"))
    shared = said(session, "timer")
    session.change_grammar(ChangeGrammar(lists={"room": ["kitchen"]}))
    assert said(session, "kitchen")[0].intent and learned == shared != []


def test_an_open_socket_follows_the_homes_names_and_stays_narrowed(tmp_path):
    sentences = {"Light": "turn on the {area} lights", "Timer": "set a timer for 10 minutes"}
    (tmp_path / "a.yaml").write_text(str(document(sentences, area=["porch"])))
    session = session_of(grammars := Grammars([str(tmp_path / "a.yaml")], "en"))
    session.change_grammar(ChangeGrammar(only=["Light"]))
    grammars.names = {"area": ["kitchen"]}
    assert said(session, "kitchen")[0].intent and not said(session, "timer")[0].intent


def test_a_yes_answers_the_doubtful_one_of_two_commands():
    session = session_of(Grammars([EXAMPLE_GRAMMAR], "en"), caution=1)
    first, second = said(session, "two")
    session.await_reply(Answering())
    assert second.verdict_reason == "after_doubtful_command"
    assert said(session, "yes")[0].intent == first.alternatives[0].intent


@pytest.mark.parametrize("number", ["inf", "nan"])
def test_a_result_is_json_that_a_browser_can_parse(number):
    result = replace(recognizer().transcribe(audio(0)), confidence=float(number))
    assert '"confidence": null' in json_line(Heard(True, result, 0, 1, 2))
