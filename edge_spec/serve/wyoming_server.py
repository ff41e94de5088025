"""The Wyoming protocol's speech-to-text and wake word services."""

import asyncio
import io
import logging
import time
from contextlib import suppress
from importlib.metadata import version
from typing import Any, cast

from wyoming import asr, info
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, write_event
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, NotDetected

from edge_spec.errors import EdgeSpecError
from edge_spec.results import Transcript
from edge_spec.serve import wake_word
from edge_spec.serve.calls import Calls
from edge_spec.serve.command import Command
from edge_spec.serve.service import Refusal, Service

_log = logging.getLogger(__name__)

MOST_CONNECTIONS = 128
_LINGER_SECONDS = 2
# What the library raises for an event with missing fields, or fields of the wrong type.
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, RecursionError)
_NOT_JSON = Error(
    "Malformed event. Its header must be one line of JSON under 64 KiB, and its data must be JSON.",
    "malformed_event",
)


class WyomingServer:
    """`serve_client` is the callback for an asyncio server."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._info, self._calls = _describe(service), Calls()
        self._clients: dict[_Client, asyncio.Task[Any]] = {}

    async def serve_client(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        # Refusing the newcomer would let forgotten connections lock everyone out.
        if len(self._clients) >= MOST_CONNECTIONS:
            stalest = min(self._clients, key=lambda other: (other.answering, other.last_event))
            self._clients.pop(stalest).cancel()
        client = _Client(self._service, self._info, self._calls, reader, writer)
        self._clients[client] = cast(asyncio.Task[Any], asyncio.current_task())
        try:
            with suppress(asyncio.CancelledError):
                await client.run()
        finally:
            self._clients.pop(client, None)

    async def close(self) -> None:
        tasks = list(self._clients.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _BoundedReader:
    """The library reads as many bytes as a header announces, and takes bad JSON for the end."""

    def __init__(self, reader: asyncio.StreamReader, limit: int) -> None:
        self._reader, self._limit = reader, limit
        self.has_ended = False

    async def readline(self) -> bytes:
        line = await self._reader.readline()
        self.has_ended = not line
        return line

    async def readexactly(self, count: int) -> bytes:
        if count > self._limit:
            raise Refusal(
                413, "event_too_large", f"An event is over {self._limit} bytes. Send less in each."
            )
        return await self._reader.readexactly(count)


class _Client:
    def __init__(
        self,
        service: Service,
        description: info.Info,
        calls: Calls,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._service, self._info, self._calls = service, description, calls
        peer = writer.get_extra_info("peername")
        self._address = peer[0] if isinstance(peer, tuple) else peer
        self._reader, self._writer = reader, writer
        self._bounded: Any = _BoundedReader(reader, service.limits.upload_bytes)
        self._request = asr.Transcribe()
        self._command: Command | None = None
        self._detector: wake_word.Detector | None = None
        self._in_hand = False
        self._answered = False  # the command has ended before its audio, whose rest is dropped
        self._streamed: str | None = None  # the last text sent as a chunk
        self.last_event, self.answering = time.monotonic(), False

    async def run(self) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):  # the client has gone
                if error := await self._converse():
                    await self._refuse(error)
        finally:
            self._end_detection()
            self._end_command()
            if self._writer.transport.get_write_buffer_size():
                self._writer.transport.abort()  # closing would wait for it to read
            self._writer.close()

    async def _converse(self) -> Error | None:
        idle = self._service.limits.idle_seconds
        try:
            while event := await asyncio.wait_for(async_read_event(self._bounded), idle):
                self.last_event = time.monotonic()
                await self._handle(event)
                await self._flush()
            if not self._bounded.has_ended:
                return _NOT_JSON
        except asyncio.TimeoutError:
            if self._in_hand:
                return Error(f"Nothing came for {idle:g} s. End with audio-stop.", "idle_timeout")
        except EdgeSpecError as error:
            text = str(error).encode(errors="replace").decode()  # it may quote the client
            return Error(text, getattr(error, "code", "invalid_request"))
        except _MALFORMED as error:
            _log.debug("Malformed event", exc_info=True)
            return Error(f"Malformed event ({error!r:.200}). Check its fields.", "malformed_event")
        return None

    async def _handle(self, event: Event) -> None:
        if Detect.is_type(event.type):
            self._end_command()
            self._end_detection()
            request = Detect.from_event(event)
            self._detector = wake_word.Detector(self._service, request, self._calls, self._address)
        elif self._detector and event.type.startswith("audio-"):
            await self._detect(self._detector, event)
        elif AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            if not self._answered and (result := await self._current_command().add(chunk)):
                await self._answer(result)
                self._answered = True
        elif AudioStop.is_type(event.type):
            if not self._answered:
                self.answering = True
                await self._answer(await self._current_command().finish())
            self._answered = False
        elif AudioStart.is_type(event.type):
            self._drop_audio()
            self._current_command()
        elif asr.Transcribe.is_type(event.type):
            # Its model name is not read: a request never chooses what the server loads.
            self._request = asr.Transcribe.from_event(event)
            self._end_detection()
            self._drop_audio()
            self._begin()
        elif info.Describe.is_type(event.type):
            self._send(self._info)
        elif Ping.is_type(event.type):
            self._send(Pong(Ping.from_event(event).text))

    async def _detect(self, detector: wake_word.Detector, event: Event) -> None:
        if AudioChunk.is_type(event.type):
            async for detection in detector.add(AudioChunk.from_event(event)):
                self._send(detection)
        elif AudioStop.is_type(event.type):
            async for detection in detector.stop():
                self._send(detection)
            if not detector.has_detected:
                self._send(NotDetected())
            detector.has_detected = False

    def _end_detection(self) -> None:
        if self._detector:
            self._detector.close()
        self._detector = None

    def _begin(self) -> None:
        if self._in_hand:
            return
        if self._service.stopping:
            raise Refusal(503, "stopping", "The server is stopping. Try again when it is back.")
        self._in_hand = True
        self._service.in_hand += 1

    def _current_command(self) -> Command:
        if self._command is None:
            self._begin()
            claim = self._calls.claim(self._address)
            self._command = Command(self._service, self._request, claim, self._stream)
        return self._command

    def _stream(self, text: str) -> None:
        """A chunk replaces the one before."""
        if text and text != self._streamed:
            if self._streamed is None:
                self._send(asr.TranscriptStart(language=self._request.language))
            self._send(asr.TranscriptChunk(text))
            self._streamed = text

    async def _answer(self, result: Transcript) -> None:
        language = None if self._request.language == "auto" else self._request.language
        text = result.text
        if not await self._service.concluded(result, language):
            text = ""
            # Home Assistant ends its pipeline on an error, and tells the satellite that it has
            # failed. On an empty transcript alone, the speaker would get no sign.
            cause = f"The command was not understood well enough ({result.verdict_reason})."
            self._send(Error(cause, "not_understood"))
        self._service.report(result)
        self._stream(text)
        await self._conclude(asr.Transcript(text, language=result.language))
        await self._service.report_names(result, language)

    async def _conclude(self, transcript: asr.Transcript) -> None:
        self._send(transcript)
        if self._streamed is not None:
            self._send(asr.TranscriptStop())
        await self._flush()
        self._end_command()

    async def _refuse(self, error: Error) -> None:
        """Some clients wait for a transcript and nothing else, so an error ends with one."""
        _log.warning("Wyoming request refused: %.300r", error.text)
        self._drop_audio()
        self._send(error)
        with suppress(asyncio.TimeoutError):
            await self._conclude(asr.Transcript(""))
            self._writer.write_eof()
            await asyncio.wait_for(self._discard_input(), _LINGER_SECONDS)

    async def _discard_input(self) -> None:
        """Closing on unread input resets the connection, and the client would lose the answer."""
        while await self._reader.read(1 << 16):
            pass

    def _send(self, message: Eventable) -> None:
        """Without waiting, so that an early result can be sent while we wait for the client."""
        encoded = io.BytesIO()
        write_event(message.event(), encoded)
        self._writer.write(encoded.getvalue())

    async def _flush(self) -> None:
        if self._writer.transport.get_write_buffer_size():
            await asyncio.wait_for(self._writer.drain(), self._service.limits.idle_seconds)

    def _drop_audio(self) -> None:
        if self._command:
            self._command.abandon()
        self._command, self._answered = None, False

    def _end_command(self) -> None:
        self._drop_audio()
        self._service.in_hand -= self._in_hand
        self._in_hand = self.answering = False
        self._request, self._streamed = asr.Transcribe(), None


def _describe(service: Service) -> info.Info:
    model = info.AsrModel(
        name=service.model,
        description=f"Whisper {service.model}",
        attribution=info.Attribution("OpenAI", "https://github.com/openai/whisper"),
        installed=True,
        version=None,
        languages=service.languages,
    )
    program = info.AsrProgram(
        name="edge-spec",
        description="Whisper for voice commands on a CPU",
        attribution=info.Attribution("edge-spec", ""),
        installed=True,
        version=version("edge-spec"),
        models=[model],
        supports_transcript_streaming=True,
        requires_external_vad=not service.policy.ends_commands,
    )
    return info.Info(
        asr=[program], wake=wake_word.describe(service.policy.wake, version("edge-spec"))
    )
