"""Builds the benchmark data from checkouts and downloads of its public sources.

python -m bench sources DATA --coffee speech-to-intent-benchmark --commands speech-to-phrase ...

Each source is optional. The coffee orders are split as in the published figures. From the other
sources it takes its own sample, so their counts will differ a little.
"""

import argparse
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml

from bench.data import write_flac, write_manifest
from bench.sets import LANGUAGES
from edge_spec.audio.analysis import Analysis
from edge_spec.audio.reading import SAMPLE_RATE, read_samples
from edge_spec.text.numbers import spellings

T = TypeVar("T")
Clip = tuple[Path, dict[str, Any]]
_MARGIN = 0.25  # seconds around an order


def _write_set(manifest: Path, clips: Iterable[Clip], trim: bool = False) -> None:
    lines = []
    for index, (file, labels) in enumerate(clips):
        name, samples = f"{manifest.stem}-{index:03}.flac", read_samples(file)
        if trim and (runs := Analysis(samples, trim=False).speech_runs):
            write_flac(manifest.parent / "untrimmed" / name, samples)
            start, end = max(runs[0][0] - _MARGIN, 0), runs[-1][1] + _MARGIN
            samples = samples[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)]
        write_flac(manifest.parent / "clips" / name, samples)
        lines.append({"audio": f"clips/{name}", "language": "en", **labels})
    if not lines:
        raise SystemExit(f"Found no clips for {manifest}. Check the source's folder.")
    write_manifest(manifest, lines)


