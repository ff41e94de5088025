"""Flags from the settings in edge_spec/options.py."""

import argparse
from dataclasses import fields
from typing import Any

from edge_spec.options import DecodeOptions, Options


def add_options(parser: argparse.ArgumentParser, settings: Any, title: str) -> None:
    groups: dict[str, Any] = {}
    for setting in fields(settings):
        flag, meaning = dict(setting.metadata["flag"]), setting.metadata["help"]
        name = flag.pop("name", f"--{setting.name.replace('_', '-')}")
        group = flag.pop("group", title)
        if group not in groups:
            groups[group] = parser.add_argument_group(group)
        if setting.default is not None and "action" not in flag:
            meaning += f" (default: {str(setting.default).strip('(,)')})"
        add = groups[group].add_argument
        off = flag.pop("off", None)
        add(name, dest=setting.name, default=setting.default, help=meaning, **flag)
        if off:
            add(f"--no-{name[2:]}", dest=setting.name, action="store_false", help=off)


def add_recognizer_options(parser: argparse.ArgumentParser) -> None:
    add_options(parser, Options, "recognition")
    add_options(parser, DecodeOptions, "decoding")


def recognizer_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `Recognizer`."""
    return values_of(args, Options) | values_of(args, DecodeOptions)


def values_of(args: argparse.Namespace, settings: Any) -> dict[str, Any]:
    return {setting.name: getattr(args, setting.name) for setting in fields(settings)}
