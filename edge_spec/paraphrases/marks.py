"""A wording with its slots marked as in a table of examples: "kill the [hall](room) light"."""

import re
from collections.abc import Sequence

from edge_spec.paraphrases.values import Request, Said, Slot

_MARK = re.compile(r"\[([^][]+)\]\(([^():]+)(?::[^()]+)?\)")
_SYNTAX = re.compile(r"[][(){}\\]")


def marked(request: Request, held: Sequence[tuple[Said, Slot]]) -> str:
    texts = [_plain(word.text) for word in request.words]
    for value, part in held:
        piece, span = value.slots[part], value.span
        said, meant = _plain(piece.written).strip(), _plain(str(piece.entry.value)).strip()
        mark = f"[{said}]({part.slot}{f':{meant}' if meant and meant != said else ''})"
        after = re.findall(r"\W*$", texts[span[-1]])[0]
        texts[span.start : span.stop] = [mark + after] + [""] * (len(span) - 1)
    # A spreadsheet would take a cell that begins with a sign for a formula.
    return " ".join("".join(texts).split()).lstrip("=+-@ ").rstrip(" .!?")


def unmarked(sentence: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The words before, between and after the marks; and each mark's words and slot."""
    parts = _MARK.split(sentence)
    if re.search(r"[][]", "".join(parts[::3])):
        raise ValueError("a square bracket marks no slot. Mark one as [large](size)")
    return parts[::3], list(zip(parts[1::3], map(str.strip, parts[2::3]), strict=True))


def _plain(text: str) -> str:
    return _SYNTAX.sub(" ", text)
