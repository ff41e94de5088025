"""From examples to a head, and how it does on those that were set aside."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edge_spec.drafting.ctc import CtcHead
from edge_spec.drafting.ctc_file import Head, encoder_signature
from edge_spec.drafting.habits import EDGE, count_habits
from edge_spec.drafting.map_drafter import MapDrafter
from edge_spec.errors import EdgeSpecError
from edge_spec.kernels.library import load_library
from edge_spec.kernels.team import Team
from edge_spec.pipeline.fast import ENTROPY_THRESHOLD
from edge_spec.text.scoring import count_errors, pooled
from edge_spec.training.ctc_loss import frames_needed
from edge_spec.training.domain.fitting import Recipe, fit
from edge_spec.training.domain.labelling import Example, Labeller
from edge_spec.training.domain.style import in_one_style

_FEWEST_CLIPS, _FEW_CLIPS = 2, 100
_ASIDE_ONE_IN, _MOST_ASIDE = 10, 100
_EPOCHS, _FEWEST_STEPS = 30, 300


def train(
    labeller: Labeller, examples: Sequence[Example], steps: int | None, seed: int
) -> tuple[Head, list[str]]:
    """The head, and the lines of a report on it."""
    tokenizer, recipe = labeller.tokenizer, Recipe()

    def label(example: Example) -> list[int]:
        return tokenizer.encode(f" {example.text}")

    texts = in_one_style([example.text for example in examples])
    styled = [example._replace(text=text) for example, text in zip(examples, texts, strict=True)]
    usable = [e for e in styled if frames_needed(np.array(label(e))) <= len(e.rows) // recipe.hop]
    if len(usable) < _FEWEST_CLIPS:
        raise EdgeSpecError(
            f"Too few clips can be used: {len(usable)}. Give {_FEW_CLIPS} or more recordings of "
            "commands like those in the map, with transcripts if the model mishears them."
        )
    taught, aside = _split(usable, seed)
    labels = [label(example) for example in taught]
    tokens = np.unique(np.concatenate(labels)).astype(np.int32)
    steps = steps or max(_EPOCHS * len(taught) // recipe.batch, _FEWEST_STEPS)
    layer = fit(
        [example.rows for example in taught],
        [np.searchsorted(tokens, each) + 1 for each in labels],
        len(tokens) + 1,
        recipe._replace(steps=steps),
        seed,
    )
    end = tokenizer.end
    head = Head(
        labeller.model,
        labeller.language,
        tokenizer.fingerprint,
        encoder_signature(labeller.folder),
        layer,
        tokens,
        known_pairs(labels, labeller.map, end),
        count_habits(([*label(e), end], [*e.unguided, end]) for e in taught),
    )

    sources = ", ".join(f"{n} {name}" for name, n in Counter(e.source for e in taught).items())
    left_out = sum(map(len, labeller.left_out.values()))
    report = [
        f"Model {labeller.model}, language {head.language}, {len(tokens)} tokens",
        f"Trained on {len(taught)} clips ({sources}) in {steps} steps",
        f"Left out {left_out} clips, and {len(styled) - len(usable)} too short for their text",
        *_on_clips_set_aside(labeller, head, aside),
    ]
    if len(taught) < _FEW_CLIPS:
        report.append(f"A head needs about {_FEW_CLIPS} clips or more to draft well.")
    return head, report


def _split(examples: list[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Real speech is set aside if there is any. If not, whole sentences, with all their takes."""
    real = [[i] for i, example in enumerate(examples) if example.source != "synthetic"]
    takes: dict[str, list[int]] = {}
    for index, example in enumerate(examples):
        takes.setdefault(example.text, []).append(index)
    groups = real or list(takes.values())
    count = min(max(len(groups) // _ASIDE_ONE_IN, len(groups) > 4), _MOST_ASIDE)
    chosen = np.random.default_rng(seed).permutation(len(groups))[:count]
    aside = {index for group in chosen for index in groups[group]}
    taught = [example for index, example in enumerate(examples) if index not in aside]
    return taught, [examples[index] for index in sorted(aside)]


def known_pairs(labels: Sequence[list[int]], token_map: MapDrafter, end: int) -> np.ndarray:
    """The head's tokens that are neighbours in a label or in the map."""
    pairs = {pair for label in labels for pair in pairwise([EDGE, *label, end])}
    known = {token for _, token in pairs}
    # One text for each way of coming to a token is enough to ask the map what may follow.
    texts = {tuple(label[:n][-2:]): label[:n] for label in labels for n in range(len(label) + 1)}
    for text in texts.values():
        matched, following, _ = token_map.continuations(text)
        if matched:
            pairs |= {(text[-1] if text else EDGE, token) for token in known & set(following)}
    return np.array(sorted(pairs), np.int32)


def _on_clips_set_aside(labeller: Labeller, head: Head, aside: Sequence[Example]) -> list[str]:
    if not aside:
        return ["No clips were set aside to test it on: there are too few."]
    trained = CtcHead(head, labeller.folder, labeller.tokenizer, Team(load_library(), 1))
    paths = [trained.best_path(example.rows) for example in aside]
    errors = [
        count_errors(example.text, labeller.tokenizer.decode(path.tokens), head.language)
        for example, path in zip(aside, paths, strict=True)
    ]
    gated = [e for e, path in zip(errors, paths, strict=True) if path.is_sure(ENTROPY_THRESHOLD)]
    total, sources = pooled(errors), " or ".join(sorted({e.source for e in aside}))
    return [
        f"On {len(aside)} {sources} clips that were set aside, the head alone:",
        f"  has the label's words in {sum(not e.count for e in errors)}, "
        f"with {total.count} errors in {total.length} words ({total.rate:.1%})",
        f"  would skip the decoder in {len(gated)}, "
        f"of which {sum(e.count > 0 for e in gated)} differ from the label",
    ]
