"""The texts that synthetic speech says, and that the fits make grammars from."""

import json
from collections.abc import Iterable
from pathlib import Path

from edge_spec.training.sources.sets import files_in


def _write(data: Path, name: str, lines: Iterable[str]) -> None:
    (data / "text").mkdir(exist_ok=True)
    text = "".join(" ".join(line.split()) + "\n" for line in lines)
    (data / "text" / f"{name}.txt").write_text(text, "utf-8")


def slurp(source: Path, data: Path) -> None:
    """The text of pswietojanski/slurp, by Bastianelli et al. (CC BY 4.0)"""
    _write(data, "slurp-train", (source / "dataset/lm/lm.txt").read_text("utf-8").splitlines())
    rows = (source / "dataset/slurp/devel.jsonl").read_bytes().splitlines()
    _write(data, "slurp-dev", (json.loads(row)["sentence"] for row in rows))


def snips(source: Path, data: Path) -> None:
    """sonos/nlu-benchmark, by Snips (CC0)"""
    for split, pattern in ("train", "train_*_full.json"), ("dev", "validate_*.json"):
        lines = (
            "".join(part["text"] for part in request["data"])
            for file in files_in(source, f"2017-06-custom-intent-engines/*/{pattern}")
            for request in json.loads(_mended(file.read_bytes()))[file.parent.name]
        )
        _write(data, f"snips-{split}", lines)


def _mended(text: bytes) -> str:
    """One file has an emoji as two surrogates, which UTF-8 does not allow."""
    return text.decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")


def maintie(source: Path, data: Path) -> None:
    """nlp-tlp/maintie, by the NLP-TLP group of the University of Western Australia (MIT)"""
    orders = json.loads((source / "data/gold_release.json").read_bytes())
    _write(data, "maintie", (order["text"] for order in orders))
