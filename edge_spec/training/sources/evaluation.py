"""The sets that the benchmarks measure on. The fits also read the coffee orders."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from edge_spec.text.numbers import spellings
from edge_spec.training.sources.sets import Labelled, files_in, librispeech_clips, spread, write_set

_COMMAND_LANGUAGES = ("en", "fr", "de", "nl", "es")


def coffee(source: Path, data: Path) -> None:
    """Picovoice/speech-to-intent-benchmark, by Picovoice (Apache-2.0)"""
    labels, folder = json.loads((source / "data/label/label.json").read_bytes()), data / "coffee"
    clips = [
        (source / "data/speech/clean" / n, {"slots": labels[n]["slots"]}) for n in sorted(labels)
    ]
    write_set(folder / "train.jsonl", clips[:250], trim=True)
    write_set(folder / "dev.jsonl", clips[250:400], trim=True)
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

    for language in _COMMAND_LANGUAGES:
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
        write_set(folder / "dev.jsonl", clips)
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
    shutil.copytree(data / "commands" / "en", data / "home")


def digits(source: Path, data: Path) -> None:
    """Jakobovski/free-spoken-digit-dataset, by Zohar Jackson and contributors (CC BY-SA 4.0)"""
    files = spread(files_in(source, "recordings/*.wav"), 200)
    clips = [(file, {"text": spellings(int(file.name[0]), "en")[0]}) for file in files]
    write_set(data / "digits" / "dev.jsonl", clips)


def an4(source: Path, data: Path) -> None:
    """cmusphinx/an4, by Carnegie Mellon University (BSD-style)"""
    audio = {file.stem: file for file in source.rglob("*") if file.suffix in (".wav", ".sph")}

    def said(split: str) -> list[tuple[str, str]]:
        text = re.sub("</?s>", "", (source / f"etc/an4_{split}.transcription").read_text("utf-8"))
        return re.findall(r"(?m)^ *(.*?) *\((\S+)\)$", text)

    write_set(
        data / "an4/dev.jsonl", ((audio[n], {"text": text.lower()}) for text, n in said("test"))
    )
    (data / "an4/corpus.txt").write_text("".join(f"{text}\n" for text, _ in said("train")), "utf-8")


def librispeech(source: Path, data: Path) -> None:
    """LibriSpeech test-other, by Panayotov et al. and the readers of LibriVox (CC BY 4.0)"""
    clips = librispeech_clips(source, "test-other")
    write_set(data / "librispeech" / "dev.jsonl", spread(clips, 50))


def fleurs(source: Path, data: Path) -> None:
    """google/fleurs, with the dev audio of de_de and es_419 unpacked, by Google (CC BY 4.0)"""

    def clips() -> Iterator[Labelled]:
        for locale in ("de_de", "es_419"):
            table = files_in(source, f"**/{locale}/dev.tsv")[0]
            for row in spread(table.read_text("utf-8").splitlines(), 10):
                _, name, _, text, *_ = row.split("\t")
                file = files_in(table.parent, f"**/{name}")[0]
                yield file, {"language": locale[:2], "text": text}

    write_set(data / "fleurs" / "dev.jsonl", clips())


def wake(source: Path, data: Path) -> None:
    """Picovoice/wake-word-benchmark, by Picovoice (Apache-2.0)"""
    clips = [
        (file, {"text": phrase})
        for phrase in ("computer", "jarvis", "smart mirror")
        for file in spread(files_in(source, f"audio/{phrase}/*.wav"), 120)
    ]
    write_set(data / "wake" / "dev.jsonl", clips)
