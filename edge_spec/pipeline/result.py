"""The one place where a stretch's `Transcript` is made."""

import math

from edge_spec.pipeline.decoding import Decoding
from edge_spec.results import Segment, Stats, Transcript


def silent(language: str | None, stats: Stats, reason: str = "no_speech") -> Transcript:
    return Transcript("", [], language, 0.0, [], stats, reason)


def spoken(
    decoding: Decoding, text: str, language: str | None, times: tuple[float, float], stats: Stats
) -> Transcript:
    best = decoding.best
    confidence = math.exp(best.score / len(best.log_probs))
    stats.runs = best.runs
    stats.ended_by = decoding.ended_by if best.finished else "token_limit"
    return Transcript(
        text,
        best.tokens,
        language,
        confidence,
        [Segment(*times, text, best.tokens, confidence)] if text else [],
        stats,
        None if text else "no_speech",
        decoding.in_domain,
        decoding.guided,
    )
