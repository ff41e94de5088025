"""`tokenmap train-ctc`. Light, so that `--help` loads no model and no kernel."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from edge_spec.errors import EdgeSpecError
from edge_spec.options import Options, check_number
from edge_spec.outputs import Outputs, add_overwrite_flag, clip_files

if TYPE_CHECKING:
    from edge_spec.benchmark.clips import Clip

_HEAD = rb'.{8}\{.*"edge-spec-(ctc|letter)-head":'  # a safetensors header with a head's key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "audio",
        type=Path,
        nargs="*",
        metavar="AUDIO_OR_MANIFEST",
        help="recordings of commands: files, folders or manifests. Transcripts are optional",
    )
    kind = parser.add_mutually_exclusive_group(required=True).add_argument
    kind("--map", help="for a domain's head: its TokenMap, or a corpus to build one from")
    kind("--letters", action="store_true", help="train a general head, on any speech")
    add("--clips", type=int, metavar="N", help="use a random sample of N clips")
    add("--credit", default="", help="for --letters: a note on the data, kept in the head")
    add("-o", "--output", type=Path, required=True, metavar="HEAD")
    add_overwrite_flag(parser)
    add("--model", default="base", help="the model that the head is for (default: base)")
    add("--language", help="such as en (default: the manifest's, the map's, or detected)")
    add("--synthesize", type=int, metavar="N", help="add N clips of synthetic speech from the map")
    add("--voice", action="append", help="a Piper voice for --synthesize; may be repeated")
    add("--steps", type=int, metavar="N", help="training steps (default: by the number of clips)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--threads", type=int, help="for labelling (default: the physical cores)")


def run(args: argparse.Namespace) -> None:
    from edge_spec.benchmark.clips import find_clips

    for name, lowest in {"synthesize": 1, "steps": 1, "clips": 1, "seed": 0, "threads": 1}.items():
        check_number(f"--{name}", getattr(args, name), lowest, whole=True)
    if not args.audio and not args.synthesize:
        raise EdgeSpecError(
            "There is nothing to train on. Give recordings, or --synthesize 600 if you have none."
        )
    if args.letters and args.synthesize:
        raise EdgeSpecError("--synthesize speaks a map's sentences, so it needs --map.")
    if args.voice and not args.synthesize:
        raise EdgeSpecError("--voice is for synthetic speech. Add --synthesize N.")
    # A clip that is given twice could be both trained on and set aside.
    clips = {clip.path.resolve(): clip for source in args.audio for clip in find_clips(source)}
    if missing := [clip.path for clip in clips.values() if not clip.path.is_file()]:
        raise EdgeSpecError(f"{missing[0]} does not exist. Correct its path in the manifest.")
    voices = [file for voice in args.voice or () for file in (voice, f"{voice}.json")]
    inputs = [args.map, args.model, *voices, *clip_files(args.audio, clips)]
    outputs = Outputs(inputs, args.overwrite, _HEAD)
    outputs.check(args.output)

    chosen = list(clips.values())
    if args.clips and args.clips < len(chosen):
        chosen = Random(args.seed).sample(chosen, args.clips)
    report = (_train_letters if args.letters else _train_tokens)(args, chosen, outputs)
    print(f"{args.output}: {args.output.stat().st_size / 1e3:.0f} kB", *report, sep="\n")


def _train_letters(args: argparse.Namespace, clips: list["Clip"], outputs: Outputs) -> list[str]:
    if not find_spec("torch"):
        raise EdgeSpecError(
            'A general head needs torch. In the project\'s folder, run: pip install ".[train]"'
        )
    from edge_spec.drafting.ctc_file import write_letters
    from edge_spec.training.augmentation import Surroundings
    from edge_spec.training.general.training import Trainer, train_letters

    options = Options(args.model, language=args.language, threads=args.threads)
    # The rows are many, and the system's own temporary folder may be in memory.
    folder = outputs.check(args.output).parent
    with TemporaryDirectory(prefix=".rows-", dir=folder, ignore_cleanup_errors=True) as work:
        trainer = Trainer(options, Path(work), Surroundings(), args.seed)
        head, report = train_letters(trainer, clips, args.steps, args.seed, args.credit)
    write_letters(head, outputs.check(args.output))
    return report


def _train_tokens(args: argparse.Namespace, clips: list["Clip"], outputs: Outputs) -> list[str]:
    from edge_spec.drafting.ctc_file import write_head
    from edge_spec.training.domain.labelling import Labeller
    from edge_spec.training.domain.synthesis import synthesise
    from edge_spec.training.domain.training import train

    labeller = Labeller(args.model, args.map, args.language, args.threads)
    examples = labeller.label(clips)
    if args.synthesize:
        examples += synthesise(labeller, args.synthesize, args.voice, args.seed)
    for reason, names in labeller.left_out.items():
        print(f"Left out {len(names)}, {reason}: {_some(names)}", file=sys.stderr)
    head, report = train(labeller, examples, args.steps, args.seed)
    write_head(head, outputs.check(args.output))
    return report


def _some(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
