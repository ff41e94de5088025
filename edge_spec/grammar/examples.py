"""A grammar from a table of examples, whose slots are marked as in Rasa's training data."""

import json
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.combining import Example, combined, slot_name
from edge_spec.grammar.yaml_files import MOST_CHARACTERS
from edge_spec.text.csv_rows import Row, read_rows

SUFFIXES = (".csv", ".tsv")
_MARKED = re.compile(r"\[([^][]+)\](?:\(([^():]+)(?::([^()]+))?\)|(\{[^{}]*\}))")
_SENTENCE = re.compile("(sentence|example|text|utterance)s?")
_SYNTAX = re.compile(r"[][(){}<>|;\\]")
_NAME = re.compile(r"\w+(-\w+)*")
_TITLE_ROWS, _MOST_CHOICES = 10, 100


def read_examples(file: Path, encoding: str) -> dict[str, Any]:
    """As a document in hassil's layout."""
    intents: dict[str, list[Example]] = {}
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
    numeric = {name for name, own in lists.items() if _has_figures(own)}
    blocks, rules = dict[str, Any](), dict[str, str]()
    for name, rows in intents.items():
        numbers = {slot for row in rows for slot in row.slots if slot.partition(":")[0] in numeric}
        blocks[name] = {"data": [{"sentences": _templates(combined(rows, numbers), rules)}]}
    values = {name: {"values": _values(own)} for name, own in lists.items()}
    parts = {"intents": blocks, "expansion_rules": rules, "lists": values}
    return {key: part for key, part in parts.items() if part}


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
        read = read_rows(lines, delimiter, str(file))
        rows = ((line, [" ".join(cell.split()) for cell in cells]) for line, cells in read)
        headers = (_header(cells) for _, cells in islice(rows, _TITLE_ROWS))
        try:
            header = next(filter(None, headers), None)
        except EdgeSpecError:  # the quotes fit another delimiter
            continue
        if header:
            yield from _body(file, rows, header)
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
    file: Path, rows: Iterator[Row], header: tuple[int, int, list[str]]
) -> Iterator[tuple[int, str, str]]:
    *columns, names = header
    for line, cells in (row for row in rows if _header(row[1]) != header):
        intent, sentence = (cells[n] if n < len(cells) else "" for n in columns)
        fault = f"{file}, line {line}, is not a valid row: it"
        if any(cells[len(names) :]):
            raise EdgeSpecError(
                f"{fault} has more cells than the header. Put its sentence in quotes."
            )
        if not (intent and sentence):
            raise EdgeSpecError(f"{fault} needs both an intent and a sentence.")
        yield line, intent, sentence


def _example(sentence: str, lists: dict[str, dict[str, Any]]) -> Example:
    slots, words = list[str](), _MARKED.sub("\0", sentence).split("\0")
    for said, entity, value, details in _MARKED.findall(sentence):
        marks = json.loads(details) if details else {"entity": entity, "value": value}
        entity, said, value = str(marks["entity"]).strip(), said.strip(), marks.get("value")
        slot = str(marks.get("role") or entity).strip()
        if not (_NAME.fullmatch(entity) and _NAME.fullmatch(slot)):
            raise ValueError(f"the name of the slot '{slot}' or of its entity is not one word")
        if slot in map(slot_name, slots):
            raise ValueError(f"the slot '{slot}' is repeated")
        value = (value.strip() or None) if isinstance(value, str) else value
        if (own := lists.setdefault(entity, {})).get(said) is None:
            own[said] = value
        elif value not in (None, own[said]):
            raise ValueError(f"'{said}' has another value in an earlier row")
        slots.append(entity if slot == entity else f"{entity}:{slot}")
    if re.search(r"[][]", "".join(words)):
        raise ValueError("a square bracket marks no slot")
    words[-1] = words[-1].rstrip(" .!?。")
    return Example(tuple(slots), tuple(map(_escaped, words)))


def _has_figures(said: dict[str, Any]) -> bool:
    return any(re.search(r"\d", f"{text} {value}") for text, value in said.items())


def _values(said: dict[str, Any]) -> list[Any]:
    """A whole number is given as one."""
    meant = {text: text if value is None else value for text, value in said.items()}
    are_numbers = all(re.fullmatch(r"0|-?[1-9]\d{0,11}", str(each)) for each in meant.values())
    pairs = (
        (_escaped(text), int(value) if are_numbers else value) for text, value in meant.items()
    )
    return [text if text == value else {"in": text, "out": value} for text, value in pairs]


def _templates(examples: list[Example], rules: dict[str, str]) -> list[str]:
    """Sentences that differ only in their opening share a template."""
    openings: dict[str, dict[str, str]] = {}
    for each in (each for each in examples if each.slots):
        pairs = zip(each.slots, each.words[1:], strict=True)
        rest = "".join(f"{{{slot}}}{words}" for slot, words in pairs)
        openings.setdefault(rest, {})[each.words[0].casefold()] = each.words[0]
    names = {rule: name for name, rule in rules.items()}

    def choice(texts: list[str]) -> str:
        if len(texts) < 4:
            return texts[0] if len(texts) == 1 else f"({'|'.join(texts)})"
        groups = [texts[n : n + _MOST_CHOICES] for n in range(0, len(texts), _MOST_CHOICES)]
        rule = f"({'|'.join(map(choice, groups) if groups[1:] else texts)})"
        rules[names.setdefault(rule, f"words{len(rules) + 1}")] = rule
        return f"<{names[rule]}>"

    templates = [each.words[0] for each in examples if not each.slots]
    return templates + [choice(sorted(own.values())) + rest for rest, own in openings.items()]


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)
