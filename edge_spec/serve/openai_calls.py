"""What a request to OpenAI's audio API asks for, and its answer in that API's shapes."""

import re
from typing import Any

from aiohttp import web

from edge_spec.results import Transcript, as_json
from edge_spec.serve.service import Refusal, Service
from edge_spec.serve.uploads import Fields
from edge_spec.subtitles.formats import srt, vtt, whisper_fields
from edge_spec.text.languages import NAMES
from edge_spec.text.words import UNSPACED_LANGUAGES

_FORMATS = ("json", "text", "verbose_json", "srt", "vtt")
_JUDGEMENT: tuple[str, ...] = ("verdict", "verdict_reason", "intent", "free_text", "alternatives")
_JUDGEMENT += ("missing", "parts", "explanation")
# Ignored, one of these would leave the caller sure of a narrower grammar, or of an open question.
_FOR_THE_SOCKET = re.compile(
    r"(grammars?|only|intents?|(with_?)?lists?|answer(ing|s)?|speaking|wake|partials?|flush)"
    r"($|[^a-z])",
    re.IGNORECASE,
)


class Call:
    def __init__(self, fields: Fields, service: Service, translates: bool) -> None:
        if name := next(filter(_FOR_THE_SOCKET.match, fields), None):
            message = f"This route has no field {name!r:.60}. Use the WebSocket at /v1/listen."
            raise Refusal(400, "unknown_parameter", message, name[:60])
        self._fields, self._recognizer = fields, service.recognizer
        self._task = "translate" if translates else service.policy.task
        self._format = (self._chosen("response_format", _FORMATS) or ["json"])[-1]
        grains = self._chosen("timestamp_granularities", ("word", "segment"))
        grains = grains or ["segment"] * (self._format == "verbose_json")  # as with OpenAI
        self._has_words, self._has_logprobs = (
            "word" in grains,
            "logprobs" in fields.get("include", ()),
        )
        self.streams = self._last("stream").lower() == "true"
        if self.streams and self._format not in ("json", "text"):
            message = f"{self._format} cannot be streamed. Ask for json or text."
            raise Refusal(400, "unsupported_value", message, "stream")

        can_time = service.recognizer.engine != "reference"
        asked = {
            "language": self._last("language"),
            "languages": self._all("languages"),
            "prompt": self._last("prompt"),
            "hotwords": ", ".join(self._all("keywords")),
            "task": translates and "translate",
            "temperature": can_time and self._temperature(),
            "word_timestamps": self._has_words or (can_time and self._format in ("srt", "vtt")),
            "timestamps": can_time and "segment" in grains,
        }
        self.options: dict[str, Any] = {name: value for name, value in asked.items() if value}

    def response(self, result: Transcript, seconds: float) -> web.Response:
        if self._format == "json":
            return web.json_response(self._whole(result))
        if self._format == "text":
            return web.Response(text=f"{result.text}\n")
        if self._format == "srt":
            return web.Response(text=srt(result.segments))
        if self._format == "vtt":
            return web.Response(text=vtt(result.segments), content_type="text/vtt")
        verbose = {
            "task": self._task,
            "language": "english"
            if self._task == "translate"
            else NAMES.get(result.language or "", ""),
            "duration": seconds,
            "segments": [whisper_fields(*numbered) for numbered in enumerate(result.segments)],
        }
        if self._has_words:
            verbose["words"] = [
                {
                    "word": word.word.strip(),
                    "start": round(word.start, 3),
                    "end": round(word.end, 3),
                }
                for segment in result.segments
                for word in segment.words or ()
            ]
        return web.json_response(self._whole(result) | verbose)

    def delta(self, part: Transcript, is_first: bool) -> dict[str, Any]:
        space = "" if is_first or part.language in UNSPACED_LANGUAGES else " "
        return {"type": "transcript.text.delta", "delta": space + part.text, **self._logprobs(part)}

    def done(self, result: Transcript) -> dict[str, Any]:
        return {"type": "transcript.text.done", **self._whole(result)}

    def _whole(self, result: Transcript) -> dict[str, Any]:
        whole = {"text": result.text, **self._logprobs(result)}
        if "languages" in self.options:
            whole["languages"] = [{"code": result.language}] if result.text else []
        if result.language_probability is not None and "languages" in self.options:
            whole |= {
                "language": result.language,
                "language_probability": result.language_probability,
            }
        return whole | ({key: as_json(result)[key] for key in _JUDGEMENT} if result.verdict else {})

    def _logprobs(self, result: Transcript) -> dict[str, Any]:
        if not self._has_logprobs:
            return {}
        values = [value for segment in result.segments for value in segment.log_probs]
        return {
            "logprobs": [
                {"token": piece.decode(errors="replace"), "bytes": list(piece), "logprob": value}
                for piece, value in zip(self._recognizer.pieces(result.tokens), values, strict=True)
            ]
        }

    def _all(self, name: str) -> list[str]:
        return list(filter(None, self._fields.get(name, ())))

    def _last(self, name: str) -> str:
        return ["", *self._all(name)][-1]

    def _chosen(self, name: str, choices: tuple[str, ...]) -> list[str]:
        for value in self._all(name):
            if value not in choices:
                message = f"Unknown {name} {value!r:.60}. Choose from: {', '.join(choices)}."
                raise Refusal(400, "unsupported_value", message, name)
        return self._all(name)

    def _temperature(self) -> float:
        try:
            return float(self._last("temperature") or 0)
        except ValueError:
            message = "temperature must be a number, such as 0.2."
            raise Refusal(400, "invalid_value", message, "temperature") from None
