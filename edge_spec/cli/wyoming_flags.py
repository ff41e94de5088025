"""The flags and variables of wyoming-faster-whisper, so that its command lines work here."""

import argparse
import logging
import os
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.options import TASKS, WIDEST_BEAM

_PREFIX = "WYO_WHISPER_"
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
_OWN_DETECTOR = "speech is always found and trimmed, with settings of our own"
_NO_PROMPT = "names go into the grammar, and are fetched when they change"
# Accepted and not honoured: each flag's arguments for argparse, and the reason.
_IGNORED: dict[str, tuple[dict[str, Any], str]] = {
    "--sherpa-streaming": (_SWITCH, "only Whisper is run"),
    "--vad-threshold": ({"type": float}, _OWN_DETECTOR),
    "--vad-min-speech-ms": ({"type": int}, _OWN_DETECTOR),
    "--vad-min-silence-ms": ({"type": int}, _OWN_DETECTOR),
    "--vad-clip-threshold": ({"type": float}, _OWN_DETECTOR),
    "--vad-clip-pad-ms": ({"type": int}, _OWN_DETECTOR),
    "--hass-refresh-seconds": ({"type": float}, _NO_PROMPT),
    "--hass-prompt-max-tokens": ({"type": int}, _NO_PROMPT),
    "--hass-prompt-timeout": ({"type": float}, _NO_PROMPT),
}
_SWITCHES = ("--vad-filter", "--vad-clip", "--sherpa-streaming", "--local-files-only", "--debug")
_VALUED = (
    "--uri --zeroconf --model --data-dir --download-dir --device --language --compute-type "
    "--beam-size --cpu-threads --initial-prompt --whisper-task --vad-endpointing --stt-library "
    "--hass-token --hass-api --log-format --grammar"
).split()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("as in wyoming-faster-whisper").add_argument
    add("--data-dir", type=Path, action="append", metavar="DIR", help="look for the model here")
    add("--download-dir", type=Path, metavar="DIR", help="keep it here (default: a --data-dir)")
    add("--local-files-only", action="store_true", help="never download")
    add("--cpu-threads", dest="threads", type=int, metavar="N", help="the same as --threads")
    add("--initial-prompt", dest="prompt", metavar="TEXT", help="the same as --prompt")
    add("--whisper-task", dest="task", choices=TASKS, help="the same as --task")
    add("--vad-endpointing", type=float, metavar="S", help="--end-commands, with a fixed pause")
    add("--compute-type", default="int8", metavar="TYPE", help="weights are always int8")
    add("--device", default="cpu", help="always the CPU")
    add("--stt-library", default="auto", metavar="NAME", help="always Whisper")
    add("--vad-filter", action="store_true", help="always on")
    add("--vad-clip", nargs="*", metavar="NAME", help="always on")
    add("--log-format", default="%(levelname)s: %(message)s", help="for Python's logging")
    add("--version", action="version", version=version("edge-spec"))
    for flag, (arguments, _) in _IGNORED.items():
        add(flag, help=argparse.SUPPRESS, **arguments)


def from_environment(environment: Mapping[str, str]) -> Iterator[str]:
    """Arguments to put before the command line's own, which then win."""
    for flag in dict.fromkeys([*_VALUED, *_SWITCHES, *_IGNORED]):
        name = _variable(flag)
        value = environment.get(name, "")
        if file := environment.get(f"{name}_FILE"):
            try:
                value = Path(file).read_text("utf-8-sig").strip()
            except (OSError, UnicodeError) as error:
                raise EdgeSpecError(f"Cannot read {name}_FILE as text. Check {file}.") from error
        if flag in _SWITCHES:
            yield from [flag] * (value.lower() not in ("", "0", "false", "no", "n", "off"))
        else:
            values = value.split(os.pathsep) if flag in ("--data-dir", "--grammar") else [value]
            yield from (f"{flag}={each}" for each in values if each)


def warn(args: argparse.Namespace, log: logging.Logger) -> None:
    from edge_spec.checkpoints.finding import INT8_COMPUTE_TYPES

    if args.beam_size > (widest := 1 if args.engine == "reference" else WIDEST_BEAM):
        log.warning("--beam-size %d is lowered to %d.", args.beam_size, widest)
    if args.compute_type not in INT8_COMPUTE_TYPES:
        log.warning("--compute-type %s has no effect: weights are int8.", args.compute_type)
    if args.device not in ("cpu", "auto"):
        log.warning("--device %s has no effect: the CPU is used.", args.device)
    if args.stt_library not in ("auto", "faster-whisper"):
        log.warning("--stt-library %s has no effect: only Whisper is run.", args.stt_library)
    for flag, (_, reason) in _IGNORED.items():
        if getattr(args, flag[2:].replace("-", "_")) is not None:
            log.warning("%s has no effect: %s.", flag, reason)
    known = set(map(_variable, [*_VALUED, *_SWITCHES, *_IGNORED]))
    for name in os.environ:
        if name.startswith(_PREFIX) and name.removesuffix("_FILE") not in known:
            log.warning("The variable %s has no effect: it names no flag.", name)


def _variable(flag: str) -> str:
    return _PREFIX + flag[2:].replace("-", "_").upper()
