"""How `listen` and `transcribe` show a result as a line of text."""

import json
import sys
from dataclasses import asdict

from edge_spec.results import Transcript


def text_line(result: Transcript) -> str:
    """One line, with tabs between the text and what it means."""
    columns = [" ".join(result.text.split())]
    if result.intent:
        columns += ["accept", json.dumps(asdict(result.intent), ensure_ascii=False)]
    elif result.verdict == "confirm":
        columns += [result.verdict, result.alternatives[0].text + "?"]
    elif result.verdict:
        columns += [result.verdict, str(result.verdict_reason)]
    return "\t".join(columns)


def explain(result: Transcript) -> None:
    """On the standard error, so that the lines of a pipe keep their columns."""
    if result.explanation:
        print(f"  {result.explanation}", file=sys.stderr, flush=True)
