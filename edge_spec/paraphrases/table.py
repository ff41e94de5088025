"""The file of confirmed wordings: a table of examples, which its owner may edit at any time."""

import csv
import io
import json
import logging
import os
from pathlib import Path

from edge_spec import storage
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.examples import SUFFIXES
from edge_spec.options import PathLike
from edge_spec.paraphrases import marks
from edge_spec.results import Wording

_COLUMNS = ["intent", "sentence", "slots", "language"]
_log = logging.getLogger(__name__)


class Table:
    def __init__(self, path: PathLike) -> None:
        """A fault in the file is an error now. Later it is a warning, and listening goes on."""
        self._path = Path(path).expanduser().resolve()
        if Path(path).suffix.lower() not in SUFFIXES:
            raise EdgeSpecError(f"paraphrases keeps a table, so {path} must end in .csv or .tsv.")
        if not os.access(self._path.parent, os.W_OK):
            raise EdgeSpecError(
                f"Cannot write {path}. Choose a folder that exists and is writable."
            )
        self._stamp = self._current_stamp()
        self._rows = self._parsed(self._text())[0]

    def rows(self) -> tuple[Wording, ...]:
        if (stamp := self._current_stamp()) != self._stamp:
            try:
                self._rows = self._parsed(self._text())[0]
            except EdgeSpecError as error:
                _log.warning("%s Until then, none of its wordings is used.", error)
                self._rows = ()
            self._stamp = stamp
        return self._rows

    def add(self, wording: Wording) -> None:
        """The command has been confirmed, so a failure to keep its wording must not stop it."""
        from filelock import FileLock

        try:
            with FileLock(self._path.with_name(f".{self._path.name}.lock"), mode=0o600):
                self._add(wording)
        except (OSError, EdgeSpecError) as error:
            _log.warning("A wording was not added to %s. %s", self._path, error)

    def _add(self, wording: Wording) -> None:
        rows, header, delimiter = self._parsed(text := self._text())
        if wording in rows:
            return
        slots = json.dumps(wording.slots, ensure_ascii=False, default=str) if wording.slots else ""
        if slots and "slots" not in header:
            raise EdgeSpecError("Add a column 'slots' to its header.")
        cells = {**vars(wording), "slots": slots}
        ending, new = "\r\n" if "\r\n" in text else "\n", io.StringIO()
        writer = csv.writer(new, delimiter=delimiter, lineterminator=ending)
        if text.strip("\ufeff \r\n"):
            new.write(text if text.endswith("\n") else text + ending)
        else:
            writer.writerow(header)
        writer.writerow([cells.get(name, "") for name in header])
        with storage.replacing(self._path, private=True) as partial:
            partial.write_bytes(new.getvalue().encode())

    def _current_stamp(self) -> object:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _text(self) -> str:
        try:
            return self._path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise EdgeSpecError(f"Cannot read {self._path}: {error.strerror}. Check it.") from error
        except UnicodeError as error:
            raise EdgeSpecError(f"{self._path} is not UTF-8. Save it as CSV UTF-8.") from error

    def _parsed(self, text: str) -> tuple[tuple[Wording, ...], list[str], str]:
        """The rows, the header and the delimiter."""
        if not text.strip("\ufeff \r\n"):
            return (), _COLUMNS, "\t" if self._path.suffix.lower() == ".tsv" else ","
        for delimiter in ",;\t":
            lines = io.StringIO(text.lstrip("\ufeff"), newline="")
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = (cells for row in reader if any(cells := [cell.strip() for cell in row]))
            try:
                header = [cell.casefold() for cell in next(rows, [])]
                if {"intent", "sentence"} <= set(header):
                    return tuple(_wording(header, cells) for cells in rows), header, delimiter
            except (csv.Error, ValueError) as error:
                raise EdgeSpecError(f"{self._path}, line {reader.line_num}: {error}.") from error
        raise EdgeSpecError(
            f"{self._path} is no table of examples. Its first row must name the columns 'intent' "
            "and 'sentence'."
        )


def _wording(header: list[str], cells: list[str]) -> Wording:
    if any(cells[len(header) :]):
        raise ValueError("it has more cells than the header. Put its sentence in quotes")
    named = dict(zip(header, cells, strict=False))
    intent, sentence, fixed, language = (named.get(name, "") for name in _COLUMNS)
    if not (intent and sentence):
        raise ValueError("it needs both an intent and a sentence. Complete it or delete it")
    marks.unmarked(sentence)
    try:
        slots = json.loads(fixed or "{}")
    except ValueError:
        slots = None
    if not isinstance(slots, dict):
        raise ValueError('its slots must be empty, or JSON such as {"state": "on"}')
    return Wording(intent, sentence, slots, language)
