"""A grammar from a table of example sentences, whose slots are marked as in Rasa's training data.

An intent's examples are cut at their slots. Any opening may begin a sentence, and any step from one
slot to the next that an example has may be taken. So a few examples stand for many sentences.
"""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.yaml_files import MOST_CHARACTERS

SUFFIXES = (".csv", ".tsv")
_MARKED = re.compile(r"\[([^][]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\}))")
_SENTENCE = re.compile("(sentence|example|text|utterance)s?")
_SYNTAX = re.compile(r"[][(){}<>|;\\]")
_TITLE_ROWS, _MOST_ORDERS, _MOST_STEPS, _MOST_CHOICES = 10, 200, 20_000, 100
_START, _END = "^", "$"  # which no slot can be named


class _Example(NamedTuple):
    slots: list[str]
    words: list[str]  # before, between and after them


def read_examples(file: Path, encoding: str) -> dict[str, Any]:
    """As a document in hassil's layout."""
    intents: dict[str, list[_Example]] = {}
    lists: dict[str, dict[str, Any]] = {}
    spellings: dict[str, str] = {}
    for line, intent, sentence in _rows(file, encoding):
        key = unicodedata.normalize("NFKC", intent).casefold().strip(".,;:")
        if (first := spellings.setdefault(key, intent)) != intent:
            raise EdgeSpecError(
                f"{file}, line {line}: the intent '{intent}' is '{first}' in an earlier row. "
                "Spell them alike."
            )
        try:
            intents.setdefault(intent, []).append(_example(sentence, lists))
        except (ValueError, LookupError) as error:
            raise EdgeSpecError(
                f"{file}, line {line}: {error}. Mark a slot as [large](size)."
            ) from error
    if not intents:
        raise EdgeSpecError(f"{file} has no examples under its header. Add one in each row.")
    document: dict[str, Any] = {"intents": {}, "expansion_rules": {}}
    for name, examples in intents.items():
        document["intents"][name] = {
            "data": [{"sentences": _templates(examples, document["expansion_rules"])}]
        }
    return document | {"lists": {name: {"values": _values(own)} for name, own in lists.items()}}


def _rows(file: Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    try:
        if file.stat().st_size > MOST_CHARACTERS:
            raise EdgeSpecError(f"{file} is over {MOST_CHARACTERS:,} bytes. Give fewer examples.")
        text = unicodedata.normalize("NFC", file.read_text(encoding)).replace("\0", " ")
        lines = text.lstrip("\ufeff").splitlines(keepends=True)
    except OSError as error:
        raise EdgeSpecError(f"Cannot read {file}: {error.strerror}. Check its path.") from error
    except UnicodeError as error:
        raise EdgeSpecError(f"{file} is not {encoding} text. Save it as CSV UTF-8.") from error
    for delimiter in ",;\t":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = (cells for row in reader if any(cells := [" ".join(cell.split()) for cell in row]))
        try:
            header = next(filter(None, map(_header, islice(rows, _TITLE_ROWS))), None)
        except csv.Error:
            continue
        if header:
            yield from _body(file, reader, rows, header)
            return
    raise EdgeSpecError(f"{file} has no header. Name its columns 'intent' and 'sentence'.")


def _header(cells: list[str]) -> tuple[int, int, list[str]] | None:
    names = [cell.casefold() for cell in cells]
    sentence = next((n for n, name in enumerate(names) if _SENTENCE.fullmatch(name)), None)
    return (
        None
        if sentence is None or "intent" not in names
        else (names.index("intent"), sentence, names)
    )


def _body(
    file: Path, reader: Any, rows: Iterator[list[str]], header: tuple[int, int, list[str]]
) -> Iterator[tuple[int, str, str]]:
    *columns, names = header
    try:
        for cells in (each for each in rows if _header(each) != header):
            intent, sentence = (cells[n] if n < len(cells) else "" for n in columns)
            if any(cells[len(names) :]):
                raise csv.Error("it has more cells than the header. Put its sentence in quotes")
            if not (intent and sentence):
                raise csv.Error("it needs both an intent and a sentence")
            yield reader.line_num, intent, sentence
    except csv.Error as error:
        raise EdgeSpecError(
            f"{file}, line {reader.line_num}, is not a valid row: {error}."
        ) from error


def _example(sentence: str, lists: dict[str, dict[str, Any]]) -> _Example:
    slots, words = list[str](), _MARKED.sub("\0", sentence).split("\0")
    for said, slot, value, details in _MARKED.findall(sentence):
        if details:
            slot, value = json.loads(details)["entity"], json.loads(details).get("value")
        if not re.fullmatch(r"\w+", slot := str(slot).strip()) or slot in slots:
            raise ValueError(f"the slot '{slot}' is repeated, or its name is not one word")
        own, value = lists.setdefault(slot, {}), value.strip() if isinstance(value, str) else value
        if own.setdefault(said.strip(), value or None) is None:
            own[said.strip()] = value or None
        elif value and own[said.strip()] != value:
            raise ValueError(f"'{said}' has another value in an earlier row")
        slots.append(slot)
    if re.search(r"[][]", "".join(words)):
        raise ValueError("a square bracket marks no slot")
    words[-1] = words[-1].rstrip(" .!?。")
    return _Example(slots, list(map(_escaped, words)))


def _values(said: dict[str, Any]) -> list[Any]:
    """A whole number is given as one."""
    meant = {text: value or text for text, value in said.items()}
    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,11}", str(each)) for each in meant.values())
    pairs = (
        (_escaped(text), int(value) if are_numbers else value) for text, value in meant.items()
    )
    return [text if text == value else {"in": text, "out": value} for text, value in pairs]


