"""What programs written against a release rely on. Additions pass; a removal fails.

The fixture holds what these functions found in the release. Never write it again.
"""

import argparse
import dataclasses
import inspect
import io
import json
import subprocess
from contextlib import redirect_stdout
from importlib.metadata import distribution
from unittest.mock import patch

import openai
import pytest
from live_support import EDGE_SPEC, EXAMPLE, SENTENCES, TINY, audio, pcm, server, tiny, wav
from map_tools import COMMANDS, FIXTURES, build

import edge_spec
from edge_spec.cli.main import main
from tokenmap_builder.cli import main as tokenmap


def arguments(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = place if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else parameter.kind.name
        yield f"{name}({parameter.name})"
        if where != "KEYWORD_ONLY":
            yield f"{name}({parameter.name}) at {where}"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name}) is optional"


def python(folder):
    for name in edge_spec.__all__:
        kind = getattr(edge_spec, name)
        yield name
        if not issubclass(kind, Exception):
            yield from arguments(name, kind)
        for member, value in vars(kind).items():
            if member[0] != "_" or member in ("__enter__", "__exit__", "__iter__"):
                yield f"{name}.{member}"
                yield from arguments(f"{name}.{member}", value) if callable(value) else ()
        if dataclasses.is_dataclass(kind):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(kind))
    for value in (tiny(), edge_spec.Listener(tiny())):
        yield from (f"{type(value).__name__}.{name}" for name in vars(value) if name[0] != "_")
    for entry in distribution("edge-spec").entry_points:
        yield f"{entry.name} = {entry.value}"


def flags(folder):
    def of(parser):
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar]:
                yield f"{parser.prog} {flag}"
                yield from (f"{parser.prog} {flag} {choice}" for choice in action.choices or ())
                if flag == "--device" and not action.choices:  # any value, so the released two too
                    yield from (f"{parser.prog} {flag} {choice}" for choice in ("cpu", "auto"))
            if isinstance(action.choices, dict):
                for command in action.choices.values():
                    yield from of(command)

    def stop(parser, *_):
        raise LookupError(parser)

    for program in (main, tokenmap):
        with (
            patch.object(argparse.ArgumentParser, "parse_args", stop),
            pytest.raises(LookupError) as stopped,
        ):
            program([])
        yield from of(stopped.value.args[0])


def keys(name, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{name}.{key}"
            if key not in ("ended_by", "versions"):  # these hold data as keys
                yield from keys(f"{name}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from keys(f"{name}[]", inner)


def json_keys(folder):
    token_map, clip = build(folder, COMMANDS), EXAMPLE / "kitchen.flac"
    (folder / "other.txt").write_text("turn on the radio")
    bench = ["--limit", 1, "--repeats", 1, "--arms", "faster-whisper,map", "-o", folder / "bench"]
    for program, *given in (
        (main, "transcribe", clip, "missing.wav", "--intents", SENTENCES, *TINY),
        (main, "bench", *bench, *TINY),
        (tokenmap, "info", token_map),
        (tokenmap, "eval", token_map, folder / "other.txt"),
    ):
        with redirect_stdout(io.StringIO()) as output:
            program([*map(str, given), "--json"])
        for line in output.getvalue().splitlines():
            yield from keys(given[0], json.loads(line))
    listen = [*EDGE_SPEC, "listen", "--stdin", "--json", *TINY]
    heard = subprocess.run(listen, input=pcm(audio("kitchen", 1)), capture_output=True, check=True)
    yield from keys("listen", json.loads(heard.stdout))


def routes(folder):
    with (
        server(folder / "log", "--http", "127.0.0.1:0") as process,
        openai.DefaultHttpxClient(base_url=process.urls[0], trust_env=False, timeout=60) as client,
    ):
        replies = {path: client.get(path) for path in ("/health", "/v1/models", "/v1/models/tiny")}
        for form in ("json", "text", "verbose_json", "srt", "vtt", "unknown"):
            replies[f"/v1/audio/transcriptions {form}"] = client.post(
                "/v1/audio/transcriptions",
                files={"file": wav(audio("kitchen"))},
                data={"response_format": form},
            )
    for name, reply in replies.items():
        yield f"{name}: {reply.status_code} {reply.headers['content-type']}"
        if "json" in reply.headers["content-type"]:
            yield from keys(name, reply.json())


PARTS = (python, flags, json_keys, routes)


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_gone(part, tmp_path):
    released = json.loads((FIXTURES / "surface-c8d2a1a.json").read_bytes())[part.__name__]
    assert released and sorted(set(released) - set(part(tmp_path))) == []
