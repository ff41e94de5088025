import pytest

from edge_spec.pipeline.limits import repeats_itself, token_limit


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("six six six", False),
        ("6 6 6 6", False),
        ("one two one two", False),
        ("a little bit of milk and a little bit of sugar", False),
        ("no, no, no, no, no, no", True),
        ("Turn it on. Turn it on.", True),
        ("thank you thank you thank you", True),
        ("好的好的好的好的", True),
    ],
)
def test_loops_are_told_from_real_repetition(text, loops):
    assert repeats_itself(text) == loops


def test_the_token_limit_follows_the_audio_and_the_context():
    assert token_limit(1, "en", 4) < token_limit(1, "hi", 4) < token_limit(30, "en", 4) == 224
    assert token_limit(30, "en", 228) == 220
