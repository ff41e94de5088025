"""The real servers on loopback, driven by the real `wyoming` and `openai` clients."""

import asyncio
import itertools
import json
import signal
import socket
import struct
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import openai
import pytest
from client_tools import BOTH, answer, ask, client_of, connect, speak, text_of, upload
from live_support import EXAMPLE, KITCHEN, TIMER, audio, pcm, server, wav
from wyoming.audio import AudioChunk
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info

from edge_spec.cli.main import main

PAGE = "https://kiosk.example"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and unix sockets")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("serve") / "log"


@pytest.fixture(scope="module")
def urls(log):
    limits = ["--max-seconds", "40", "--max-upload-mb", "2", "--idle-seconds", "3"]
    access = ["--api-key", "sesame", "--cors", PAGE, "--allow-host", "Named.example"]
    with server(log, *BOTH, *limits, *access) as process:
        yield process.urls


@pytest.fixture(scope="module", autouse=True)
def idlers(urls):
    """They connect first, so that their time runs out during the other tests."""
    with connect(urls[0]) as wyoming, connect(urls[1]) as mute, connect(urls[1]) as stalled:
        wyoming.sendall(b'{"type": "audio-start"}\n')
        stalled.sendall(form_request(bytes(5000))[:-1000])
        yield wyoming, mute, stalled


def test_describe_and_two_commands_on_one_connection(urls):
    async def conversation():
        async with AsyncClient.from_uri(urls[0]) as client:
            await client.write_event(Describe().event())
            (program,) = Info.from_event(await client.read_event()).asr
            assert program.installed and program.supports_transcript_streaming
            assert "de" in program.models[0].languages
            for name, text in (("kitchen", KITCHEN), ("timer", TIMER)):
                await speak(client, audio(name))
                start, *_, chunk, transcript = await answer(client)
                assert (start.type, chunk.data["text"]) == ("transcript-start", text)
                assert transcript.data == {"text": text, "language": "en"}
                assert (await client.read_event()).type == "transcript-stop"

    asyncio.run(conversation())


@pytest.mark.parametrize("form", [(48000, 4, 2), (22050, 3, 1), (8000, 1, 1)])
def test_any_rate_and_width(urls, form):
    assert text_of(ask(urls[0], audio("kitchen"), form)) == KITCHEN


async def keep_quiet(client):
    while True:
        await client.write_event(AudioChunk(16000, 2, 1, pcm(audio(0.02))).event())
        await asyncio.sleep(0.05)


def test_text_comes_before_audio_stop_and_later_speech_is_not_lost(urls):
    async def conversation():
        async with AsyncClient.from_uri(urls[0]) as client:
            await speak(client, audio("kitchen", 0.6))
            microphone, text = asyncio.create_task(keep_quiet(client)), None
            while text != KITCHEN:
                text = (await asyncio.wait_for(client.read_event(), 20)).data.get("text")
            microphone.cancel()
            await client.write_event(AudioChunk(16000, 2, 1, pcm(audio("timer"))).event())
            return text_of(await answer(client))

    text = asyncio.run(conversation())
    assert "kitchen" in text and "timer" in text


def test_empty_audio_and_errors_end_with_a_transcript(urls):
    assert [(e.type, e.data["text"]) for e in ask(urls[0], audio(0))] == [("transcript", "")]
    error, transcript = ask(urls[0], audio("kitchen"), language="xx")
    assert "Unknown language" in error.data["text"] and transcript.data["text"] == ""
    assert ask(urls[0], audio(41))[0].data["code"] == "audio_too_long"


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"[1]\n", b"malformed_event"),
        (b"GET / HTTP/1.1\r\n", b"one line of JSON"),
        (b"\xff\xfe\xfd\n", b"one line of JSON"),
        (b'{"type": "ping", "data_length": 3}\nabc', b"data must be JSON"),
        pytest.param(b" " * 70_000 + b"{}\n", b"under 64 KiB", id="long header"),
        (b'{"type": "audio-chunk"}\n', b"malformed_event"),
        (b'{"type": "audio-chunk", "payload_length": 99999999999}\n', b"event_too_large"),
        (b'{"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1}}\n', b"rate"),
    ],
)
def test_a_bad_wyoming_client_is_told_why_and_closed(urls, sent, code):
    with connect(urls[0]) as bad:
        bad.sendall(sent)
        reply = bad.makefile("rb").read()
    assert code in reply and b'"transcript"' in reply


