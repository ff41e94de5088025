"""Follows a home's names and sentence triggers over Home Assistant's WebSocket API."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.sources import HOME_LISTS
from edge_spec.serve.grammars import TRIGGERS, Names
from edge_spec.serve.home_names import fetch_names
from edge_spec.storage import cache_folder, replacing

_log = logging.getLogger(__name__)

_EVENTS = [f"{each}_registry_updated" for each in ("entity", "device", "area", "floor")]
_EVENTS += ["automation_reloaded"]
# In seconds. A name that is in no registry changes without an event, so all are also polled.
_POLL, _SETTLE, _REFRESH, _ANSWER, _FIRST_RETRY, _LAST_RETRY = 60, 0.3, 2, 30, 1, 30
_LARGEST_MESSAGE = 64 << 20  # bytes; one holds the state of every entity
_FAILURES = (aiohttp.ClientError, OSError, asyncio.TimeoutError, EdgeSpecError)
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


class HomeAssistant:
    def __init__(self, api: str, token: str, on_names: Callable[[Names], None]) -> None:
        """`on_names` is called at once with the names of the last run, if there are any."""
        address = urlsplit(api)
        if address.scheme not in ("http", "https", "ws", "wss") or not address.hostname:
            raise EdgeSpecError("--hass-api must be a URL such as http://192.168.1.5:8123/api.")
        path = address.path.rstrip("/").removesuffix("/websocket") or "/api"
        self._url, self._host = (
            address._replace(path=f"{path}/websocket").geturl(),
            address.hostname,
        )
        self._token, self._on_names = token, on_names
        self._wanted, self._fetched = asyncio.Event(), asyncio.Event()
        self._is_connected = False
        name = hashlib.sha256(self._url.encode()).hexdigest()[:16]
        self._file, self._names = cache_folder() / "homes" / f"{name}.json", dict[str, Any]()
        with suppress(OSError):  # names that are already there may be open to every user
            self._file.parent.chmod(0o700)
            for file in self._file.parent.iterdir():
                file.chmod(0o600)
        with suppress(OSError, ValueError):
            self._names = json.loads(self._file.read_bytes())
            on_names(self._names)

    async def refresh(self) -> None:
        """Fetch the names now, unless Home Assistant is down or slow."""
        if self._is_connected:
            self._fetched.clear()
            self._wanted.set()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._fetched.wait(), _REFRESH)

    async def follow(self) -> None:
        """Until it is cancelled."""
        self._retry, self._complaint = _FIRST_RETRY, ""
        while True:
            try:
                await self._follow_once()
            except (*_FAILURES, *_MALFORMED) as error:
                complaint = (str(error) or type(error).__name__).replace(self._token, "***")
                if complaint != self._complaint:
                    message = "No names from Home Assistant at %s (%.200s). Using the last ones."
                    _log.warning(message, self._host, complaint)
                self._complaint, self._is_connected = complaint, False
            await asyncio.sleep(self._retry)
            self._retry = min(2 * self._retry, _LAST_RETRY)

    async def _follow_once(self) -> None:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_ANSWER)) as session,
            session.ws_connect(self._url, max_msg_size=_LARGEST_MESSAGE) as socket,
        ):
            connection = Connection(socket)
            await connection.log_in(self._token)
            for event in _EVENTS:
                await connection.call("subscribe_events", event_type=event)
            while True:
                self._wanted.clear()
                self._take(await fetch_names(connection.call))
                self._retry, self._complaint, self._is_connected = _FIRST_RETRY, "", True
                self._fetched.set()
                await _first_of(self._wanted.wait(), connection.wait_for_changes(_POLL))

    def _take(self, names: dict[str, Any]) -> None:
        if names == self._names:
            return
        self._names = names
        self._on_names(names)
        counts = (len(names[key]) for key in (*HOME_LISTS, TRIGGERS))
        _log.info("Home Assistant has %d names, %d areas, %d floors and %d triggers.", *counts)
        with suppress(OSError):  # they are only needed after a restart while it is down
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self._file, private=True) as partial:
                partial.write_text(json.dumps(names), encoding="utf-8")


class Connection:
    """One call at a time."""

    def __init__(self, socket: Any) -> None:
        self._socket, self._calls, self._had_event = socket, 0, False

    async def log_in(self, token: str) -> None:
        await self.receive()
        await self._socket.send_json({"type": "auth", "access_token": token})
        if (await self.receive())["type"] != "auth_ok":
            raise EdgeSpecError(
                "it refuses the token; make a new one in an administrator's profile"
            )

    async def call(self, kind: str, **fields: Any) -> Any:
        self._calls += 1
        await self._socket.send_json({"id": self._calls, "type": kind, **fields})
        while (message := await self.receive())["type"] != "result":
            self._had_event = True
        if not message["success"]:
            raise EdgeSpecError(f"it refuses {kind}: {message['error']['message']}")
        return message["result"]

    async def wait_for_changes(self, seconds: float) -> None:
        if not self._had_event:
            with suppress(asyncio.TimeoutError):
                await self.receive(seconds)
        self._had_event = False
        await asyncio.sleep(_SETTLE)  # they come in bursts

    async def receive(self, seconds: float = _ANSWER) -> Any:
        # aiohttp's own timeout starts again at each ping, and Home Assistant sends one every 55 s.
        message = await asyncio.wait_for(self._socket.receive(), seconds)
        if message.type != aiohttp.WSMsgType.TEXT:
            raise EdgeSpecError("it closed the connection")
        return message.json()


async def _first_of(*waits: Coroutine[Any, Any, object]) -> None:
    tasks = list(map(asyncio.create_task, waits))
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
