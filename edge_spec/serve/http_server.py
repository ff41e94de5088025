"""The HTTP routes, of which most are OpenAI's audio API, and who may use them."""

import asyncio
import hmac
import json
import logging
import re
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import ip_address
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from edge_spec.errors import EdgeSpecError
from edge_spec.results import Transcript
from edge_spec.serve.listening_socket import ListeningSockets, key_in_protocols
from edge_spec.serve.openai_calls import Call
from edge_spec.serve.service import Access, Refusal, Service
from edge_spec.serve.trial_page import FILES, described, page_file
from edge_spec.serve.uploads import measure, read_form

_log = logging.getLogger(__name__)

_IN_MEMORY_BYTES = 1 << 20
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# Nobody can register a name with these endings. Containers call their host by an .internal name.
_PRIVATE_DOMAINS = (".localhost", ".internal", ".localdomain")
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


class _Api:
    def __init__(self, service: Service, access: Access, address: tuple[str, int]) -> None:
        self._service, self._api_key = service, access.api_key
        self._on_loopback, self._port = ip_address(address[0]).is_loopback, address[1]
        own = socket.gethostname()
        names = (own, f"{own.partition('.')[0]}.local", *access.hosts)
        self._hosts = {name.lower().rstrip(".") for name in names}
        self._origins = {origin.lower().rstrip("/") for origin in access.origins}
        self._model = {
            "id": service.model,
            "object": "model",
            "created": int(time.time()),
            "owned_by": "edge-spec",
        }

    @web.middleware
    async def guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Checks who calls, and gives every failure OpenAI's shape."""
        try:
            if self._service.stopping:
                raise Refusal(503, "stopping", "The server is stopping. Try again when it is back.")
            self._check_host(request)
            if request.method == "OPTIONS" and self._is_allowed(request):
                return _preflight(request)  # a browser sends no key with it
            if request.path not in ("/health", *FILES):  # the page asks for the key
                self._check_key(request)
            self._check_origin(request)
            return await handler(request)
        except Refusal as refusal:
            return _error(refusal)
        except EdgeSpecError as error:
            return _error(Refusal(400, "invalid_value", str(error)))
        except web.HTTPException as error:
            message = f"{error.reason}. Send audio with POST /v1/audio/transcriptions."
            return _error(Refusal(error.status, "unknown_url", message))
        except Exception:
            _log.exception("A request failed")
            return _error(Refusal(500, "internal_error", "The server failed. See its log."))

    def _check_host(self, request: web.Request) -> None:
        """A web site can point its own name at 127.0.0.1, which is called DNS rebinding."""
        if self._on_loopback and not self._is_own_host(request):
            raise Refusal(
                403,
                "host_not_allowed",
                "The Host header does not name this machine. Call the server as localhost, "
                "or give it that name with --allow-host.",
            )

    def _is_own_host(self, request: web.Request) -> bool:
        try:
            address = urlsplit(f"//{request.headers.get('Host', '')}")
            name, port = (address.hostname or "").rstrip("."), address.port or 80
        except ValueError:
            return False
        with suppress(ValueError):
            return bool(ip_address(name))
        # A page can send a proxy's headers too, but its Host always has our own port.
        is_proxied = port != self._port and any(map(request.headers.get, _PROXY_HEADERS))
        is_private = "." not in name or name.endswith(_PRIVATE_DOMAINS)
        return is_proxied or is_private or name in self._hosts

    def _check_origin(self, request: web.Request) -> None:
        """A browser sends any page's form, and CORS only keeps the answer from that page."""
        headers = request.headers
        if "Origin" not in headers or self._is_allowed(request):
            return
        # A page of our own origin is our own, or comes from a proxy that serves us both.
        is_ours = headers["Origin"].partition("://")[2] == headers.get("Host")
        if is_ours and self._is_own_host(request) or headers.get("Sec-Fetch-Site") == "same-origin":
            return
        raise Refusal(
            403,
            "origin_not_allowed",
            "This web page may not call the server. Give it the page's origin with --cors.",
        )

    def _check_key(self, request: web.Request) -> None:
        if self._api_key is None:
            return
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        given, wanted = (text.encode(errors="surrogateescape") for text in (key, self._api_key))
        offered = given.strip() if scheme.lower() == "bearer" else key_in_protocols(request)
        if offered is None or not hmac.compare_digest(offered, wanted):
            raise Refusal(401, "invalid_api_key", "Send the key as 'Authorization: Bearer KEY'.")

    async def health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def models(self, request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [self._model]})

    async def model(self, request: web.Request) -> web.Response:
        if request.match_info["name"] not in (self._service.model, "whisper-1"):
            raise Refusal(404, "model_not_found", "No such model. See /v1/models.", "model")
        return web.json_response(self._model)

    async def grammar(self, request: web.Request) -> web.Response:
        service, language = self._service, request.query.get("language")
        with service.place_in_queue():
            return web.json_response(await service.work(lambda: described(service, language)))

    async def transcriptions(self, request: web.Request) -> web.StreamResponse:
        service = self._service
        service.check_room()
        service.in_hand += 1
        try:
            with SpooledTemporaryFile(_IN_MEMORY_BYTES) as upload:
                fields = await read_form(request, upload, service.limits)
                # `model` is not read: a request never chooses what the server loads.
                call = Call(fields, service, translates=request.path.endswith("translations"))
                with service.place_in_queue():
                    audio, seconds = await asyncio.to_thread(measure, upload, service)
                    if call.streams:
                        return await self._stream(request, call, audio)
                    result = await service.transcribe(audio, **call.options)
            service.report(result)
            return call.response(result, seconds)
        finally:
            service.in_hand -= 1

    async def _stream(self, request: web.Request, call: Call, audio: Any) -> web.StreamResponse:
        """Server-sent events: each stretch's text as it is ready, and then the whole."""
        response = web.StreamResponse(headers={"Cache-Control": "no-cache"})
        response.content_type, parts = "text/event-stream", list[Transcript]()

        async def send(event: dict[str, Any]) -> None:
            await response.prepare(request)  # only now, so that a refusal keeps its status
            written = response.write(f"data: {json.dumps(event)}\n\n".encode())
            await asyncio.wait_for(written, self._service.limits.idle_seconds)

        with suppress(ConnectionError, asyncio.TimeoutError):  # the client has gone
            async for part in self._service.parts(audio, **call.options):
                if part.text:
                    await send(call.delta(part, is_first=not any(each.text for each in parts)))
                parts.append(part)
            result = self._service.whole(parts, audio)
            self._service.report(result)
            await send(call.done(result))
        return response

    async def allow_origin(self, request: web.Request, response: web.StreamResponse) -> None:
        if self._origins:
            response.headers.add("Vary", "Origin")
        if self._is_allowed(request):
            response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
            response.headers["Access-Control-Expose-Headers"] = "Retry-After"

    def _is_allowed(self, request: web.Request) -> bool:
        origin = request.headers.get("Origin", "")
        return _is_token_list(origin) and bool({origin.lower(), "*"} & self._origins)


