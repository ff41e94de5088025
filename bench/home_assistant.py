"""edge-spec against a real Home Assistant, on loopback.

python -m bench.home_assistant DATA --hass PATH_TO_HASS
python -m bench.home_assistant DATA --commands
python -m bench.home_assistant DATA --hass PATH_TO_HASS --requirements

The first starts Home Assistant in a new folder, with demo devices and no discovery. Recordings then
go through its Assist pipeline. The second needs no Home Assistant: it sends all the recorded
commands over Wyoming, and scores the texts by what Home Assistant would do with them. The third
lists the packages that Home Assistant needs for the first. On Linux it can be kept from reaching
anything else: unshare --net sh -c 'ip link set lo up; ip route add default dev lo; python -m …'
"""

import argparse
import asyncio
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient

from bench import grammar_sets as sets
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import EXAMPLE
from edge_spec.serve.home_assistant import Connection

_HOST, _LIGHT = "127.0.0.1", "light.bed_light"
_CONFIGURATION = """
homeassistant: {{name: Test, country: GB, language: en, time_zone: UTC}}
http: {{server_host: {host}, server_port: {port}}}
config:
onboarding:
assist_pipeline:
demo:
"""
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


def _edge_spec(port: int, *arguments: Any) -> Any:
    serve = [sys.executable, "-m", "edge_spec", "serve", "--uri", f"tcp://{_HOST}:{port}"]
    return _serving(port, *serve, "--grammar", "home-assistant", *arguments)


def _chunks(samples: np.ndarray) -> Iterator[bytes]:
    sound = (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
    return (sound[start : start + 2048] for start in range(0, len(sound), 2048))


async def _over_wyoming(port: int, samples: np.ndarray, language: str) -> str:
    async with AsyncTcpClient(_HOST, port) as client:
        chunks = [AudioChunk(SAMPLE_RATE, 2, 1, chunk) for chunk in _chunks(samples)]
        for each in (
            Transcribe(language=language),
            AudioStart(SAMPLE_RATE, 2, 1),
            *chunks,
            AudioStop(),
        ):
            await client.write_event(each.event())
        while (event := await client.read_event()) and event.type != "transcript":
            pass
        return event.data["text"] if event else ""


def score_commands(data: Path) -> None:
    right = []
    for language in sets.LANGUAGES:
        action, folder = sets.home_assistant(data, language), data / "commands" / language
        with _edge_spec(
            port := _free_port(), "--grammar", folder / "names.yaml", "--language", language
        ):
            for row, samples in sets.rows(folder / "dev.jsonl"):
                text = asyncio.run(_over_wyoming(port, samples, language))
                right.append(action(text) == action(row["text"]))
    print(f"Over Wyoming, Home Assistant would do the right thing for {sum(right)} of {len(right)}")


class _Home:
    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session, self._url = session, url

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

    async def switches_on(self, name: str, language: str, samples: np.ndarray) -> bool:
        """Rename the light, switch it off, and say the command."""
        await self.update(_LIGHT, name_by_user=name)
        await self.call(
            "call_service", domain="light", service="turn_off", target={"entity_id": _LIGHT}
        )
        await asyncio.sleep(3)
        unused = ("tts_engine", "tts_language", "tts_voice", "wake_word_entity", "wake_word_id")
        pipeline = await self.call(
            "assist_pipeline/pipeline/create",
            name=name,
            conversation_engine="conversation.home_assistant",
            stt_engine="stt.edge_spec",
            **dict.fromkeys(("language", "conversation_language", "stt_language"), language),
            **dict.fromkeys(unused),
        )
        stages = {
            "start_stage": "stt",
            "end_stage": "intent",
            "input": {"sample_rate": SAMPLE_RATE},
        }
        await self.call("assist_pipeline/run", pipeline=pipeline["id"], **stages)
        started = (await self._connection.receive())["event"]["data"]["runner_data"]
        # No end of the audio is sent, so someone must notice that the command is over.
        for chunk in _chunks(np.pad(samples, (4000, 48_000))):
            await self._socket.send_bytes(bytes([started["stt_binary_handler_id"]]) + chunk)
        while (event := (await self._connection.receive())["event"])["type"] != "run-end":
            if event["type"] in ("stt-end", "error"):
                print(event["data"])
        (light,) = (each for each in await self.call("get_states") if each["entity_id"] == _LIGHT)
        print(f"{language}: {name} is {light['state']}")
        return light["state"] == "on"


async def _try_home(data: Path, url: str, more: list[str]) -> bool:
    french = {row["text"]: samples for row, samples in sets.rows(data / "commands/fr/dev.jsonl")}
    async with aiohttp.ClientSession() as session:
        home = _Home(session, url)
        names = ["--hass-token", await home.onboard(), "--hass-api", f"{url}/api"]
        with _edge_spec(port := _free_port(), *names, *more):
            await home.add_wyoming(port)
            # The demo has a light of the first name already.
            await home.update("light.kitchen_lights", name_by_user="Spare")
            english = await home.switches_on(
                "Kitchen Lights", "en", read_samples(EXAMPLE / "kitchen.flac")
            )
            area = await home.call("config/area_registry/create", name="Bureau")
            await home.update(_LIGHT, area_id=area["area_id"])
            command = french["allume les lumières dans le Bureau"]
            return await home.switches_on("Plafonnier", "fr", command) and english


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.home_assistant", description=__doc__)
    parser.add_argument("data", type=Path)
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("--hass", type=Path, help="Home Assistant's program")
    either.add_argument("--commands", action="store_true")
    parser.add_argument("--requirements", action="store_true")
    args, for_the_server = parser.parse_known_args()
    if args.requirements:
        return subprocess.call([args.hass.with_name("python"), "-c", _REQUIREMENTS])
    if args.commands:
        score_commands(args.data)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        port = _free_port()
        (Path(folder) / "configuration.yaml").write_text(
            _CONFIGURATION.format(host=_HOST, port=port)
        )
        with _serving(port, args.hass, "--config", folder, "--skip-pip"):
            return int(
                not asyncio.run(_try_home(args.data, f"http://{_HOST}:{port}", for_the_server))
            )


if __name__ == "__main__":
    sys.exit(main())
