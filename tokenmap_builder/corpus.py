"""Finds a corpus's files and reads their sentences, cleaned of what saving a file adds."""

import gzip
import io
import json
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.tokenmap.container import is_meant_as_map
from tokenmap_builder import tables

STANDARD_INPUT = Path("-")
MAX_SENTENCE_CHARACTERS = 10_000
_MAX_RECORD_CHARACTERS = 1_000_000  # a row or JSON object may hold more than its sentence
_MAX_ARRAY_CHARACTERS = 100_000_000  # a JSON array is read whole
_TEMPLATES = (".yaml", ".yml")
_FORMATS = {".txt": "text", ".text": "text", ".log": "text", ".csv": "csv", ".tsv": "tsv"}
_FORMATS |= {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_NOT_CORPUS = re.compile(r"\.|~\$|__MACOSX|(readme|licen[cs]e)(\.|$)", re.IGNORECASE)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # as in a log copied from a terminal
_INVISIBLE = [*range(9), *range(14, 28), 0x7F, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF]
_PLAIN = str.maketrans("‘’ʼ“”‐‑", "'''\"\"--") | dict.fromkeys(_INVISIBLE)

Row = tuple[str, float]  # a sentence, and how often it occurs


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str = "utf-8"
    column: str | None = None
    count_column: str | None = None
    field: str | None = None


def clean(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _COLOUR_CODE.sub("", text).translate(_PLAIN))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())


def find_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The text files and the template files among these paths, with folders opened."""
    files = []
    for path in paths:
        if path.is_dir():
            files += _in_folder(path)
        elif path == STANDARD_INPUT or path.exists():
            files.append(path)
        else:
            raise EdgeSpecError(f"The corpus {path} does not exist. Check the path.")
    templates = [file for file in files if file.suffix.lower() in _TEMPLATES]
    return [file for file in files if file.suffix.lower() not in _TEMPLATES], templates


def _in_folder(folder: Path) -> list[Path]:
    known = (*_FORMATS.keys() - {".json"}, *_TEMPLATES)
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if _suffix(file) in known
        and file.is_file()
        and not any(map(_NOT_CORPUS.match, file.relative_to(folder).parts))
    ]
    if not files:
        raise EdgeSpecError(
            f"{folder} holds no corpus. Give a folder with {', '.join(sorted(known))} files."
        )
    return files


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(
    path: Path, options: ReadOptions, advance: Callable[[int], object] = lambda _: None
) -> Iterator[Row]:
    """The sentences of one file. `advance` is told how many more bytes have been read."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    implied = "jsonl" if options.field else "csv" if options.column else "text"
    kind = options.format or _FORMATS.get(_suffix(path), implied)
    limit = MAX_SENTENCE_CHARACTERS if kind == "text" else _MAX_RECORD_CHARACTERS
    limit = _MAX_ARRAY_CHARACTERS if kind == "jsonl" else limit
    lines = _lines(path, name, options.encoding, limit, advance)
    if kind == "text":
        yield from ((text, 1.0) for text in map(clean, map(str.rstrip, lines)) if text)
        return
    if kind == "jsonl":
        rows = _json_rows(lines, name, options.field)
    else:
        rows = tables.read_table(lines, name, kind, options.column, options.count_column)
    for raw, count in rows:
        if len(raw) > MAX_SENTENCE_CHARACTERS:
            raise _too_long(f"{name}: '{raw[:40]}...'", MAX_SENTENCE_CHARACTERS)
        if count and (text := clean(raw)):
            yield text, count


def _too_long(what: str, limit: int) -> EdgeSpecError:
    return EdgeSpecError(f"{what} is longer than {limit:,} characters. Give one sentence a line.")


def _lines(
    path: Path, name: str, encoding: str, limit: int, advance: Callable[[int], object]
) -> Iterator[str]:
    not_text = EdgeSpecError(
        f"{name} is not {encoding} text. Name its encoding with --encoding (such as cp1252 or "
        "utf-16), or export it as UTF-8 text or CSV. If it is a token map, it is damaged."
    )
    try:
        if is_meant_as_map(path):
            raise EdgeSpecError(f"{name} is a token map, not a corpus. Give the corpus's text.")
        with ExitStack() as stack:
            source = 0 if path == STANDARD_INPUT else path
            raw = stack.enter_context(open(source, "rb", closefd=source != 0))  # noqa: PTH123
            zipped = raw.peek(2)[:2] == b"\x1f\x8b"
            text = io.TextIOWrapper(gzip.GzipFile(fileobj=raw) if zipped else raw, encoding)
            number = done = 0
            while line := text.readline(limit + 1):
                number += 1
                if "\0" in line:
                    raise not_text
                if len(line) > limit and line[-1] != "\n":
                    raise _too_long(f"{name}, line {number},", limit)
                yield line.lstrip("\ufeff")
                if not number % 4096 and raw.seekable():
                    advance(raw.tell() - done)
                    done = raw.tell()
            advance(raw.tell() - done if raw.seekable() else 0)
    except UnicodeError as error:
        raise not_text from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise EdgeSpecError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def _json_values(lines: Iterator[str], name: str) -> Iterator[tuple[str, object]]:
    """Of JSON Lines or of one array, each with its place for a message."""

    def parsed(text: str, where: str) -> Any:
        try:
            return json.loads(text.strip())
        except (ValueError, RecursionError) as error:
            raise EdgeSpecError(
                f"{where} is not JSON ({error}). Give one array, or one whole object on each line."
            ) from error

    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for index, (number, line) in enumerate(filled):
        if index or not line.lstrip().startswith("["):
            yield f"{name}, line {number},", parsed(line, f"{name}, line {number},")
            continue
        text = io.StringIO()
        for part in chain(["\n" * (number - 1), line], lines):
            if text.write(part) and text.tell() > _MAX_ARRAY_CHARACTERS:
                raise _too_long(name, _MAX_ARRAY_CHARACTERS)
        items = enumerate(parsed(text.getvalue(), name), 1)
        yield from ((f"{name}, item {place},", value) for place, value in items)


def _json_rows(lines: Iterator[str], name: str, field: str | None) -> Iterator[Row]:
    found, lacking = False, 0
    for where, value in _json_values(lines, name):
        if isinstance(value, dict):
            field = field or _text_field(value, name)
            for key in [field] if field in value else field.split("."):
                value = value.get(key) if isinstance(value, dict) else None
        if value is None:  # such as a clip that could not be transcribed
            lacking += 1
        elif isinstance(value, str) and not re.search("[\ud800-\udfff]", value):
            found = True
            yield value, 1.0
        else:
            raise EdgeSpecError(f"{where} has {value!a:.40}, not text. Name the text with --field.")
    if lacking and not found:
        raise EdgeSpecError(f"No line of {name} has the field '{field}'. Correct --field.")
    if lacking:
        print(f"{name}: {lacking:,} lines have no '{field}' and are left out.", file=sys.stderr)


def _text_field(record: dict[str, object], name: str) -> str:
    texts = [key for key, value in record.items() if isinstance(value, str)]
    # A manifest, and the output of `edge-spec transcribe --json`.
    if "text" in record or {"audio", "error"} <= record.keys():
        return "text"
    if len(texts) != 1:
        raise EdgeSpecError(
            f"{name} has the fields {', '.join(texts or record)}. Name the text with --field."
        )
    return texts[0]
