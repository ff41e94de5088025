"""`/v1/listen`: a WebSocket onto a `Listener`, with audio in and results out."""

import asyncio
import json
import logging
import time
from base64 import urlsafe_b64decode
from contextlib import suppress
from dataclasses import replace
from functools import partial

from aiohttp import WSCloseCode, WSMsgType, web

from edge_spec.errors import EdgeSpecError
from edge_spec.serve.service import Refusal, Service
from edge_spec.serve.socket_inbox import Inbox, Item, Sound
from edge_spec.serve.socket_messages import (
    Answering,
    ChangeGrammar,
    Control,
    Settings,
    Speaking,
    control_of,
    settings_of,
)
from edge_spec.serve.socket_session import Session
from edge_spec.stream.heard_json import json_line
from edge_spec.stream.listener import Heard

_log = logging.getLogger(__name__)

_PROTOCOL, _KEY_PREFIX = "edge-spec", "key."
_CLOSING_SECONDS = 5
_GRAMMAR_SHARE = 0.1  # of the shared thread's time, at most, for compiling one client's lists
_CLOSE_CODES = {500: WSCloseCode.INTERNAL_ERROR, 503: WSCloseCode.GOING_AWAY}


def key_in_protocols(request: web.Request) -> bytes | None:
    """A browser can set no header but this one. In the address, a key would be in proxies' logs."""
    for protocol in _protocols(request):
        if protocol.startswith(_KEY_PREFIX):
            with suppress(ValueError):
                return urlsafe_b64decode(protocol.removeprefix(_KEY_PREFIX) + "==")
    return None


def _protocols(request: web.Request) -> list[str]:
    header = request.headers.get("Sec-WebSocket-Protocol")
    return [] if header is None else [each.strip() for each in header.split(",")]


class ListeningSockets:
    def __init__(self, service: Service) -> None:
        self._service, self._open = service, 0

    async def listen(self, request: web.Request) -> web.StreamResponse:
        service, transport = self._service, request.transport
        socket = self._socket_for(request)
        service.check_room()
        # Each has one job at most in the line, so this bounds their part of it.
        if self._open >= service.limits.queue:
            message = f"{self._open} sockets are open (--max-queue). Try again in a moment."
            raise Refusal(429, "queue_full", message)
        self._open += 1
        service.in_hand += 1
        try:
            with suppress(ConnectionError):  # the client has gone
                await socket.prepare(request)
                await _Client(service, request, socket).run()
        finally:
            self._open -= 1
            service.in_hand -= 1
            if transport and transport.get_write_buffer_size():
                transport.abort()  # closing would wait for the client to read
        return socket

    def _socket_for(self, request: web.Request) -> web.WebSocketResponse:
        # First, because aiohttp would log the protocols, and the key among them.
        if (offered := _protocols(request)) and _PROTOCOL not in offered:
            raise Refusal(400, "invalid_protocol", f"Offer the subprotocol {_PROTOCOL}, or none.")
        socket = web.WebSocketResponse(
            autoping=False,  # pings count towards a flood
            protocols=[_PROTOCOL],
            compress=False,
            # Past this, aiohttp closes with a code alone. Up to it, we can say why.
            max_msg_size=2 * self._service.limits.upload_bytes,
        )
        if not socket.can_prepare(request):
            raise Refusal(400, "not_a_websocket", "Open /v1/listen as a WebSocket.")
        return socket


