"""edge-spec against a real Home Assistant, on loopback. It needs the `tts` extra and espeak-ng.

Home Assistant starts in a new folder, with demo devices and no discovery, and recordings go through
its Assist pipeline. On Linux it can be kept from reaching anything else:
unshare --net sh -c 'ip link set lo up; ip route add default dev lo; python -m bench …'
"""

import argparse
import asyncio
import io
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np

from bench import harness, sets
from edge_spec import EdgeSpecError
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.serve.home_assistant import Connection
from edge_spec.training.speaker import Speaker

_HOST, _LIGHT, _LOCK = "127.0.0.1", "light.bed_light", "lock.front_door"
_CONFIGURATION = """
homeassistant: {{name: Test, country: GB, language: en, time_zone: UTC}}
http: {{server_host: {host}, server_port: {port}}}
config:
onboarding:
assist_pipeline:
demo:
input_boolean: {{trigger: , custom: }}
automation:
  - triggers: [{{trigger: conversation, command: "please pause the living room"}}]
    actions: [{{action: input_boolean.turn_on, entity_id: input_boolean.trigger}}]
intent_script:
  Bedtime:
    action: [{{action: input_boolean.turn_on, entity_id: input_boolean.custom}}]
"""
_CUSTOM = "intents: {Bedtime: {data: [{sentences: [turn on the bedroom lights]}]}}\nlanguage: en"
_VARIANTS = {"pt-BR": ("pt-br", "Sala", "Acenda as luzes da sala.")}
_VARIANTS |= {
    "zh-TW": ("cmn-latn-pinyin", "辦公室", "開啟辦公室的燈")
}  # espeak's voice, an area and a command
_REQUIREMENTS = """
import json, pathlib
from homeassistant import bootstrap, components
names = [*bootstrap.DEFAULT_INTEGRATIONS, *"wyoming demo zeroconf recorder hassio".split()]
for name in names:
    manifest = json.loads(pathlib.Path(components.__path__[0], name, "manifest.json").read_text())
    names += [each for each in manifest.get("dependencies", ()) if each not in names]
    print(*manifest.get("requirements", ()), sep="\\n")
"""


def _free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(port: int, *command: Any) -> Iterator[None]:
    with subprocess.Popen(command) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection((_HOST, port)):
                    break
                time.sleep(0.5)
            yield
        finally:
            process.terminate()


