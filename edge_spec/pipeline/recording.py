"""Recordings of any length, as stretches that fit Whisper's window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from edge_spec.audio.resampling import SAMPLE_RATE
from edge_spec.audio.splitting import middle_pause, split_at_pauses, split_clips
from edge_spec.pipeline.limits import MOST_PROMPT_TOKENS, is_sparse
from edge_spec.pipeline.pipeline import Recognition
from edge_spec.pipeline.request import Request
from edge_spec.results import Transcript, joined

_CLEARLY_MORE = 1.25  # times the tokens: more than a second wording of the same speech
MOST_LANES = 8  # by then a pass waits for arithmetic, and more would gain nothing
_STRETCHES_PER_LANE = 4  # that are read ahead, so that lanes seldom stand empty


class Stretch(NamedTuple):
    offset: int  # of its first sample in the recording
    samples: np.ndarray


Recognize = Callable[[Sequence[Stretch], Request], list[Recognition]]


def stretches_of(blocks: Iterable[np.ndarray], request: Request) -> Iterator[Stretch]:
    clips = request.settings.clip_timestamps
    return (
        Stretch(*each)
        for each in (split_clips(blocks, clips) if clips else split_at_pauses(blocks))
    )


def transcribe_recording(
    recognize: Recognize, stretches: Iterator[Stretch], request: Request
) -> Iterator[Transcript]:
    first = list(islice(stretches, 2))
    stretches, is_long = chain(first, stretches), len(first) > 1
    if is_long and request.grammar:  # it is too long for a command, whatever its parts seem to be
        request = replace(request, learn=False)
    while group := list(islice(stretches, _read_ahead(request) if _is_settled(request) else 1)):
        for stretch, recognition in zip(group, recognize(group, request), strict=True):
            result = _completed(recognize, stretch, request, recognition, is_long)
            request = _after(request, result) if is_long else request
            yield result


def transcribe_recordings(
    recognize: Recognize, recordings: Iterable[Iterator[Stretch]], request: Request
) -> Iterator[list[Transcript]]:
    """Each recording's results. Short ones share their passes with one another."""
    group: list[Stretch] = []

    def flush() -> Iterator[list[Transcript]]:
        for stretch, recognition in zip(group, recognize(group, request), strict=True):
            yield [_completed(recognize, stretch, request, recognition, False)]
        group.clear()

    for stretches in recordings:
        first = list(islice(stretches, 2))
        if len(first) == 1:
            group += first
        if len(first) != 1 or len(group) == _read_ahead(request):
            yield from flush()
        if len(first) != 1:
            yield list(transcribe_recording(recognize, chain(first, stretches), request))
    yield from flush()


def _read_ahead(request: Request) -> int:
    lanes = min(request.settings.batch_size, MOST_LANES)
    return 1 if lanes == 1 else lanes * _STRETCHES_PER_LANE


def _is_settled(request: Request) -> bool:
    """Whether the next stretch's result can change nothing for those after it."""
    settings = request.settings
    carried = settings.condition_on_previous_text or settings.prefix or request.draft
    return bool(request.language) and not carried


def _after(request: Request, result: Transcript) -> Request:
    """A recording keeps the language that was first detected in it."""
    settings, prompt = request.settings, request.prompt
    if result.segments and settings.condition_on_previous_text:
        doubtful = result.segments[-1].temperature > settings.prompt_reset_on_temperature
        prompt = [] if doubtful else [*prompt, *result.tokens][-MOST_PROMPT_TOKENS:]
    if result.segments and settings.prefix:
        settings = replace(settings, prefix=None)
    return replace(request, language=result.language, draft=(), prompt=prompt, settings=settings)


def _completed(
    recognize: Recognize, stretch: Stretch, request: Request, first: Recognition, is_long: bool
) -> Transcript:
    """The result, with any speech that its text has stopped short of."""
    (offset, samples), result = stretch, first.transcript
    if first.breaks_off and result.segments:
        cut = round(result.segments[-1].end * SAMPLE_RATE) - offset
        if SAMPLE_RATE <= cut <= len(samples) - SAMPLE_RATE:
            rest, request = Stretch(offset + cut, samples[cut:]), _after(request, result)
            more = _completed(recognize, rest, request, recognize([rest], request)[0], False)
            return joined([result, more], result.language)
    seconds = first.encoded.seconds if first.encoded else 0
    if not (is_long and first.encoded and is_sparse(len(result.tokens), seconds)):
        return result
    cut, request = middle_pause(samples), replace(request, language=result.language, learn=False)
    halves = [Stretch(offset, samples[:cut]), Stretch(offset + cut, samples[cut:])]
    again = joined([each.transcript for each in recognize(halves, request)], request.language)
    best = again if len(again.tokens) > _CLEARLY_MORE * len(result.tokens) else result
    return replace(best, stats=joined([result, again], request.language).stats)
