"""Build DATA from checkouts and downloads of its public sources. Each source is optional.

The coffee orders, and the speakers of speech, words and languages, are split as they were for the
shipped heads. From some sources it takes its own sample, so their counts will differ a little.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_spec.errors import EdgeSpecError
from edge_spec.training.sources import evaluation, recordings, sentences, surroundings

# A builder takes its source's folders and DATA. Its docstring is the help and the credit.
_OUTPUTS: dict[Callable[..., None], tuple[str, ...]] = {
    recordings.speech: ("speech",),
    recordings.words: ("words", "noise/dishes.flac"),
    recordings.languages: ("languages",),
    surroundings.rooms: ("rooms",),
    surroundings.sounds: ("noise/sounds",),
    sentences.slurp: ("text/slurp-train.txt", "text/slurp-dev.txt"),
    sentences.snips: ("text/snips-train.txt", "text/snips-dev.txt"),
    sentences.maintie: ("text/maintie.txt",),
    evaluation.wake: ("wake",),
    evaluation.coffee: ("coffee",),
    evaluation.commands: ("commands", "home"),
    evaluation.digits: ("digits",),
    evaluation.an4: ("an4",),
    evaluation.librispeech: ("librispeech",),
    evaluation.fleurs: ("fleurs",),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for build in _OUTPUTS:
        names = ("LIBRISPEECH", "SPEECHOCEAN") if build is recordings.speech else ("FOLDER",)
        flag = f"--{build.__name__}"
        parser.add_argument(flag, type=Path, nargs=len(names), metavar=names, help=build.__doc__)


def run(args: argparse.Namespace) -> None:
    given = {build: folders for build in _OUTPUTS if (folders := getattr(args, build.__name__))}
    if not given:
        raise EdgeSpecError("No source is given. Name at least one; --help lists them.")
    for build, folders in given.items():  # all of them, before the long work
        _check(build, folders, args.data)
    for build, folders in given.items():
        try:
            _build(build, [folder.resolve() for folder in folders], args.data)
        except (EdgeSpecError, OSError, LookupError, ValueError) as error:
            cause = f"An entry is missing: {error}" if isinstance(error, LookupError) else error
            raise EdgeSpecError(
                f"Cannot build --{build.__name__}. {str(cause).rstrip('.')}. "
                f"The source is {_credit(build)}."
            ) from error
        print(f"{build.__name__}: wrote {', '.join(_OUTPUTS[build])}", flush=True)


def _credit(build: Callable[..., None]) -> str:
    return " ".join(str(build.__doc__).split())


def _check(build: Callable[..., None], folders: list[Path], data: Path) -> None:
    for folder in folders:
        if not folder.is_dir():
            raise EdgeSpecError(f"{folder} is not a folder. Unpack the download first.")
    for name in _OUTPUTS[build]:
        if os.path.lexists(data / name):
            raise EdgeSpecError(
                f"{data / name} exists already, and is never replaced. "
                f"Remove it, leave out --{build.__name__}, or choose another DATA."
            )


def _build(build: Callable[..., None], folders: list[Path], data: Path) -> None:
    """In a folder of its own, so that a source that fails leaves no half of a set in DATA."""
    data.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=data) as partial:
        build(*folders, Path(partial))
        _check(build, folders, data)  # a file may have appeared during the work
        for name in _OUTPUTS[build]:
            (data / name).parent.mkdir(exist_ok=True)
            Path(partial, name).rename(data / name)
    with (data / "CREDITS.txt").open("a", encoding="utf-8") as credits:
        print(f"{build.__name__}: {_credit(build)}. Cut and re-encoded.", file=credits)