def _spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: max(len(items) // count, 1)][:count]


def coffee(source: Path, data: Path) -> None:
    """Picovoice/speech-to-intent-benchmark, by Picovoice (Apache-2.0)"""
    labels, folder = json.loads((source / "data/label/label.json").read_bytes()), data / "coffee"
    clips = [
        (source / "data/speech/clean" / n, {"slots": labels[n]["slots"]}) for n in sorted(labels)
    ]
    _write_set(folder / "train.jsonl", clips[:250], trim=True)
    _write_set(folder / "dev.jsonl", clips[250:400], trim=True)
    corpus = shutil.copyfile(source / "data/watson/corpus.txt", folder / "corpus.txt").read_text(
        "utf-8"
    )
    pairs = sorted({pair for label in labels.values() for pair in label["slots"].items()})
    slots = {slot: [value for other, value in pairs if other == slot] for slot, _ in pairs}
    (folder / "slots.json").write_text(json.dumps(slots), "utf-8")
    openings = "|".join(sorted(set(re.findall(r"(?m)^(.+?) an? ", corpus))))
    order = f"({openings}) a[n] ([{{size}}];[{{roast}}];[{{numberOfShots}}]) {{coffeeDrink}}"
    order += " [with ({milkAmount} [and {sugarAmount}]|{sugarAmount} [and {milkAmount}])]"
    grammar = {"language": "en", "intents": {"orderDrink": {"data": [{"sentences": [order]}]}}}
    grammar["lists"] = {slot: {"values": values} for slot, values in slots.items()}
    (folder / "grammar.yaml").write_text(yaml.safe_dump(grammar), "utf-8")


def commands(source: Path, data: Path) -> None:
    """OHF-Voice/speech-to-phrase, by the Open Home Foundation (Apache-2.0)"""

    def names(entry: dict[str, Any]) -> list[str]:
        return entry["name"] if isinstance(entry["name"], list) else [entry["name"]]

    for language in LANGUAGES:
        folder, files = (
            data / "commands" / language,
            (source / "tests/wav" / language).rglob("*.wav"),
        )
        clips = [
            (file, {"language": language, "text": file.stem, "voice": voice})
            for file in sorted(files)
            for voice in ["synthetic" if file.parent.name == "generated" else "presumed-human"]
            if not file.stem.startswith("oov")
        ]
        _write_set(folder / "dev.jsonl", clips)
        home = yaml.safe_load((source / f"tests/fixtures/{language}.yaml").read_bytes())["fixtures"]
        lists: dict[str, Any] = {
            kind: [name for place in home.get(f"{kind}s", ()) for name in names(place)]
            for kind in ("area", "floor")
        }
        lists["name"] = [
            {"in": name, "out": name, "context": {"domain": entity["domain"]}}
            for entity in home["entities"]
            for name in names(entity)
        ]
        document = {"language": language, "lists": {k: {"values": v} for k, v in lists.items()}}
        (folder / "names.yaml").write_text(yaml.safe_dump(document), "utf-8")
    shutil.copytree(data / "commands" / "en", data / "home", dirs_exist_ok=True)


def digits(source: Path, data: Path) -> None:
    """Jakobovski/free-spoken-digit-dataset, by Zohar Jackson and contributors (CC BY-SA 4.0)"""
    files = _spread(sorted(source.glob("recordings/*.wav")), 200)
    clips = [(file, {"text": spellings(int(file.name[0]), "en")[0]}) for file in files]
    _write_set(data / "digits" / "dev.jsonl", clips)


def an4(source: Path, data: Path) -> None:
    """cmusphinx/an4, by Carnegie Mellon University (BSD-style)"""
    audio = {file.stem: file for file in source.rglob("*") if file.suffix in (".wav", ".sph")}

    def said(split: str) -> list[tuple[str, str]]:
        text = re.sub("</?s>", "", (source / f"etc/an4_{split}.transcription").read_text("utf-8"))
        return re.findall(r"(?m)^ *(.*?) *\((\S+)\)$", text)

    _write_set(
        data / "an4/dev.jsonl", ((audio[n], {"text": text.lower()}) for text, n in said("test"))
    )
    (data / "an4/corpus.txt").write_text("".join(f"{text}\n" for text, _ in said("train")), "utf-8")


def librispeech(source: Path, data: Path) -> None:
    """LibriSpeech test-other, by Panayotov et al. and the readers of LibriVox (CC BY 4.0)"""
    clips = [
        (file.with_name(f"{name}.flac"), {"text": text.lower()})
        for file in sorted(source.rglob("*.trans.txt"))
        for name, text in (line.split(" ", 1) for line in file.read_text("utf-8").splitlines())
    ]
    _write_set(data / "librispeech" / "dev.jsonl", _spread(clips, 50))


def fleurs(source: Path, data: Path) -> None:
    """google/fleurs, with the dev audio of de_de and es_419 unpacked, by Google (CC BY 4.0)"""

    def clips() -> Iterator[Clip]:
        for locale in ("de_de", "es_419"):
            table = next(source.rglob(f"{locale}/dev.tsv"))
            for row in _spread(table.read_text("utf-8").splitlines(), 10):
                _, name, _, text, *_ = row.split("\t")
                yield next(table.parent.rglob(name)), {"language": locale[:2], "text": text}

    _write_set(data / "fleurs" / "dev.jsonl", clips())


def words(source: Path, data: Path) -> None:
    """Speech Commands, which also has the noise, by Google (CC BY 4.0)"""
    dishes = source / "_background_noise_" / "doing_the_dishes.wav"
    write_flac(data / "noise" / "dishes.flac", read_samples(dishes))
    names = _spread(sorted((source / "testing_list.txt").read_text("utf-8").split()), 300)
    clips = [(source / name, {"text": name.partition("/")[0]}) for name in names]
    _write_set(data / "words" / "dev.jsonl", clips)


_SOURCES = (coffee, commands, digits, an4, librispeech, fleurs, words)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA")
    for build in _SOURCES:
        parser.add_argument(f"--{build.__name__}", type=Path, metavar="FOLDER", help=build.__doc__)


def run(args: argparse.Namespace) -> None:
    for build in _SOURCES:
        if folder := getattr(args, build.__name__):
            build(folder, args.data)
            with (args.data / "CREDITS.txt").open("a", encoding="utf-8") as credits:
                print(f"{build.__name__}: {build.__doc__}. Cut and re-encoded.", file=credits)