def _is_token_list(header: str) -> bool:
    """Whether a client's header is safe to send back."""
    return bool(re.fullmatch(r"[\w ,.:/\[\]-]+", header, re.ASCII))


def _preflight(request: web.Request) -> web.Response:
    asked = request.headers.get("Access-Control-Request-Headers", "")
    headers = {
        "Access-Control-Allow-Methods": "GET, POST",
        "Access-Control-Allow-Headers": asked if _is_token_list(asked) else "Authorization",
        "Access-Control-Max-Age": "600",
    }
    return web.Response(status=204, headers=headers)


def application(service: Service, access: Access, address: tuple[str, int]) -> web.Application:
    """`address` is the host and port that it listens on."""
    api = _Api(service, access, address)
    app = web.Application(middlewares=[api.guard])
    app.on_response_prepare.append(api.allow_origin)
    app.router.add_get("/health", api.health)
    app.router.add_get("/v1/models", api.models)
    app.router.add_get("/v1/models/{name:.+}", api.model)
    app.router.add_post("/v1/audio/transcriptions", api.transcriptions)
    app.router.add_post("/v1/audio/translations", api.transcriptions)
    app.router.add_get("/v1/listen", ListeningSockets(service).listen)
    app.router.add_get("/v1/grammar", api.grammar)
    for route in FILES:
        app.router.add_get(route, page_file)
    return app


def _error(refusal: Refusal) -> web.Response:
    usual = "server_error" if refusal.status >= 500 else "invalid_request_error"
    error = {
        "message": str(refusal),
        "type": _ERROR_TYPES.get(refusal.status, usual),
        "param": refusal.param,
        "code": refusal.code,
    }
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(refusal.status)
    return web.json_response({"error": error}, status=refusal.status, headers=headers)
