"""How `listen` and `transcribe` find and show what a command means."""

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from edge_spec.errors import EdgeSpecError
from edge_spec.results import Transcript

if TYPE_CHECKING:
    from edge_spec.intents import IntentMatcher


def add_intents_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--intents",
        action="append",
        metavar="TEMPLATES",
        help="match the free text against templates; --grammar understands more",
    )


def intent_matcher(args: argparse.Namespace) -> "IntentMatcher | None":
    if not args.intents:
        return None
    if args.grammar:
        raise EdgeSpecError("--grammar already gives the intent. Leave --intents out.")
    from edge_spec.intents import IntentMatcher

    return IntentMatcher(*args.intents, language=args.language)


def text_line(result: Transcript, with_intent: bool) -> str:
    """One line, with tabs between the text and what it means."""
    intent = json.dumps(result.intent and asdict(result.intent), ensure_ascii=False)
    columns = [intent] * with_intent
    if result.verdict == "confirm":
        columns = [result.verdict, result.alternatives[0].text + "?"]
    elif result.verdict:
        columns = [result.verdict, intent if result.intent else str(result.verdict_reason)]
    return "\t".join([" ".join(result.text.split()), *columns])
