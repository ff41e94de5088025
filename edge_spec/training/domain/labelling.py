"""From recordings to examples: the encoder's rows, a label, and the model's unguided tokens."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from edge_spec.audio.analysis import Analysis
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.benchmark.clips import Clip
from edge_spec.drafting.forms import Forms
from edge_spec.drafting.sequence import SequenceDrafter
from edge_spec.engines.protocol import Encoded
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.pipeline.request import Request
from edge_spec.pipeline.searching import exact
from edge_spec.pipeline.task import Task
from edge_spec.text.scoring import units

LONGEST_SECONDS = 30
_LEAST_CONFIDENCE = 0.35
_COMMON_WORD = 0.03  # a word that the map lacks is believed if this share of the labels has it
_DOUBTFUL = "with a doubtful label"


class Example(NamedTuple):
    rows: np.ndarray  # float16 [n, width]
    text: str
    unguided: list[int]  # what exact mode writes
    source: str  # "transcribed", "model-labelled" or "synthetic"


class Labeller:
    def __init__(self, model: str, token_map: str, language: str | None, threads: int | None):
        options = Options(
            model, token_map=token_map, language=language, mode="guided", threads=threads
        )
        self._guided = pipeline = Pipeline(options)
        self.model, self.folder, self.tokenizer = model, pipeline.folder, pipeline.tokenizer
        self.map = pipeline.maps.current()
        self._language = pipeline.request.language or self.map.language
        self.left_out: dict[str, list[str]] = defaultdict(list)  # clips' names, by reason
        self._forms: Forms | None = None

    @property
    def language(self) -> str:
        """A head has one. If neither the user nor the map names it, the first clip does."""
        return self._language or "en"

    def label(self, clips: Sequence[Clip]) -> list[Example]:
        progress = tqdm(clips, "Labelling", unit="clip", leave=False, mininterval=1, disable=None)
        kept: list[tuple[str, Example]] = []
        for clip in progress:
            outcome = self._label(clip)
            if isinstance(outcome, str):
                self.left_out[outcome].append(clip.name)
            else:
                kept.append((clip.name, outcome))
        return self._without_misheard_words(kept)

    def _without_misheard_words(self, named: list[tuple[str, Example]]) -> list[Example]:
        names = (name for values in self.map.names().values() for name in values)
        known = {w for text in (*self.map.sentences(), *names) for w in units(text, self.language)}
        words = [set(units(example.text, self.language)) for _, example in named]
        counts = Counter(word for each in words for word in each)
        known |= {word for word, n in counts.items() if n > max(_COMMON_WORD * len(named), 1)}
        examples = []
        for (name, example), each in zip(named, words, strict=True):
            if example.source == "model-labelled" and any(w.isalpha() for w in each - known):
                self.left_out[_DOUBTFUL].append(name)
            else:
                examples.append(example)
        return examples

    def _label(self, clip: Clip) -> Example | str:
        """The clip as an example, or the reason to leave it out."""
        samples = read_samples(clip.path)
        if len(samples) > LONGEST_SECONDS * SAMPLE_RATE:
            return f"longer than {LONGEST_SECONDS} s"
        if clip.language:
            spoken = self.tokenizer.language_code(clip.language)
            self._language = self._language or spoken
            if spoken != self._language:
                return f"not in the head's language, {self._language}"
        given = " ".join((clip.text or "").split())
        if not given or not self._language:
            result, encoded, *_ = self._guided.recognize(samples, Request(self._language))
            if not result.text:
                return "without speech"
            self._language = result.language
        if given:
            return self.example(samples, given, "transcribed")
        if not result.in_domain:
            return "outside the map's domain"
        if result.confidence < _LEAST_CONFIDENCE:
            return _DOUBTFUL
        folded = None if result.stats.full_window_retries else encoded
        return self.example(samples, result.text, "model-labelled", folded)

    def example(
        self, samples: np.ndarray, text: str, source: str, encoded: Encoded | None = None
    ) -> Example:
        """Giving `encoded` spares encoding `samples` a second time."""
        engine, tokenizer = self._guided.engine, self.tokenizer
        if source != "model-labelled":
            text = self._as_whisper_writes(text)
        drafter = SequenceDrafter([*tokenizer.encode(f" {text}"), tokenizer.end])
        with engine.working():
            encoded = encoded or engine.encode(Analysis(samples).trimmed, fold=True)
            options = self._guided.search_options(Request(self.language), encoded.seconds)
            unguided = exact(Task(engine.open(encoded), options, drafter)).best.tokens
        own = tokenizer.decode(unguided).strip()
        if source != "model-labelled" and units(own, self.language) == units(text, self.language):
            text = own  # the same words, with numbers and capitals as the decoder expects them
        return Example(encoded.audio_rows.astype(np.float16), text, unguided, source)

    def _as_whisper_writes(self, line: str) -> str:
        forms = self._forms = self._forms or Forms(self.tokenizer, self.language, [])
        text, mark = forms.sentence(line)
        words = (forms.spellings(word, not index) for index, word in enumerate(text.split()))
        return " ".join(next(iter(spellings)) for spellings in words) + mark
