"""The slow steps: making the examples, and a model's N-best list for each.

Both are kept in a folder, a batch to a file. So a run can go on where it stopped, and a new
feature needs no new hearing.
"""

import json
import logging
import math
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
from edge_spec.commands.gate import Nominee
from edge_spec.commands.interpreter import Interpreter
from edge_spec.commands.nbest import NBest, Reading
from edge_spec.commands.posteriors import Posteriors
from edge_spec.commands.verdict import INCOMPLETE, Judgement, Scored, judge
from edge_spec.commands.weights import (
    NO_HEAD,
    SEARCH,
    WITH_LETTERS,
    WITH_PHONEMES,
    Weights,
    columns,
    log_odds,
)
from edge_spec.drafting.general_head import Logits
from edge_spec.options import CAUTION, Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.text.lexicon import Lexicon, lexicon
from edge_spec.text.spoken import speech
from edge_spec.training.fits.examples import Examples
from edge_spec.training.fits.grammars import BESIDE, MEANT
from edge_spec.training.fits.wording import CONJUNCTION
from edge_spec.training.keeping import load, save

BATCH = 100
_PRIMED_IN_FIVE = 3


class Command(NamedTuple):
    """What was judged as one: a whole utterance, or a part of it."""

    n_bests: list[NBest]
    right: list[bool]  # for each reading of each of those
    evidence: Mapping[str, Sequence[Evidence]] = {}  # for each again, by the kind of head

    def judged(self, columns: Mapping[str, Weights], size: str) -> Judgement:
        """With the default caution, and the head where the model uses it."""
        head = WITH_PHONEMES if WITH_PHONEMES in self.evidence else NO_HEAD
        weights = columns[size + head]
        readings = ((reading, each) for each in self.n_bests for reading in each.readings)
        pairs = zip(readings, self.evidence[head], strict=True)
        scored = [Scored(r, own, log_odds(own, weights), n_best) for (r, n_best), own in pairs]
        is_complete = all(each.is_complete for each in self.n_bests)
        return judge(scored, weights, lambda _: CAUTION, is_complete)