def test_eight_clients_beside_vanishing_ones_get_the_texts_of_one(urls):
    clips = [audio(path.stem, 0.5) for path in sorted(EXAMPLE.glob("*.flac"))[:4]]
    jobs = [lambda c=clip: text_of(ask(urls[0], c)) for clip in clips]
    jobs += [lambda c=clip: upload(urls[1], wav(c)).text for clip in clips]
    alone = [job() for job in jobs]
    with ThreadPoolExecutor(8) as pool:
        together = [pool.submit(job) for job in jobs]
        for url in urls * 3:
            with connect(url) as vanishing:
                vanishing.sendall(b'{"type": "audio-chunk", "payload_length": 999}\nab')
    assert [future.result() for future in together] == alone and len(set(alone)) >= 4


def test_openai_formats(urls):
    sound = wav(audio("kitchen"))
    assert upload(urls[1], sound, language="en", prompt="Lights.").text == KITCHEN
    assert upload(urls[1], sound, response_format="text") == f"{KITCHEN}\n"
    assert upload(urls[1], sound, response_format="srt").startswith("1\n00:00:00,")
    assert upload(urls[1], sound, response_format="vtt").startswith("WEBVTT\n\n00:00:00.")
    long = audio("kitchen", 31, "timer")
    verbose = upload(urls[1], wav(long), response_format="verbose_json")
    assert [segment.text.strip() for segment in verbose.segments] == [KITCHEN, TIMER]
    assert verbose.duration == len(long) / 16000 and verbose.segments[1].start > 31
    with client_of(urls[1]) as client:
        assert [model.id for model in client.models.list()] == ["tiny"]


