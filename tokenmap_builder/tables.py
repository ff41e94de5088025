"""Sentences from CSV and TSV, as spreadsheets export them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from edge_spec.errors import EdgeSpecError

_SAMPLE_LINES = 500
_TITLE_ROWS = 10  # how far down the header may be
_TEXT_HEADER = re.compile(
    r"(\w+[ _])?(text|sentence|command|utterance|phrase|transcript|query|description)s?"
)
_DECIMAL_COMMA = re.compile(r"(?<=\d), (?=\d)")  # once its cells have been joined again
_COUNT_HEADERS = ("count", "counts", "frequency", "freq")
_MAX_COUNT = 10**12

Cells = Sequence[str]


def read_table(
    lines: Iterator[str], name: str, kind: str, column: str | None, count_column: str | None
) -> Iterator[tuple[str, float]]:
    """Each row's sentence and count. A column is given by its header, or its number from 1."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r"sep=(.)\n", sample[0])):  # Excel's hint
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = _delimiter(sample, "\t" if kind == "tsv" else ",")
    reader = csv.reader(
        chain(sample, lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows = ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    try:
        first = list(islice(rows, _SAMPLE_LINES))
        if not first:
            return
        start, header = _header([cells for _, cells in first], column, count_column)
        body = [cells for _, cells in first[start:]]
        if column is None and count_column is None:
            _refuse_doubts(first, start, header, delimiter, name)
        width = len(header) or _usual_width(body)
        count_at = _count_column(header, width, name, count_column)
        if column is None:
            text_at = _text_column(header, body, width, name, count_at)
        else:
            text_at = _position(header, width, name, column, "--column")
        for number, cells in chain(first[start:], rows):
            if width == 1:  # a list of sentences, whose commas nobody quoted
                cells = [_DECIMAL_COMMA.sub(",", f"{delimiter} ".join(filter(str.strip, cells)))]
            if "".join(cells[width:]).strip():
                raise EdgeSpecError(
                    f"{name}, line {number}, has more cells than the {width} columns. "
                    f"Put quotes around text that holds a '{delimiter}'."
                )
            text = _cell(cells, text_at)
            if text and not (header and _key(text) == header[text_at]):
                yield text, 1 if count_at is None else _count(_cell(cells, count_at), name, number)
    except csv.Error as error:
        raise EdgeSpecError(
            f"{name}, line {reader.line_num}, is not valid {kind.upper()} ({error}). "
            "Check its quotes, or give --format text if each line is one sentence."
        ) from error


def _refuse_doubts(
    rows: Sequence[tuple[int, Cells]], start: int, header: Cells, delimiter: str, name: str
) -> None:
    """A list of sentences can look like a table, and would then lose words without a sign."""
    plain = "If each line is one sentence, give --format text."
    if len(header) == 1 and start > 1 and rows[start - 1][0] == rows[start - 2][0] + 1:
        raise EdgeSpecError(
            f"{name}, line {rows[start - 1][0]}: '{header[0]}' may be a header under a title. "
            f"If so, give --column '{header[0]}'. {plain}"
        )
    if header or delimiter != "," or _usual_width([cells for _, cells in rows]) == 1:
        return
    for number, cells in rows:
        for before, after in pairwise(cells):
            if _is_text(before) and re.search(r"(^|\s)-?\d+$", before) and after[:1].isdigit():
                raise EdgeSpecError(
                    f"{name}, line {number}: the comma in '{before[-30:]},{after[:10]}' may be a "
                    f"decimal comma. If it divides columns, give --column. {plain}"
                )


def _delimiter(sample: Sequence[str], usual: str) -> str:
    """The one that cuts most rows into the same number of cells."""

    def agreement(delimiter: str) -> int:
        rows = csv.reader((line[:10_000] for line in sample[:50]), delimiter=delimiter)
        try:
            return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        except csv.Error:
            return 0

    best = max("\t;,|", key=agreement)
    lines = sum(bool(line.strip()) for line in sample[:50])
    return best if agreement(best) > lines / 2 and agreement(best) > agreement(usual) else usual


def _key(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def _cell(cells: Cells, index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _usual_width(rows: Sequence[Cells]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def _is_text(cell: str) -> bool:
    """Ids, dates and numbers are not."""
    words = cell.split()
    return any(re.search(r"[^\W\d_]{2}", w) and not re.search(r"\d", w) for w in words) or bool(
        re.search("[\u3040-\u9fff]", cell)
    )


def _may_be_labels(cells: Cells) -> bool:
    if len(cells) == 1:
        return len(cells[0].split()) == 1
    return not any(re.fullmatch(r"[\d.,]+", cell.strip()) for cell in cells)


def _header(rows: Sequence[Cells], *asked: str | None) -> tuple[int, list[str]]:
    """The index of the first row of data, and the header above it if there is one."""
    names = {_key(name) for name in asked if name and not name.isdecimal()}
    top = [[_key(cell) for cell in cells] for cells in rows[:_TITLE_ROWS]]
    filled = [[cell for cell in cells if cell.strip()] for cells in rows]
    narrow = _usual_width(filled) == 1
    full = next((i for i, cells in enumerate(filled[:_TITLE_ROWS]) if len(cells) > 1), 0)
    for is_name in (names.__contains__, _TEXT_HEADER.fullmatch):
        found = [i for i, cells in enumerate(top) if any(map(is_name, cells))]
        found = [i for i in found if narrow or i >= full]
        if not names:  # "send text" is a command, unless other labels stand beside it
            found = [i for i in found if _may_be_labels(filled[i])]
        # A title such as "Voice commands" looks like a header, but has fewer cells or more words.
        found.sort(key=lambda i: (-len(filled[i]), len(" ".join(filled[i]).split())))
        if found and (names or found[0] == full or len(filled[found[0]][0].split()) == 1):
            return found[0] + 1, top[found[0]]
    if narrow:
        return 0, []
    below = rows[full + 1 :]
    labels_numbers = any(
        _is_text(cell) and not any(_is_text(_cell(cells, index)) for cells in below)
        for index, cell in enumerate(rows[full])
    )
    return (full + 1, top[full]) if below and labels_numbers else (full, [])


def _position(header: Cells, width: int, name: str, wanted: str, option: str) -> int:
    if header.count(_key(wanted)) == 1:
        return header.index(_key(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    known = f"Its columns are {', '.join(header)}" if header else f"It has {width} columns"
    raise EdgeSpecError(
        f"{name} has no single column '{wanted}'. {known}. Give {option} a name or a number."
    )


def _count_column(header: Cells, width: int, name: str, wanted: str | None) -> int | None:
    if wanted is not None:
        return _position(header, width, name, wanted, "--count-column")
    return next((i for i, cell in enumerate(header) if cell in _COUNT_HEADERS), None)


def _text_column(
    header: Cells, body: Sequence[Cells], width: int, name: str, count_at: int | None
) -> int:
    columns = [i for i in range(width) if i != count_at]
    texts = [i for i in columns if any(_is_text(_cell(cells, i)) for cells in body)]
    if len(texts) == 1 or width == 1 or not body:
        return texts[0] if texts else 0
    labels = ", ".join(f"{i + 1} '{_cell(header or body[0], i):.30}'" for i in texts)
    found = f"{len(texts)} text columns ({labels})" if texts else "no column of text"
    raise EdgeSpecError(f"{name} has {found}. Choose one with --column, or give --format text.")


def _count(cell: str, name: str, number: int) -> int:
    # Not 1,200 or 1.200, which mean different things in different countries.
    plain = re.fullmatch(r"\d+([.,]00?|(\.\d+)?[eE]\+?\d+)?", cell)
    count = float(cell.replace(",", ".")) if plain else -1.0
    if not 0 <= count <= _MAX_COUNT:
        raise EdgeSpecError(
            f"{name}, line {number}: the count '{cell:.30}' is not a plain whole number. "
            "Write it without separators, or name another column with --count-column."
        )
    return round(count)
