"""The `tokenmap` command."""

import argparse
import codecs
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edge_spec.cli.reporting import run_command
from edge_spec.kernels.cpu import check_baseline
from edge_spec.outputs import add_overwrite_flag
from edge_spec.training import command as train_ctc

if TYPE_CHECKING:
    from tokenmap_builder.build import BuildOptions
    from tokenmap_builder.corpus import ReadOptions

_CORPUS_HELP = "text, CSV, TSV, JSON Lines (or gzipped), hassil YAML, a folder, or - for stdin"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)

    def run() -> None:
        check_baseline(trust_linux=True)
        arguments.run(arguments)

    return run_command("tokenmap", run)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tokenmap", description="Build token maps for edge-spec.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], purpose: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(run=run)
        if name not in ("build", "train-ctc"):
            added.add_argument("map", type=Path, metavar="MAP")
        return added

    build = command("build", _build, "make a map from domain text or sentence templates")
    build.add_argument("-o", "--output", type=Path, required=True, metavar="MAP")
    add_overwrite_flag(build)
    build.add_argument("--language", help="the text's language, such as en")
    update = command("update", _update, "add text, templates or names to a map")
    info = command("info", _info, "describe a map")
    command("verify", _verify, "check every byte and row of a map")
    evaluate = command("eval", _evaluate, "replay other text, to see whether a map will help")
    evaluate.add_argument("text", type=Path, metavar="TEXT", help="text that the map has not seen")
    train_ctc.add_arguments(command("train-ctc", train_ctc.run, "train a CTC head on recordings"))
    for each in (build, update):
        each.add_argument("corpus", type=Path, nargs="+", metavar="CORPUS", help=_CORPUS_HELP)
        _add_counting_options(each)
    for each in (build, update, evaluate):
        default = "base" if each is build else "the map's"
        each.add_argument("--model", help=f"whose tokenizer to use (default: {default})")
        _add_reading_options(each)
    for each in (info, evaluate):
        each.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--format", choices=("text", "csv", "tsv", "jsonl"), help="default: by the file's name")
    add("--encoding", type=_encoding, default="utf-8", help="such as cp1252 (default: utf-8)")
    add("--column", help="the CSV or TSV column with the text: its header, or its number from 1")
    add("--count-column", metavar="COLUMN", help="the column that says how often a row occurs")
    add("--field", help="the JSON Lines field with the text; a.b reaches inside an object")


def _add_counting_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("counting").add_argument
    add("--slot", action="append", default=[], metavar="REGEX", help="a pattern that is one slot")
    add(
        "--min-count", type=_amount, metavar="N", help="drop rarer n-grams (1 to 5, by corpus size)"
    )
    add("--hot-count", type=_amount, metavar="N", help="counts above this stay in RAM (100)")
    add("--max-size", type=_amount, metavar="MB", help="drop the least useful beyond this (50)")
    add("--keep-special-tokens", action="store_true", help="read <|endoftext|> etc. as tokens")


def _amount(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number of 0 or more")


def _encoding(name: str) -> str:
    try:
        "a".encode(name)  # also refuses codecs that are not for text, such as hex
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"unknown encoding '{name}'; try cp1252") from None
    return codecs.lookup(name).name


def _read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from tokenmap_builder.corpus import ReadOptions

    return ReadOptions(**{name: getattr(arguments, name) for name in vars(ReadOptions())})


def _build_options(arguments: argparse.Namespace) -> "BuildOptions":
    from tokenmap_builder.build import BuildOptions

    return BuildOptions(
        model=arguments.model,
        language=getattr(arguments, "language", None),
        min_count=arguments.min_count,
        hot_count=arguments.hot_count,
        max_size_mb=arguments.max_size,
        patterns=arguments.slot,
        keep_special_tokens=arguments.keep_special_tokens,
        read=_read_options(arguments),
    )


def _build(arguments: argparse.Namespace) -> None:
    from tokenmap_builder.build import build

    build(arguments.corpus, arguments.output, _build_options(arguments), arguments.overwrite)
    _describe(arguments.output)


def _update(arguments: argparse.Namespace) -> None:
    from tokenmap_builder.build import update

    update(arguments.map, arguments.corpus, _build_options(arguments))
    _describe(arguments.map)


def _info(arguments: argparse.Namespace) -> None:
    _describe(arguments.map, arguments.json)


def _describe(path: Path, as_json: bool = False) -> None:
    from edge_spec.tokenmap.token_map import TokenMap
    from tokenmap_builder.reports import describe, summary

    token_map = TokenMap(path)
    print(json.dumps(describe(token_map)) if as_json else summary(token_map))


def _verify(arguments: argparse.Namespace) -> None:
    from edge_spec.tokenmap.token_map import TokenMap
    from tokenmap_builder.reports import verify

    verify(TokenMap(arguments.map))
    print(f"{arguments.map}: ok")


def _evaluate(arguments: argparse.Namespace) -> None:
    from tokenmap_builder.evaluation import evaluate_file
    from tokenmap_builder.reports import evaluation

    figures = evaluate_file(
        arguments.map, arguments.text, arguments.model, _read_options(arguments)
    )
    print(json.dumps(figures) if arguments.json else evaluation(figures))
