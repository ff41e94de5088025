"""Fits the general head's network to the CTC losses of its two outputs."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from edge_spec.drafting.ctc_file import Arrays
from edge_spec.kernels.layout import LETTER_CLASSES
from edge_spec.text.letters import LETTERS
from edge_spec.text.phonemes import PHONEMES
from edge_spec.training.ctc_loss import ctc_loss
from edge_spec.training.domain.fitting import dropout_masks, standardisation
from edge_spec.training.general.muon import Muon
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
        Muon(hidden, _MUON_RATE, _DECAY, _precision()),
        torch.optim.Adam(others, _ADAM_RATE, (0.9, 0.99)),
    ]

    def rate(step: int) -> float:
        return min((step + 1) / 30, 1, 1.4 * (1 - step / recipe.steps))

    def learn_from(bucket: list[Take]) -> float:
        shift = int(random.integers(2))  # a pair can begin at any row
        lengths = torch.tensor([len(take.rows) - shift for take in bucket])
        rows = torch.zeros(len(bucket), -(-int(lengths.max()) // 2) * 2, len(mean), dtype=precision)
        for room, take in zip(rows, bucket, strict=True):
            centred = torch.tensor(take.rows[shift:]).float().sub_(centre)
            at = int(random.integers(len(masks) - len(centred)))
            room[: len(centred)] = centred.mul_(masks[at : at + len(centred)])
        with torch.autocast("cpu", enabled=precision == torch.bfloat16):
            logits = network(rows, lengths)
        loss, gradient = _ctc(logits.detach().float().numpy(), bucket, lengths.tolist(), spelled)
        logits.backward(torch.from_numpy(gradient / BATCH_ROWS).to(logits.dtype))
        return loss

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimisers]
    precision, centre, usual = _precision(), torch.tensor(mean), 0.0
    batches = islice(_batches(takes, random), recipe.steps)
    progress = tqdm(batches, "Training", recipe.steps, mininterval=10)
    for step, batch in enumerate(progress):
        loss = sum(map(learn_from, batch)) / BATCH_ROWS
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        usual += (loss - usual) / min(step + 1, 100)
        progress.set_postfix(loss=f"{usual:.4f}", refresh=False)
    torch.set_flush_denormal(False)
    return network.quantized() | {"mean": mean, "gain": gain}


def _ctc(
    logits: np.ndarray, takes: Sequence[Take], lengths: list[int], spelled: Collection[str]
) -> tuple[float, np.ndarray]:
    """Both losses, summed over the takes, and their gradient. A label that does not fit its rows
    counts nothing."""
    total, gradient = 0.0, np.zeros_like(logits)
    for index, (take, length) in enumerate(zip(takes, lengths, strict=True)):
        letters = take.letters if take.language in spelled else None
        outputs = (
            (letters, LETTERS, 0, _LETTERS_WEIGHT),
            (take.phonemes, PHONEMES, LETTER_CLASSES, 1),
        )
        for text, symbols, first, weight in outputs:
            if text is not None:
                own = index, slice(length), slice(first, first + len(symbols))
                loss, slope = ctc_loss(logits[own], np.array([*map(symbols.index, text)], int))
                total, gradient[own] = (
                    total + weight * np.nan_to_num(loss, posinf=0),
                    weight * slope,
                )
    return total, gradient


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
