"""Trains a letter head on any speech, and reports how it spells the clips that were set aside."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from edge_spec.benchmark.clips import Clip
from edge_spec.drafting.ctc_file import LetterWeights, encoder_signature
from edge_spec.drafting.letter_head import LetterHead
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.library import load_library
from edge_spec.kernels.team import Team
from edge_spec.text.letters import LETTERS
from edge_spec.whisper.folding import ROWS_PER_SECOND
from tokenmap_builder.ctc.fitting import dropout_masks, standardisation
from tokenmap_builder.ctc.letter_examples import Example, Examples
from tokenmap_builder.ctc.letter_network import Back, Network
from tokenmap_builder.ctc.loss import aligned_frames, ctc_loss
from tokenmap_builder.ctc.optimisers import Adam, Muon

_BATCH_ROWS, _EPOCHS, _FEWEST_STEPS = 6000, 7, 100
_MUON_RATE, _ADAM_RATE, _DECAY, _DROPOUT = 0.02, 0.003, 0.04, 0.1
_CUT_AT = 0.15  # of the steps: by then the head knows where the words are
_ASIDE_ONE_IN, _MOST_ASIDE = 20, 200
_MAIN_LANGUAGE = 0.2  # of the rows. A head is not used in a language that it has heard less of


def train_letters(
    maker: Examples, clips: Sequence[Clip], steps: int | None, seed: int, credit: str
) -> tuple[LetterWeights, list[str]]:
    """The head, and the lines of a report on it."""
    random = np.random.default_rng(seed)
    order = tqdm(random.permutation(len(clips)), "Encoding", unit="clip", mininterval=1)
    takes = list(filter(None, (maker.of_clip(clips[index]) for index in order)))
    if not takes:
        raise EdgeSpecError("No clip can be used. Give speech in Latin letters, under 25 s a clip.")
    count = min(len(takes) // _ASIDE_ONE_IN, _MOST_ASIDE)
    aside, taught = ([e for each in part for e in each] for part in (takes[:count], takes[count:]))
    rows = Counter[str]()
    for example in taught:
        rows[example.language] += len(example.rows)
    steps = steps or max(_EPOCHS * rows.total() // _BATCH_ROWS, _FEWEST_STEPS)

    trainer = _Trainer(taught, random)
    progress = tqdm(range(steps), "Training", unit="step", mininterval=1)
    for step in progress:
        if step == int(_CUT_AT * steps):
            taught += [cut for e in list(taught) for cut in maker.cuts(e, trainer.frames(e))]
        loss = trainer.step(min((step + 1) / 30, 1, 1.4 * (1 - step / steps)))
        progress.set_postfix(loss=f"{loss:.2f}", refresh=False)

    languages = [code for code, n in rows.most_common() if n >= _MAIN_LANGUAGE * rows.total()]
    arrays = trainer.network.quantized() | {"mean": trainer.mean, "gain": trainer.gain}
    arrays["signature"] = encoder_signature(maker.pipeline.folder)
    head = LetterWeights(str(maker.pipeline.options.model), languages, credit, arrays)
    hours = sum(len(example.rows) for example in taught) / ROWS_PER_SECOND / 3600
    return head, [
        f"Model {head.model}, used in {', '.join(languages) or 'no language'}",
        f"Trained on {hours:.1f} hours, short cuts included, in {steps} steps",
        f"Left out {len(clips) - len(takes)} clips that are over 25 s or have no Latin letters",
        *_on_clips_set_aside(head, aside),
    ]


class _Trainer:
    """It reads `examples` anew for each epoch, so more can be added."""

    def __init__(self, examples: list[Example], random: np.random.Generator) -> None:
        self._random = random
        self.mean, self.gain = standardisation([example.rows for example in examples[:500]])
        self.network = Network(2 * len(self.mean), random)
        self._masks = dropout_masks(1500, len(self.mean), _DROPOUT, random) * self.gain
        self._optimisers = {
            name: Muon(values) if values.ndim == 2 and name != "out.weights" else Adam(values)
            for name, values in self.network.values.items()
        }
        self._batches = self._in_batches(examples)

    def step(self, rate: float) -> float:
        """Returns the loss for each letter."""
        batch = next(self._batches)
        logits, spans, backward = self._forward([self._varied(e.rows) for e in batch])
        gradient, total, letters = np.zeros_like(logits), 0.0, 1
        for example, span in zip(batch, spans, strict=True):
            loss, gradient[span, : len(LETTERS)] = ctc_loss(
                logits[span, : len(LETTERS)], example.label
            )
            total, letters = total + loss, letters + len(example.label)
        gradient[np.abs(gradient) < 1e-7] = 0  # denormals would slow every product
        backward(gradient)
        for name, optimiser in self._optimisers.items():
            is_hidden = isinstance(optimiser, Muon)
            own_rate = rate * (_MUON_RATE if is_hidden else _ADAM_RATE)
            self.network.values[name] *= 1 - own_rate * _DECAY * is_hidden
            optimiser.take(self.network.gradients[name], own_rate)
        return total / letters

    def frames(self, example: Example) -> np.ndarray:
        logits, (span,), _ = self._forward([(example.rows - self.mean) * self.gain])
        return aligned_frames(logits[span, : len(LETTERS)], example.label)

    def _varied(self, rows: np.ndarray) -> np.ndarray:
        rows = rows[self._random.integers(2) :]  # a pair can begin at any row
        mask = self._masks[self._random.integers(len(self._masks) - len(rows)) :][: len(rows)]
        return (rows - self.mean) * mask

    def _forward(self, clips: Sequence[np.ndarray]) -> tuple[np.ndarray, list[slice], Back]:
        starts = np.cumsum([0, *(-(-len(rows) // 2) + 1 for rows in clips)])  # in pairs
        joined = np.zeros((2 * starts[-1], len(self.mean)), np.float32)
        spans = [slice(2 * s, 2 * s + len(rows)) for s, rows in zip(starts, clips, strict=False)]
        for span, rows in zip(spans, clips, strict=True):
            joined[span] = rows
        inside = np.ones((starts[-1], 1), np.float32)
        inside[starts[1:] - 1] = 0
        logits, backward = self.network(joined.reshape(starts[-1], -1), inside)
        return logits, spans, backward

    def _in_batches(self, examples: list[Example]) -> Iterator[list[Example]]:
        while True:
            shuffled = [examples[index] for index in self._random.permutation(len(examples))]
            ends = np.cumsum([len(example.rows) for example in shuffled]) // _BATCH_ROWS
            for _, batch in groupby(zip(ends, shuffled, strict=True), lambda pair: pair[0]):
                yield [example for _, example in batch]


def _on_clips_set_aside(head: LetterWeights, aside: Sequence[Example]) -> Iterator[str]:
    trained = LetterHead(head, Team(load_library(), 1))
    errors, letters = Counter[str](), Counter[str]()
    for example in aside:
        best = trained.log_probs(example.rows).argmax(axis=1).tolist()
        written = [kind for kind, _ in groupby(best) if kind]
        errors[example.language] += Levenshtein.distance(written, example.label.tolist())
        letters[example.language] += len(example.label)
    for language, count in letters.most_common():
        yield f"Set aside, in {language}: {errors[language]} errors in {count} letters"
