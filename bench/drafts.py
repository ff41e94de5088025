"""What each source of drafts gains in the token loop of exact mode, after the token map paper.

`crossed` tries each domain's map on all the speech, beside `tokenmap eval`'s prediction. The
maintenance commands, SLURP, Snips and maintie are synthetic speech, which needs the `tts` extra.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from bench import harness
from bench.data import Case
from edge_spec.benchmark.measuring import Row, measure
from edge_spec.checkpoints.models import model_folder
from edge_spec.drafting.letters import head_of
from edge_spec.training.speaker import VOICES, Speaker
from edge_spec.training.texts import plain_lines

_MAINTENANCE = Path(__file__).parents[1] / "examples" / "maintenance"
_PEERS, _CLIPS = Path(__file__).with_name("draft_peers.py"), 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    harness.add_common(parser)
    harness.add_parts(parser, paper, crossed)
    add = parser.add_argument
    add("--kernels", default="auto")
    add("--medusa", type=harness.absolute, metavar="FILE", help="from the training step `medusa`")
    add("--ctc-head", type=harness.absolute, metavar="FILE", help="trained on the coffee orders")


def run(args: argparse.Namespace) -> None:
    args.limit = args.limit or _CLIPS
    harness.run_parts(args)


def paper(args: argparse.Namespace) -> Iterator[str]:
    commands = (_MAINTENANCE / "held-out.txt").read_text("utf-8").splitlines()
    coffee, rows = args.data / "coffee" / "corpus.txt", []
    medusa = {"runner": f"{_PEERS}:Medusa", "heads": args.medusa}
    has_head = bool(head_of(model_folder(args.model), True))
    for name, cases, corpus in (
        ("coffee", harness.clips(args, "coffee"), coffee),
        ("maintenance", _said(commands[: args.limit]), _MAINTENANCE / "templates.yaml"),
        ("librispeech", harness.clips(args, "librispeech"), coffee),
    ):
        settings: dict[str, dict[str, Any]] = {
            "plain": {"letters": False},
            "a draft model": {"runner": f"{_PEERS}:DraftModel"},
            "Medusa": medusa,
            "the map alone": {"letters": False, "token_map": corpus},
            "the head alone": {},
            "the one drafter": {"token_map": corpus},
            "Medusa and the head": medusa | {"letters": True},
        }
        for label in list(settings):
            lacks_a_head = not has_head and ("the head" in label or label == "the one drafter")
            if lacks_a_head or ("Medusa" in label and not args.medusa):
                del settings[label]
        if name == "coffee" and args.ctc_head:
            trained = {"token_map": corpus, "ctc_head": args.ctc_head}
            settings |= {"a CTC head": trained, "in fast mode": trained | {"mode": "fast"}}
        arms = [
            harness.arm(args, language="en", kernels=args.kernels, **s) for s in settings.values()
        ]
        measured = measure(arms, [(case.samples, {"language": "en"}) for case in cases], 1)
        outputs = [[output for (output,) in each.outputs] for each in measured]
        for label, own, each in zip(settings, outputs, measured, strict=True):
            same = sum(a["tokens"] == b["tokens"] for a, b in zip(own, outputs[0], strict=True))
            accepted = _sum(own, "accepted")
            shares = accepted / max(_sum(own, "drafted"), 1), accepted / _sum(own, "passes")
            first = float(np.median([output["first_token_ms"] for output in own]))
            figures = _gain(outputs[0], own), *shares, first, each.peak_bytes >> 20
            rows.append([f"{name}: {label}", *figures, f"{same} of {len(own)}"])
    header = "speed-up|acceptance|accepted a pass|first token, ms|MB|same tokens".split("|")
    yield harness.table(["", *header], rows)


def crossed(args: argparse.Namespace) -> Iterator[str]:
    speech = {name: harness.clips(args, name) for name in ("coffee", "librispeech")}
    with tempfile.TemporaryDirectory() as folder:
        corpora = {"coffee": args.data / "coffee" / "corpus.txt"}
        for name, file in ("slurp", "slurp-dev"), ("snips", "snips-dev"), ("maintie", "maintie"):
            lines = sorted(set(plain_lines(args.data / "text" / f"{file}.txt")))
            Random(1).shuffle(lines)
            speech[name] = _said([line.lower() for line in lines[: args.limit]])
            corpora[name] = Path(folder, f"{name}.txt")
            corpora[name].write_text("\n".join(lines[args.limit :]), "utf-8")
        settings = {"language": "en", "kernels": args.kernels}
        arms = [harness.arm(args, token_map=each, **settings) for each in (None, *corpora.values())]
        alone, *mapped = harness.hear([case for own in speech.values() for case in own], *arms)
        names, rows = np.repeat(list(speech), list(map(len, speech.values()))), []
        for (name, corpus), outputs in zip(corpora.items(), mapped, strict=True):
            places = {each: np.flatnonzero(names == each) for each in speech}
            gains = [
                _gain(*([o[n] for n in own] for o in (alone, outputs))) for own in places.values()
            ]
            texts = [
                c.row.get("text") or alone[n]["text"]
                for c, n in zip(speech[name], places[name], strict=True)
            ]
            rows.append([name, *gains, _predicted(corpus, texts, Path(folder))])
    yield harness.table(["map", *speech, "predicted for its own"], rows, "Against no map")


def _predicted(corpus: Path, texts: list[str], folder: Path) -> float:
    (text := folder / "text.txt").write_text("\n".join(texts), "utf-8")
    command, built = [sys.executable, "-m", "tokenmap_builder"], folder / f"{corpus.stem}.tokenmap"
    subprocess.run([*command, "build", corpus, "-o", built], check=True, capture_output=True)
    return json.loads(subprocess.check_output([*command, "eval", built, text, "--json"]))["gain"]


def _said(texts: list[str]) -> list[Case]:
    voice = Speaker(VOICES[-1], vary=False)
    sounds = (np.pad(voice.say(text.removesuffix(".") + ".", 1.0), 4000) for text in texts)
    return [Case({"language": "en", "text": t}, s) for t, s in zip(texts, sounds, strict=True)]


def _gain(before: list[Row], after: list[Row]) -> float:
    return _sum(before, "decode_ms") / _sum(after, "decode_ms")


def _sum(outputs: list[Row], key: str) -> float:
    return sum(output[key] for output in outputs)
