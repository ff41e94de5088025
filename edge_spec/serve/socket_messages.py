"""What a client of the listening socket may ask for, in its address and in its messages."""

from typing import Any, NamedTuple

import msgspec
from aiohttp import web

from edge_spec.audio.resampling import SAMPLE_RATE, Resampler
from edge_spec.serve.service import Refusal

# Lists are compiled on the thread that all clients share.
_MOST_CHARACTERS, _MOST_VALUES, _LONGEST_VALUE, _DEEPEST = 32_768, 2000, 200, 5
_MOST_PHRASES = 4
_SWITCH = {"true": True, "1": True, "": True, "false": False, "0": False}


class Settings(NamedTuple):
    sample_rate: int
    language: str | None
    wake: list[str]
    partials: bool


class _Control(msgspec.Struct, tag_field="type", forbid_unknown_fields=True):
    """A misspelled field is refused, since it would leave commands open that were to be shut."""


class ChangeGrammar(_Control, tag="grammar"):
    only: list[str] | None = None
    lists: dict[str, Any] | None = None


class Answering(_Control, tag="answering"):
    end: float | None = None  # of the result that the client has asked about


class Speaking(_Control, tag="speaking"):
    on: bool


class Flush(_Control, tag="flush"):
    pass


Control = ChangeGrammar | Answering | Speaking | Flush
_DECODER = msgspec.json.Decoder(Control)


def settings_of(request: web.Request) -> Settings:
    query = request.query
    if unknown := sorted(set(query) - set(Settings._fields)):
        message = f"Unknown parameter {unknown[0]!r:.40}. Use: {', '.join(Settings._fields)}."
        raise Refusal(400, "unknown_parameter", message)
    rate, partials = query.get("sample_rate", str(SAMPLE_RATE)), query.get("partials", "0").lower()
    if not rate.isdecimal() or len(rate) > 9:
        raise Refusal(400, "invalid_value", "sample_rate must be a whole number, such as 48000.")
    if partials not in _SWITCH:
        raise Refusal(400, "invalid_value", "partials must be true or false.")
    if len(wake := query.getall("wake", [])) > _MOST_PHRASES:
        raise Refusal(400, "invalid_value", f"Give at most {_MOST_PHRASES} wake phrases.")
    language = query.get("language") or None
    return Settings(Resampler(int(rate)).rate, language, wake, _SWITCH[partials])


def control_of(text: str) -> Control:
    if len(text) > _MOST_CHARACTERS:
        message = f"A text message may have {_MOST_CHARACTERS} characters. Send shorter lists."
        raise Refusal(413, "message_too_large", message)
    try:
        control = _DECODER.decode(text)
    except msgspec.ValidationError as error:
        message = f"{error!s:.200}. The types are grammar, answering, speaking and flush."
        raise Refusal(400, "invalid_message", message) from None
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"{error!s:.200}. Send a JSON object as text, and audio as binary."
        raise Refusal(400, "invalid_json", message) from None
    if isinstance(control, ChangeGrammar) and _count(control.lists or {}, 0) > _MOST_VALUES:
        message = (
            f"The lists may have {_MOST_VALUES} values in all. Put more in the server's grammar."
        )
        raise Refusal(413, "lists_too_large", message)
    return control


def _count(value: object, depth: int) -> int:
    """Its texts and numbers, whatever the form of the list."""
    if depth > _DEEPEST or (isinstance(value, str) and len(value) > _LONGEST_VALUE):
        message = f"A list's value may have {_LONGEST_VALUE} characters, and {_DEEPEST} levels."
        raise Refusal(413, "lists_too_large", message)
    if isinstance(value, dict):
        return sum(max(_count(key, depth), _count(each, depth + 1)) for key, each in value.items())
    return sum(_count(each, depth + 1) for each in value) if isinstance(value, list) else 1
