"""The listening socket of a real server on loopback."""

import asyncio
import json
import signal
import socket
import sys
from base64 import urlsafe_b64encode
from contextlib import AsyncExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import aiohttp
import openai
import pytest
from client_tools import client_of
from grammar_tools import EXAMPLE_GRAMMAR
from live_support import KITCHEN, audio, pcm, server, wav
from socket_tools import ANSWERING, FLUSH, KEY, answers, connected, gist

from edge_spec import Listener, Recognizer
from edge_spec.stream.heard_json import json_line

PAGE, HTTP = "https://kiosk.example", ["--http", "127.0.0.1:0"]
LIGHTS, TIMER, YES = ("kitchen", 1.5), ("timer", 1.5), ("yes", 1.5)
MOST_SOCKETS = 10


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("socket") / "log"


@pytest.fixture(scope="module")
def url(log):
    grammar = ["--grammar", EXAMPLE_GRAMMAR, "--caution", "StartTimer=1"]
    limits = ["--max-seconds", "40", "--max-upload-mb", "2", "--max-queue", str(MOST_SOCKETS)]
    with server(log, *HTTP, *grammar, *limits, "--api-key", KEY, "--cors", PAGE) as process:
        yield process.urls[0]


def roughly(number):
    """How much is drafted varies with the machine's load, and that moves the last digits."""
    return pytest.approx(float(number), abs=1e-3)


@pytest.mark.parametrize(("rate", "size"), [(16000, 640), (48000, 100_002)])
def test_results_equal_a_listeners(url, rate, size):
    sound = pcm(audio(0.3, *LIGHTS, *TIMER, "alarm", 2.5, "music"), rate)
    blocks = [sound[at : at + size] for at in range(0, len(sound), size)]
    settings = {"language": "en", "threads": 1, "caution": {"StartTimer": 1}}
    with Recognizer("tiny", grammar=EXAMPLE_GRAMMAR, **settings) as recognizer:
        heard = Listener(recognizer, rate, partials=False).listen(blocks)
        own = [json.loads(json_line(each), parse_float=roughly) for each in heard]
    served = answers(url, *blocks, query=f"sample_rate={rate}&language=en")
    assert gist(served)[:3] == ["SwitchLights", "confirm", "reject"] and len(served) == 4
    untimed = {"stats": None, "latency_ms": None}
    assert [each | untimed for each in served] == [each | untimed for each in own]


def test_a_partial_result_expects_the_intent_and_has_no_verdict(url):
    async def conversation():
        async with connected(url, "partials=true") as client:
            await client.send(("kitchen", 0.3))
            while not (partial := await client.socket.receive_json(timeout=60))["expected"]:
                pass
            return partial, await client.answers()

    partial, rest = asyncio.run(conversation())
    assert (partial["final"], partial["verdict"]) == (False, None)
    assert rest[-1]["final"] and rest[-1]["intent"] == partial["expected"]


def test_a_yes_counts_only_as_the_reply_to_the_last_result(url):
    assert gist(answers(url, TIMER, ANSWERING, YES)) == ["confirm", "StartTimer"]
    assert gist(answers(url, TIMER, YES)) == ["confirm", "reject"]
    stale = ANSWERING | {"end": 0.5}
    assert gist(answers(url, TIMER, stale, YES)) == ["confirm", "stale_question", "reject"]


def test_the_devices_own_voice_is_not_obeyed(url):
    on, off = ({"type": "speaking", "on": each} for each in (True, False))
    heard = answers(url, off, on, on, ("timer", 0.2), off, (8,), LIGHTS)
    assert gist(heard) == ["SwitchLights"]


def test_a_wake_phrase(url):
    heard = answers(url, TIMER, (1, "bruno", 0.6), LIGHTS, query="wake=hey+bruno")
    assert gist(heard) == ["hey bruno", "SwitchLights"]


def test_a_grammar_message_holds_for_its_own_client_until_the_next(url):
    def rooms(heard):
        return [each["intent"] and each["intent"]["slots"]["room"] for each in heard]

    async def conversation():
        async with connected(url) as one, connected(url) as other:
            mine = {"type": "grammar", "lists": {"room": [{"in": "kitchen", "out": "mine"}]}}
            assert rooms(await one.answers(mine, LIGHTS)) == ["mine"]
            assert rooms(await other.answers(LIGHTS)) == ["kitchen"]
            assert rooms(await other.answers({"type": "grammar", "only": ["Stop"]}, LIGHTS)) == [
                None
            ]
            assert rooms(await one.answers(LIGHTS)) == ["mine"]
            assert rooms(await other.answers({"type": "grammar"}, LIGHTS)) == ["kitchen"]

    asyncio.run(conversation())


