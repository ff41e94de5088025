"""Servers with a grammar, and with names from a mock of Home Assistant's WebSocket API."""

import asyncio
import json
import socket
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from aiohttp import web
from client_tools import BOTH, ask, speak, text_of, upload
from engine_tools import TEXTS
from grammar_tools import EXAMPLE_GRAMMAR, document
from live_support import audio, pcm, server, wav
from wyoming.audio import AudioChunk, AudioStop
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect

from edge_spec.cli.wyoming_flags import from_environment
from edge_spec.grammar.grammar import network_of
from edge_spec.serve import home_assistant
from edge_spec.serve.grammars import Grammars
from edge_spec.serve.home_assistant import HomeAssistant
from edge_spec.serve.home_names import fetch_names
from edge_spec.serve.missing_names import missing_name

TOKEN = "s3cret-token"


class Home:
    """It has one exposed light, and one that is not."""

    def __init__(self):
        self.name, self.sockets, self.loop = "Desk lamp", [], asyncio.new_event_loop()
        self.triggers, self.heartbeat = [], None

    def answers(self):
        lights = {"light.a": self.name, "light.hidden": "Hidden"}
        return {
            "subscribe_events": None,
            "homeassistant/expose_entity/list": {
                "exposed_entities": {"light.a": {"conversation": True}}
            },
            "config/entity_registry/get_entries": {
                "light.a": {"aliases": [None, "Reading lamp"], "name": self.name},
                "light.hidden": None,
            },
            "config/device_registry/list": [],
            "conversation/sentences/list": {"trigger_sentences": self.triggers},
            "get_states": [
                {"entity_id": k, "attributes": {"friendly_name": v}} for k, v in lights.items()
            ],
            "config/area_registry/list": [{"name": "Study", "aliases": []}],
            "config/floor_registry/list": [],
        }

    async def talk(self, request):
        await (client := web.WebSocketResponse(heartbeat=self.heartbeat)).prepare(request)
        await client.send_json({"type": "auth_required"})
        known = (await client.receive_json())["access_token"] == TOKEN
        await client.send_json({"type": "auth_ok" if known else "auth_invalid"})
        self.sockets.append(client)
        async for message in client:
            call = message.json()
            result = {"type": "result", "success": True, "result": self.answers()[call["type"]]}
            await client.send_json({"id": call["id"], **result})
        return client

    def rename(self, name):
        self.name = name
        self.call(self.sockets[-1].send_json({"type": "event", "event": {}}))

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(20)

    @contextmanager
    def running(self):
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        app = web.Application()
        app.router.add_get("/api/websocket", self.talk)
        self.call((runner := web.AppRunner(app, shutdown_timeout=0.1)).setup())
        listening = socket.create_server(("127.0.0.1", 0))
        self.call(web.SockSite(runner, listening).start())
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}/api"
        finally:
            self.call(runner.cleanup())
            self.loop.call_soon_threadsafe(self.loop.stop)


def wait_for(log, text, count=1):
    deadline = time.monotonic() + 30
    while log.read_text().count(text) < count:
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)


def test_names_are_fetched_followed_and_kept_for_when_the_home_is_down(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGE_SPEC_HASS_TOKEN", TOKEN)
    home, log, spelled = Home(), tmp_path / "log", "turn on the Kitchen Lights"
    with home.running() as api:
        arguments = [*BOTH, "--grammar", "home-assistant", "--hass-api", api, "--beam-size", "0"]
        with server(log, *arguments, "--debug") as process:
            wait_for(log, "has 2 names, 1 areas, 0 floors and 0 triggers")
            assert text_of(ask(process.urls[0], audio("kitchen"))) != spelled
            wait_for(
                log, "Heard 'Turn on the kitchen lights.'. No device or area is named 'kitchen'."
            )
            home.rename("Kitchen Lights")
            wait_for(log, "Home Assistant has", 2)
            assert text_of(ask(process.urls[0], audio("kitchen"))) == spelled
            home.name = "Front Door"  # with no event
            assert text_of(ask(process.urls[0], audio("alarm"))) == TEXTS["alarm"]
            assert log.read_text().count("Home Assistant has") == 3
            home.triggers = ["Wake me up at seven tomorrow morning"]
            home.rename("Kitchen Lights")
            wait_for(log, "Home Assistant has", 4)
            assert text_of(ask(process.urls[0], audio("alarm"))) == home.triggers[0]
        assert "accept (clear), HassTurnOn" in log.read_text() and TOKEN not in log.read_text()
        with server(log, *arguments, "--hass-token", "wrong"):
            wait_for(log, "refuses the token")
    with server(log, *arguments) as process:
        wait_for(log, "Using the last ones")
        assert text_of(ask(process.urls[0], audio("kitchen"))) == spelled


def test_names_are_polled_though_pings_come_more_often(tmp_path, monkeypatch):
    async def follow(api):
        names = asyncio.Queue()
        following = asyncio.create_task(HomeAssistant(api, TOKEN, names.put_nowait).follow())
        await asyncio.wait_for(names.get(), 20)
        home.name = "Front Door"  # with no event
        assert "Front Door" in str(await asyncio.wait_for(names.get(), 20))
        assert len(home.sockets) == 1
        following.cancel()

    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path))
    monkeypatch.setattr(home_assistant, "_POLL", 4)
    (home := Home()).heartbeat = 2
    with home.running() as api:
        asyncio.run(follow(api))