class _Home:
    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session, self._url = session, url
        self.text: str | None = None  # the last that the server sent

    async def post(self, path: str, **body: Any) -> Any:
        for _ in range(120):  # it listens before it has started
            async with self._session.post(self._url + path, **body) as response:
                if response.status != 404:
                    response.raise_for_status()
                    return await response.json()
            await asyncio.sleep(0.5)
        raise RuntimeError(f"Home Assistant has no {path}")

    async def onboard(self) -> str:
        """Returns a long-lived token, as a user would make in their profile."""
        client = {"client_id": self._url + "/"}
        user = {"name": "test", "username": "test", "password": "test", "language": "en", **client}
        code = (await self.post("/api/onboarding/users", json=user))["auth_code"]
        grant = {"grant_type": "authorization_code", "code": code, **client}
        access = (await self.post("/auth/token", data=grant))["access_token"]
        self._session.headers["Authorization"] = f"Bearer {access}"
        self._socket = await self._session.ws_connect(self._url + "/api/websocket")
        self._connection = Connection(self._socket)
        await self._connection.log_in(access)
        self.call = self._connection.call
        while (await self.call("get_config"))["state"] != "RUNNING":
            await asyncio.sleep(0.5)
        return await self.call("auth/long_lived_access_token", client_name="edge-spec", lifespan=1)

    async def add_wyoming(self, port: int) -> None:
        flow = await self.post("/api/config/config_entries/flow", json={"handler": "wyoming"})
        await self.post(
            f"/api/config/config_entries/flow/{flow['flow_id']}", json={"host": _HOST, "port": port}
        )

    async def update(self, entity: str, **changes: str) -> None:
        """A demo light has its device's name and area."""
        device = (await self.call("config/entity_registry/get", entity_id=entity))["device_id"]
        await self.call("config/device_registry/update", device_id=device, **changes)

    async def state(self, entity: str) -> str:
        return next(s["state"] for s in await self.call("get_states") if s["entity_id"] == entity)

    async def switches_on(
        self, name: str, language: str, samples: np.ndarray, wake: bool = False
    ) -> bool:
        """Rename the light's device, switch it off, and say the command."""
        await self.update(_LIGHT, name_by_user=name)
        target = {"entity_id": _LIGHT}
        await self.call("call_service", domain="light", service="turn_off", target=target)
        await self.say(samples, language, wake)
        return await self.state(_LIGHT) == "on"

    async def _offered(self, language: str) -> str:
        """As the menu chooses it."""
        engines = (await self.call("stt/engine/list", language=language))["providers"]
        return next(e for e in engines if e["engine_id"] == "stt.edge_spec")["supported_languages"][
            0
        ]

    async def say(self, samples: np.ndarray, language: str = "en", wake: bool = False) -> list[str]:
        """The types of the pipeline's events."""
        await asyncio.sleep(3)  # for the server to follow any new names
        unused = ("tts_engine", "tts_language", "tts_voice")
        pipeline = await self.call(
            "assist_pipeline/pipeline/create",
            name=language,
            conversation_engine="conversation.home_assistant",
            stt_engine="stt.edge_spec",
            wake_word_entity="wake_word.edge_spec",
            wake_word_id="hey_bruno",
            stt_language=await self._offered(language),
            **dict.fromkeys(("language", "conversation_language"), language),
            **dict.fromkeys(unused),
        )
        stages = {"start_stage": "wake_word" if wake else "stt", "end_stage": "intent"}
        stages["pipeline"] = pipeline["id"]
        await self.call("assist_pipeline/run", input={"sample_rate": SAMPLE_RATE}, **stages)
        started = (await self._connection.receive())["event"]["data"]["runner_data"]
        # No end of the audio is sent, so someone must notice that the command is over.
        sound = (np.pad(samples, (4000, 48_000)).clip(-1, 1) * 32767).astype("<i2").tobytes()
        for start in range(0, len(sound), 2048):
            chunk = bytes([started["stt_binary_handler_id"]]) + sound[start : start + 2048]
            await self._socket.send_bytes(chunk)
            await asyncio.sleep(1024 / SAMPLE_RATE * wake)  # or the wake word stage takes it all
        types = []
        while (event := (await self._connection.receive())["event"])["type"] != "run-end":
            types.append(event["type"])
            if event["type"] in ("stt-end", "error"):
                print(event["data"])
                self.text = event["data"].get("stt_output", {}).get("text")
        await asyncio.sleep(3)  # a demo lock takes two seconds to open
        return types


async def _variants(home: _Home) -> dict[str, bool]:
    checks = {}
    for language, (voice, name, text) in _VARIANTS.items():
        area = await home.call("config/area_registry/create", name=name)
        await home.update(_LIGHT, area_id=area["area_id"])
        sound = subprocess.check_output(["espeak-ng", "--stdout", "-s", "150", "-v", voice, text])
        checks[language] = await home.switches_on("Spot", language, read_samples(io.BytesIO(sound)))
    return checks


async def _names(home: _Home, speaker: Speaker) -> dict[str, bool]:
    """A command is only sent in the templates' spelling if the server has accepted it."""
    checks, change = {}, partial(home.call, "config/entity_registry/update", entity_id=_LIGHT)
    area = await home.call("config/area_registry/create", name="Study")
    for label, name, changes in (
        ("An alias", "Reading Lamp", {"aliases": ["Reading Lamp"]}),
        (
            "An entity with its own area",
            "Lantern",
            {"aliases": [None], "name": "Lantern", "area_id": area["area_id"]},
        ),
    ):
        await change(**changes)
        is_on = await home.switches_on("Spot", "en", speaker.say(f"Turn on the {name.lower()}."))
        checks[label] = is_on and home.text == f"turn on the {name}"
    await home.update("light.ceiling_lights", name_by_user="Bedroom Lights")
    for label, entity, text in (
        ("A sentence trigger", "trigger", "please pause the living room"),
        ("A custom sentence before a built-in", "custom", "turn on the bedroom lights"),
    ):
        await home.say(speaker.say(text))
        checks[label] = await home.state(f"input_boolean.{entity}") == "on" and home.text == text
    return checks


