"""From any speech to a general head, and how it hears the clips that were set aside.

A small head is trained first, on plain recordings. It chooses each word's pronunciation and finds
its end. The real head then learns from a few words at a time, in ever other rooms.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from edge_spec.benchmark.clips import Clip
from edge_spec.drafting.ctc_file import Arrays, LetterWeights, encoder_signature
from edge_spec.drafting.general_head import GeneralHead
from edge_spec.drafting.symbol_search import Aligner
from edge_spec.engines.native import NativeEngine
from edge_spec.errors import EdgeSpecError
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.storage import replacing
from edge_spec.text.letters import LETTERS
from edge_spec.text.lexicon import has_phonemes
from edge_spec.text.phonemes import PHONEMES
from edge_spec.training.augmentation import Surroundings
from edge_spec.training.general.fitting import BATCH_ROWS, Recipe, fit
from edge_spec.training.general.takes import Studio, Take
from edge_spec.training.general.transcripts import Pronounce, Transcript, aligned, transcript_of
from edge_spec.training.keeping import kept
from edge_spec.whisper.folding import ROWS_PER_SECOND

_FIRST_CLIPS, _FIRST_RECIPE = 3000, Recipe(steps=250, width=128, blocks=2)
_SHARD, _VOICES_OF_BABBLE = 1000, 200  # clips
_EPOCHS, _FEWEST_STEPS = 7, 100
_ASIDE_ONE_IN, _MOST_ASIDE = 20, 200
_MAIN_LANGUAGE = 0.2  # of the rows. A head is not used in a language that it has heard less of
_UNUSABLE = "No clip can be used. Give speech with its words, under 25 s a clip."


class Trainer:
    """For one model. `work` keeps the encoder's rows, so that a second run need not make them."""

    def __init__(
        self, options: Options, work: Path, around: Surroundings, seed: int, is_early: bool = False
    ) -> None:
        """An early head hears two thirds of the encoder's layers, and phonemes alone."""
        self._pipeline, self._around, self._seed = Pipeline(options), around, seed
        self._model, self._work, self._is_early = str(options.model), work, is_early
        assert isinstance(self._pipeline.engine, NativeEngine)
        self._team = self._pipeline.engine.team
        work.mkdir(parents=True, exist_ok=True)

    def transcripts(
        self, clips: Sequence[Clip], pronounce: Pronounce | None = None
    ) -> list[Transcript]:
        """In a random order. They serve for any model."""
        pipeline, shuffled = self._pipeline, Random(self._seed).sample(clips, len(clips))
        (folder := self._work / "audio").mkdir(exist_ok=True)
        numbered = enumerate(_shown(shuffled, "Reading"))
        read = (transcript_of(c, folder / f"{n}.npy", pipeline, pronounce) for n, c in numbered)
        texts = list(filter(None, read))
        studio = Studio(pipeline, self._around, (), self._seed)
        plain = [
            take for each in _shown(texts[:_FIRST_CLIPS], "Encoding") for take in studio.plain(each)
        ]
        if not plain:
            raise EdgeSpecError(_UNUSABLE)
        recipe = _FIRST_RECIPE._replace(steps=min(_FIRST_RECIPE.steps, _steps(plain, _EPOCHS)))
        arrays = fit(plain, {take.language for take in plain}, recipe)
        parts = GeneralHead(LetterWeights("", [], "", arrays), self._team), Aligner(self._team)
        found = (aligned(each, pipeline, *parts) for each in _shown(texts, "Aligning"))
        return list(filter(None, found))

    def takes(self, transcripts: Sequence[Transcript], rounds: float) -> list[Take]:
        """Each round records all the clips anew. The rows stay on disk."""
        shards = [transcripts[at : at + _SHARD] for at in range(0, len(transcripts), _SHARD)]
        talk = [each.samples for each in transcripts[:_VOICES_OF_BABBLE]]
        numbers = _shown(range(round(rounds * len(shards))), "Encoding takes")
        return [take for n in numbers for take in self._shard(n, shards[n % len(shards)], talk)]

    def head(
        self, takes: Sequence[Take], recipe: Recipe, credit: str, start: Arrays | None = None
    ) -> LetterWeights:
        rows = Counter[str]()
        for take in takes:
            rows[take.language] += len(take.rows)
        languages = [code for code, n in rows.most_common() if n >= _MAIN_LANGUAGE * rows.total()]
        spelled = [] if self._is_early else languages
        arrays = fit(takes, spelled, recipe, start)
        arrays["signature"] = encoder_signature(self._pipeline.folder)
        heard = list(filter(has_phonemes, languages))
        return LetterWeights(self._model, spelled, credit, arrays, heard)

    def report(self, head: LetterWeights, aside: Sequence[Transcript]) -> Iterator[str]:
        trained = GeneralHead(head, self._team)
        studio = Studio(self._pipeline, self._around, (), self._seed, self._is_early)
        errors, lengths = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for take in (take for each in aside for take in studio.plain(each)):
            logits = trained.logits(take.rows)
            for name, symbols, used in (
                ("letters", LETTERS, head.languages),
                ("phonemes", PHONEMES, head.phoneme_languages),
            ):
                if take.language in used and (label := getattr(take, name)):
                    best = groupby(getattr(logits, name).argmax(axis=1).tolist())
                    written = "".join(symbols[kind] for kind, _ in best if kind)
                    errors[take.language, name] += Levenshtein.distance(written, label)
                    lengths[take.language, name] += len(label)
        for (language, name), count in sorted(lengths.items()):
            yield f"Set aside, in {language}: {errors[language, name]} errors in {count} {name}"

    def _shard(
        self, number: int, clips: Sequence[Transcript], talk: list[np.ndarray]
    ) -> list[Take]:
        file = self._work / f"rows-{number}.npy"

        def record() -> list[tuple[int, Take]]:
            seed = self._seed * _SHARD + number
            studio = Studio(self._pipeline, self._around, talk, seed, self._is_early)
            if not (takes := [take for clip in clips for take in studio.varied(clip)]):
                raise EdgeSpecError(_UNUSABLE)
            with replacing(file, durable=False) as partial, partial.open("wb") as stream:
                np.save(stream, np.concatenate([take.rows for take in takes]))
            return [(len(take.rows), take._replace(rows=np.zeros(0))) for take in takes]

        lengths, labels = zip(*kept(file.with_suffix(".labels"), record), strict=True)
        rows = np.split(np.asarray(np.load(file, mmap_mode="r")), np.cumsum(lengths)[:-1])
        return [label._replace(rows=own) for label, own in zip(labels, rows, strict=True)]