def _templates(examples: list[_Example], rules: dict[str, str]) -> list[str]:
    slotted, steps = [each for each in examples if each.slots], dict[tuple[str, str], list[str]]()
    for slots, words in slotted:
        for step, between in zip(pairwise([_START, *slots, _END]), words, strict=True):
            steps.setdefault(step, []).append(between)
    seen = [tuple(each.slots) for each in slotted]
    needed = set.intersection(*map(set, seen)) if seen else set()
    found = [each for each in islice(_orders(steps), _MOST_STEPS) if each and needed <= set(each)]
    orders = list(dict.fromkeys([*seen, *found] if len(found) <= _MOST_ORDERS else seen))

    def choice(texts: Iterable[str], is_shared: bool = False) -> str:
        distinct = list({text.casefold(): text for text in texts}.values())
        if len(distinct) == 1 or (len(distinct) < 4 and not is_shared):
            return distinct[0] if len(distinct) == 1 else f"({'|'.join(distinct)})"
        groups = [distinct[n : n + _MOST_CHOICES] for n in range(0, len(distinct), _MOST_CHOICES)]
        whole = "|".join(map(choice, groups) if groups[1:] else distinct)
        name = next(
            (key for key, rule in rules.items() if rule == f"({whole})"), f"words{len(rules) + 1}"
        )
        rules[name] = f"({whole})"
        return f"<{name}>"

    openings = [each.words[0] for each in slotted]
    templates = [each.words[0] for each in examples if not each.slots]
    for order in orders:
        rest = (f"{{{a}}}{choice(steps[a, b])}" for a, b in pairwise([*order, _END]))
        templates.append(choice(openings, len(orders) > 2) + "".join(rest))
    return list(dict.fromkeys(templates))


def _orders(
    steps: Iterable[tuple[str, str]], path: tuple[str, ...] = (_START,)
) -> Iterator[tuple[str, ...]]:
    """Every way to the end that has no slot twice. An empty one marks each step of the search."""
    for last, after in steps:
        if last == path[-1] and after not in path:
            yield path[1:] if after == _END else ()
            yield from _orders(steps, (*path, after))


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)
