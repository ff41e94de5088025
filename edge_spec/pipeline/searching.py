"""From a request's settings to filters and a search, and on to higher temperatures if it fails."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from edge_spec.drafting.draft import Drafter
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.options import DecodeOptions
from edge_spec.pipeline.limits import MOST_PROMPT_TOKENS, token_limit
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.task import Decoding, Task, ended_by
from edge_spec.search import filters
from edge_spec.search.beam import beam_search
from edge_spec.search.hypothesis import Hypothesis, SearchOptions
from edge_spec.search.sampling import Sampled
from edge_spec.search.speculative import greedy
from edge_spec.search.timestamps import TimedDrafter, TimestampRules
from edge_spec.text.words import compression_ratio
from edge_spec.whisper.folding import ROWS_PER_SECOND, WINDOW_ROWS
from edge_spec.whisper.tokenizer import Tokenizer

_SAMPLES_AT_ONCE = 5  # as many full-length texts as a session has slots for
_OVERSHOOT = 2.0  # seconds; Whisper rounds its last timestamp up


def search_options(
    tokenizer: Tokenizer, not_first: Sequence[int], request: Request, seconds: float
) -> SearchOptions:
    settings, language, end = request.settings, request.language or "en", tokenizer.end
    hotwords = tokenizer.phrase(settings.hotwords)[: MOST_PROMPT_TOKENS // 2]
    prompt = [*hotwords, *request.prompt[len(hotwords) - MOST_PROMPT_TOKENS :]]
    opening = tokenizer.opening(language, request.task, prompt, settings.timestamps)
    rules: list[filters.Filter] = [filters.SuppressAtStart(not_first)] * settings.suppress_blank
    if settings.no_repeat_ngram_size:
        rules.append(filters.NoRepeatedNgram(settings.no_repeat_ngram_size, end))
    if settings.repetition_penalty != 1:
        rules.append(filters.RepetitionPenalty(settings.repetition_penalty, end, tuple(rules)))
    prefix = _prefix(tokenizer, settings)
    extra = len(prefix)
    if settings.timestamps:
        latest = (settings.max_initial_timestamp, seconds + _OVERSHOOT)
        steps = (round(min(each * ROWS_PER_SECOND, WINDOW_ROWS)) for each in latest)
        first = tokenizer.first_time
        rules.append(TimestampRules(end, first, *(first + step for step in steps)))
        extra += 2 + round(seconds)
    if prefix:
        rules.append(filters.Prefix(prefix))
    limit = token_limit(seconds, language, len(opening), extra)
    return SearchOptions(opening, end, min(limit, settings.max_new_tokens or limit), rules)


def adapted(
    drafter: Drafter | None, tokenizer: Tokenizer, settings: DecodeOptions
) -> Drafter | None:
    """A drafter for the words, made to serve a search with these settings."""
    if settings.prefix:
        drafter = SequenceDrafter(tokenizer.phrase(settings.prefix), drafter)
    return (
        TimedDrafter(drafter, tokenizer.first_time) if drafter and settings.timestamps else drafter
    )


def exact(task: Task) -> Decoding:
    best = search(task)
    return Decoding(best, ended_by(best, task.ctc_path))


def reference(task: Task) -> Decoding:
    tokens, log_prob = task.session.generate(task.options.opening, task.options.max_tokens)
    finished = len(tokens) < task.options.max_tokens
    steps = len(tokens) + finished
    log_probs = [log_prob / steps] * steps  # only their sum is known
    return Decoding(Hypothesis(tokens, log_probs, finished, 0, [0] * steps, time.perf_counter()))


def search(task: Task, temperature: float | None = None) -> Hypothesis:
    """The model's own best text, at the first temperature unless another is given."""
    settings, tree = task.settings, task.tree
    temperature = settings.temperatures[0] if temperature is None else temperature
    if temperature:
        seeds, found = range(settings.best_of), list[Hypothesis]()
        drafter = task.drafter if settings.best_of == 1 else None
        for first in seeds[::_SAMPLES_AT_ONCE]:
            choices = (Sampled(temperature, seed) for seed in seeds[first:][:_SAMPLES_AT_ONCE])
            found += (each for (each,) in tree.run(*(greedy(tree, drafter, c) for c in choices)))
        return max(found, key=lambda each: each.normalised(settings.length_penalty))
    if settings.beam_size > 1:
        shape = settings.patience, settings.length_penalty
        return tree.run(beam_search(tree, settings.beam_size, task.drafter, *shape))[0][0]
    return tree.run(greedy(tree, task.drafter))[0][0]


def with_fallback(
    task: Task, first: Decoding, no_speech_prob: float, decode: Callable[[Sequence[int]], str]
) -> Decoding | None:
    """The first text that passes the thresholds, or else the likeliest. None for silence."""
    settings, tried = task.settings, [replace(first, temperature=task.settings.temperatures[0])]

    def is_unlikely(best: Hypothesis) -> bool:
        least = settings.log_prob_threshold
        return least is not None and best.score / len(best.log_probs) < least

    def loops(best: Hypothesis) -> bool:
        most = settings.compression_ratio_threshold
        return most is not None and compression_ratio(decode(best.tokens).strip()) > most

    if settings.no_speech_threshold is not None and no_speech_prob > settings.no_speech_threshold:
        return None if settings.log_prob_threshold is None or is_unlikely(first.best) else tried[0]
    for temperature in settings.temperatures[1:]:
        if not (is_unlikely(tried[-1].best) or loops(tried[-1].best)):
            return tried[-1]
        best = search(task, temperature)
        tried.append(replace(first, best=best, guided=False, temperature=temperature))
    if len(tried) == 1:
        return tried[0]
    chosen = max(tried, key=lambda each: (not loops(each.best), each.best.confidence))
    return replace(chosen, temperature=tried[-1].temperature)


def _prefix(tokenizer: Tokenizer, settings: DecodeOptions) -> list[int]:
    tokens = tokenizer.phrase(settings.prefix)[:MOST_PROMPT_TOKENS]
    return [tokenizer.first_time, *tokens] if tokens and settings.timestamps else tokens
