"""`edge-spec serve`."""

import argparse
import os
import re
from contextlib import ExitStack
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_spec.cli import wyoming_flags
from edge_spec.cli.options import add_recognizer_options, recognizer_settings
from edge_spec.errors import EdgeSpecError
from edge_spec.options import WIDEST_BEAM, check_number

if TYPE_CHECKING:
    from edge_spec.serve.grammars import Grammars
    from edge_spec.serve.home_assistant import HomeAssistant

_DEFAULT_URI = "tcp://127.0.0.1:10300"
_HASS_API = "http://homeassistant.local:8123/api"
_HTTP = "OpenAI's API, the listening socket, and a page to try commands on"
_REPEATED: dict[str, Any] = {"action": "append", "default": []}
_LIMITS = {
    "--max-upload-mb": (float, 25, "the largest upload, socket message or Wyoming event"),
    "--max-seconds": (float, 300, "the longest audio, once decoded"),
    "--idle-seconds": (float, 30, "how long a client may send nothing"),
    "--max-queue": (int, 32, "requests that may wait or run at once, and open sockets"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--uri", help=f"Wyoming: tcp://HOST:PORT or unix://PATH (without --http: {_DEFAULT_URI})")
    add("--http", nargs="?", const="127.0.0.1:8000", metavar="HOST:PORT", help=_HTTP)
    add("--api-key", metavar="KEY", help="for HTTP (default: $EDGE_SPEC_API_KEY, or none)")
    add("--cors", **_REPEATED, metavar="ORIGIN", help="a web page that may use HTTP")
    add("--allow-host", **_REPEATED, metavar="NAME", help="another name for HTTP on loopback")
    add("--zeroconf", nargs="?", const="edge-spec", metavar="NAME", help="announce Wyoming")
    add("--debug", action="store_true", help="log each command's text and time")
    add = parser.add_argument_group("Home Assistant").add_argument
    add("--hass-token", metavar="TOKEN", help="to fetch names (default: $EDGE_SPEC_HASS_TOKEN)")
    add("--hass-api", default=_HASS_API, metavar="URL", help=f"default: {_HASS_API}")
    add("--end-commands", action="store_true", help="end each command here, by its words")
    add("--at-once", **_REPEATED, metavar="INTENT", help="with that or --http: needs no pause")
    add("--wake", **_REPEATED, metavar="PHRASE", help="a phrase to offer as a wake word")
    add("--keep-doubtful", metavar="FOLDER", help="save each doubtful command, up to 100 MB")
    add = parser.add_argument_group("limits").add_argument
    for flag, (kind, default, meaning) in _LIMITS.items():
        add(flag, type=kind, default=default, metavar="N", help=f"{meaning} (default: {default})")
    add_recognizer_options(parser)
    wyoming_flags.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio

    _check(args)
    _start_logging(args)
    if args.local_files_only:
        os.environ["HF_HUB_OFFLINE"] = "1"

    from edge_spec.checkpoints.finding import find_model
    from edge_spec.pipeline.grammar_mode import check_cautions, check_intents
    from edge_spec.recognizer import Recognizer
    from edge_spec.serve.addresses import tcp_socket, wyoming_socket
    from edge_spec.serve.running import serve
    from edge_spec.serve.service import Access, Limits, Policy, Service
    from edge_spec.stream.doubtful import Doubtful
    from edge_spec.stream.listener import warm_up

    uri = args.uri or (None if args.http else _DEFAULT_URI)
    limits = Limits(
        int(args.max_upload_mb * 2**20), args.max_seconds, args.idle_seconds, args.max_queue
    )
    with ExitStack() as stack:
        # First, so that a port in use is reported before a model is downloaded.
        wyoming = stack.enter_context(wyoming_socket(uri)) if uri else None
        http = stack.enter_context(tcp_socket(args.http)) if args.http else None

        name = "base" if args.model == "auto" else args.model
        folders = [*filter(None, [args.download_dir]), *(args.data_dir or [])]
        chosen = recognizer_settings(args)
        chosen.update(
            model=find_model(_without_int8(name), folders, args.local_files_only),
            language=None if args.language == "auto" else args.language,
            threads=args.threads or None,
            grammar=None,
            beam_size=1 if args.engine == "reference" else min(args.beam_size or 1, WIDEST_BEAM),
        )
        grammars, home = _grammars(args, chosen["language"])
        recognizer = stack.enter_context(Recognizer(**chosen))
        pause_ms = args.vad_endpointing and 1e3 * args.vad_endpointing
        ends_commands = args.end_commands or bool(pause_ms)
        ending = ends_commands, pause_ms, args.at_once
        wake = recognizer.wake_phrases(args.wake)
        doubtful = Doubtful(args.keep_doubtful) if args.keep_doubtful else None
        takes_phrases = bool(wake) or _hears_wake_phrases(_without_int8(name), chosen)
        policy = Policy(
            grammars, args.task, *ending, bool(args.learn), home, wake, doubtful, takes_phrases
        )
        service = Service(recognizer, Path(name).name, limits, policy)
        grammar = grammars.get(grammars.language or "en") if grammars else None
        if grammar:
            check_cautions(args.caution, grammar)
            check_intents("--at-once", args.at_once, grammar)
        service.last_ms = warm_up(recognizer, grammar).stats.total_ms
        access = Access(_api_key(args), args.cors, args.allow_host)
        asyncio.run(serve(service, wyoming, http, access, args.zeroconf))
    return 0


def _grammars(
    args: argparse.Namespace, language: str | None
) -> "tuple[Grammars | None, HomeAssistant | None]":
    from edge_spec.grammar.sources import HOME_ASSISTANT
    from edge_spec.serve.grammars import Grammars
    from edge_spec.serve.home_assistant import HomeAssistant

    token = _hass_token(args)
    if not args.grammar and not token:
        return None, None
    grammars = Grammars(args.grammar or [HOME_ASSISTANT], language)
    on_names = partial(setattr, grammars, "names")
    return grammars, HomeAssistant(args.hass_api, token, on_names) if token else None


def _hears_wake_phrases(model: str, chosen: dict[str, Any]) -> bool:
    """Otherwise the recognizer loads base for them, which no request may make it do."""
    is_native = chosen["engine"] in ("auto", "native")
    return model in ("tiny", "base") and chosen["letters"] is True and is_native


def _hass_token(args: argparse.Namespace) -> str:
    return (args.hass_token or os.environ.get("EDGE_SPEC_HASS_TOKEN", "")).strip()


def _without_int8(model: str) -> str:
    return re.sub(r"^([a-z]+(\.en)?)[.-]int8$", r"\1", model)


def _api_key(args: argparse.Namespace) -> str | None:
    return os.environ.get("EDGE_SPEC_API_KEY") if args.api_key is None else args.api_key


def _check(args: argparse.Namespace) -> None:
    missing = [name for name in ("wyoming", "aiohttp", "zeroconf") if not find_spec(name)]
    if missing:
        raise EdgeSpecError(
            f"The servers need {', '.join(missing)}. "
            'Install edge-spec with its serve extra. In a clone: pip install ".[serve]"'
        )
    for flag, (kind, _, _) in _LIMITS.items():
        value = getattr(args, flag[2:].replace("-", "_"))
        check_number(flag, value, 1 if kind is int else 0.01, 10**6)
    check_number("--vad-endpointing", args.vad_endpointing, 0.15, 10)
    has_grammar = args.grammar or _hass_token(args)
    ends_commands = args.end_commands or args.vad_endpointing or args.http
    if args.at_once and not (has_grammar and ends_commands):
        raise EdgeSpecError("--at-once needs --grammar, and --end-commands or --http.")
    if args.api_key is not None and not args.http:
        raise EdgeSpecError("--api-key guards HTTP only, as Wyoming has no keys. Add --http.")
    for origin in args.cors:
        if not args.http or not re.fullmatch(r"\*|[a-z-]+://[^/\s]+/?", origin):
            raise EdgeSpecError(
                "--cors needs --http, and an origin such as https://kiosk.local:8443."
            )
    for name in args.allow_host:
        if not args.http or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise EdgeSpecError(
                "--allow-host needs --http, and a name with no port, such as speech.example.org."
            )
    key = _api_key(args)
    if args.http and key is not None and (not key or key != key.strip()):
        raise EdgeSpecError("The API key is empty, or has spaces around it. Set it again.")
    if args.zeroconf and not (args.uri.startswith("tcp://") if args.uri else not args.http):
        raise EdgeSpecError("--zeroconf announces Wyoming over TCP. Give --uri tcp://HOST:PORT.")


def _start_logging(args: argparse.Namespace) -> None:
    import logging

    try:
        logging.basicConfig(format=args.log_format)
    except ValueError as error:
        raise EdgeSpecError(f"Bad --log-format: {error}. Use one such as %(message)s.") from error
    log = logging.getLogger("edge_spec")
    log.setLevel(logging.DEBUG if args.debug else logging.INFO)
    wyoming_flags.warn(args, log)
