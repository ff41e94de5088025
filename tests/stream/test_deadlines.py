"""A question and a call expire, and the device never obeys itself."""

import pytest
from listening_tools import WAKE, events, listener, question, spoken


def chatter(ear, times):
    """Bystanders, and a device that answers each of them as the oven does."""
    heard = []
    for _ in range(times):
        heard += events(ear, "do-not", 2.2)
        with ear.speaking():
            pass
    return heard


@pytest.mark.parametrize("wake", [WAKE, None])
def test_a_question_closes_at_the_first_speech_that_is_no_reply(wake):
    ear = listener(wake)
    ear.answering = question()
    assert len(events(ear, "do-not", 2.2)) == 1 and ear.answering is None
    assert "StartTimer" not in events(ear, "yes", 1.5)


def test_it_closes_too_if_that_speech_begins_in_the_echo():
    ear = listener(None)
    ear.answering = question()
    with ear.speaking():
        events(ear, 1)
    assert "StartTimer" not in events(ear, 0.1, spoken("cancel"), 2.5, "yes", 1.5)


def test_other_speech_does_not_keep_it_awake():
    assert events(ear := listener(), "bruno", 1) == [WAKE]
    assert len(chatter(ear, 4)) <= 2 and events(ear, 0.5, "kitchen", 1) == []


@pytest.mark.parametrize("is_question", [False, True])
def test_later_sounds_renew_nothing(is_question):
    ear = listener()
    if is_question:
        ear.answering = question()
    else:
        assert events(ear, "bruno", 0.5) == [WAKE]
    events(ear, 3)
    with ear.speaking():
        events(ear, 1)
    assert events(ear, 2, "yes" if is_question else "timer", 1.5) == []


@pytest.mark.parametrize(("seconds", "heard"), [(8, ["StartTimer"]), (30, [])])
@pytest.mark.parametrize("is_set_first", [False, True])
def test_the_time_starts_after_the_question_but_not_after_a_long_sound(
    clock, is_set_first, seconds, heard
):
    ear = listener()
    ear.answering = question() if is_set_first else None
    with ear.speaking():
        clock.seconds += seconds
    ear.answering = ear.answering or question()
    assert events(ear, seconds + 3, "yes", 1.5) == heard


def test_a_call_is_heard_while_a_question_is_open():
    ear = listener()
    ear.answering = question()
    assert events(ear, 1, "bruno", 3, "kitchen", 1) == [WAKE, "SwitchLights"]


def test_short_sounds_inside_a_long_one_leave_it_muted():
    ear = listener(None)
    with ear.speaking():
        for _ in range(40):
            with ear.speaking():
                events(ear, 0.1)
            events(ear, 0.4)
        assert events(ear, 1, "kitchen", 1) == []
    assert events(ear, 1, "kitchen", 1) == ["SwitchLights"]


@pytest.mark.parametrize("wake", [WAKE, None])
@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 2), (2, 0)])
def test_the_devices_own_words_fire_no_urgent_intent(wake, before, after):
    ear = listener(wake, at_once=["Stop"])
    with ear.speaking():
        heard = events(ear, before, "music", after)
    assert heard + events(ear, 2) == []


def test_nor_do_they_in_the_middle_of_a_question_about_that_intent():
    ear = listener(at_once=["Stop"])
    ear.answering = question("music")
    with ear.speaking():
        assert events(ear, 2, "music", 2) == []
    assert events(ear, 0.5, "yes", 1.5) == ["Stop"]
