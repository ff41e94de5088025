"""The rows of a user's CSV or TSV file, as spreadsheets export them and as people type them."""

import csv
import re
from collections.abc import Iterable, Iterator

from edge_spec.errors import EdgeSpecError

_QUOTED_START = re.compile(r'(?<![^\t])"[^"\t]*"[^"\t\n][^\t\n]*')  # "big" nut

Row = tuple[int, list[str]]  # a line's number, and its cells


def read_rows(lines: Iterable[str], delimiter: str, name: str, advice: str = "") -> Iterator[Row]:
    """Those that are not empty. `advice` ends the message of an error."""
    if delimiter == "\t":  # most programs write tabbed text with no quoting
        lines = (_QUOTED_START.sub(lambda m: '"' + m[0].replace('"', '""') + '"', x) for x in lines)
    spaced = (re.sub(rf'(?<={re.escape(delimiter)}) +(?="[^"\s])', "", line) for line in lines)
    reader = csv.reader(lines if delimiter == "\t" else spaced, delimiter=delimiter, strict=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as error:
        raise EdgeSpecError(
            f"{name}, line {reader.line_num}, is not a valid row ({error}). "
            f"Check its quotes. {advice}".rstrip()
        ) from error
