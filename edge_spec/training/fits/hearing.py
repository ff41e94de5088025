"""The slow steps: making the examples, and a model's N-best list for each.

Both are kept in a folder, a batch to a file. So a run can go on where it stopped, and a new
feature needs no new hearing.
"""

import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, lru_cache, partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from edge_spec import Grammar, Intent, Stats
from edge_spec.commands.evidence import Evidence, examine
from edge_spec.commands.nbest import NBest
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.verdict import OUT_OF_BUDGET, Judgement, Scored, judge
from edge_spec.commands.weights import NO_HEAD, WITH_LETTERS, WITH_PHONEMES, Weights, log_odds
from edge_spec.options import CAUTION, Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.results import REJECT
from edge_spec.text.lexicon import lexicon
from edge_spec.text.spoken import speech
from edge_spec.training.fits.grammars import MEANT
from edge_spec.training.keeping import load, save

BATCH = 100
_STREAMS = 2  # of examples, each with its own seed


class Heard(NamedTuple):
    source: str
    kind: str
    slots: dict[str, Any] | None  # as an example's
    n_best: NBest | None
    is_complete: bool
    evidence: Mapping[str, Sequence[Evidence]] = {}  # by the kind of head, for each reading

    @property
    def right(self) -> list[bool]:
        """For each reading."""
        n_best = self.n_best
        readings = n_best.readings if n_best else []
        return [is_meant(each.intent, self.slots) for each in readings]

    def judged(self, columns: Mapping[str, Weights], size: str) -> Judgement:
        """With the default caution, and the head where the model uses it."""
        if not self.n_best:
            return Judgement(REJECT, "no_sentence", [])
        head = WITH_PHONEMES if WITH_PHONEMES in self.evidence else NO_HEAD
        weights = columns[size + head]
        pairs = zip(self.n_best.readings, self.evidence[head], strict=True)
        scored = [Scored(reading, own, log_odds(own, weights)) for reading, own in pairs]
        return judge(self.n_best, scored, weights, lambda _: CAUTION, self.is_complete)


def is_meant(intent: Intent, slots: dict[str, Any] | None) -> bool:
    """A wildcard may have its numbers in digits, and any case."""
    if slots is None or intent.name != MEANT or intent.slots.keys() != slots.keys():
        return False
    return all(
        speech("en").is_same(value, slots[name]) if name == "wild" else value == slots[name]
        for name, value in intent.slots.items()
    )


class Store:
    def __init__(self, data: Path, folder: Path, jobs: int) -> None:
        self._data, self._folder, self._jobs = data, folder, jobs
        folder.mkdir(parents=True, exist_ok=True)

    def make(self, split: str, count: int) -> None:
        if not all(self._file("examples", split, n).exists() for n in _batches(count)):
            self._run(partial(self._make, split, count), range(_STREAMS), f"{split} examples")

    def examples(self, split: str, batch: int) -> list[Any]:
        return load(self._file("examples", split, batch))

    def heard(self, model: str, split: str, count: int) -> list[Heard]:
        """With the evidence, which is worked out anew."""
        missing = [n for n in _batches(count) if not self._file(model, split, n).exists()]
        self._run(partial(self._hear, model, split), missing, f"{model} hears {split}")
        stored = (each for n in _batches(count) for each in load(self._file(model, split, n)))
        return [_examined(each, model) for each in stored]

    def rescored(self, model: str, doubtful: dict[int, Judgement]) -> dict[int, Heard]:
        """By `model` as the second. `doubtful` has the first's judgements of `train` examples."""
        name, batches = f"second-{model}", sorted({index // BATCH for index in doubtful})
        missing = [
            (n, {index: each for index, each in doubtful.items() if index // BATCH == n})
            for n in batches
            if not self._file(name, "train", n).exists()
        ]
        self._run(partial(self._rescore, model), missing, f"{model} rescores")
        stored = (each for n in batches for each in load(self._file(name, "train", n)))
        return {index: _examined(each, model) for index, each in stored}

    def _make(self, split: str, count: int, stream: int) -> None:
        from edge_spec.training.fits.examples import (
            Examples,  # only this step needs the synthetic voices
        )

        examples = iter(Examples(self._data, split, stream))
        for batch in _batches(count)[stream::_STREAMS]:
            made, file = list(islice(examples, BATCH)), self._file("examples", split, batch)
            if not file.exists():  # it may have been heard, and Piper never repeats itself
                save(file, made)

    def _hear(self, model: str, split: str, batch: int) -> None:
        heard = []
        for each in self.examples(split, batch):
            request = Request(grammar=grammar_of(json.dumps(each.document)))
            judgement = pipeline_of(model).recognize(each.samples.astype("f"), request).judgement
            heard.append(_heard(each, judgement))
        save(self._file(model, split, batch), heard)

    def _rescore(self, model: str, job: tuple[int, dict[int, Judgement]]) -> None:
        (batch, doubtful), pipeline, heard = job, pipeline_of(model), []
        examples = self.examples("train", batch)
        for index, earlier in doubtful.items():
            each = examples[index % BATCH]
            grammar = grammar_of(json.dumps(each.document))
            given = (
                pipeline.analysis(each.samples.astype("f")),
                Request(grammar.language, grammar=grammar),
            )
            with pipeline.engine.working():
                judgement = pipeline.rescore(*given, earlier, pipeline.tokenizer, Stats())
            heard.append((index, _heard(each, judgement)))
        save(self._file(f"second-{model}", "train", batch), heard)

    def _file(self, name: str, split: str, batch: int) -> Path:
        return self._folder / f"{name}-{split}-{batch}.pickle"

    def _run(self, work: Callable[[Any], None], jobs: Iterable[Any], title: str) -> None:
        if jobs := list(jobs):
            quiet = partial(logging.disable, logging.WARNING)  # about the grammars' overlaps
            with ProcessPoolExecutor(self._jobs, get_context("spawn"), quiet) as pool:
                list(tqdm(pool.map(work, jobs), title, len(jobs), mininterval=20))


def _batches(count: int) -> range:
    return range(-(-count // BATCH))


def _heard(example: Any, judgement: Judgement | None) -> Heard:
    is_complete = not judgement or judgement.reason != OUT_OF_BUDGET
    n_best = judgement.n_best if judgement else None
    return Heard(example.source, example.kind, example.slots, n_best, is_complete)


def _examined(heard: Heard, model: str) -> Heard:
    """With the evidence of phonemes, and of letters, as a head of format 1 would give it."""
    if not (n_best := heard.n_best):
        return heard
    pipeline, lexicons = pipeline_of(model), {}
    if n_best.logits and pipeline.letters:
        lexicons[WITH_PHONEMES] = lexicon(n_best.language)
        if n_best.language in pipeline.letters.languages:
            lexicons[WITH_LETTERS] = lexicon(n_best.language, phonemes=False)
    evidence = {NO_HEAD: examine(n_best, pipeline.tokenizer.decode)}
    for head, own in lexicons.items():
        assert n_best.logits and pipeline.letters
        posteriors = Posteriors.of_audio(n_best.logits, own, pipeline.letters)
        evidence[head] = examine(n_best, pipeline.tokenizer.decode, posteriors)
    return heard._replace(evidence=evidence)


@cache
def pipeline_of(model: str) -> Pipeline:
    return Pipeline(Options(model, threads=1))


@lru_cache(64)
def grammar_of(document: str) -> Grammar:
    return Grammar(json.loads(document))
