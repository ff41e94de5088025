"""The real `wyoming` and `openai` clients, for servers on loopback."""

import asyncio
import socket
from urllib.parse import urlsplit

import openai
from live_support import pcm
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient

BOTH = ["--uri", "tcp://127.0.0.1:0", "--http", "127.0.0.1:0"]


def client_of(url, key="sesame"):
    direct = openai.DefaultHttpxClient(trust_env=False, verify=False)  # no TLS, so load no roots
    return openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=direct)


def upload(url, content, name="a.wav", **options):
    with client_of(url) as client:
        return client.audio.transcriptions.create(
            file=(name, content), model="whisper-1", **options
        )


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=20)


async def speak(client, samples, form=(16000, 2, 1), language="en-US"):
    await client.write_event(Transcribe("/not/a/model", language).event())
    await client.write_event(AudioStart(*form).event())
    sound = pcm(samples, *form)
    for start in range(0, len(sound), 2048):
        await client.write_event(AudioChunk(*form, sound[start : start + 2048]).event())


async def answer(client):
    """The events up to the transcript."""
    await client.write_event(AudioStop().event())
    events = []
    while not events or events[-1].type != "transcript":
        events.append(await asyncio.wait_for(client.read_event(), 60))
    return events


def ask(url, *arguments, **options):
    async def conversation():
        async with AsyncClient.from_uri(url) as client:
            await speak(client, *arguments, **options)
            return await answer(client)

    return asyncio.run(conversation())


def text_of(events):
    return events[-1].data["text"]