@pytest.mark.skipif(sys.platform == "win32", reason="the user's own folder guards them there")
def test_kept_names_are_for_the_owner_alone(tmp_path, monkeypatch):
    async def fetch(api):
        fetched = asyncio.Event()
        following = asyncio.create_task(HomeAssistant(api, TOKEN, lambda _: fetched.set()).follow())
        await asyncio.wait_for(fetched.wait(), 20)
        following.cancel()

    monkeypatch.setenv("EDGE_SPEC_CACHE", str(tmp_path))
    with Home().running() as api:
        asyncio.run(fetch(api))
    (file,) = (folder := tmp_path / "homes").iterdir()
    assert [path.stat().st_mode & 0o777 for path in (folder, file)] == [0o700, 0o600]
    folder.chmod(0o755), file.chmod(0o644)
    HomeAssistant(api, TOKEN, print)
    assert [path.stat().st_mode & 0o777 for path in (folder, file)] == [0o700, 0o600]


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ({}, ["Hub Socket Power"]),
        ({"area_id": "study"}, ["Power"]),
        ({"name": "Heater", "aliases": ["Fire", None]}, ["Fire", "Hub Socket Heater"]),
        ({"aliases": ["Fire"]}, ["Fire"]),
        ({"aliases": []}, []),
        ({"device_id": "apart", "original_name": None}, ["Lamp"]),
        (None, ["Friendly"]),
    ],
)
def test_an_entitys_names_are_its_aliases(entry, names):
    usual = {"aliases": [None], "original_name": "Power", "device_id": "socket"}
    answers = Home().answers()
    answers["get_states"] = [{"entity_id": "light.a", "attributes": {"friendly_name": "Friendly"}}]
    answers["config/entity_registry/get_entries"] = {
        "light.a": None if entry is None else usual | {"next_name_part": "device"} | entry
    }
    answers["config/device_registry/list"] = [
        {"id": "hub", "name": "Hub"},
        {"id": "socket", "name": "Plug", "name_by_user": "Socket", "parent_device_id": "hub"},
        {"id": "apart", "name": "Lamp", "area_id": "study", "parent_device_id": "hub"},
    ]

    async def call(kind, **_):
        return answers[kind]

    assert [each["in"] for each in asyncio.run(fetch_names(call))["name"]] == names


@pytest.mark.parametrize(
    ("language", "text", "cause"),
    [
        ("en", "Turn on the lava lamp.", "No device or area is named 'lava"),
        ("en", "Unlock the back door.", "'back door' is not exposed"),
        ("en", "Unlock the desk lamp.", "does not fit 'desk lamp', whose domain is light"),
        ("zh-TW", "打開咖啡機", "No device or area is named '咖啡機'"),
        ("en", "Why is the sky blue?", None),
        ("en", "Turn on the desk lamp.", None),
    ],
)
def test_a_rejection_says_which_name_is_missing(language, text, cause):
    grammars, lamp = Grammars(["home-assistant"], None), {"in": "Desk lamp"}
    grammars.names = {"name": [lamp | {"context": {"domain": "light"}}], "unexposed": ["Back Door"]}
    found = missing_name(text, grammars.get(language), grammars.names)
    assert cause in found if cause else found is None


@pytest.mark.parametrize(
    ("own", "asked", "heard", "sent"),
    [
        (None, "zh-TW", "打开客厅的灯", "打開客廳的燈"),
        ("zh-TW", "zh", "打开客厅的灯", "打開客廳的燈"),
        ("zh-TW", "zh-CN", "打開客廳的燈", "打开客廳的灯"),
        (None, "sr-Latn", "Колико је сати?", "koliko je sati"),
    ],
)
def test_a_regional_variant_keeps_its_templates_and_its_script(own, asked, heard, sent):
    grammars = Grammars(["home-assistant"], own)
    grammars.names = {"area": ["客廳"]}
    assert {"pt-BR", "zh-TW", "zh-HK", "de-CH", "sr-Latn"} <= set(grammars.variants())
    assert network_of(grammars.get(asked)).parse(heard, spoken=True)[0].text == sent