class _Client:
    """One task reads and another answers, so a flood is seen while the recognizer is busy."""

    def __init__(
        self, service: Service, request: web.Request, socket: web.WebSocketResponse
    ) -> None:
        self._service, self._request, self._socket = service, request, socket
        self._stirred = asyncio.Event()  # by a message, or because the server is stopping
        self._next_grammar = 0.0  # the earliest time for it

    async def run(self) -> None:
        try:
            await self._converse(settings_of(self._request))
        except ConnectionError:
            raise
        except EdgeSpecError as error:
            await self._end(_refusal(error, "invalid_value"))
        except Exception:
            _log.exception("A listening socket failed")
            await self._end(Refusal(500, "internal_error", "The server failed. See its log."))

    async def _converse(self, settings: Settings) -> None:
        inbox = Inbox(self._service.limits, settings.sample_rate)
        tasks = [asyncio.create_task(c) for c in (self._read(inbox), self._answer(inbox, settings))]
        self._service.on_stop.add(self._stirred.set)
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._service.on_stop.discard(self._stirred.set)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        done.pop().result()

    async def _read(self, inbox: Inbox) -> None:
        async for kind, data, _ in self._socket:
            if kind is WSMsgType.TEXT:
                inbox.put(_control_or_refusal(data))
            elif kind is not WSMsgType.BINARY:
                inbox.count()
                if kind is WSMsgType.PING:
                    await self._socket.pong(data)
            elif len(data) % 2:
                message = f"{len(data)} bytes are no whole 16-bit samples, and were dropped."
                inbox.put(Refusal(400, "invalid_audio", f"{message} Send an even number of bytes."))
            else:
                inbox.put_audio(data)
            if inbox:
                self._stirred.set()
            await asyncio.sleep(0)  # the other clients' turn

    async def _answer(self, inbox: Inbox, settings: Settings) -> None:
        service, idle = self._service, self._service.limits.idle_seconds
        session = await service.work(partial(Session, service, settings))
        while inbox or session.in_command or not service.stopping:
            if inbox:
                await self._handle(inbox.take(), session, inbox)
                continue
            self._stirred.clear()
            try:
                await asyncio.wait_for(self._stirred.wait(), idle)
            except asyncio.TimeoutError:
                message = f"Nothing came for {idle:g} s. Send silence too, or connect again."
                raise Refusal(408, "idle_timeout", message) from None
        raise Refusal(503, "stopping", "The server is stopping. Try again when it is back.")

    async def _handle(self, item: Item, session: Session, inbox: Inbox) -> None:
        work = self._service.work
        if isinstance(item, Sound):
            await self._give(await work(partial(_heard_in, item, session)))
        elif isinstance(item, Refusal):
            await self._send(_error(item))
        elif isinstance(item, ChangeGrammar | Answering | Speaking):
            try:
                await self._obey(item, session)
            except EdgeSpecError as error:
                await self._send(_error(_refusal(error, "invalid_grammar")))
        else:
            await self._give(await work(session.flush))
            inbox.settle()
            await self._send(json.dumps({"flushed": True}))

    async def _obey(self, control: ChangeGrammar | Answering | Speaking, session: Session) -> None:
        if isinstance(control, Answering):
            await self._service.work(partial(session.await_reply, control))
        elif isinstance(control, Speaking):
            await self._service.work(partial(session.mark_sound, control))
        else:
            await asyncio.sleep(self._next_grammar - time.monotonic())
            await self._service.work(partial(self._change_grammar, control, session))

    def _change_grammar(self, change: ChangeGrammar, session: Session) -> None:
        began = time.monotonic()
        try:
            session.change_grammar(change)
        finally:
            self._next_grammar = began + (time.monotonic() - began) / _GRAMMAR_SHARE

    async def _give(self, results: list[Heard]) -> None:
        for heard in results:
            await self._send(json_line(heard))
            if heard.final:
                self._service.report(heard.transcript)

    async def _send(self, text: str) -> None:
        try:
            await asyncio.wait_for(self._socket.send_str(text), self._service.limits.idle_seconds)
        except asyncio.TimeoutError:
            raise ConnectionAbortedError("The client does not read.") from None

    async def _end(self, refusal: Refusal) -> None:
        async def say_why() -> None:
            await self._socket.send_str(_error(refusal))
            code = _CLOSE_CODES.get(refusal.status, WSCloseCode.POLICY_VIOLATION)
            await self._socket.close(code=code, message=refusal.code.encode())

        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(say_why(), _CLOSING_SECONDS)


def _heard_in(sound: Sound, session: Session) -> list[Heard]:
    """The listener cannot know how long the audio has waited for its turn."""
    waited_ms = 1e3 * (time.monotonic() - sound.arrived)
    return [replace(h, latency_ms=h.latency_ms + waited_ms) for h in session.feed(sound.pcm)]


def _control_or_refusal(text: str) -> Control | Refusal:
    try:
        return control_of(text)
    except Refusal as refusal:
        return Refusal(refusal.status, refusal.code, str(refusal))  # its traceback holds the text


def _refusal(error: EdgeSpecError, code: str) -> Refusal:
    return error if isinstance(error, Refusal) else Refusal(400, code, str(error))


def _error(refusal: Refusal) -> str:
    return json.dumps({"error": {"code": refusal.code, "message": str(refusal)}})
