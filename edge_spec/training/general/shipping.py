"""Train the bundled heads, and write them into edge_spec/heads. The others start from base's."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch

from edge_spec.benchmark.clips import Clip, find_clips
from edge_spec.drafting.ctc_file import read_letters, write_letters
from edge_spec.drafting.letters import EARLY, HEADS
from edge_spec.options import Options
from edge_spec.text.words import UNSPACED_LANGUAGES
from edge_spec.training.augmentation import Surroundings
from edge_spec.training.espeak import pronounced
from edge_spec.training.general.fitting import Recipe
from edge_spec.training.general.training import Trainer, hours_of
from edge_spec.training.keeping import kept
from edge_spec.training.splits import LANGUAGES, for_heads

# Rounds of takes, and steps.
MODELS = {
    "base": (1.2, 1800),
    f"base{EARLY}": (1.4, 2000),
    "tiny": (0.5, 500),
    "small": (0.15, 250),
    "base.en": (0.2, 250),
    "tiny.en": (0.2, 250),
}
_NO_GAIN = "de"  # fewer of its commands are accepted with the head than without it
_ASIDE, _COPIES = 200, 2
_CREDIT = (
    "LibriSpeech (Panayotov et al., CC BY 4.0), speechocean762 (Zhang et al.), Speech Commands "
    "(Pete Warden, CC BY 4.0), Common Voice (Mozilla, CC0), IR-Library (MIT), ESC-10 (Karol "
    "Piczak, CC BY 3.0), and synthetic speech"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--takes-only", action="store_true", help="encode, and train later")


def run(args: argparse.Namespace) -> None:
    torch.set_num_threads(args.threads)
    around = Surroundings.of(args.data, "train")

    def trainer_of(model: str) -> Trainer:
        options, is_early = Options(model.removesuffix(EARLY), threads=args.threads), EARLY in model
        # With other rooms, an early head errs in other places than the last does.
        return Trainer(options, args.work / model, around, int(is_early), is_early)

    transcripts = kept(
        args.work / "transcripts.pickle",
        lambda: trainer_of("base").transcripts(list(_clips(args.data, args.work)), pronounced),
    )
    aside, taught = transcripts[:_ASIDE], transcripts[_ASIDE:]
    # There is little real speech in the other languages that the head is for.
    real = args.data / "languages"
    scarce = [each for each in taught if each.language in LANGUAGES and real in each.path.parents]
    taught = Random(0).sample(taught := taught + scarce * _COPIES, len(taught))
    for model in args.models:
        trainer, (rounds, steps) = trainer_of(model), MODELS[model]
        languages = LANGUAGES[:1] if model.endswith(".en") else LANGUAGES
        own = [each for each in taught if each.language == "en" or languages[1:]]
        takes = trainer.takes(own, rounds)
        print(f"{model}: {hours_of(takes):.1f} hours of takes", flush=True)
        if not args.takes_only:
            start = None if model == "base" else read_letters(HEADS / "base.letters").arrays
            head = trainer.head(takes, Recipe(steps), _CREDIT, start)
            heard = [each for each in languages if each != _NO_GAIN]
            head = head._replace(model=model, phoneme_languages=heard)
            write_letters(head, HEADS / f"{model}.letters")
            print(*trainer.report(head, aside), sep="\n", flush=True)


def _clips(data: Path, work: Path) -> Iterator[Clip]:
    yield from (clip for name in ("speech", "words") for clip in for_heads(data, name))
    yield from find_clips(work / "synthetic" / "train.jsonl")
    others = find_clips(data / "languages" / "train.jsonl")
    yield from (clip for clip in others if clip.language not in UNSPACED_LANGUAGES)
