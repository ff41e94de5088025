"""The audio after a wake phrase reaches its own request, and no other."""

import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from client_tools import answer, speak, text_of
from engine_tools import recognizer
from grammar_tools import EXAMPLE_GRAMMAR
from listening_tools import WAKE, spoken
from live_support import audio, pcm
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.wake import Detect

from edge_spec.serve import calls
from edge_spec.serve.grammars import Grammars
from edge_spec.serve.seams import is_seamless
from edge_spec.serve.service import Limits, Policy, Service
from edge_spec.serve.wyoming_server import WyomingServer
from edge_spec.wake.phrase import phrase_of
from edge_spec.wake.schedule import Schedule

LIGHTS = "turn on the kitchen lights"
CALL = np.concatenate([audio(0.5), spoken("bruno"), audio(0.2)])
DENIAL = np.concatenate([CALL, spoken("do-not"), audio(0.1)])


class Home:
    """Satellites behind one address. The server's clock moves only when it is told to."""

    def __init__(self, port, clock, server):
        self._port, self.clock, self._server = port, clock, server

    def connect(self):
        return AsyncTcpClient("127.0.0.1", self._port)

    async def call(self, samples):
        async with self.connect() as client:
            await client.write_event(Detect().event())
            sound = pcm(samples)
            for at in range(0, len(sound), 2048):
                await client.write_event(AudioChunk(16000, 2, 1, sound[at : at + 2048]).event())
            await client.write_event(AudioStop().event())
            assert (await asyncio.wait_for(client.read_event(), 60)).type == "detection"
        while self._server._clients:
            await asyncio.sleep(0.01)

    async def request(self, *sounds):
        """The text for each. They all begin at one moment."""
        clients = [self.connect() for _ in sounds]
        for client, samples in zip(clients, sounds, strict=True):
            await client.connect()
            await speak(client, samples)
        while sum(bool(each._command) for each in self._server._clients) < len(sounds):
            await asyncio.sleep(0.01)
        self.clock.seconds += 1
        texts = [text_of(await answer(client)) for client in clients]
        for client in clients:
            await client.disconnect()
        return texts


@pytest.fixture
def served(monkeypatch):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(calls, "time", SimpleNamespace(monotonic=lambda: clock.seconds))

    async def serve(scene, judged):
        grammars = Grammars([EXAMPLE_GRAMMAR], "en") if judged else None
        policy = Policy(grammars, wake=[phrase_of(WAKE)])
        service = Service(recognizer(), "tiny", Limits(2**20, 60, 60, 8), policy)
        server = WyomingServer(service)
        async with await asyncio.start_server(server.serve_client, "127.0.0.1", 0) as up:
            try:
                return await scene(Home(up.sockets[0].getsockname()[1], clock, server))
            finally:
                await server.close()
                service.close()

    return lambda scene, judged=True: asyncio.run(serve(scene, judged))


def in_a_vowel(name="kitchen"):
    """A command in two halves, which meet at the loudest moment of its first word."""
    samples = np.concatenate([spoken(name), audio(0.3)])
    cut = int(np.abs(samples[:4000]).argmax())
    return samples[:cut], samples[cut:]


def after_a_call(called, *requests, wait=0.0):
    async def scene(home):
        for each in called:
            await home.call(each)
        home.clock.seconds += wait
        return await home.request(*requests)

    return scene


@pytest.mark.parametrize("judged", [True, False])
def test_a_command_gets_the_start_that_went_to_the_wake_service(served, judged):
    start, rest = in_a_vowel()
    (text,) = served(after_a_call([np.concatenate([CALL, start])], rest), judged)
    assert text.lower().strip(".") == LIGHTS


def test_a_denial_that_went_to_the_wake_service_is_judged(served):
    (text,) = served(after_a_call([DENIAL], audio("kitchen")))
    assert "not" in text.lower()


@pytest.mark.parametrize("judged", [True, False])
def test_a_request_that_comes_too_late_to_be_matched_is_withheld(served, judged):
    assert served(after_a_call([DENIAL], audio("kitchen"), wait=1), judged) == [""]


def test_a_call_is_soon_forgotten(served):
    assert served(after_a_call([DENIAL], audio("kitchen"), wait=4)) == [LIGHTS]


@pytest.mark.parametrize("wait", [0, 1])
def test_a_pause_after_the_phrase_loses_nothing(served, wait):
    assert served(after_a_call([CALL], audio("kitchen"), wait=wait)) == [LIGHTS]


def test_of_two_requests_at_once_neither_gets_the_audio(served):
    assert served(after_a_call([DENIAL], audio("kitchen"), audio("timer"))) == ["", ""]


def test_of_two_calls_that_fit_neither_is_used(served):
    assert served(after_a_call([DENIAL, DENIAL], audio("kitchen"))) == [""]


def test_a_request_whose_sound_does_not_run_on_does_not_get_it(served):
    start, _ = in_a_vowel()
    assert served(after_a_call([np.concatenate([CALL, start])], audio("alarm"))) == [""]


def test_a_client_that_sends_audio_again_has_it_heard_once(served):
    command = spoken("kitchen")
    scene = after_a_call([np.concatenate([CALL, command[:8000]])], command[3000:], wait=1)
    assert served(scene) == [LIGHTS]


def test_a_command_that_begins_inside_speech_is_withheld(served):
    _, rest = in_a_vowel("timer")
    cut_off = np.concatenate([rest[:600], spoken("kitchen")])
    assert served(after_a_call([], cut_off, audio("kitchen"))) == ["", LIGHTS]


def test_a_seam_shows_between_two_sounds_and_not_within_one():
    time = np.arange(800) / 16_000
    one, other = (np.sin(2 * np.pi * hertz * time + 1) / 4 for hertz in (210, 330))
    assert is_seamless(one[:400], one[400:]) and not is_seamless(one[:400], other[400:])


def test_a_phrase_is_not_looked_at_again_after_its_call():
    sleep = Schedule([phrase_of(WAKE)])
    sleep.forget(30)
    sleep.forget(14)  # as on going back to sleep
    glances = filter(None, (sleep.step(position, 0.9, 1.0) for position in range(1, 60)))
    assert all(glance.start >= 30 * 512 for glance in glances)
