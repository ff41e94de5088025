"""From counts to a map's file, within a size cap; and back, for `update`."""

import glob
import json
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from edge_spec.errors import EdgeSpecError
from edge_spec.storage import replacing
from edge_spec.tokenmap import container
from edge_spec.tokenmap.reading import Slots
from edge_spec.tokenmap.rows import COUNTS, ENTRY, OFFSET, OTHER, STEPS
from edge_spec.tokenmap.token_map import TokenMap
from tokenmap_builder.counting import Counts, summed

_ENTRY = np.dtype([("token", "<u2"), ("count", "u1")])
_LMDB_BYTES_PER_ROW = 20  # the key, the total count, and LMDB's node header and pointer
_SENTENCES_SHARE = 0.2  # of the size cap, at most
_ABANDONED_SECONDS = 3600


def most_useful(parts: Iterable[Counts], min_count: float, max_bytes: float) -> Counts:
    """The entries that reach `min_count`; of those, as many as fit, holding few more at a time."""
    held: list[Counts] = []
    floor = 0.0
    for part in parts:
        keep = part.counts >= min_count
        held.append(part.keeping(keep & (_usefulness(part) >= floor) if floor else keep))
        if sum(map(_estimated_bytes, held)) > 1.5 * max_bytes:
            kept, cut = _fitted(summed(held), max_bytes)
            held, floor = [kept], max(floor, cut)
    return summed(held)


def _usefulness(counts: Counts) -> np.ndarray:
    """How often an entry is needed, times the chance that it is right when drafted."""
    return counts.counts * (counts.counts / counts.row_totals())


def _estimated_bytes(counts: Counts) -> int:
    return len(counts.tokens) * ENTRY.size + len(counts.row_starts()) * _LMDB_BYTES_PER_ROW


def _fitted(counts: Counts, max_bytes: float) -> tuple[Counts, float]:
    """The most useful entries that fit, and the usefulness at which they were cut off."""
    if _estimated_bytes(counts) <= max_bytes:
        return counts, 0.0
    usefulness = np.where(counts.tokens == OTHER, 0, _usefulness(counts))
    order = np.argsort(-usefulness, kind="stable")  # among equals, shorter contexts come first
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    costs = np.full(len(order), ENTRY.size, np.int32)
    costs[np.minimum.reduceat(rank, counts.row_starts())] += _LMDB_BYTES_PER_ROW + ENTRY.size
    fitting = int(np.searchsorted(np.cumsum(costs), max_bytes))
    return counts.keeping(rank < fitting), float(usefulness[order[min(fitting, len(order) - 1)]])


def write_map(
    path: Path,
    counts: Counts,
    header: Mapping[str, Any],
    slots: Slots,
    sentences: Sequence[str],
    other_sections: Mapping[str, bytes],
) -> None:
    """Replace `path` in one step. The header gives the cap and the hot tier's threshold."""
    max_bytes = header["max_size_mb"] * 1e6
    while (
        len(sample := zlib.compress(json.dumps(sentences).encode())) > _SENTENCES_SHARE * max_bytes
    ):
        if not sentences:
            break
        sentences = sentences[: len(sentences) * 3 // 4]
    fixed = {**other_sections, "slots": json.dumps(asdict(slots)).encode(), "sentences": sample}
    _remove_abandoned(path)
    with replacing(path) as partial:
        room, dropped = max_bytes, False
        while True:
            counts, cut = _fitted(counts, room)
            dropped = dropped or cut > 0
            if not len(counts.tokens):
                raise EdgeSpecError(
                    f"No map fits in {header['max_size_mb']:g} MB. Raise --max-size."
                )
            sections, tiers = _tiers(counts, header["hot_count"], partial)
            parts = container.pack({**header, "tiers": tiers, "capped": dropped}, fixed | sections)
            excess = sum(map(len, parts)) - max_bytes
            if excess <= 0:
                break
            room = _estimated_bytes(counts) * (max_bytes / (max_bytes + excess)) * 0.99
        with partial.open("wb") as file:
            file.writelines(parts)


def _remove_abandoned(path: Path) -> None:
    """A build that was killed leaves its unfinished file behind."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


def _quantized(counts: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(STEPS * np.log2(counts)) + OFFSET, 0, 255).astype(np.uint8)


def _encoded(counts: Counts) -> tuple[np.ndarray, np.ndarray, bytes]:
    """The contexts, where each one's row ends, and the rows."""
    starts = counts.row_starts()
    sizes = np.diff(starts, append=len(counts.tokens))
    totals = counts.row_totals()
    # One count past the largest code would flatten its row, so such a row is scaled down whole.
    scale = np.minimum(1, COUNTS[-1] / totals)
    codes = _quantized(counts.counts * scale)
    row = np.repeat(np.arange(len(starts)), sizes)
    order = np.argsort(row << 24 | (255 - codes).astype(np.int64) << 16 | counts.tokens)
    entries = np.rec.fromarrays([counts.tokens[order], codes[order]], _ENTRY).view(np.uint8)
    rows = np.insert(np.asarray(entries), starts * ENTRY.size, _quantized(totals[starts]))
    return counts.contexts[starts], np.cumsum(1 + sizes * ENTRY.size), rows.tobytes()


def _tiers(counts: Counts, hot_count: float, scratch: Path) -> tuple[dict[str, bytes], dict]:
    starts, real = counts.row_starts(), counts.tokens != OTHER
    hot_rows = np.maximum.reduceat(counts.counts * real, starts) > hot_count
    is_hot = np.repeat(hot_rows, np.diff(starts, append=len(real)))
    contexts, ends, rows = _encoded(counts.take(is_hot))
    hot = {
        "hot.contexts": contexts.astype("<u8").tobytes(),
        "hot.ends": ends.astype("<u4").tobytes(),
        "hot.rows": rows,
    }
    warm = _lmdb_file(*_encoded(counts), scratch)
    tiers = {
        name: {"contexts": int(rows.sum()), "entries": int((real & entries).sum()), "bytes": size}
        for name, rows, entries, size in (
            ("hot", hot_rows, is_hot, sum(map(len, hot.values()))),
            ("warm", ~hot_rows, ~is_hot, len(warm)),
        )
    }
    return {**hot, "warm": warm}, tiers


def _lmdb_file(contexts: np.ndarray, ends: np.ndarray, rows: bytes, scratch: Path) -> bytes:
    keys, bounds = contexts.astype(">u8").tobytes(), np.append(0, ends).data
    items = ((keys[8 * i : 8 * i + 8], rows[bounds[i] : bounds[i + 1]]) for i in range(len(ends)))
    room = (3 * (len(rows) + _LMDB_BYTES_PER_ROW * len(ends)) >> 20) + 2 << 20
    scratch.write_bytes(b"")  # and not removed, since it has the permissions that the map needs
    with lmdb.open(str(scratch), room, subdir=False, lock=False, sync=False) as environment:
        with environment.begin(write=True) as transaction:
            transaction.cursor().putmulti(items, append=True)
        used = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
    with scratch.open("rb") as file:
        return file.read(used)  # Windows makes the file as large as `room`


def stored_counts(token_map: TokenMap) -> Counts:
    contexts, sizes, data = [], [], bytearray()
    for context, row in token_map.warm:
        contexts.append(context)
        sizes.append(len(row) // ENTRY.size)
        data += row[1:]
    entries = np.frombuffer(data, _ENTRY)
    counts = np.array(COUNTS, np.float32)[entries["count"]]
    return Counts(np.repeat(np.array(contexts, np.uint64), sizes), entries["token"], counts)
