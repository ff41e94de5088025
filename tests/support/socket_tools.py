"""A client of the listening socket."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
from live_support import audio, pcm

KEY = "open sesame?>"  # its base64 needs padding, and differs from its base64url
FLUSH, ANSWERING = {"type": "flush"}, {"type": "answering"}


class Client:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, *messages):
        """A tuple is clips and silences, a dict is sent as JSON, and all else as it is."""
        for message in messages:
            if isinstance(message, tuple):
                await self.socket.send_bytes(pcm(audio(*message)))
            elif isinstance(message, bytes):
                await self.socket.send_bytes(message)
            else:
                await self.socket.send_str(
                    message if isinstance(message, str) else json.dumps(message)
                )

    async def answers(self, *messages):
        """All that comes back for them, up to a flush's answer or the close."""
        await self.send(*messages, FLUSH)
        return await self.rest()

    async def rest(self):
        answers = []
        while (message := await self.socket.receive(60)).type is aiohttp.WSMsgType.TEXT:
            if (answer := message.json()) == {"flushed": True}:
                break
            answers.append(answer)
        return answers


@asynccontextmanager
async def connected(url, query="", key=KEY, **options):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        aiohttp.ClientSession(headers=headers) as session,
        session.ws_connect(f"{url}/v1/listen?{query}", **options) as socket,
    ):
        yield Client(socket)


def answers(url, *messages, **options):
    async def conversation():
        async with connected(url, **options) as client:
            return await client.answers(*messages)

    return asyncio.run(conversation())


def gist(answers):
    """Each error's code, wake phrase, accepted intent, or else verdict."""
    return [
        each["error"]["code"]
        if "error" in each
        else each["woke"] or (each["intent"]["name"] if each["intent"] else each["verdict"])
        for each in answers
    ]
