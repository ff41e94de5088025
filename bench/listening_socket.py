"""The listening socket against a `Listener`, and what each front adds to `transcribe`.

The clips are the coffee orders, and for `fronts` home commands too.
`latency` and `crowd` run in real time, in blocks of 20 ms.
"""

import argparse
import asyncio
import io
import json
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

from bench import harness, sets
from bench.data import speech_end
from edge_spec import EdgeSpecError, Listener, Recognizer
from edge_spec.audio.reading import SAMPLE_RATE
from edge_spec.benchmark.runners import milliseconds_since
from edge_spec.stream.heard_json import json_line
from edge_spec.stream.listener import warm_up

_BLOCK, _PER_SECOND = 640, 2 * SAMPLE_RATE  # bytes
_LEAD, _TAIL = 4000, 24_000  # samples
_ROOM_NOISE = 3e-4  # RMS
_SETTLED = 0.1  # seconds, in which a front has done all that it can with the audio so far
_FORM = SAMPLE_RATE, 2, 1
_COMPARED = "text", "verdict", "intent", "start", "end"

Timed = list[tuple[dict[str, Any], float]]  # final results, with the ms since their speech ended


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, latency, crowd, fronts)
    parser.add_argument("--clients", type=int, default=8, help="of the crowd")


run = harness.run_parts


def latency(args: argparse.Namespace) -> Iterator[str]:
    with _server(args) as (_, url):
        pairs = [(_listened(args, s), asyncio.run(_streamed(url, s))[0]) for s in _streams(args)]
    equal = [(own, served) for own, served in pairs if _gist(own) == _gist(served)]
    yield f"equal results: {len(equal)} of {len(pairs)} clips"
    waits = np.array([(a[1], b[1]) for both in equal for a, b in zip(*both, strict=True)])
    yield f"Listener, from the end of the speech: {_spread(waits[:, 0])}"
    yield f"socket, from the end of the speech: {_spread(waits[:, 1])}"
    yield f"socket less Listener, for each result: {_spread(waits[:, 1] - waits[:, 0])}"


def crowd(args: argparse.Namespace) -> Iterator[str]:
    """Each client says every clip, one after another, and each begins with a different one."""
    clips = _streams(args)
    starts = (index % len(clips) for index in range(args.clients))
    sounds = [b"".join(clips[start:] + clips[:start]) for start in starts]

    async def together(url: str) -> list[tuple[Timed, float]]:
        return await asyncio.gather(*(_streamed(url, sound) for sound in sounds))

    with _server(args) as (_, url):
        served, behind = zip(*asyncio.run(together(url)), strict=True)
    alone = [_listened(args, sound, live=False) for sound in sounds]
    equal = sum(_gist(own) == _gist(each) for own, each in zip(alone, served, strict=True))
    waits = [wait for each in served for _, wait in each]
    yield f"{args.clients} clients for {len(sounds[0]) / _PER_SECOND:.0f} s, {equal} as a Listener"
    yield f"{len(waits)} results: {_spread(waits)}, at most {max(waits):.0f} ms"
    yield f"behind real time at the end: at most {max(behind):.0f} ms"


def fronts(args: argparse.Namespace) -> Iterator[str]:
    """From the end of the audio. A stream's audio has arrived just before, or arrives only then."""
    for name in "commands-en", "coffee":
        cases = sets.load(args.data, name, args.limit or 20)
        sources = tuple(json.loads(cases[0].recipe or "")[0])
        sounds = [
            _pcm(c.samples[: int((speech_end(c.samples) + 0.1) * SAMPLE_RATE)]) for c in cases
        ]
        with _server(args, sources) as (uri, url):
            arms = _arms(_recognizer(args.model, args.threads, sources), uri, url)
            # A process caches what it has searched, so only a second round is the same for all.
            rounds = [[asyncio.run(arm(sound)) for arm in arms.values()] for sound in sounds * 2]
        direct, *others = np.array(rounds[len(sounds) :]).T
        yield f"{name}, transcribe: {_spread(direct)}"
        for front, times in zip(list(arms)[1:], others, strict=True):
            yield f"  {front} adds: {_spread(times - direct)}"


def _arms(recognizer: Recognizer, uri: str, url: str) -> dict[str, Any]:
    async def transcribe(sound: bytes) -> float:
        await asyncio.sleep(_SETTLED)
        return harness.timed(recognizer.transcribe, np.frombuffer(sound, "<i2"))

    async def listener(sound: bytes, is_ahead: bool) -> float:
        own = Listener(recognizer, partials=False, early=False)
        own.feed(sound * is_ahead)
        await asyncio.sleep(_SETTLED)
        return harness.timed(list, own.listen([sound] * (not is_ahead)))

    arms: dict[str, Any] = {"transcribe": transcribe, "HTTP": partial(_over_http, url)}
    streams: dict[str, Any] = {"Listener": listener, "Wyoming": partial(_over_wyoming, uri)}
    for name, arm in (streams | {"socket": partial(_over_socket, url)}).items():
        arms |= {
            name: partial(arm, is_ahead=True),
            f"{name}, at once,": partial(arm, is_ahead=False),
        }
    return arms