def lists(**values):
    return {"type": "grammar", "lists": values}


FAULTS = [
    ("{not json", "invalid_json", "JSON"),
    ("[]", "invalid_message", "object"),
    ('{"type": "grammar", "lists": {"room": ' + "[" * 20_000, "invalid_json", "JSON"),
    ({"type": "dance"}, "invalid_message", "dance"),
    ({"type": "speaking", "on": "yes"}, "invalid_message", "bool"),
    ({"type": "grammar", "onyl": ["Stop"]}, "invalid_message", "onyl"),
    (b"abc", "invalid_audio", "even number"),
    ({"type": "grammar", "only": ["Fly"], "lists": {"room": []}}, "invalid_grammar", "'Fly'"),
    ({"type": "grammar", "only": []}, "invalid_grammar", "at least one"),
    (lists(hall=["a"]), "invalid_grammar", "'hall'"),
    (lists(room="kitchen"), "invalid_grammar", "list of names"),
    (lists(room=list(range(2001))), "lists_too_large", "2000 values"),
    (lists(room=["a" * 201]), "lists_too_large", "200 characters"),
    (lists(room=["a" * 100] * 400), "message_too_large", "characters"),
    (ANSWERING, "nothing_to_answer", "no final result"),
]


def test_a_bad_message_gets_its_error_in_order_and_changes_nothing(url):
    *errors, last = answers(url, *(message for message, _, _ in FAULTS), b"", LIGHTS)
    assert gist([*errors, last]) == [*(code for _, code, _ in FAULTS), "SwitchLights"]
    for answer, (_, _, cause) in zip(errors, FAULTS, strict=True):
        assert cause in answer["error"]["message"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("sample_rate=fast", "whole number"),
        ("sample_rate=0", "not supported"),
        ("samplerate=48000", "samplerate"),
        ("language=xx", "Unknown language"),
        ("partials=maybe", "true or false"),
        ("wake=a", "letters"),
    ],
)
def test_a_bad_address_is_explained_where_a_browser_can_read_it(url, query, cause):
    async def conversation():
        async with connected(url, query) as client:
            return await client.rest(), client.socket.close_code

    (answer,), code = asyncio.run(conversation())
    assert cause in answer["error"]["message"] and code == 1008


@pytest.mark.parametrize(
    ("flood", "code"),
    [
        ([bytes(32_000)] * 300, "flood"),
        ([FLUSH] * 5000, "flood"),
        ([bytes(3 << 20)], "message_too_large"),
    ],
    ids=["audio", "messages", "one message"],
)
def test_a_flood_is_ended_and_harms_nobody(url, flood, code):
    async def flooding(client):
        with suppress(ConnectionError):
            await client.send(*flood)
        return [message.json() async for message in client.socket][-1]

    async def conversation():
        async with connected(url) as bad, connected(url) as good:
            last, heard = await asyncio.gather(flooding(bad), good.answers(LIGHTS))
            return gist([last, *heard])

    assert asyncio.run(conversation()) == [code, "SwitchLights"]


def test_each_flushed_recording_has_the_whole_allowance(url):
    async def conversation():
        async with connected(url) as client:
            return [*await client.answers((35,)), *await client.answers((30,), LIGHTS)]

    assert gist(asyncio.run(conversation())) == ["SwitchLights"]


def test_eight_clients_beside_a_stalled_and_a_vanishing_one(url):
    async def conversation():
        async with AsyncExitStack() as stack:
            stalled, vanishing, *clients = [
                await stack.enter_async_context(connected(url)) for _ in range(MOST_SOCKETS)
            ]
            with pytest.raises(aiohttp.WSServerHandshakeError, match="429"):
                await stack.enter_async_context(connected(url))
            await stalled.send(pcm(audio("kitchen"))[:30_000])
            await vanishing.send(LIGHTS)
            vanishing.socket.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            said = [LIGHTS, TIMER] * 4
            return await asyncio.gather(*(c.answers(s) for c, s in zip(clients, said, strict=True)))

    assert list(map(gist, asyncio.run(conversation()))) == [["SwitchLights"], ["confirm"]] * 4


