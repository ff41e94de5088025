"""Fits the general head's network to the CTC losses of its two outputs."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from edge_spec.drafting.ctc_file import Arrays
from edge_spec.kernels.layout import LETTER_CLASSES
from edge_spec.text.letters import LETTERS
from edge_spec.text.phonemes import PHONEMES
from edge_spec.training.domain.fitting import dropout_masks, standardisation
from edge_spec.training.general.network import Network
from edge_spec.training.general.takes import Take
from edge_spec.whisper.folding import WINDOW_ROWS

BATCH_ROWS = 10_000
_MUON_RATE, _ADAM_RATE, _DECAY, _DROPOUT = 0.015, 0.003, 0.03, 0.1
_LETTERS_WEIGHT = 0.3  # beside the phonemes
_BUCKETS = 3  # of lengths in a batch, so that little of it is padding
_LENGTH_JITTER = 8  # rows


class Recipe(NamedTuple):
    steps: int
    width: int = 256
    blocks: int = 7
    seed: int = 0


def fit(
    takes: Sequence[Take], spelled: Collection[str], recipe: Recipe, start: Arrays | None = None
) -> Arrays:
    """The head's arrays. It learns letters in the languages `spelled`."""
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(recipe.seed)
    mean, gain = standardisation([take.rows for take in takes[:: len(takes) // 1000 + 1]])
    masks = torch.tensor(dropout_masks(WINDOW_ROWS, len(mean), _DROPOUT, random) * gain)
    network = Network(len(mean), recipe.width, recipe.blocks)
    if start:
        network.start_from(start)
    hidden = [layer.weight for name, layer in network.layers.items() if name != "out"]
    others = [each for each in network.parameters() if all(each is not own for own in hidden)]
    optimisers = [
        # The rows vary far more in some directions than in others. Muon learns all at one pace.
        torch.optim.Muon(hidden, _MUON_RATE, _DECAY, momentum=0.9, ns_steps=4),
        torch.optim.Adam(others, _ADAM_RATE, (0.9, 0.99)),
    ]

    def rate(step: int) -> float:
        return min((step + 1) / 30, 1, 1.4 * (1 - step / recipe.steps))

    def loss_of(bucket: list[Take]) -> Tensor:
        shift = int(random.integers(2))  # a pair can begin at any row
        lengths = torch.tensor([len(take.rows) - shift for take in bucket])
        rows = torch.zeros(len(bucket), -(-int(lengths.max()) // 2) * 2, len(mean), dtype=precision)
        for room, take in zip(rows, bucket, strict=True):
            centred = torch.tensor(take.rows[shift:]).float().sub_(centre)
            at = int(random.integers(len(masks) - len(centred)))
            room[: len(centred)] = centred.mul_(masks[at : at + len(centred)])
        with torch.autocast("cpu", enabled=precision == torch.bfloat16):
            logits = network(rows, lengths)
        letters = [take.letters if take.language in spelled else None for take in bucket]
        by_letters = _ctc_loss(logits, lengths, letters, LETTERS)
        phonemes = [take.phonemes for take in bucket]
        by_phonemes = _ctc_loss(logits[..., LETTER_CLASSES:], lengths, phonemes, PHONEMES)
        return by_phonemes + _LETTERS_WEIGHT * by_letters

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimisers]
    precision, centre, usual = _precision(), torch.tensor(mean), 0.0
    batches = islice(_batches(takes, random), recipe.steps)
    for step, batch in enumerate(
        progress := tqdm(batches, "Training", recipe.steps, mininterval=10)
    ):
        loss = torch.stack(list(map(loss_of, batch))).sum() / BATCH_ROWS
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        usual += (loss.item() - usual) / min(step + 1, 100)
        progress.set_postfix(loss=f"{usual:.4f}", refresh=False)
    torch.set_flush_denormal(False)
    return network.quantized() | {"mean": mean, "gain": gain}


def _ctc_loss(logits: Tensor, lengths: Tensor, labels: list[str | None], symbols: str) -> Tensor:
    """Summed over the takes that have a label. One that does not fit its rows counts nothing."""
    known = [index for index, label in enumerate(labels) if label is not None]
    if not known:
        return logits[:0].sum()
    texts = [labels[index] or "" for index in known]
    return functional.ctc_loss(
        logits[known, :, : len(symbols)].float().log_softmax(2).transpose(0, 1),
        torch.tensor(list(map(symbols.index, "".join(texts))), dtype=torch.long),
        lengths[known],
        torch.tensor(list(map(len, texts))),
        reduction="sum",
        zero_infinity=True,
    )


def _batches(takes: Sequence[Take], random: np.random.Generator) -> Iterator[list[list[Take]]]:
    """Without end. A bucket's takes are about as long as one another."""
    lengths = np.array([len(take.rows) for take in takes])
    while True:
        order = np.argsort(lengths + random.uniform(0, _LENGTH_JITTER, len(takes)))
        numbers = np.cumsum(lengths[order]) * _BUCKETS // BATCH_ROWS
        groups = groupby(zip(numbers, order, strict=True), lambda pair: pair[0])
        buckets = [[takes[index] for _, index in group] for _, group in groups]
        shuffled = [buckets[index] for index in random.permutation(len(buckets))]
        yield from (shuffled[at : at + _BUCKETS] for at in range(0, len(buckets), _BUCKETS))


def _precision() -> torch.dtype:
    """bfloat16 halves the time where the CPU has it, and is far slower where it does not."""
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
