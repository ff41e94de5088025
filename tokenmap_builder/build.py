"""Builds a map, or adds to one: corpus, written forms, counts, tiers, file."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lmdb
from filelock import FileLock
from tqdm import tqdm
from xxhash import xxh3_64_hexdigest

from edge_spec.drafting.forms import ENGLISH_ALIASES, Forms
from edge_spec.errors import EdgeSpecError
from edge_spec.grammar.schema import Document
from edge_spec.grammar.sources import load_document
from edge_spec.outputs import Outputs
from edge_spec.storage import cache_folder
from edge_spec.tokenmap.container import MAGIC
from edge_spec.tokenmap.reading import MAX_LISTS, MAX_PATTERNS, Slots
from edge_spec.tokenmap.token_map import TokenMap
from edge_spec.whisper.tokenizer import Tokenizer, load_tokenizer
from tokenmap_builder.corpus import ReadOptions, Row, clean, find_files, read_rows
from tokenmap_builder.counting import EMPTY, NgramCounter, summed
from tokenmap_builder.ngrams import NgramWindow
from tokenmap_builder.sentence_sample import SentenceSample
from tokenmap_builder.template_sampling import name_lists, sample_templates
from tokenmap_builder.units import WILDCARD
from tokenmap_builder.writing import most_useful, stored_counts, write_map

DEFAULTS = {"hot_count": 100.0, "max_size_mb": 50.0}
_LARGE_MIN_COUNT, _ROWS_PER_MIN_COUNT = 5, 50_000
_BATCH_CHARACTERS, _BATCH_NAMES = 2_000_000, 2000
_NAME_WEIGHT = 16.0


@dataclass(frozen=True)
class BuildOptions:
    """None means the default, or for an update what the map was built with."""

    model: str | None = None
    language: str | None = None
    min_count: float | None = None
    hot_count: float | None = None
    max_size_mb: float | None = None
    patterns: Sequence[str] = ()
    keep_special_tokens: bool = False
    read: ReadOptions = ReadOptions()


def build(
    corpus: Sequence[Path], output: Path, options: BuildOptions, overwrite: bool = False
) -> None:
    with _writing(output):
        Outputs(corpus, overwrite, re.escape(MAGIC)).check(output)
        _make(corpus, output.resolve(), options, None)


def update(path: Path, corpus: Sequence[Path], options: BuildOptions) -> None:
    with _writing(path):
        _make(corpus, path.resolve(), options, TokenMap(path))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """One writer at a time, or one of two updates would be lost."""
    if not path.resolve().parent.is_dir():
        raise EdgeSpecError(f"The folder {path.parent} does not exist. Create it first.")
    lock = cache_folder() / "locks" / xxh3_64_hexdigest(bytes(path.resolve()))
    try:
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(lock))
            except OSError:  # a read-only cache must not stop a build
                print(f"Cannot lock {lock}: run one update at a time.", file=sys.stderr)
            yield
    except (OSError, lmdb.Error) as error:
        raise EdgeSpecError(
            f"Cannot write {path}: {getattr(error, 'strerror', None) or error}. "
            "Choose a writable folder with free space."
        ) from error


def tokenizer_of(token_map: TokenMap, model: str | None) -> Tokenizer:
    model = model or token_map.header["model"]
    tokenizer = load_tokenizer(model)
    token_map.require_tokenizer(tokenizer.fingerprint, model)
    return tokenizer


def _make(corpus: Sequence[Path], path: Path, options: BuildOptions, old: TokenMap | None) -> None:
    texts, template_files = find_files(corpus)
    model = options.model or "base"
    tokenizer = tokenizer_of(old, options.model) if old else load_tokenizer(model)
    tokenizer.backend.encode_special_tokens = not options.keep_special_tokens
    language = old.language if old else _language(tokenizer, options.language)
    document = load_document(template_files, language, options.read.encoding)
    language = language if old else _language(tokenizer, language or document.language)
    patterns = _patterns([*(old.slots.patterns if old else ()), *options.patterns])
    forms = Forms(tokenizer, language, patterns)
    names = name_lists(document)
    slots, new_names = _slots(forms, patterns, names, old)
    header: dict[str, Any] = {"model": model, "tokenizer": tokenizer.fingerprint, "sentences": 0}
    header |= {**DEFAULTS, "language": language, **(old.header if old else {})}
    header |= {key: value for key in DEFAULTS if (value := getattr(options, key)) is not None}

    window, sample = NgramWindow(tokenizer, forms, slots), SentenceSample()
    sample.add(old.sentences if old else ())
    with ExitStack() as files:
        counter, rows = NgramCounter(path.parent, files), 0
        for batch in _batches(_template_rows(document, slots)):
            counter.add(window.sentences(batch, in_full=True))
            sample.add(" ".join(text.replace(WILDCARD, "").split()) for text, _ in batch)
            header["sentences"] += len(batch)
        for batch in _batches(_text_rows(texts, options.read)):
            counter.add(window.sentences(batch, in_full=rows < _ROWS_PER_MIN_COUNT))
            sample.add(text for text, _ in batch)
            header["sentences"] += int(sum(count for _, count in batch))
            rows += len(batch)
        if not (rows or document.intents or old and names) or not header["sentences"]:
            raise EdgeSpecError(
                f"The corpus ({', '.join(map(str, corpus))}) has no sentences. "
                "Give text or templates; no map was written."
            )
        min_count = _min_count(options, rows, bool(document.intents))
        weight = max(_NAME_WEIGHT, min_count)
        for start in range(0, len(new_names), _BATCH_NAMES):
            some = new_names[start : start + _BATCH_NAMES]
            counter.add(summed([window.name(name, index, weight) for index, name in some]))
        sample.add(name for _, name in new_names)
        parts = _progress(counter.rows(), desc="Counting", unit=" parts")
        counts = most_useful(parts, min_count, header["max_size_mb"] * 1e6)
    if not (old or len(counts.tokens)):
        raise EdgeSpecError(f"Nothing occurs {min_count:g} times. Lower --min-count.")
    header.setdefault("min_count", min_count)
    counts = summed([counts, stored_counts(old) if old else EMPTY])
    write_map(path, counts, header, slots, sample.sentences(), old.sections if old else {})


def _language(tokenizer: Tokenizer, language: str | None) -> str | None:
    if not language:
        return None if tokenizer.multilingual else "en"
    if language.lower() == "yue" and tokenizer.multilingual:
        return "yue"  # only large-v3 has its token, but a map serves every multilingual model
    return tokenizer.language_code(language)


def _template_rows(document: Document, slots: Slots) -> Iterable[Row]:
    if not document.intents:
        return ()
    rows = sample_templates(document, slots.names)
    return _progress((row for row in rows if row[0]), desc="Templates", unit=" sentences")


def _patterns(patterns: Sequence[str]) -> list[str]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise EdgeSpecError(
                f"'{pattern}' is not a regular expression ({error}). Correct --slot."
            ) from error
    return list(dict.fromkeys(patterns))


def _slots(
    forms: Forms, patterns: list[str], names: dict[str, list[str]], old: TokenMap | None
) -> tuple[Slots, list[tuple[int, str]]]:
    """The slots, and the names that the map lacks so far, each with its list's index."""
    known = (
        old.slots if old else Slots(forms.number_words(), ENGLISH_ALIASES if forms.english else {})
    )
    lists, added = dict(known.names), []
    for name, values in names.items():
        had = dict.fromkeys(lists.get(name, ()))
        new = [value for value in dict.fromkeys(map(clean, values)) if value and value not in had]
        lists[name] = [*had, *new]
        added += [(list(lists).index(name), value) for value in new]
    if len(lists) > MAX_LISTS or len(patterns) > MAX_PATTERNS:
        raise EdgeSpecError(
            f"A map holds at most {MAX_LISTS} name lists and {MAX_PATTERNS} patterns. Merge some."
        )
    return Slots(known.number_words, known.aliases, patterns, lists), added


def _min_count(options: BuildOptions, rows: int, has_templates: bool) -> float:
    """A small corpus keeps everything. So do templates, whose counts come from a sample."""
    chosen = options.min_count
    if chosen is None:
        chosen = 1 if has_templates else min(rows // _ROWS_PER_MIN_COUNT, _LARGE_MIN_COUNT)
    return chosen if chosen > 1 else 0  # a less likely spelling counts for less than 1


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _text_rows(files: Sequence[Path], options: ReadOptions) -> Iterator[Row]:
    total = sum(map(_size, files)) or None
    with _progress(None, desc="Reading", total=total, unit="B") as progress:
        for file in files:
            yield from read_rows(file, options, progress.update)


def _progress(items: Iterable[Any] | None, **options: Any) -> tqdm:
    return tqdm(items, delay=2, leave=False, unit_scale=True, disable=None, **options)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row[0])
        if characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
