"""The streaming interface, its endpointing, and intents."""

import numpy as np
import pytest
from live_support import KITCHEN, TIMER, audio, pcm, tiny

from edge_spec import Listener
from edge_spec.stream.endpointing import LONGEST, PRE_ROLL, TAIL, Endpointer, Span


class Watched:
    """The real recognizer, with a record of its calls."""

    mode = "exact"

    def __init__(self):
        self.drafts = []

    def __getattr__(self, name):
        return getattr(tiny(), name)

    def transcribe(self, samples, draft, **settings):
        self.drafts.append(draft)
        return tiny().transcribe(samples, draft=draft, **settings)


def blocks(samples, size=512):
    return [samples[start : start + size] for start in range(0, len(samples), size)]


def spans(probabilities):
    endpointer = Endpointer(pause=13)
    return list(filter(None, [*map(endpointer.step, probabilities), endpointer.finish()]))


def test_a_short_pause_stays_inside_the_command():
    heard = [0] * 40 + [0.9] * 10 + [0] * 12 + [0.4] * 5 + [0] * 13 + [0.4] * 5
    assert spans(heard) == [Span(40 - PRE_ROLL, 67 + TAIL, 40, 67)]


@pytest.mark.parametrize("seed", range(20))
def test_all_speech_is_in_exactly_one_span_that_fits_the_window(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, [1200 if seed % 2 else 40, 20], (30, 2)).ravel()
    heard = np.repeat([0.9, 0.0] * 30, lengths)
    covered = np.zeros(len(heard), int)
    for span in spans(heard):
        assert span.end - span.start <= LONGEST
        covered[span.start : span.end] += 1
    assert covered.max() == 1 and covered[heard > 0].all()


def test_audio_that_was_let_go_is_never_needed_again():
    endpointer, needed = Endpointer(pause=5), []
    for probability in np.random.default_rng(0).choice([0, 0.9], 2000, p=[0.8, 0.2]):
        endpointer.step(probability)
        needed.append(endpointer.needed_from)
    assert needed == sorted(needed) and needed[-1] > 1900


def test_partials_draft_from_each_other():
    recognizer = Watched()
    listener = Listener(recognizer)
    *partials, final = listener.listen(blocks(audio(1, "timer", 1)))
    assert len(partials) > 0 and not any(p.final or p.transcript.intent for p in partials)
    assert recognizer.drafts[0] is None and recognizer.drafts[-1]
    assert (final.final, final.text) == (True, TIMER)
    assert 0.9 < final.start < 1.4 and final.transcript.segments[0].start > 0.4
    assert final.latency_ms >= 700


def test_the_text_is_ready_before_the_pause_is_confirmed():
    recognizer = Watched()
    listener = Listener(recognizer, partials=False)
    for block in blocks(audio("kitchen", 1)):
        calls = len(recognizer.drafts)
        if results := listener.feed(block):
            break
    assert [heard.text for heard in results] == [KITCHEN]
    assert len(recognizer.drafts) == calls > 0


def test_an_early_result_is_dropped_when_speech_resumes():
    recognizer = Watched()
    listener = Listener(recognizer, pause_ms=1500, partials=False)
    (heard,) = listener.listen(blocks(audio("kitchen", 0.4, "timer", 2)))
    assert "kitchen" in heard.text and "timer" in heard.text
    assert len(recognizer.drafts) >= 2


@pytest.mark.parametrize("size", [1001, 10**7])
def test_any_blocks_of_stereo_pcm_give_the_same_commands(size):
    stream = pcm(audio("kitchen", 1, "timer"), 44100, channels=2)
    heard = Listener(tiny(), 44100, 2, partials=False).listen(blocks(stream, size))
    assert [command.text for command in heard] == [KITCHEN, TIMER]


def test_silence_and_hiss_are_never_recognised():
    recognizer = Watched()
    listener = Listener(recognizer)
    hiss = np.random.default_rng(0).normal(0, 0.01, 160_000).astype(np.float32)
    assert not list(listener.listen(blocks(np.concatenate([audio(5), hiss]))))
    assert not recognizer.drafts