class Heard(NamedTuple):
    source: str
    kind: str
    language: str
    slots: dict[str, Any] | None  # as an example's
    commands: list[Command] = []  # the whole first
    nominee: Nominee | None = None
    logits: Logits | None = None
    damage: dict[str, float] = {}
    by_head: Evidence | None = None  # for the nominee
    early: "Heard | None" = None  # by the early head alone

    def is_right(self, reading: Reading, is_part: bool = False) -> bool:
        if is_part != (self.kind == CONJUNCTION):
            return False
        is_as_whole = reading.is_incomplete == (self.kind == INCOMPLETE)
        is_beside = reading.intent.name == BESIDE
        return is_as_whole and (is_beside or is_meant(reading.intent, self.slots))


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
            self._run(partial(self._make, split), [count], f"{split} examples")

    def examples(self, split: str, batch: int) -> list[Any]:
        return load(self._file("examples", split, batch))

    def heard(self, model: str, split: str, count: int) -> list[Heard]:
        """With the evidence, which is worked out anew."""
        missing = [n for n in _batches(count) if not self._file(model, split, n).exists()]
        self._run(partial(self._hear, model, split), missing, f"{model} hears {split}")
        stored = (each for n in _batches(count) for each in load(self._file(model, split, n)))
        varied = (e if n // 5 % 3 else _with_a_fixed_word(e) for n, e in enumerate(stored))
        return [_examined(each, model) for each in varied]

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

    def _make(self, split: str, count: int) -> None:
        examples = iter(Examples(self._data, split, 0))
        for batch in _batches(count):
            made, file = list(islice(examples, BATCH)), self._file("examples", split, batch)
            if not file.exists():  # it may have been heard, and Piper never repeats itself
                save(file, made)

    def _hear(self, model: str, split: str, batch: int) -> None:
        """The limits of the search are fitted on this, so it has none. A user's model may have no
        head, and then no primer, so some of the fit's examples have none either."""
        columns()[SEARCH] = {**columns()[SEARCH], "most_distance": math.inf}
        heard = []
        for index, each in enumerate(self.examples(split, batch)):
            is_primed = split == "dev" or index // 5 % 5 < _PRIMED_IN_FIVE
            request = Request(grammar=grammar_of(json.dumps(each.document)), is_primed=is_primed)
            found = pipeline_of(model).recognize(each.samples.astype("f"), request)
            heard.append(_heard(each, found.interpreter))
        save(self._file(model, split, batch), heard)

    def _rescore(self, model: str, job: tuple[int, dict[int, Judgement]]) -> None:
        (batch, doubtful), pipeline, heard = job, pipeline_of(model), []
        examples = self.examples("train", batch)
        for index, earlier in doubtful.items():
            each = examples[index % BATCH]
            grammar = grammar_of(json.dumps(each.document))
            audio = pipeline.analysis(each.samples.astype("f"))
            request = Request(grammar.language, grammar=grammar)
            with pipeline.engine.working():
                _, interpreter = pipeline.rescore(audio, request, earlier.ranked, Stats())
            heard.append((index, _heard(each, interpreter)))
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


def _heard(example: Any, interpreter: Interpreter | None) -> Heard:
    heard = Heard(example.source, example.kind, example.document["language"], example.slots)
    if not interpreter:
        return heard
    commands = [
        Command(own, [heard.is_right(r, index > 0) for each in own for r in each.readings])
        for index, own in enumerate(interpreter.n_bests)
    ]
    recording = interpreter.recording
    logits = recording.letters.logits if recording.letters else None
    early = recording.letters.early if recording.letters else None
    first = _heard(example, interpreter.with_letters(early)) if early else None
    return Heard(*heard[:4], commands, interpreter.nominee, logits, recording.damage, None, first)


def _with_a_fixed_word(heard: Heard) -> Heard:
    """As if the template itself had the word of the slot `value`. A near miss is always in that
    word, and the fit must not learn that a change in a fixed word is harmless."""

    def fixed(reading: Reading) -> Reading:
        value = None if reading.has_code else reading.intent.slots.get("value")
        return reading._replace(names=tuple(name for name in reading.names if name != value))

    commands = [
        own._replace(n_bests=[n._replace(readings=[*map(fixed, n.readings)]) for n in own.n_bests])
        for own in heard.commands
    ]
    nominee = (
        heard.nominee._replace(reading=fixed(heard.nominee.reading)) if heard.nominee else None
    )
    early = heard.early and _with_a_fixed_word(heard.early)
    return heard._replace(commands=commands, nominee=nominee, early=early)


def _examined(heard: Heard, model: str) -> Heard:
    """With the evidence of phonemes, and of letters, as a head of format 1 would give it."""
    pipeline, lexicons = pipeline_of(model), dict[str, Lexicon | None]({NO_HEAD: None})
    if heard.logits and pipeline.letters:
        lexicons[WITH_PHONEMES] = lexicon(heard.language)
        if heard.language in pipeline.letters.languages:
            lexicons[WITH_LETTERS] = lexicon(heard.language, phonemes=False)

    def posteriors(logits: Logits | None, head: str) -> Posteriors | None:
        own, model = lexicons[head], pipeline.letters
        return Posteriors.of_audio(logits, own, model) if logits and own and model else None

    def with_evidence(command: Command) -> Command:
        is_primed, decode = command.n_bests[0].primer, pipeline.tokenizer.decode
        evidence = {
            head: [
                e for n in command.n_bests for e in examine(n, decode, posteriors(n.logits, head))
            ]
            for head in ([WITH_PHONEMES] if is_primed else lexicons)
        }
        return command._replace(evidence=evidence)

    if heard.nominee and (whole := posteriors(heard.logits, WITH_PHONEMES)):
        heard = heard._replace(by_head=heard.nominee.evidence(whole, heard.damage))
    early = heard.early and _examined(heard.early, model)
    return heard._replace(commands=list(map(with_evidence, heard.commands)), early=early)


@cache
def pipeline_of(model: str) -> Pipeline:
    return Pipeline(Options(model, threads=1, gate=False))


@lru_cache(64)
def grammar_of(document: str) -> Grammar:
    return Grammar(json.loads(document))
