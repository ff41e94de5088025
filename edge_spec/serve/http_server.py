"""OpenAI's transcription API."""

import asyncio
import hmac
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from edge_spec.audio.reading import SAMPLE_RATE, read_blocks
from edge_spec.audio.splitting import WINDOW
from edge_spec.errors import EdgeSpecError
from edge_spec.results import Transcript
from edge_spec.serve.service import Refusal, Service
from edge_spec.subtitles import srt, vtt, whisper_fields

_log = logging.getLogger(__name__)

_FORMATS = ("json", "text", "verbose_json", "srt", "vtt")
_JUDGEMENT = ("verdict", "verdict_reason", "intent", "free_text", "alternatives")
_MOST_FIELDS, _FIELD_BYTES = 32, 16_384
_IN_MEMORY_BYTES = 1 << 20
_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}


class _Api:
    def __init__(self, service: Service, api_key: str | None) -> None:
        self._service, self._api_key = service, api_key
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
        """Checks the key, and gives every failure OpenAI's shape."""
        try:
            if self._service.stopping:
                raise Refusal(503, "stopping", "The server is stopping. Try again when it is back.")
            if request.path != "/health":
                self._check_key(request)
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

    def _check_key(self, request: web.Request) -> None:
        if self._api_key is None:
            return
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        given, wanted = (text.encode(errors="surrogateescape") for text in (key, self._api_key))
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip(), wanted):
            raise Refusal(401, "invalid_api_key", "Send the key as 'Authorization: Bearer KEY'.")

    async def health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def models(self, request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [self._model]})

    async def model(self, request: web.Request) -> web.Response:
        if request.match_info["name"] not in (self._service.model, "whisper-1"):
            raise Refusal(404, "model_not_found", "No such model. See /v1/models.", "model")
        return web.json_response(self._model)

    async def transcriptions(self, request: web.Request) -> web.Response:
        service = self._service
        service.check_room()
        service.in_hand += 1
        try:
            with SpooledTemporaryFile(_IN_MEMORY_BYTES) as upload:
                fields = await self._read_form(request, upload)
                response_format = _checked_format(fields)
                with service.place_in_queue():
                    audio, seconds = await asyncio.to_thread(self._measure, upload)
                    # `model` is not read: a request never chooses what the server loads.
                    result = await service.transcribe(
                        audio,
                        language=fields.get("language") or None,
                        prompt=fields.get("prompt") or None,
                    )
            service.report(result)
            return _response(result, response_format, seconds)
        finally:
            service.in_hand -= 1

    async def _read_form(self, request: web.Request, upload: IO[bytes]) -> dict[str, str]:
        """The text fields. The file goes to `upload`, and its name is never used."""
        limits = self._service.limits
        too_large = Refusal(
            413,
            "file_too_large",
            f"The upload is over {limits.upload_bytes} bytes. "
            "Compress or split it, or raise the server's --max-upload-mb.",
            "file",
        )
        most_bytes = limits.upload_bytes + _FIELD_BYTES
        if (request.content_length or 0) > most_bytes:
            raise too_large
        if request.content_type != "multipart/form-data":
            raise Refusal(400, "invalid_form", "Send multipart/form-data, with the audio as file.")

        async def in_time(reading: Awaitable[Any]) -> Any:
            read = await asyncio.wait_for(reading, limits.idle_seconds)
            if request.content.total_bytes > most_bytes:
                raise too_large
            return read

        fields: dict[str, str] = {}
        try:
            form = await request.multipart()
            for _ in range(_MOST_FIELDS):
                if (part := await in_time(form.next())) is None:
                    break
                if not isinstance(part, BodyPartReader) or part.name == "file" and upload.tell():
                    raise ValueError("it holds more than one file")
                value = bytearray()
                while not part.at_eof():
                    chunk = await in_time(part.read_chunk())
                    if part.name == "file":
                        upload.write(chunk)
                    elif len(value := value + chunk) > _FIELD_BYTES:
                        raise ValueError(f"a field is over {_FIELD_BYTES} bytes")
                name = part.name or ""
                if fields.get(name) != "word":  # a list repeats its name; keep the one refused
                    fields[name] = value.decode()
            else:
                raise ValueError(f"it has {_MOST_FIELDS} fields or more")
        except asyncio.TimeoutError:
            message = f"Nothing came for {limits.idle_seconds:g} s. Send the request again."
            raise Refusal(408, "idle_timeout", message) from None
        except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
            message = f"Cannot read the form: {error!s:.200}. Send file and short text fields."
            raise Refusal(400, "invalid_form", message) from error
        if not upload.tell():
            raise Refusal(400, "missing_file", "There is no audio. Send it as file.", "file")
        return fields

    def _measure(self, upload: IO[bytes]) -> tuple[np.ndarray | IO[bytes], float]:
        """The audio and its seconds, counted by decoding it: a header can say anything."""
        upload.seek(0)
        blocks, count = [np.zeros(0, np.float32)], 0
        for block in read_blocks(upload):
            count += len(block)
            self._service.check_length(count)
            if count <= WINDOW:
                blocks.append(block)
        upload.seek(0)
        # Long audio is decoded again as it is needed, to keep it out of memory.
        return np.concatenate(blocks) if count <= WINDOW else upload, count / SAMPLE_RATE


def application(service: Service, api_key: str | None) -> web.Application:
    api = _Api(service, api_key)
    app = web.Application(middlewares=[api.guard])
    app.router.add_get("/health", api.health)
    app.router.add_get("/v1/models", api.models)
    app.router.add_get("/v1/models/{name:.+}", api.model)
    app.router.add_post("/v1/audio/transcriptions", api.transcriptions)
    return app


def _checked_format(fields: dict[str, str]) -> str:
    if fields.get("stream", "").lower() == "true":
        raise Refusal(400, "unsupported_value", "There is no streaming. Leave it out.", "stream")
    if "word" in (fields.get("timestamp_granularities[]"), fields.get("timestamp_granularities")):
        message = "There are no word times. Ask for segment."
        raise Refusal(400, "unsupported_value", message, "timestamp_granularities")
    name = fields.get("response_format") or "json"
    if name not in _FORMATS:
        message = f"Unknown response_format {name!r:.60}. Choose from: {', '.join(_FORMATS)}."
        raise Refusal(400, "unsupported_value", message, "response_format")
    return name


def _response(result: Transcript, response_format: str, seconds: float) -> web.Response:
    judged = {key: asdict(result)[key] for key in _JUDGEMENT} if result.verdict else {}
    if response_format == "json":
        return web.json_response({"text": result.text, **judged})
    if response_format == "text":
        return web.Response(text=f"{result.text}\n")
    if response_format == "srt":
        return web.Response(text=srt(result.segments))
    if response_format == "vtt":
        return web.Response(text=vtt(result.segments), content_type="text/vtt")
    return web.json_response(
        {
            "task": "transcribe",
            "language": result.language or "",
            "duration": seconds,
            "text": result.text,
            "segments": [whisper_fields(*numbered) for numbered in enumerate(result.segments)],
            **judged,
        }
    )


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
