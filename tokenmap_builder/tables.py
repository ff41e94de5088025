"""Sentences from CSV and TSV, as spreadsheets export them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from statistics import mode

from edge_spec.errors import EdgeSpecError
from edge_spec.text.csv_rows import Row, read_rows

_SAMPLE_LINES, _SNIFFED_LINES = 500, 40
_TITLE_ROWS = 10  # how far down the header may be
_TEXT_HEADER = re.compile(
    r"(\w+[ _])?(text|sentence|command|utterance|phrase|transcript|query|description)s?"
)
_COUNT_HEADERS = ("count", "counts", "frequency", "freq")
_TOTAL = re.compile(r"(grand |sub-?)?(tota+l[es]?|sum(me)?|gesamt\w*|итого|合[计計]):?")
_DECIMAL_COMMA = re.compile(r"[^\W\d_]{2} -?\d+,\d")
_MAX_COUNT = 10**12
_PLAIN = "If each line is one sentence, give --format text."


def read_table(
    lines: Iterator[str], name: str, kind: str, column: str | None, count_column: str | None
) -> Iterator[tuple[str, float]]:
    """Each row's sentence and count. A column is given by its header, or its number from 1."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r"sep=(.)\n", sample[0])):  # Excel's hint
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = _delimiter(sample) or ("\t" if kind == "tsv" else ",")
    rows = read_rows(chain(sample, lines), delimiter, name, _PLAIN)
    if not (first := list(islice(rows, _SAMPLE_LINES))):
        return
    start, header = _header(first, name, column, count_column)
    body = [cells for _, cells in first[start:]]
    width = len(header) or mode(map(len, body))
    if not (header or column or count_column) and delimiter == "," and width > 1:
        _refuse_decimal_commas(sample, name)
    count_at = next((i for i, cell in enumerate(header) if cell in _COUNT_HEADERS), None)
    if count_column is not None:
        count_at = _position(header, width, name, count_column, "--count-column")
    if column is None:
        text_at = _text_column(header, [c for c in body if not _is_total(c)], width, name, count_at)
    else:
        text_at = _position(header, width, name, column, "--column")

    counted = 0
    for number, cells in chain(first[start:], rows):
        if width == 1:  # a list of sentences, whose commas nobody quoted
            cells = [delimiter.join(filter(str.strip, cells))]
        if "".join(cells[width:]).strip():
            raise EdgeSpecError(
                f"{name}, line {number}, has more cells than the {width} columns. "
                f"Put quotes around text that holds a '{delimiter}'."
            )
        text = _cell(cells, text_at)
        if not text or (header and _key(text) == header[text_at]):
            continue
        count = 1 if count_at is None else _count(_cell(cells, count_at), name, number)
        # "Total" can be a command too, but then it has a count of its own.
        is_command = count_at is not None and _TOTAL.fullmatch(_key(text)) and count != counted
        if width == 1 or is_command or not _is_total(cells):
            counted += count
            yield text, count


def _delimiter(sample: Sequence[str]) -> str | None:
    # The last lines, since a title has none. Quotes and apostrophes only mislead the sniffer.
    lines = [re.sub(r'"[^"]*"|["\']', "", line[:1000]) for line in sample if line.strip()]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ","]  # a comma is the likeliest to be part of the text
    try:
        text = "".join(lines[len(lines) // 2 :][-_SNIFFED_LINES:])
        return sniffer.sniff(text, "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return None


def _header(rows: Sequence[Row], name: str, *asked: str | None) -> tuple[int, list[str]]:
    """The index of the first row of data, and the header above it if there is one."""
    names = {_key(each) for each in asked if each and not each.isdecimal()}
    keys = [[_key(cell) for cell in cells] for _, cells in rows]
    filled = [list(filter(None, cells)) for cells in keys]
    if (width := mode(map(len, reversed(filled)))) > 1:
        top = next(i for i, cells in enumerate(filled) if len(cells) >= width)  # under any title
        has_numbers = any(re.fullmatch(r"[\d.,]+", cell) for cell in filled[top])
        is_named = any(map(_TEXT_HEADER.fullmatch, filled[top])) and not has_numbers
        below = [cells for cells in keys[top + 1 :] if not _is_total(cells)]
        labels_numbers = below and any(
            _is_text(cell) and not any(_is_text(_cell(cells, index)) for cells in below)
            for index, cell in enumerate(keys[top])
        )
        is_header = is_named or labels_numbers or names & set(keys[top])
        return (top + 1, keys[top]) if is_header else (top, [])
    for index, cells in enumerate(filled[:_TITLE_ROWS]):
        # "Send text" is a command, so a header that stands alone is one word.
        is_label = any(map(_TEXT_HEADER.fullmatch, cells)) and (cells[1:] or " " not in cells[0])
        if names & set(cells) or (is_label and not names):
            follows_text = index and rows[index - 1][0] + 1 == rows[index][0]
            if follows_text and not names and len(keys[index]) == 1:
                raise EdgeSpecError(
                    f"{name}, line {rows[index][0]}: '{cells[0]}' may be a header under a title. "
                    f"If so, give --column '{cells[0]}'. {_PLAIN}"
                )
            return index + 1, keys[index]
    # A title is a row of its own, with an empty row between it and an unbroken list.
    gaps = [b[0] - a[0] > 1 for a, b in pairwise(rows)]
    if len(gaps) > 2 and gaps[0] and not any(gaps[1:]):
        raise EdgeSpecError(
            f"{name}, line {rows[0][0]}: '{filled[0][0]:.40}' may be a title. If so, remove it, or "
            f"head the column 'text'. {_PLAIN}"
        )
    return 0, []


def _refuse_decimal_commas(lines: Sequence[str], name: str) -> None:
    """A list of sentences can look like a table, and would then lose words without a sign."""
    for number, line in enumerate(lines, 1):
        if _DECIMAL_COMMA.search(re.sub(r'"[^"]*"', "", line)):
            raise EdgeSpecError(
                f"{name}, line {number}: the comma in '{line.strip():.60}' may be a decimal comma. "
                f"If it divides columns, give --column. {_PLAIN}"
            )


def _key(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def _cell(cells: Sequence[str], index: int) -> str:
    return cells[index].strip() if index < len(cells) else ""


def _is_text(cell: str) -> bool:
    """Ids, dates and numbers are not."""
    return bool(re.search(r"(?<!\S)(?!\S*\d)\S*[^\W\d_]{2}|[\u3040-\u9fff]", cell))


def _is_total(cells: Sequence[str]) -> bool:
    words = [_key(cell) for cell in cells if _is_text(cell)]
    return len(cells) > 1 and len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def _position(header: Sequence[str], width: int, name: str, wanted: str, option: str) -> int:
    if header.count(_key(wanted)) == 1:
        return header.index(_key(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    known = f"Its columns are {', '.join(header)}" if header else f"It has {width} columns"
    raise EdgeSpecError(
        f"{name} has no single column '{wanted}'. {known}. Give {option} a name or a number."
    )


def _text_column(
    header: Sequence[str], body: list[list[str]], width: int, name: str, count_at: int | None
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