async def _checks(data: Path, url: str, sentences: Path, model: str) -> dict[str, bool]:
    french = {case.row["text"]: case.samples for case in sets.commands(data, "fr")}
    speaker, port, checks = Speaker(vary=False), _free_port(), {}
    async with aiohttp.ClientSession() as session:
        home = _Home(session, url)
        serve = ["serve", "--uri", f"tcp://{_HOST}:{port}", "--caution", "HassTurnOff=1"]
        serve += ["--hass-token", await home.onboard(), "--hass-api", f"{url}/api"]
        serve += ["--grammar", "home-assistant", "--grammar", str(sentences), "--model", model]
        serve += ["--wake", "hey bruno"]
        with _serving(port, sys.executable, "-m", "edge_spec", *serve):
            await home.add_wyoming(port)
            await home.update("light.kitchen_lights", name_by_user="Spare")  # to free its name
            kitchen = read_samples(EXAMPLE / "kitchen.flac")
            checks["English"] = await home.switches_on("Kitchen Lights", "en", kitchen)
            called = np.concatenate([np.pad(speaker.say("Hey Bruno."), (8000, 0)), kitchen])
            checks["A wake phrase"] = await home.switches_on("Kitchen Lights", "en", called, True)
            area = await home.call("config/area_registry/create", name="Bureau")
            await home.update(_LIGHT, area_id=area["area_id"])
            command = french["allume les lumières dans le Bureau"]
            checks["French"] = await home.switches_on("Plafonnier", "fr", command)
            checks |= await _variants(home) | await _names(home, speaker)

            exposed = {"assistants": ["conversation"], "entity_ids": [_LOCK], "should_expose": True}
            await home.call("homeassistant/expose_entity", **exposed)
            for label, text in {
                "A lock that has just been exposed stays shut": "Unlock the front door.",
                "At caution 1 it stays shut": "Unlock the front door.",
                "A negation leaves it shut": "Do not unlock the front door.",
            }.items():
                is_told = "error" in await home.say(speaker.say(text))
                checks[label] = is_told and await home.state(_LOCK) == "locked"
            events = await home.say(speaker.say("Why is the sky blue?"))
            checks["A question reaches the agent"] = "intent-end" in events
            await home.call("conversation/process", text="Unlock the front door.")
            checks["The same text, typed, does open it"] = await home.state(_LOCK) != "locked"
    return checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=harness.absolute, metavar="DATA")
    parser.add_argument("hass", type=Path, metavar="HASS", help="Home Assistant's program")
    parser.add_argument("--model", default="base")
    parser.add_argument("--requirements", action="store_true", help="list what it needs, and stop")


def run(args: argparse.Namespace) -> None:
    if args.requirements:
        subprocess.check_call([args.hass.with_name("python"), "-c", _REQUIREMENTS])
        return
    with tempfile.TemporaryDirectory() as folder:
        port = _free_port()
        Path(folder, "configuration.yaml").write_text(_CONFIGURATION.format(host=_HOST, port=port))
        (sentences := Path(folder, "custom_sentences", "en")).mkdir(parents=True)
        (sentences / "bedtime.yaml").write_text(_CUSTOM)
        with _serving(port, args.hass, "--config", folder, "--skip-pip"):
            checks = asyncio.run(
                _checks(args.data, f"http://{_HOST}:{port}", sentences, args.model)
            )
    harness.show(["check", "holds"], checks.items())
    if not all(checks.values()):
        raise EdgeSpecError("A check has failed.")
