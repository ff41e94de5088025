"""The one place where a stretch's `Transcript` is made."""

from dataclasses import replace
from typing import TYPE_CHECKING

from edge_spec.pipeline.task import Decoding
from edge_spec.results import ACCEPT, REJECT, Segment, Stats, Transcript
from edge_spec.whisper.tokenizer import Tokenizer

if TYPE_CHECKING:
    from edge_spec.commands.verdict import Judgement


def silent(
    language: str | None, stats: Stats, reason: str = "no_speech", judged: bool = False
) -> Transcript:
    transcript = Transcript("", [], language, 0.0, [], stats, reason)
    return replace(transcript, verdict=REJECT, verdict_reason=reason) if judged else transcript


def spoken(
    decoding: Decoding,
    tokenizer: Tokenizer,
    language: str | None,
    segments: list[Segment],
    stats: Stats,
) -> Transcript:
    best, judgement = decoding.best, decoding.judgement
    stats.runs = best.runs
    stats.ended_by = decoding.ended_by if best.finished else "token_limit"
    text = tokenizer.decode(best.tokens).strip()
    tokens = [token for segment in segments for token in segment.tokens]
    facts = None if text else "no_speech", decoding.in_domain, decoding.guided
    whole = Transcript(
        text, tokens, language, best.confidence, segments, stats, *facts, free_text=text
    )
    if not judgement:
        return whole
    parts: list[Transcript] = []
    for free, own in judgement.parts:
        if parts and parts[-1].verdict != ACCEPT:  # it would run before the answer comes
            own = own._replace(verdict=REJECT, reason="after_doubtful_command")
        text, confidence = tokenizer.decode(free.tokens).strip(), free.confidence
        part = replace(
            whole, tokens=free.tokens, confidence=confidence, segments=[], free_text=text
        )
        parts.append(_judged(part, own))
    return replace(_judged(whole, judgement), parts=parts)


def _judged(result: Transcript, judgement: "Judgement") -> Transcript:
    command = judgement.alternatives[0] if judgement.verdict == ACCEPT else None
    text, segments = command.text if command else result.free_text, result.segments
    return replace(
        result,
        text=text,
        segments=[replace(segments[0], text=text)] if len(segments) == 1 else segments,
        intent=command.intent if command else None,
        verdict=judgement.verdict,
        verdict_reason=judgement.reason,
        alternatives=judgement.alternatives,
        can_go_on=judgement.can_go_on,
        dictating=judgement.dictating,
    )
