"""The decoder's tree: one pass equals many, and slots are reused without a trace."""

import random

import numpy as np
import pytest
from engine_tools import TEXTS, clip, engine, tokenizer

from edge_spec.kernels import cpu
from edge_spec.whisper.session import START


def session_of(name, kernels="auto"):
    return engine(kernels).open(engine(kernels).encode(clip(name), fold=True))


def chain(session, tokens):
    first = session.last_pass.stop
    return session.extend([START, *range(first, first + len(tokens) - 1)], tokens)


@pytest.mark.parametrize("kernels", cpu.supported_paths())
def test_a_tree_in_one_pass_equals_single_passes_bit_for_bit(kernels):
    session, chance = session_of("kitchen", kernels), random.Random(1)
    with engine(kernels).working():
        for rows in (2, 5, 7, 13, 55):
            tokens = [chance.randrange(50_000) for _ in range(rows)]
            parents = [chance.randrange(max(-1, row - 3), row) for row in range(rows)]
            first = session.last_pass.stop
            nodes = session.extend([first + p if p >= 0 else START for p in parents], tokens)
            together, singles = [session.candidates(node) for node in nodes], []
            session.keep([])
            for token, parent, expected in zip(tokens, parents, together, strict=True):
                singles += session.extend([singles[parent] if parent >= 0 else START], [token])
                for got, wanted in zip(session.candidates(singles[-1]), expected, strict=True):
                    np.testing.assert_array_equal(got, wanted)


def test_the_sketch_finds_what_the_whole_vocabulary_would():
    allowed = np.setdiff1d(np.arange(tokenizer().end + 1), engine().settings.suppressed)
    for name in TEXTS:
        session = session_of(name)
        tokens = tokenizer().opening("en") + tokenizer().encode(" " + TEXTS["music"])
        for node in chain(session, tokens)[3:]:
            logits = session.logits(session.hidden(node), allowed)
            token, log_prob = session.candidates(node).best()
            assert token == allowed[logits.argmax()]
            assert log_prob == pytest.approx(logits.max() - np.logaddexp.reduce(logits), abs=0.1)


def test_a_banned_token_is_never_a_candidate():
    session = session_of("kitchen")
    node = chain(session, tokenizer().opening("en"))[-1]
    best, _ = session.candidates(node).best()
    assert best not in session.candidates(node, banned=[best]).tokens


def test_encoded_audio_outlives_the_next_and_a_session_does_not():
    kitchen = engine().encode(clip("kitchen"), fold=True)
    rows, earlier = kitchen.rows.copy(), engine().open(kitchen)
    engine().open(engine().encode(clip("timer"), fold=True))
    np.testing.assert_array_equal(kitchen.rows, rows)
    with pytest.raises(RuntimeError, match="other audio"):
        earlier.extend([START], [1])
