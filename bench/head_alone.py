"""The general head with no decoder: which sentence of the grammar its search finds."""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from bench import harness, sets
from bench.data import Case, rows
from edge_spec import Alternative
from edge_spec.benchmark.runners import grammar_recipe, milliseconds_since
from edge_spec.commands.posteriors import Posteriors
from edge_spec.grammar.grammar import network_of
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline

_USUAL = "coffee coffee-noise coffee-rooms words digits warehouse an4".split()
_USUAL += [f"commands-{code}" for code in sets.LANGUAGES]
_SENTENCES = ("de", "es", "fr", "it", "nl")
_BEST = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_sets(parser, _USUAL, "*")
    parser.add_argument("--head", type=harness.absolute, help="in place of the bundled one")
    parser.add_argument("--sentences", nargs="*", default=_SENTENCES, help="of languages/")


def run(args: argparse.Namespace) -> None:
    pipeline = Pipeline(Options(args.model, threads=args.threads, letters=args.head or True))
    named = [*harness.each_set(args, args.sets)]
    named += [(f"sentences-{code}", list(_sentences(args, code))) for code in args.sentences]
    table = [[name, *row] for name, cases in named if (row := _row(pipeline, cases))]
    times = "head, p50 ms", "search, p50 ms", "p95 ms"
    harness.show(["set", "commands", "first right", f"among {_BEST}", *times], table)


def _row(pipeline: Pipeline, cases: list[Case]) -> list[object]:
    """Empty in a language where the head is not used."""
    model, counts, times = pipeline.letters, Counter[str](), []
    if not (model and (lexicon := model.lexicon(cases[0].row["language"]))):
        return []
    for case in (each for each in cases if each.is_right):
        network = network_of(case.grammar)
        start = network.start()
        assert start and case.is_right
        with pipeline.engine.working():
            encoded = pipeline.engine.encode(pipeline.analysis(case.samples).trimmed, fold=True)
            clock = time.perf_counter()
            logits = model.head.logits(encoded.audio_rows)
            head_ms, clock = milliseconds_since(clock), time.perf_counter()
            found = Posteriors.of_audio(logits, lexicon, model).proposals(start).sentences
            times.append((head_ms, milliseconds_since(clock)))
        meanings = [each for text, _ in found for each in network.parse(text, spoken=True)[:1]]
        distinct = {repr(each.intent): each for each in reversed(meanings)}.values()
        best = sorted(distinct, key=meanings.index)[:_BEST]
        right = [case.is_right(Alternative(each.text, each.intent, 1)) for each in best]
        counts.update(first=any(right[:1]), among=any(right))
    usual, slow = np.percentile(times, [50, 95], axis=0).tolist()
    return [len(times), counts["first"], counts["among"], *usual, slow[1]]


def _sentences(args: argparse.Namespace, language: str) -> Iterator[Case]:
    """A read sentence's longest word is a slot, which takes any word of the language's others."""

    def is_right(word: str, found: Alternative) -> bool:
        return found.intent.slots == {"word": word}

    every = rows(args.data / "languages" / "dev.jsonl")
    clips = [(row, samples) for row, samples in every if row["language"] == language]
    texts = [re.findall(r"[^\W\d]+(?:'\w+)?", row["text"].lower()) for row, _ in clips]
    lists = {"word": {"values": sorted({word for words in texts for word in words})}}
    for (row, samples), words in zip(clips, texts, strict=True):
        longest = max(words, key=len)
        words[words.index(longest)] = "{word}"
        intents = {"Say": {"data": [{"sentences": [" ".join(words)]}]}}
        recipe = grammar_recipe({"language": language, "intents": intents, "lists": lists})
        yield Case(row, samples, recipe, partial(is_right, longest))
