"""A recording of any length, as stretches that fit Whisper's window."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from edge_spec.audio.splitting import WINDOW, middle_pause, split_at_pauses
from edge_spec.pipeline.limits import is_sparse
from edge_spec.pipeline.request import Request
from edge_spec.results import Transcript, joined

_CLEARLY_MORE = 1.25  # times the tokens: more than a second wording of the same speech
Recognize = Callable[[np.ndarray, Request, int], Transcript]  # the int is the samples' offset


def transcribe_stretches(
    recognize: Recognize, blocks: Iterable[np.ndarray], request: Request
) -> Iterator[Transcript]:
    read = 0

    def counted() -> Iterator[np.ndarray]:
        nonlocal read
        for block in blocks:
            read += len(block)
            yield block

    for offset, samples in split_at_pauses(counted()):
        result = recognize(samples, request, offset)
        # A recording keeps the language that was first detected in it.
        request = replace(request, language=result.language, draft=())
        seconds = sum(segment.end - segment.start for segment in result.segments)
        if read > WINDOW and is_sparse(len(result.tokens), seconds):
            result = _retry_in_halves(recognize, samples, request, offset, result)
        yield result


def _retry_in_halves(
    recognize: Recognize, samples: np.ndarray, request: Request, offset: int, result: Transcript
) -> Transcript:
    """`result`, or the text of the stretch's two halves if that shows that it stopped early."""
    cut, request = middle_pause(samples), replace(request, learn=False)
    first = recognize(samples[:cut], request, offset)
    again = joined([first, recognize(samples[cut:], request, offset + cut)], request.language)
    best = again if len(again.tokens) > _CLEARLY_MORE * len(result.tokens) else result
    return replace(best, stats=joined([result, again], request.language).stats)
