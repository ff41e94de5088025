"""How much of a log of real requests a grammar covers, and what the rest may mean."""

import codecs
from collections import Counter
from pathlib import Path
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.network import Network
from edge_spec.paraphrases.suggesting import suggestions
from edge_spec.text.symbols import plain


def coverage(network: Network, log: Path) -> dict[str, Any]:
    """The intents with the most unmatched requests come first, as do the commonest requests."""
    lines, spellings = _lines(log), dict[str, str]()
    counts = Counter(spellings.setdefault(plain(line), line) for line in lines)
    matched, unlike, suggested = 0, [], dict[str, list[Any]]()
    for text, count in counts.most_common():
        row = {"text": text, "count": count, "means": None}
        if network.match(text):
            matched += count
        elif found := suggestions(network, text):
            first = found[0].alternative
            suggested.setdefault(first.intent.name, []).append(row | {"means": first.text})
        else:
            unlike.append(row)
    by_size = sorted(suggested.items(), key=lambda pair: -sum(row["count"] for row in pair[1]))
    return {
        "requests": len(lines),
        "matched": matched,
        "share": matched / len(lines),
        "suggested": dict(by_size),
        "unlike": unlike,
    }


def _lines(log: Path) -> list[str]:
    try:
        data = log.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # from PowerShell
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {log}: {error.strerror}. Check its path.") from error
    except UnicodeError as error:
        raise EdgeSpecError(f"{log} is not UTF-8 text. Give one request a line.") from error
    if not (lines := [line for each in text.splitlines() if (line := " ".join(each.split()))]):
        raise EdgeSpecError(f"{log} has no requests. Give one a line.")
    return lines
