"""With a grammar, the pause that ends a command follows its words."""

from dataclasses import replace

import numpy as np
import pytest
from engine_tools import recognizer
from grammar_tools import example, grammar, numbers
from listening_tools import spoken
from live_support import TIMER, audio, tiny

from edge_spec import EdgeSpecError, Listener, Recognizer
from edge_spec.stream.pauses import Pauses

WHOLE = grammar("turn on the kitchen lights")
MAY_GO_ON = grammar("turn on the kitchen lights [and set a timer for ten minutes]")
UNFINISHED = grammar("turn on the kitchen lights [and] set a timer for ten minutes")


def finals(samples, grammar, size=320, **settings):
    """Each result, with the seconds of audio that had come by then."""
    listener = Listener(tiny(), partials=False, **settings)
    listener.grammar = grammar
    return [
        (heard, (start + size) / 16000)
        for start in range(0, len(samples), size)
        for heard in listener.feed(samples[start : start + size])
    ]


@pytest.mark.parametrize(
    ("grammar", "settings", "least", "most"),
    [
        (WHOLE, {}, 0.7, 0.8),
        (WHOLE, {"at_once": ["A"]}, 0, 0.15),
        (MAY_GO_ON, {"at_once": ["A"]}, 0.7, 0.8),
        (UNFINISHED, {}, 1.2, 1.4),
        (WHOLE, {"pause_ms": 300}, 0.3, 0.4),
        (UNFINISHED, {"pause_ms": 700}, 0.7, 0.8),
    ],
)
def test_the_wait_follows_the_words(grammar, settings, least, most):
    ((heard, at),) = finals(audio("kitchen", 2), grammar, **settings)
    assert least <= at - heard.end <= most


@pytest.mark.parametrize(
    ("limits", "can_go_on"),
    [(numbers(1, 12), False), (numbers(1, 120), True), (numbers(1, 12, fractions="halves"), True)],
)
def test_a_last_number_is_whole_unless_another_begins_with_it(limits, can_go_on):
    ending = grammar("set a timer for {n}", n=limits)
    whole = tiny().transcribe(audio("timer"), word_timestamps=True)
    samples = audio("timer")[: int(16000 * whole.segments[-1].words[-2].end)]
    result = recognizer(gate=False).transcribe(samples, grammar=ending)
    assert (result.intent.slots, result.can_go_on) == ({"n": 10}, can_go_on)


@pytest.mark.parametrize(
    ("free_text", "probability", "wait"),
    [
        ("Turn on the kitchen la-", 0.95, "thinking"),
        ("Turn on the kitchen la-", 0.999, "usual"),
        ("Turn on the kitten lights.", 0.95, "usual"),
    ],
)
def test_a_doubtful_last_word_may_be_half_of_another(free_text, probability, wait):
    heard = tiny().transcribe(audio("kitchen"), grammar=MAY_GO_ON)
    first = replace(heard.alternatives[0], probability=probability)
    pauses = Pauses.of(None, by_meaning=True)
    changed = replace(heard, free_text=free_text, alternatives=[first])
    assert pauses.after(changed) == getattr(pauses, wait)


def test_a_pause_to_think_stays_inside_the_command_however_the_audio_arrives():
    samples = audio("kitchen", 0.2, "timer", 2)
    results = [
        finals(samples, UNFINISHED, size, early=early)
        for size, early in ((320, True), (10**6, False))
    ]
    ((first, _),), ((second, _),) = results
    assert (
        first.transcript.verdict == "accept"
        and first.transcript.segments == second.transcript.segments
    )


@pytest.mark.parametrize("pause", [0.2, 0.6])
def test_a_whole_command_that_goes_on_after_a_pause_is_not_acted_on(pause):
    samples = np.concatenate(
        [audio(0.3), spoken("kitchen"), audio(pause), spoken("alarm"), audio(2)]
    )
    ((heard, _),) = finals(samples, WHOLE)
    assert heard.transcript.intent is None and "kitchen" in heard.text


@pytest.mark.parametrize(("pause", "accepted"), [(1.5, False), (3, True)])
def test_speech_that_resumes_after_a_fragment_is_judged_with_it(pause, accepted):
    parts = [audio(0.3), spoken("alarm")[:9000], audio(pause), spoken("kitchen"), audio(2)]
    assert (
        any(heard.transcript.intent for heard, _ in finals(np.concatenate(parts), WHOLE))
        == accepted
    )


def test_the_expected_intent_comes_at_once_and_has_no_verdict():
    listener, samples = Listener(tiny()), audio("kitchen", 1)
    listener.grammar = WHOLE
    results = [
        (heard, start / 16000)
        for start in range(0, len(samples), 320)
        for heard in listener.feed(samples[start : start + 320])
    ]
    *_, (partial, at), (final, _) = results
    assert partial.expected == final.transcript.intent is not None and at - final.end < 0.15
    assert not (partial.final or partial.transcript.verdict or final.expected)


def test_a_misspelt_intent_for_at_once_is_an_error():
    with pytest.raises(EdgeSpecError, match="Stpo"):
        Listener(tiny(), at_once=["Stpo"]).grammar = example()


@pytest.mark.parametrize("judged", [False, True])
def test_only_final_results_are_learned_and_with_a_grammar_only_commands(tmp_path, judged):
    (corpus := tmp_path / "corpus.txt").write_text("nothing alike")
    settings = {"language": "en", "grammar": example() if judged else None}
    with Recognizer("tiny", corpus, learn=tmp_path / "learned.txt", **settings) as recognizer:
        samples = audio("alarm", 3, "timer", 2)
        finals = [h for h in Listener(recognizer).listen(np.array_split(samples, 400)) if h.final]
    said = [heard.transcript.free_text for heard in finals]
    assert len(said) == 2 and said[1].lower().strip(".") == TIMER.lower().strip(".")
    assert (tmp_path / "learned.txt").read_text().splitlines() == said[judged:]


def test_half_a_command_does_not_fire():
    ((heard, _),) = finals(
        audio("kitchen", 1), grammar({"Short": "turn on", "Long": "turn on the kitchen lights"})
    )
    assert heard.transcript.intent.name == "Long"


def test_quieter_talk_does_not_hold_a_command_back():
    chatter = np.concatenate([audio(name)[3000:-3000] for name in ("door", "music", "alarm")])
    (heard, at), *_ = finals(np.concatenate([audio("kitchen")[:-3000], chatter / 18]), example())
    assert (
        heard.transcript.intent.name == "SwitchLights" and at < len(audio("kitchen")) / 16000 + 1.5
    )


def test_the_grammar_can_change_between_commands():
    listener, verdicts = Listener(tiny(), partials=False), []
    listener.grammar = example().only("StartTimer")
    for heard in listener.listen([audio("timer", 1, "timer", 2)]):
        verdicts.append(heard.transcript.verdict)
        listener.grammar = example().only("Stop")
    assert verdicts == ["accept", "reject"]