@pytest.mark.parametrize(
    ("content", "options", "status", "code"),
    [
        (b"", {}, 400, "missing_file"),
        (b"not audio", {}, 400, "invalid_value"),
        (bytes(3 << 20), {}, 413, "file_too_large"),
        (wav(audio(41)), {}, 413, "audio_too_long"),
        (wav(audio(1)), {"language": "xx"}, 400, "invalid_value"),
        (wav(audio(1)), {"prompt": "a" * 20_000}, 400, "invalid_form"),
        (wav(audio(1)), {"response_format": "xml"}, 400, "unsupported_value"),
        (wav(audio(1)), {"timestamp_granularities": ["letter"]}, 400, "unsupported_value"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_refusals_have_openais_shape(urls, content, options, status, code):
    with pytest.raises(openai.APIStatusError) as refusal:
        upload(urls[1], content, **options)
    assert (refusal.value.status_code, refusal.value.code) == (status, code)
    assert refusal.value.body["message"] and refusal.value.type == "invalid_request_error"


def test_the_key_guards_all_but_health(urls):
    with pytest.raises(openai.AuthenticationError), client_of(urls[1], "wrong") as client:
        client.models.list()
    connection = HTTPConnection(urlsplit(urls[1]).netloc)
    connection.request("GET", "/health")
    assert json.load(connection.getresponse()) == {"status": "ok"}
    connection.close()


def test_word_and_segment_timestamps(urls):
    sound, grains = wav(audio("kitchen", 3, "timer")), ["word", "segment"]
    answer = upload(urls[1], sound, response_format="verbose_json", timestamp_granularities=grains)
    assert len(answer.segments) == 2 and [word.word for word in answer.words] == answer.text.split()
    assert answer.words[4].end < 2.5 and 4.5 < answer.words[5].start == answer.segments[1].start


def test_verbose_json_has_sentences_and_the_languages_name_unasked(urls):
    answer = upload(urls[1], wav(audio("kitchen", 3, "timer")), response_format="verbose_json")
    assert (answer.language, len(answer.segments)) == ("english", 2)


def test_a_stream_gives_each_stretch_with_its_logprobs_and_then_the_whole(urls):
    options = {"model": "whisper-1", "stream": True, "include": ["logprobs"]}
    with client_of(urls[1]) as client:
        file = ("a.wav", wav(audio("kitchen", 31, "timer")))
        *deltas, done = client.audio.transcriptions.create(file=file, **options)
        with pytest.raises(openai.BadRequestError, match="Unknown language"):
            client.audio.transcriptions.create(file=file, language="xx", **options)
    assert [event.delta for event in deltas] == [KITCHEN, f" {TIMER}"]
    assert (done.type, done.text) == ("transcript.text.done", f"{KITCHEN} {TIMER}")
    assert "".join(each.token for each in deltas[1].logprobs) == f" {TIMER}"


def test_logprobs_keywords_languages_and_translations(urls):
    sound = wav(audio("kitchen"))
    logprobs = upload(urls[1], sound, include=["logprobs"]).logprobs
    assert "".join(each.token for each in logprobs) == f" {KITCHEN}"
    assert all(-5 < each.logprob < 0 for each in logprobs)
    assert "Kitchen Lights" in upload(urls[1], sound, keywords=["Hall", "Kitchen Lights"]).text
    named = upload(urls[1], sound, languages=["de", "fr"], response_format="verbose_json")
    assert named.language in ("german", "french") and 0.5 <= named.language_probability < 1
    assert [each.code for each in upload(urls[1], sound, languages=["de", "en"]).languages] == [
        "en"
    ]
    with client_of(urls[1]) as client:
        options = {"model": "whisper-1", "response_format": "verbose_json"}
        translated = client.audio.translations.create(file=("a.wav", sound), **options)
    assert translated.task == "translate" and "kitchen" in translated.text


@pytest.mark.parametrize("origin", [PAGE, "https://other.example"])
@pytest.mark.parametrize("method", ["OPTIONS", "GET"])
def test_only_a_named_page_may_read_answers_and_errors(urls, origin, method):
    connection = HTTPConnection(urlsplit(urls[1]).netloc)
    headers = {"Origin": origin, "Access-Control-Request-Headers": "authorization, x-stainless-os"}
    connection.request(method, "/v1/models", headers=headers)
    answer = connection.getresponse()
    connection.close()
    assert answer.getheader("Access-Control-Allow-Origin") == (PAGE if origin == PAGE else None)
    assert answer.status == (204 if (origin, method) == (PAGE, "OPTIONS") else 401)


def refusal_of(url, headers):
    """The code for an empty POST to `url`, whatever its headers say. PORT stands for its port."""
    address = urlsplit(url)
    headers = {name: value.replace("PORT", str(address.port)) for name, value in headers.items()}
    connection = HTTPConnection(address.netloc)
    form = {"Authorization": "Bearer sesame", "Content-Type": "multipart/form-data; boundary=x"}
    connection.request("POST", "/v1/audio/transcriptions", b"--x--\r\n", headers | form)
    code = json.load(connection.getresponse())["error"]["code"]
    connection.close()
    return code


PROXIED = {"Host": "speech.example", "X-Forwarded-For": "192.0.2.1"}


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": "https://other.example"}, "origin_not_allowed"),
        ({"Origin": "null"}, "origin_not_allowed"),
        ({"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, "origin_not_allowed"),
        (PROXIED | {"Origin": "https://other.example"}, "origin_not_allowed"),
        ({"Host": "other.example"}, "host_not_allowed"),
        ({"Host": "localhost.other.example:PORT"}, "host_not_allowed"),
        (PROXIED | {"Host": "other.example:PORT"}, "host_not_allowed"),
        ({"Host": "[::1"}, "host_not_allowed"),
    ],
)
def test_a_foreign_page_or_host_is_refused(urls, headers, code):
    assert refusal_of(urls[1], headers) == code


@pytest.mark.parametrize(
    "headers",
    [
        *({"Host": f"{name}:PORT"} for name in ("LocalHost.", "[::1]", socket.gethostname())),
        *({"Host": name} for name in ("host.docker.internal", "whisper", "named.example")),
        {"Origin": PAGE},
        PROXIED,
        PROXIED | {"Origin": "http://speech.example"},
        {"Origin": "https://speech.example", "Sec-Fetch-Site": "same-origin"},
    ],
)
def test_clients_containers_and_proxies_are_let_in(urls, headers):
    assert refusal_of(urls[1], headers) == "missing_file"


def test_an_upload_that_is_dropped_logs_no_traceback(urls, log):
    request = form_request(bytes(300_000))
    for sent, reset in itertools.product((60, 150, 200, 100_000), (0, 1)):
        with connect(urls[1]) as dropped:
            dropped.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            dropped.sendall(request[:sent])
            time.sleep(0.02 * reset)
    assert upload(urls[1], wav(audio("kitchen"))).text == KITCHEN
    assert "Traceback" not in log.read_text()


def test_a_playlist_opens_no_path_and_no_url(urls, tmp_path):
    (tmp_path / "secret.wav").write_bytes(wav(audio("kitchen")))
    with socket.create_server(("127.0.0.1", 0)) as trap:
        for target in (tmp_path / "secret.wav", f"http://127.0.0.1:{trap.getsockname()[1]}/a.wav"):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{target}\n#EXT-X-ENDLIST\n"
            for playlist in (hls, f"ffconcat version 1.0\nfile '{target}'\n"):
                with pytest.raises(openai.BadRequestError):
                    upload(urls[1], playlist.encode(), "a.m3u8")
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


def form_request(sound):
    body = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n%b\r\n--x--\r\n' % sound
    return (
        b"POST /v1/audio/transcriptions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sesame\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: %d\r\n\r\n%b"
    ) % (len(body), body)


def test_idle_clients_are_let_go(idlers):
    wyoming, mute, stalled = idlers
    reply = wyoming.makefile("rb").read()
    assert b"idle_timeout" in reply and b'"transcript"' in reply
    assert stalled.recv(4096).startswith(b"HTTP/1.1 408") and mute.recv(1) == b""


@posix
def test_a_full_queue_refuses_and_sigterm_finishes_what_is_in_hand(tmp_path):
    path = tmp_path / "socket"
    theirs = f"""--model tiny-int8 --data-dir {tmp_path} --download-dir {tmp_path} --beam-size 5
        --cpu-threads 1 --compute-type int8 --initial-prompt Home. --vad-filter --debug
        --vad-threshold 0.5 --stt-library faster-whisper --whisper-task transcribe
        --local-files-only --uri unix://{path} --http 0 --max-queue 1""".split()
    with server(tmp_path / "log", *theirs) as process:
        assert process.urls[1].startswith("http://127.0.0.1:")
        assert refusal_of(process.urls[1], {"Origin": PAGE}) == "origin_not_allowed"  # no --cors
        request = form_request(wav(audio("timer")))
        with connect(process.urls[1]) as one, connect(process.urls[1]) as two:
            for connection in (one, two):
                connection.sendall(request[:-9])
            for connection in (one, two):
                connection.sendall(request[-9:])
            assert {one.recv(12)[9:], two.recv(12)[9:]} == {b"200", b"429"}

        async def conversation():
            async with AsyncClient.from_uri(process.urls[0]) as client:
                with connect(process.urls[1]) as slow:
                    slow.sendall(request[:-999])
                    await speak(client, audio("kitchen", 0.6))
                    await client.read_event()  # the server has both in hand by now
                    process.send_signal(signal.SIGTERM)
                    while "Stopping" not in (tmp_path / "log").read_text():
                        time.sleep(0.02)
                    process.send_signal(signal.SIGTERM)
                    assert text_of(await answer(client)) == KITCHEN
                    slow.sendall(request[-999:])
                    assert b"timer" in slow.makefile("rb").read()

        asyncio.run(conversation())
        assert process.wait(20) == 0 and not path.exists()
    assert "--vad-threshold has no effect" in (tmp_path / "log").read_text()


def test_zeroconf_registers_and_withdraws(monkeypatch):
    from unittest.mock import AsyncMock, Mock

    from edge_spec.serve import discovery

    responder = AsyncMock()
    monkeypatch.setattr(discovery, "AsyncZeroconf", Mock(return_value=responder))

    async def announce():
        async with discovery.announced("hall", "127.0.0.1", 10300):
            responder.async_close.assert_not_called()

    asyncio.run(announce())
    (service,) = responder.async_register_service.call_args.args
    assert (service.name, service.port) == ("hall._wyoming._tcp.local.", 10300)
    discovery.AsyncZeroconf.assert_called_once_with(interfaces=["127.0.0.1"])
    responder.async_close.assert_awaited_once()


@posix
def test_a_bad_address_is_one_message_and_destroys_nothing(urls, tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    for uri in (urls[0], "tcp://127.0.0.1", "ftp://x", f"unix://{tmp_path}/notes"):
        assert main(["serve", "--uri", uri]) == 1
        assert "Cannot" in capsys.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"