def _listened(args: argparse.Namespace, sound: bytes, live: bool = True) -> Timed:
    recognizer = _recognizer(args.model, args.threads, _coffee(args))
    listener, began = Listener(recognizer, partials=live, early=live), time.perf_counter()

    def blocks() -> Iterator[bytes]:
        for at in range(0, len(sound), _BLOCK):
            time.sleep(live * _until_due(began, at))
            yield sound[at : at + _BLOCK]

    finals = (heard for heard in listener.listen(blocks()) if heard.final)
    timed = [(heard, milliseconds_since(began + heard.end)) for heard in finals]
    return [(json.loads(json_line(heard)), wait) for heard, wait in timed]


async def _streamed(url: str, sound: bytes) -> tuple[Timed, float]:
    """With the ms from the last block to the answer to its flush."""

    async def speak() -> None:
        for at in range(0, len(sound), _BLOCK):
            await asyncio.sleep(_until_due(began, at))
            await socket.send_bytes(sound[at : at + _BLOCK])
        await socket.send_json({"type": "flush"})

    async with _socket(url, partials=True) as socket:
        began = time.perf_counter()
        speaking = asyncio.create_task(speak())
        timed = [(r, milliseconds_since(began + r["end"])) async for r in _finals(socket)]
        await speaking
        return timed, milliseconds_since(began + len(sound) / _PER_SECOND)


async def _over_socket(url: str, sound: bytes, is_ahead: bool) -> float:
    async with _socket(url, partials=False) as socket:
        began = await _sent(socket.send_bytes(sound), is_ahead)
        await socket.send_json({"type": "flush"})
        async for _ in _finals(socket):
            pass
        return milliseconds_since(began)


async def _over_wyoming(uri: str, sound: bytes, is_ahead: bool) -> float:
    async with AsyncClient.from_uri(uri) as client:
        await client.write_event(AudioStart(*_FORM).event())
        began = await _sent(client.write_event(AudioChunk(*_FORM, sound).event()), is_ahead)
        await client.write_event(AudioStop().event())
        while (event := await client.read_event()) and event.type != "transcript":
            pass
        return milliseconds_since(began)


async def _sent(sending: Awaitable[None], is_ahead: bool) -> float:
    """The moment from which the time counts."""
    await asyncio.sleep(_SETTLED * (not is_ahead))
    began = time.perf_counter()
    await sending
    if not is_ahead:
        return began
    await asyncio.sleep(_SETTLED)
    return time.perf_counter()


async def _over_http(url: str, sound: bytes) -> float:
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(sound)
    file.seek(0)
    async with aiohttp.ClientSession(url, raise_for_status=True) as session:
        await asyncio.sleep(_SETTLED)
        began = time.perf_counter()
        await (await session.post("/v1/audio/transcriptions", data={"file": file})).json()
        return milliseconds_since(began)


@asynccontextmanager
async def _socket(url: str, partials: bool) -> AsyncIterator[Any]:
    async with (
        aiohttp.ClientSession(url) as session,
        session.ws_connect(f"/v1/listen?partials={partials}") as socket,
    ):
        yield socket


async def _finals(socket: Any) -> AsyncIterator[dict[str, Any]]:
    while "flushed" not in (result := await socket.receive_json()):
        if "error" in result:
            raise EdgeSpecError(result["error"]["message"])
        if result["final"]:
            yield result


@contextmanager
def _server(args: argparse.Namespace, sources: tuple[str, ...] = ()) -> Iterator[list[str]]:
    """The addresses of Wyoming and of HTTP."""
    command = [sys.executable, "-m", "edge_spec", "serve", "--uri=tcp://127.0.0.1:0", "--http=0"]
    command += [f"--model={args.model}", f"--threads={args.threads}"]
    command += [f"--grammar={each}" for each in sources or _coffee(args)]
    with (
        tempfile.TemporaryDirectory() as folder,
        (log := Path(folder, "log")).open("w") as errors,
        subprocess.Popen(command, stderr=errors) as server,
    ):
        try:
            while not (ready := log.read_text().partition("Ready on ")[2]):
                if server.poll() is not None:
                    raise EdgeSpecError(f"The server did not start. {log.read_text()}")
                time.sleep(0.1)
            yield ready.strip().split(" and ")
        finally:
            server.kill()


@cache
def _recognizer(model: str, threads: int, sources: tuple[str, ...]) -> Recognizer:
    recognizer = Recognizer(model, threads=threads, grammar=list(sources))
    warm_up(recognizer)
    return recognizer


def _coffee(args: argparse.Namespace) -> tuple[str, ...]:
    return (str(args.data / "coffee" / "grammar.yaml"),)


def _streams(args: argparse.Namespace) -> list[bytes]:
    """Each clip in a quiet room, with the pause that ends it."""
    cases, noise = sets.load(args.data, "coffee", args.limit or 15), np.random.default_rng(0)
    padded = (np.pad(case.samples, (_LEAD, _TAIL)) for case in cases)
    return [_pcm(each + noise.normal(0, _ROOM_NOISE, len(each))) for each in padded]


def _pcm(samples: np.ndarray) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def _until_due(began: float, at: int) -> float:
    return max(began + (at + _BLOCK) / _PER_SECOND - time.perf_counter(), 0)


def _gist(results: Timed) -> list[list[Any]]:
    return [[result[name] for name in _COMPARED] for result, _ in results]


def _spread(milliseconds: Sequence[float] | np.ndarray) -> str:
    return "p50 {:.1f} ms, p95 {:.1f} ms".format(*np.percentile(milliseconds, [50, 95]))
