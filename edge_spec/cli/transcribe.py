"""`edge-spec transcribe`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from edge_spec.cli.lines import explain, text_line
from edge_spec.cli.options import (
    add_options,
    add_recognizer_options,
    recognizer_settings,
    values_of,
)
from edge_spec.errors import EdgeSpecError
from edge_spec.options import SubtitleOptions
from edge_spec.outputs import Outputs, add_overwrite_flag
from edge_spec.results import Transcript, as_json, joined

if TYPE_CHECKING:
    from edge_spec.recognizer import Recognizer

_SUBTITLES = ("srt", "vtt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="files in any common format")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--format", choices=("txt", *_SUBTITLES, "json"), help="default: txt, a line for each file")
    add("--json", dest="format", action="store_const", const="json", help="JSON Lines")
    parser.set_defaults(format="txt")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="write DIR/NAME.FORMAT")
    add_overwrite_flag(parser)
    add_recognizer_options(parser)
    add_options(parser, SubtitleOptions, "subtitles")


def run(args: argparse.Namespace) -> int:
    from edge_spec.recognizer import Recognizer

    outputs = _checked_outputs(args)
    status, settings = 0, recognizer_settings(args)
    settings["word_timestamps"] |= args.format in _SUBTITLES and args.engine != "reference"
    with Recognizer(**settings) as recognizer:
        ahead = _batched(recognizer, args)
        for path in args.audio:
            try:
                if (result := next(ahead)) is None:
                    parts = _with_progress(recognizer.transcribe_segments(path), path)
                    result = joined(list(parts), args.language)
                if args.output_dir:
                    outputs.write_text(_target(path, args), _formatted(result, path, args))
                    print(_target(path, args), flush=True)
                else:
                    print(_formatted(result, path, args), end="", flush=True)
                if args.format == "txt":
                    explain(result)
            except EdgeSpecError as error:
                print(f"edge-spec: {error}", file=sys.stderr)
                status = 1
                if not args.output_dir and args.format not in _SUBTITLES:
                    failure = json.dumps({"audio": path, "error": str(error)})
                    print(failure if args.format == "json" else "", flush=True)
    return status


def _batched(recognizer: "Recognizer", args: argparse.Namespace) -> Iterator[Transcript | None]:
    """Each file's result, or None if it is to be transcribed alone, which also names its fault."""
    size = 4 * args.batch_size
    for start in range(0, len(args.audio), size):
        paths, done = args.audio[start : start + size], 0
        if args.batch_size > 1 and len(paths) > 1 and all(Path(path).is_file() for path in paths):
            with suppress(EdgeSpecError):
                for result in recognizer.transcribe_many(paths, batch_size=args.batch_size):
                    done += 1
                    yield result
        yield from [None] * (len(paths) - done)


def _checked_outputs(args: argparse.Namespace) -> Outputs:
    given = [args.token_map, args.grammar, [args.learn, args.ctc_head, args.voice]]
    inputs = [*args.audio, *chain.from_iterable(filter(None, given))]
    outputs = Outputs(inputs, args.overwrite, flag="--output-dir")
    SubtitleOptions(**values_of(args, SubtitleOptions))
    if args.format in _SUBTITLES and args.grammar:
        raise EdgeSpecError(
            "Subtitles have no place for an intent. "
            "Leave out --grammar, or use --format txt or json."
        )
    if args.output_dir is None:
        if args.format in _SUBTITLES and len(args.audio) > 1:
            raise EdgeSpecError("Each recording needs its own subtitle file. Add --output-dir.")
        return outputs
    # Some file systems ignore case.
    stem, count = Counter(Path(path).stem.lower() for path in args.audio).most_common(1)[0]
    if count > 1:
        raise EdgeSpecError(
            f"{count} recordings would be written to {stem}.{args.format}. "
            "Rename them, or give each its own --output-dir."
        )
    try:
        args.output_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgeSpecError(
            f"Cannot write {args.output_dir}: {error.strerror}. Choose another --output-dir."
        ) from error
    for path in args.audio:
        outputs.check(_target(path, args))
    return outputs


def _target(path: str, args: argparse.Namespace) -> Path:
    return args.output_dir / f"{Path(path).stem}.{args.format}"


def _with_progress(parts: Iterator[Transcript], path: str) -> Iterator[Transcript]:
    """On a terminal, show a bar from the second segment on. A command never pays for one."""
    yield from islice(parts, 1)
    second = list(islice(parts, 1))
    if not second or not sys.stderr.isatty():
        yield from chain(second, parts)
        return
    from tqdm import tqdm

    with tqdm(desc=Path(path).name, total=_stated_seconds(path), unit="s", leave=False) as bar:
        for part in chain(second, parts):
            if part.segments:
                bar.update(int(part.segments[-1].end) - bar.n)
            yield part


def _stated_seconds(path: str) -> int | None:
    import av

    if not Path(path).is_file():
        return None  # a pipe can be read only once
    with Path(path).open("rb") as file, av.open(file, "r", metadata_errors="ignore") as container:
        return container.duration // av.time_base + 1 if container.duration else None


def _formatted(result: Transcript, path: str, args: argparse.Namespace) -> str:
    if args.format == "json":
        return json.dumps({"audio": path, **as_json(result)}) + "\n"
    if args.format == "txt":
        return text_line(result) + "\n"
    from edge_spec.subtitles.formats import srt, vtt

    return (srt if args.format == "srt" else vtt)(
        result.segments, **values_of(args, SubtitleOptions)
    )