def train_letters(
    trainer: Trainer, clips: Sequence[Clip], steps: int | None, seed: int, credit: str
) -> tuple[LetterWeights, list[str]]:
    """A user's own head, and the lines of a report on it."""
    transcripts = trainer.transcripts(clips)
    count = min(len(transcripts) // _ASIDE_ONE_IN, _MOST_ASIDE)
    if not (takes := trainer.takes(transcripts[count:], rounds=2)):
        raise EdgeSpecError(_UNUSABLE)
    recipe = Recipe(steps or _steps(takes, _EPOCHS), seed=seed)
    head = trainer.head(takes, recipe, credit)
    return head, [
        f"Model {head.model}, used in {', '.join(head.languages) or 'no language'}",
        f"Trained on {hours_of(takes):.1f} hours of takes, in {recipe.steps} steps",
        f"Left out {len(clips) - len(transcripts)} clips that are over 25 s or have no words",
        *trainer.report(head, transcripts[:count]),
    ]


def hours_of(takes: Iterable[Take]) -> float:
    return sum(len(take.rows) for take in takes) / ROWS_PER_SECOND / 3600


def _steps(takes: Sequence[Take], epochs: int) -> int:
    return max(epochs * sum(len(take.rows) for take in takes) // BATCH_ROWS, _FEWEST_STEPS)


def _shown(items: Sequence, title: str) -> Iterable:
    return tqdm(items, title, leave=False, mininterval=10)
