"""The one place where a stretch's `Transcript` is made."""

from dataclasses import replace

from edge_spec.pipeline.task import Decoding
from edge_spec.results import ACCEPT, REJECT, Segment, Stats, Transcript


def silent(
    language: str | None, stats: Stats, reason: str = "no_speech", judged: bool = False
) -> Transcript:
    transcript = Transcript("", [], language, 0.0, [], stats, reason)
    return replace(transcript, verdict=REJECT, verdict_reason=reason) if judged else transcript


def spoken(
    decoding: Decoding, free_text: str, language: str | None, segments: list[Segment], stats: Stats
) -> Transcript:
    best, judgement = decoding.best, decoding.judgement
    stats.runs = best.runs
    stats.ended_by = decoding.ended_by if best.finished else "token_limit"
    command = judgement.alternatives[0] if judgement and judgement.verdict == ACCEPT else None
    text = command.text if command else free_text
    transcript = Transcript(
        text,
        [token for segment in segments for token in segment.tokens],
        language,
        best.confidence,
        [replace(segments[0], text=text)] if len(segments) == 1 else segments,
        stats,
        None if text else "no_speech",
        decoding.in_domain,
        decoding.guided,
        command.intent if command else None,
        free_text=free_text,
    )
    if not judgement:
        return transcript
    verdict, reason, alternatives, can_go_on, *_ = judgement
    return replace(
        transcript,
        verdict=verdict,
        verdict_reason=reason,
        alternatives=alternatives,
        can_go_on=can_go_on,
    )
