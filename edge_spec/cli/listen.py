"""`edge-spec listen`."""

import argparse
import json
import math
import os
import shutil
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from edge_spec.cli.lines import explain, text_line
from edge_spec.cli.options import (
    add_options,
    add_recognizer_options,
    recognizer_settings,
    values_of,
)
from edge_spec.errors import EdgeSpecError
from edge_spec.options import ListenOptions
from edge_spec.results import is_open_paraphrase

if TYPE_CHECKING:
    from edge_spec.stream.listener import Heard

_METER_CELLS, _METER_DECIBELS = 12, 60
_CLEAR_LINE = "\r\x1b[K"


def _device(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group().add_argument
    source("--device", type=_device, help="an index or part of a name (default: the system's)")
    source("--list-devices", action="store_true", help="print the input devices and stop")
    source("--stdin", action="store_true", help="read raw 16-bit little-endian PCM from a pipe")
    add = parser.add_argument
    add("--sample-rate", type=int, metavar="HZ", help="of --stdin (default: 16000)")
    add("--channels", type=int, help="of --stdin (default: 1)")
    add("--json", action="store_true", help="one JSON object for each command")
    add("--partials", action="store_true", help="with --json, print partial results too")
    add_options(parser, ListenOptions, "listening")
    add_recognizer_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.list_devices:
        return _list_devices(args.json)
    if args.partials and not args.json:
        raise EdgeSpecError("As plain lines, partial results would pass for commands. Add --json.")
    if args.at_once and not args.grammar:
        raise EdgeSpecError("--at-once names an intent, and there are none. Add --grammar.")
    import signal

    # A script's background job starts with SIGINT ignored, and would keep the microphone.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        _listen(args)
    except KeyboardInterrupt:
        return 0  # the usual way to stop
    return 0


def _listen(args: argparse.Namespace) -> None:
    import logging

    from edge_spec.recognizer import Recognizer
    from edge_spec.stream.listener import Listener, warm_up

    name, blocks, rate, channels = _source(args)
    terminal = sys.stdout.isatty()
    showing = terminal and sys.stderr.isatty()
    clear = _CLEAR_LINE if showing else ""
    logging.basicConfig(format=f"{clear}edge-spec: %(message)s")
    with Recognizer(**recognizer_settings(args)) as recognizer:
        listener = Listener(
            recognizer,
            rate,
            channels,
            **values_of(args, ListenOptions),
            partials=showing or args.partials,
        )
        warm_up(recognizer)
        print(f"Listening to {name}. Ctrl-C stops.", file=sys.stderr, flush=True)

        def report(results: list["Heard"]) -> None:
            for heard in results:
                if heard.final or args.partials or (heard.woke and (args.json or terminal)):
                    print(clear, end="", file=sys.stderr, flush=True)
                    print(_line(heard, args, terminal), flush=True)
                    if not args.json:
                        explain(heard.transcript)
                if heard.final and is_open_paraphrase(heard.transcript):
                    listener.answering = heard.transcript

        partial = ""
        try:
            for block in blocks:
                results = listener.feed(block)
                report(results)
                if showing:
                    partial = _status_text(results[-1]) if results else partial
                    partial = partial if listener.in_command else ""
                    _show_status(listener.level, partial)
            report(listener.flush())
        finally:
            print(clear, end="", file=sys.stderr, flush=True)


def _source(args: argparse.Namespace) -> tuple[str, Iterable[Any], int, int]:
    """Its name, blocks, sample rate and channels."""
    if args.stdin:
        if sys.stdin is None or sys.stdin.isatty():
            raise EdgeSpecError(
                "--stdin needs audio from a pipe, such as: "
                "arecord -t raw -f S16_LE -r 16000 | edge-spec listen --stdin"
            )
        rate = 16000 if args.sample_rate is None else args.sample_rate
        channels = 1 if args.channels is None else args.channels
        return "standard input", _piped(rate, channels), rate, channels
    if args.sample_rate is not None or args.channels is not None:
        raise EdgeSpecError(
            "--sample-rate and --channels describe raw PCM. Add --stdin, or leave them out."
        )
    from edge_spec.stream.microphone import Microphone

    microphone = Microphone(args.device)
    return microphone.name, microphone, microphone.sample_rate, microphone.channels


def _piped(rate: int, channels: int) -> Iterator[bytes]:
    blocks = iter(lambda: os.read(sys.stdin.fileno(), 1 << 16), b"")
    first = next(blocks, b"")
    # arecord writes a WAV header unless told not to. Read as another format, the rest is noise.
    if first[:4] == b"RIFF" and first[12:16] == b"fmt " and len(first) >= 36:
        stated = struct.unpack_from("<HI6xH", first, 22)
        if stated != (channels, rate, 16):
            raise EdgeSpecError(
                "The input is a WAV file with {} channels at {} Hz and {} bits. Send 16-bit PCM, "
                "and give its --sample-rate and --channels.".format(*stated)
            )
        first = first[44:]
    yield first
    yield from blocks


def _list_devices(as_json: bool) -> int:
    from edge_spec.stream.microphone import input_devices

    devices = input_devices()
    if not devices:
        print("There is no input device. Plug a microphone in, or use --stdin.", file=sys.stderr)
    for device in devices:
        line = "{index:>3}  {name} ({channels} channels, {sample_rate} Hz)".format(**device)
        print(json.dumps(device) if as_json else line + ", the default" * device["default"])
    return 0


def _line(heard: "Heard", args: argparse.Namespace, terminal: bool) -> str:
    if args.json:
        from edge_spec.stream.heard_json import json_line

        return json_line(heard)
    line = f"Awake: {heard.woke}" if heard.woke else text_line(heard.transcript)
    return f"{line}  ({heard.latency_ms:.0f} ms)" if terminal else line


def _status_text(heard: "Heard") -> str:
    return f"{heard.text} ({heard.expected.name}?)" if heard.expected else heard.text


def _show_status(level: float, partial: str) -> None:
    filled = round(_METER_CELLS * (1 + 20 * math.log10(level + 1e-9) / _METER_DECIBELS))
    meter = ("#" * min(filled, _METER_CELLS)).ljust(_METER_CELLS)
    room = max(shutil.get_terminal_size().columns - _METER_CELLS - 4, 2)
    # A line that wraps cannot be redrawn, and from Hangul on a character may take two columns.
    room //= 2 if max(partial, default="") >= "\u1100" else 1
    print(f"{_CLEAR_LINE}[{meter}] {partial[-room:]}", end="", file=sys.stderr, flush=True)
