"""`edge-spec check`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from edge_spec.errors import EdgeSpecError
from edge_spec.outputs import Outputs, add_overwrite_flag

if TYPE_CHECKING:
    from edge_spec.grammar.network import Network

_SHOWN_PAIRS, _SAMPLES, _DRAWS = 30, 3, 8
_FEW_PHONEMES, _SHOWN_REQUESTS = 6, 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("grammar", nargs="+", metavar="GRAMMAR", help="templates, examples, or home-assistant")
    add("--language", help="if the sources are in several, or name none")
    add("--log", metavar="FILE", help="real requests, one a line: show those that do not match")
    add("--json", action="store_true", help="print the whole report as JSON")
    add("--strict", action="store_true", help="end with status 1 if there is any warning")
    add("--write", nargs="?", const="", metavar="FILE", help="save as YAML (default: beside it)")
    add_overwrite_flag(parser)


def run(args: argparse.Namespace) -> int:
    import logging

    from edge_spec.grammar.confusions import confusions
    from edge_spec.grammar.grammar import Grammar, network_of
    from edge_spec.text.lexicon import lexicon

    logging.getLogger("edge_spec.grammar").setLevel(logging.ERROR)  # the report has the warnings
    grammar = Grammar(*args.grammar, language=args.language)
    if args.write is not None:
        _write(args)
    network = network_of(grammar)
    pairs = confusions(network)
    report = {
        "confusable": [p._asdict() | {"intents": list(map(asdict, p.intents))} for p in pairs],
        **_sampled(network, lexicon(network.language).usual),
        "warnings": grammar.warnings,
    }
    if args.log is not None:
        from edge_spec.paraphrases.coverage import coverage

        report["log"] = coverage(network, Path(args.log))
    print(json.dumps(report, ensure_ascii=False, default=str) if args.json else _as_text(report))
    return int(args.strict and any(report[key] for key in ("confusable", "short", "warnings")))


def _write(args: argparse.Namespace) -> None:
    import sys

    import msgspec
    import yaml

    from edge_spec.grammar.sources import HOME_ASSISTANT, merged_document

    if HOME_ASSISTANT in args.grammar:
        raise EdgeSpecError(f"--write saves your own sentences. Leave {HOME_ASSISTANT} out.")
    merged = merged_document(args.grammar, args.language)
    document = {k: v for k, v in merged.items() if v and k not in ("languages", "warnings")}
    text = yaml.safe_dump(
        msgspec.to_builtins(document), allow_unicode=True, sort_keys=False, width=10**6
    )
    target = Path(args.write or Path(args.grammar[0]).with_suffix(".yaml"))
    Outputs(args.grammar, args.overwrite, flag="--write").write_text(target, text)
    print(f"Wrote {target}.", file=sys.stderr)


def _sampled(network: "Network", pronounce: Callable[[str], str]) -> dict[str, Any]:
    from edge_spec.grammar.checks import example

    chance, texts = Random(0), dict[str, set[str]]()
    for sentence in network.sentences:
        drawn = (example(sentence.expression, chance) for _ in range(_DRAWS))
        texts.setdefault(sentence.intent, set()).update(filter(None, drawn))
    shortest = {name: min(sorted(own), key=len) for name, own in texts.items() if own}
    return {
        "short": {name: t for name, t in shortest.items() if len(pronounce(t)) < _FEW_PHONEMES},
        "samples": {
            n: chance.sample(sorted(own), min(len(own), _SAMPLES)) for n, own in texts.items()
        },
    }


def _as_text(report: dict[str, Any]) -> str:
    pairs = [
        '{} and {}{}: "{}", "{}"'.format(*p["words"], " are OPPOSITES" * p["opposite"], *p["texts"])
        for p in report["confusable"]
    ]
    more = [f"--json has {len(pairs) - _SHOWN_PAIRS} more."] * (len(pairs) > _SHOWN_PAIRS)
    sections = {
        "Sample sentences": [
            f"{name}: {' / '.join(own)}" for name, own in report["samples"].items()
        ],
        "These sound alike, closest first": pairs[:_SHOWN_PAIRS] + more,
        "These are too short to be sure of": [
            f'{name}: "{t}"' for name, t in report["short"].items()
        ],
        "Other warnings": report["warnings"],
    }
    blocks = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    blocks += ["There are no warnings."] * (len(blocks) < 2)
    return "\n\n".join(blocks + (_log_blocks(report["log"]) if "log" in report else []))


def _log_blocks(log: dict[str, Any]) -> list[str]:
    groups = {f"These may mean {name}": rows for name, rows in log["suggested"].items()}
    blocks = [f"{log['matched']} of {log['requests']} requests match ({log['share']:.0%})."]
    for title, rows in (groups | {"These are like no command": log["unlike"]}).items():
        lines = [
            f"{row['count']:4}  {row['text']}" + (f"  ->  {row['means']}" if row["means"] else "")
            for row in rows[:_SHOWN_REQUESTS]
        ]
        more = [f"--json has {len(rows) - len(lines)} more."] * (len(rows) > len(lines))
        blocks += ["\n  ".join([f"{title}:", *lines, *more])] * bool(rows)
    return blocks
