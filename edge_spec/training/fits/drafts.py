"""Fit the odds by which a head's guesses and a map's compete, on what the decoder writes.

Each of three maps meets speech of all three domains, and read speech. The requests and the work
orders are synthetic speech, which needs espeak-ng and flite.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.drafting.blend import FILE, Blend, Support
from edge_spec.drafting.habits import EDGE
from edge_spec.drafting.letters import Letters
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.text.words import split_words
from edge_spec.training.fits.logit import Choice, Choices
from edge_spec.training.splits import for_fits
from edge_spec.training.texts import plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

_STRANGE_SHARE = 0.15  # of each other domain's clips


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clips", type=int, default=120, help="of each domain")


def run(args: argparse.Namespace) -> None:
    random, data, count = Random(0), args.data, args.clips
    voices = Voices(random, (0.5, 0.5), *VOICES_OF["train"])
    orders = find_clips(data / "coffee" / "train.jsonl")[:count]
    speech = {data / "coffee" / "corpus.txt": [read_samples(clip.path) for clip in orders]}
    for name in "slurp-train", "maintie":
        lines = plain_lines(data / "text" / f"{name}.txt")
        random.shuffle(lines)
        (corpus := args.work / f"{name}-corpus.txt").write_text("\n".join(lines[count:]), "utf-8")
        speech[corpus] = [voices.say(line.lower()) for line in lines[:count]]
    read = [read_samples(c.path) for c in random.sample(for_fits(data, "speech", "train"), count)]
    choices, slips = list[Choice](), list[float]()
    for corpus, own in speech.items():
        others = [each for clips in (read, *speech.values()) if clips is not own for each in clips]
        strange = random.sample(others, int(_STRANGE_SHARE * len(others)))
        choices += _choices(corpus, own + strange, slips)
    odds = Choices(choices, Support._fields).fit(Support._fields, (), Support._fields)
    odds = {**odds, "misheard": float(np.mean(slips))}
    FILE.write_text(json.dumps({k: round(v, 3) for k, v in odds.items()}, indent=2) + "\n", "utf-8")
    print(f"Wrote {FILE}, from {len(choices)} tokens.")


def _choices(corpus: Path, clips: list[np.ndarray], slips: list[float]) -> Iterator[Choice]:
    """`slips` gets each clip's share of words that the head has otherwise than the decoder."""
    pipeline = Pipeline(Options("base", threads=1, language="en", token_map=corpus))
    assert pipeline.letters and pipeline.maps
    token_map = pipeline.maps.current()
    for samples in clips:
        heard = pipeline.recognize(samples, pipeline.request)
        if not (heard.encoded and token_map):
            continue
        letters = Letters(pipeline.letters, heard.encoded.audio_rows, token_map, "en")
        assert isinstance(blend := letters.drafter, Blend)
        guessed = pipeline.tokenizer.decode(letters.path().tokens)
        words = (split_words(each.lower()) for each in (guessed, heard.transcript.text))
        slips.append(Levenshtein.normalized_distance(*words))
        text = [*heard.transcript.tokens, pipeline.tokenizer.end]
        for at, token in enumerate(text):
            if (match := token_map.follow(text[:at])).context:
                found = blend.supports(text[at - 1] if at else EDGE, blend.places(text[:at]), match)
                yield Choice([own for own, _ in found.values()], [each == token for each in found])
