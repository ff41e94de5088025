"""What an arm's process runs: our recognizer, or faster-whisper with a clock on each stage.

`EdgeSpec` keeps to the public interface, since it also runs against other releases.
"""

import json
import time
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from edge_spec.grammar.grammar import Grammar
from edge_spec.recognizer import Recognizer
from edge_spec.results import Transcript


class EdgeSpec:
    def __init__(self, **settings: Any) -> None:
        self._recognizer = Recognizer(**settings)
        self._has_grammar = bool(settings.get("grammar"))
        self.facts = {k: getattr(self._recognizer, k) for k in ("engine", "kernels", "threads")}

    def __call__(
        self, samples: np.ndarray, language: str | None, grammar: str | None = None
    ) -> dict[str, Any]:
        loaded = load_grammar(grammar) if grammar else None
        began = time.perf_counter()
        result = self._recognizer.transcribe(samples, language=language, grammar=loaded)
        total_ms = milliseconds_since(began)  # on the same outside clock as every other arm
        searched = loaded is not None or self._has_grammar
        judged = ("verdict", "verdict_reason", "alternatives") if searched else ()
        return {key: asdict(result)[key] for key in judged} | {
            **asdict(result.stats),
            "text": result.free_text if searched else result.text,
            "tokens": result.tokens,
            "from_draft": _from_draft(result),
            "language": result.language,
            "total_ms": total_ms,
        }


def grammar_recipe(*sources: object, **lists: list[Any]) -> str:
    """A grammar's sources, and the lists to swap in, as text that can go to another process."""
    return json.dumps([sources, lists], default=str)


@cache
def load_grammar(recipe: str) -> Grammar:
    sources, lists = json.loads(recipe)
    grammar = Grammar(*sources)
    return grammar.with_lists(**lists) if lists else grammar


class FasterWhisper:
    """int8, greedy, no timestamps and no fallback: its fastest settings for a command."""

    def __init__(self, model: str, threads: int, **decoding: Any) -> None:
        from faster_whisper import WhisperModel

        from edge_spec.checkpoints.models import model_folder

        self._whisper = WhisperModel(
            str(model_folder(model)), "cpu", compute_type="int8", cpu_threads=threads
        )
        self._decoding = {"beam_size": 1, "temperature": 0, "without_timestamps": True} | decoding
        self._generate = self._whisper.generate_with_fallback
        self._whisper.generate_with_fallback = self._timed_generate
        self._windows: list[tuple[float, float, Any, list[int]]] = []

    def __call__(self, samples: np.ndarray, language: str) -> dict[str, Any]:
        self._windows.clear()
        began = time.perf_counter()
        lazy_segments, _ = self._whisper.transcribe(samples, language, **self._decoding)
        segments = list(lazy_segments)
        text = "".join(segment.text for segment in segments).strip()
        total_ms = milliseconds_since(began)

        tokens = [token for segment in segments for token in segment.tokens]
        output = {"text": text, "tokens": tokens, "total_ms": total_ms}
        if not self._windows:  # less than one frame of audio
            return output
        starts, ends, encoded, prompts = zip(*self._windows, strict=True)
        # `generate` reports nothing until it ends. So it runs again, off the clock, for one token.
        again = time.perf_counter()
        self._whisper.model.generate(
            encoded[0], prompts[:1], beam_size=1, max_length=len(prompts[0])
        )
        return output | {
            "first_token_ms": 1e3 * (starts[0] - began) + milliseconds_since(again),
            "encode_ms": 1e3 * (sum(starts) - began - sum(ends[:-1])),
            "decode_ms": 1e3 * (sum(ends) - sum(starts)),
            "passes": len(tokens) + len(starts),
        }

    def _timed_generate(self, encoded: Any, prompt: list[int], *rest: Any) -> Any:
        began = time.perf_counter()
        result = self._generate(encoded, prompt, *rest)
        self._windows.append((began, time.perf_counter(), encoded, prompt))
        return result


def milliseconds_since(moment: float) -> float:
    return 1e3 * (time.perf_counter() - moment)


def _from_draft(result: Transcript) -> list[bool]:
    """For each token, whether a draft supplied it. A pass ends with a token of the model's own."""
    flags = iter([place < run for run in result.stats.runs for place in range(run + 1)])
    marks: list[bool] = []
    for segment in result.segments:
        marks += [next(flags, False) for _ in segment.tokens]
        next(flags, None)  # its end-of-text
    return marks
