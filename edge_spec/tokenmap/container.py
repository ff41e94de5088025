"""A map's file: a checked header, then named sections. docs/formats.md describes it."""

import json
import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import xxhash

from edge_spec.errors import EdgeSpecError

MAGIC = b"\x89TOKMAP\n"
VERSION = 1
SUFFIX = ".tokenmap"
_PREAMBLE = struct.Struct("<8sII8s")  # magic, version, the header's length, the header's checksum
BLOCK = 1 << 18  # small enough to stay in the CPU's cache between reading, hashing and copying


def is_meant_as_map(path: Path) -> bool:
    """Whether a file is a map or the remains of one, and so must not be read as a corpus."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(len(MAGIC))
    truncated = bool(start) and MAGIC.startswith(start)
    return path.suffix.lower() == SUFFIX or truncated or start[1:] == MAGIC[1:]


def pack(header: Mapping[str, Any], sections: Mapping[str, bytes]) -> list[bytes]:
    """The parts of a file, in order."""
    table, offset = {}, 0
    for name, data in sections.items():
        table[name] = {"offset": offset, "size": len(data), "xxh3": xxhash.xxh3_64_hexdigest(data)}
        offset += len(data)
    encoded = json.dumps({**header, "sections": table}, sort_keys=True).encode()
    preamble = _PREAMBLE.pack(MAGIC, VERSION, len(encoded), xxhash.xxh3_64_digest(encoded))
    return [preamble, encoded, *sections.values()]


class Container:
    """Reads an open file. Every byte that it returns has passed its checksum."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self.size = os.fstat(file.fileno()).st_size
        preamble = file.read(_PREAMBLE.size)
        if not MAGIC.startswith(preamble[: len(MAGIC)]):
            raise EdgeSpecError(
                f"{path} is not a token map, or its start is damaged. "
                "Make one with 'tokenmap build'."
            )
        if len(preamble) < _PREAMBLE.size:
            raise self.damaged("it is truncated")
        _, self.version, length, checksum = _PREAMBLE.unpack(preamble)
        if self.version > VERSION:
            raise EdgeSpecError(
                f"{path} has format version {self.version}, newer than this release's version "
                f"{VERSION}. Upgrade edge-spec, or build the map again."
            )
        self._start = _PREAMBLE.size + length
        if self._start > self.size:
            raise self.damaged("it is truncated")
        encoded = file.read(length)
        if self.version < 1 or xxhash.xxh3_64_digest(encoded) != checksum:
            raise self.damaged("its header fails the checksum")
        self.header: dict[str, Any] = json.loads(encoded)
        expected = self._start + sum(part["size"] for part in self.header["sections"].values())
        if self.size != expected:
            fault = "it is truncated" if self.size < expected else "it is too long"
            raise self.damaged(f"{fault}: {self.size:,} bytes, not {expected:,}")

    def blocks(self, name: str) -> Iterator[bytes]:
        """A section, piece by piece. The checksum is compared after the last piece."""
        section, digest = self.header["sections"][name], xxhash.xxh3_64()
        self._file.seek(self._start + section["offset"])
        for done in range(0, section["size"], BLOCK):
            block = self._file.read(min(BLOCK, section["size"] - done))
            digest.update(block)
            yield block
        if digest.hexdigest() != section["xxh3"]:
            raise self.damaged(f"its section '{name}' fails the checksum")

    def read(self, name: str) -> bytes:
        return b"".join(self.blocks(name))

    def damaged(self, cause: str) -> EdgeSpecError:
        return EdgeSpecError(
            f"The token map {self._path} is damaged ({cause}). "
            "Copy it again, or rebuild it with 'tokenmap build'."
        )