@contextmanager
def never_reading(url):
    address = urlsplit(url)
    handshake = (
        f"GET /v1/listen HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {KEY}\r\n"
        "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)  # less than its results
        deaf.settimeout(60)
        deaf.connect((address.hostname, address.port))
        deaf.sendall(handshake.encode())
        assert deaf.recv(12) == b"HTTP/1.1 101"
        yield deaf


def test_a_client_that_never_reads_holds_nobody_up(url):
    sound = pcm(audio(*LIGHTS * 3))
    with never_reading(url) as deaf:
        deaf.sendall(b"\x82\xff" + len(sound).to_bytes(8, "big") + bytes(4) + sound)
        assert gist(answers(url, LIGHTS, TIMER)) == ["SwitchLights", "confirm"]


def status(url, **options):
    try:
        answers(url, **options)
    except aiohttp.WSServerHandshakeError as error:
        return error.status
    return 101


def test_the_key_is_a_header_or_a_subprotocol_and_is_never_logged(url, log):
    encoded = urlsafe_b64encode(KEY.encode()).decode().rstrip("=")
    assert status(url, key=None) == status(url, key="wrong") == 401
    assert status(url, key=None, query=f"api_key={encoded}") == 401
    for wrong in ("key.d3Jvbmc", "key.a", "key."):
        assert status(url, key=None, protocols=["edge-spec", wrong]) == 401
    assert status(url, key=None, protocols=["edge-spec", f"key.{encoded}"]) == 101
    assert status(url, key=None, protocols=[f"key.{encoded}"]) == 400
    assert encoded not in log.read_text() and KEY not in log.read_text()


def test_only_our_own_page_and_a_named_one_may_listen(url):
    origins = url, PAGE, "https://other.example", "null"
    assert [status(url, origin=origin) for origin in origins] == [101, 101, 403, 403]


@pytest.mark.parametrize("field", ["answering", "only[]", "lists[room]", "Grammar", "wake_word"])
def test_an_upload_refuses_the_sockets_fields(url, field):
    request = {"file": ("a.wav", wav(audio(0.1))), "model": "whisper-1"}
    with client_of(url, KEY) as client:
        client.audio.transcriptions.create(**request, extra_body={"listener": "ignored"})
        with pytest.raises(openai.BadRequestError, match="/v1/listen"):
            client.audio.transcriptions.create(**request, extra_body={field: "x"})


def test_idle_and_deaf_clients_are_let_go_and_none_makes_the_server_load_a_model(tmp_path):
    async def conversation(url):
        async with connected(url) as idle, connected(url, "wake=hey+bruno") as sleeper:
            return [*await idle.rest(), *await sleeper.rest()]

    with server(tmp_path / "log", *HTTP, "--idle-seconds", "0.2", "--no-letters") as process:
        heard = asyncio.run(conversation(process.urls[0]))
        ping, sample = b"\x89\xfd" + bytes(4 + 125), b"\x82\x82" + bytes(4 + 2)
        with never_reading(process.urls[0]) as deaf, pytest.raises(ConnectionError):
            while True:  # until the pongs have filled every buffer
                deaf.sendall(ping * 100 + sample)
    assert gist(heard) == ["idle_timeout", "unsupported_value"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_sigterm_finishes_the_command_in_hand_on_a_server_without_a_grammar(tmp_path):
    async def conversation(process):
        async with (
            connected(process.urls[0]) as quiet,
            connected(process.urls[0], "partials=1") as talking,
        ):
            assert gist(await quiet.answers({"type": "grammar"})) == ["no_grammar"]
            await talking.send(("kitchen", 0.3))
            assert not (await talking.socket.receive_json(timeout=60))["final"]
            process.send_signal(signal.SIGTERM)
            assert gist(await quiet.rest()) == ["stopping"]
            await talking.send((1,))
            *_, final, last = await talking.rest()
            assert (final["final"], final["text"], gist([last])) == (True, KITCHEN, ["stopping"])

    with server(tmp_path / "log", *HTTP) as process:
        asyncio.run(conversation(process))
        assert process.wait(20) == 0
