"""Train Medusa's heads (Cai et al.) on the frozen decoder, for `python -m bench drafts`.

Each head is a residual layer before the model's own projection, and guesses one token further than
the head before it. It learns from Whisper's own output for the training speech. Only the commonest
tokens are scored, since the whole vocabulary would cost a CPU more than the guess saves.
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.numpy import save_file
from torch.nn import functional
from tqdm import tqdm

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.checkpoints.model_file import ModelFile
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.search.speculative import greedy
from edge_spec.search.tree import Tree
from edge_spec.training.keeping import kept

_HEADS, _TOKENS, _BATCH, _EPOCHS, _RATE, _DROPOUT = 2, 2048, 256, 6, 2e-3, 0.2
_UNKNOWN, _ASIDE_ONE_IN = -100, 10  # the first is the label that torch ignores
Decoded = tuple[np.ndarray, list[int]]  # the decoder's last row before each token, and the tokens


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="base")
    parser.add_argument("--clips", type=int, default=1000, help="of read English")
    parser.add_argument("--threads", type=int, default=1)


def run(args: argparse.Namespace) -> None:
    torch.set_num_threads(args.threads)
    pipeline = Pipeline(Options(args.model, threads=args.threads, language="en"))
    read = find_clips(args.data / "speech" / "train.jsonl")
    clips = Random(0).sample([c for c in read if c.row["source"] == "librispeech"], args.clips)
    decoded = kept(
        args.work / f"medusa-{args.model}.pickle",
        lambda: [_decoded(pipeline, clip.path) for clip in tqdm(clips, "Decoding", mininterval=20)],
    )
    counts = Counter(token for _, tokens in decoded for token in tokens)
    tokens = np.array([token for token, _ in counts.most_common(_TOKENS)], np.int32)
    weights, scales = ModelFile(pipeline.folder).quantized("decoder/projection/weight")
    projection = torch.tensor(weights[tokens] * scales[tokens, None]).float()
    arrays, aside = {"tokens": tokens}, len(decoded) // _ASIDE_ONE_IN
    for head in range(_HEADS):
        given, checked = (
            _pairs(own, tokens, head + 1) for own in (decoded[aside:], decoded[:aside])
        )
        layer = _fit(*given, projection)
        right = _logits(layer, checked[0], projection).argmax(dim=1) == checked[1]
        print(f"Head {head + 1} has the right token first for {right.float().mean():.0%}.")
        arrays |= {f"{head}.{k}": v.detach().numpy() for k, v in layer.named_parameters()}
    save_file(arrays, args.work / f"medusa-{args.model}.safetensors")


def _decoded(pipeline: Pipeline, path: Path) -> Decoded:
    engine, audio = pipeline.engine, pipeline.analysis(read_samples(path))
    with engine.working():
        encoded = engine.encode(audio.trimmed, fold=True)
        tree = Tree(
            engine.open(encoded), pipeline.search_options(pipeline.request, encoded.seconds)
        )
        ((text,),) = tree.run(greedy(tree))
    nodes = [tree.root]
    for token in text.tokens[: len(text.log_probs) - 1]:
        nodes.append(nodes[-1].child(token))
    rows = np.array([node.hidden for node in nodes], np.float16)
    return rows, [*text.tokens, tree.options.end][: len(rows)]


def _pairs(
    decoded: list[Decoded], tokens: np.ndarray, ahead: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row, and the class of the token that comes `ahead` after its own."""
    classes = {token: index for index, token in enumerate(tokens.tolist())}
    rows = np.concatenate([own[:-ahead] for own, _ in decoded])
    labels = [classes.get(token, _UNKNOWN) for _, own in decoded for token in own[ahead:]]
    return torch.tensor(rows).float(), torch.tensor(labels)


def _fit(rows: torch.Tensor, labels: torch.Tensor, projection: torch.Tensor) -> torch.nn.Linear:
    torch.manual_seed(0)
    layer = torch.nn.Linear(rows.shape[1], rows.shape[1])
    torch.nn.init.zeros_(layer.weight)
    batches = [each for _ in range(_EPOCHS) for each in torch.randperm(len(rows)).split(_BATCH)]
    optimiser = torch.optim.AdamW(layer.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(batches))
    for batch in batches:
        logits = _logits(layer, functional.dropout(rows[batch], _DROPOUT), projection)
        functional.cross_entropy(logits, labels[batch], ignore_index=_UNKNOWN).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return layer


def _logits(layer: torch.nn.Linear, rows: torch.Tensor, projection: torch.Tensor) -> torch.Tensor:
    return (rows + functional.silu(layer(rows))) @ projection.T