def test_the_users_own_lists_survive_the_homes_names(tmp_path):
    own = document(
        {"Light": "light {area}", "Go": "go to floor {floor}", "Call": "call {name}"},
        area=[{"in": "(lounge|front room)", "out": "lounge"}],
        floor={"range": {"from": 1, "to": 9}},
        name={"wildcard": True},
    )
    (file := tmp_path / "own.yaml").write_text(json.dumps(own))
    grammars = Grammars([str(file)], None)
    grammars.names = {"area": ["Study (old)"], "floor": ["Attic"], "name": ["Desk lamp"]}
    meant = {"light front room": "lounge", "light study old": "Study (old)", "go to floor two": 2}
    meant |= {"go to floor attic": "Attic", "call my aunt": "my aunt"}
    assert {text: [*grammars.get("en").match(text).slots.values()][0] for text in meant} == meant


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    arguments = [*BOTH, "--grammar", EXAMPLE_GRAMMAR, "--end-commands", "--beam-size", "2"]
    arguments += ["--wake", "Hey Bruno"]
    with server(
        tmp_path_factory.mktemp("serve") / "log", *arguments, model=["--model", "tiny"]
    ) as up:
        yield up.urls


def test_each_request_uses_the_grammar_of_its_own_language(urls):
    assert text_of(ask(urls[0], audio("timer"))) == "set a timer for 10 minutes"
    assert text_of(ask(urls[0], audio("door"))).startswith("Lock the front door and")
    assert "verdict" not in upload(urls[1], wav(audio("timer")), language="de").model_dump()


async def described(url):
    async with AsyncClient.from_uri(url) as client:
        await client.write_event(Describe().event())
        return Info.from_event(await client.read_event()).asr[0]


def test_a_doubtful_command_reaches_home_assistant_as_an_error(tmp_path):
    names = {"lists": {"name": {"values": [{"in": "Front Door", "context": {"domain": "lock"}}]}}}
    names["lists"]["area"] = {"values": ["Kitchen"]}
    (file := tmp_path / "names.yaml").write_text(json.dumps(names))
    sources = ["--grammar", "home-assistant", "--grammar", str(file)]
    with server(tmp_path / "log", *BOTH, *sources, "--caution", "HassTurnOn=1") as up:
        # The second matches no sentence, but Home Assistant's fuzzy matcher would obey it.
        for name in ("kitchen", "door"):
            events = ask(up.urls[0], audio(name))
            assert [e.data["code"] for e in events if e.type == "error"] == ["not_understood"]
            assert text_of(events) == ""
        assert "pt-BR" in asyncio.run(described(up.urls[0])).models[0].languages
        events = ask(up.urls[0], audio("alarm"))
        assert text_of(events) == TEXTS["alarm"] and "error" not in [e.type for e in events]


@pytest.mark.parametrize(("name", "event"), [("bruno", "detection"), ("juno", "not-detected")])
def test_the_wake_word_service(urls, name, event):
    async def conversation():
        async with AsyncClient.from_uri(urls[0]) as client:
            await client.write_event(Describe().event())
            (model,) = Info.from_event(await client.read_event()).wake[0].models
            await client.write_event(Detect([model.name]).event())
            sound = pcm(audio("kitchen", name))
            for start in range(0, len(sound), 2048):
                await client.write_event(
                    AudioChunk(16000, 2, 1, sound[start : start + 2048]).event()
                )
            await client.write_event(AudioStop().event())
            return model, await asyncio.wait_for(client.read_event(), 30)

    model, answer = asyncio.run(conversation())
    assert (model.phrase, answer.type) == ("Hey Bruno", event)
    assert answer.data.get("name") == (model.name if name == "bruno" else None)


def test_a_wake_phrase_at_the_start_of_a_command_is_left_out(urls):
    assert text_of(ask(urls[0], audio("bruno", "timer"))) == "set a timer for 10 minutes"


def test_http_carries_the_verdict_and_the_intent(urls):
    answer = upload(urls[1], wav(audio("timer")))
    assert (answer.verdict, answer.intent["slots"]) == ("accept", {"minutes": 10})


def test_the_server_ends_the_command_itself(urls):
    async def conversation():
        async with AsyncClient.from_uri(urls[0]) as client:
            assert (await described(urls[0])).requires_external_vad is False
            await speak(client, audio("timer", 1))
            while (event := await asyncio.wait_for(client.read_event(), 30)).type != "transcript":
                pass
            return event.data["text"]

    assert asyncio.run(conversation()) == "set a timer for 10 minutes"


def test_the_variables_of_wyoming_faster_whisper():
    variables = {
        "WYO_WHISPER_MODEL": "tiny",
        "WYO_WHISPER_DEBUG": "1",
        "WYO_WHISPER_VAD_FILTER": "no",
    }
    assert list(from_environment(variables)) == ["--model=tiny", "--debug"]
