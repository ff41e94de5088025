"""Fit the odds of a head's words, and of their rivals from a map, on what the decoder writes.

Each of three maps meets speech of all three domains, and read speech. The requests and the work
orders are synthetic speech, which needs espeak-ng and flite.
"""

import argparse
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from edge_spec.audio.reading import read_samples
from edge_spec.benchmark.clips import find_clips
from edge_spec.drafting.blend import Blend, Support
from edge_spec.drafting.habits import EDGE
from edge_spec.drafting.letters import Letters
from edge_spec.drafting.odds import FILE, odds
from edge_spec.drafting.spelling import KINDS, Signs
from edge_spec.options import Options
from edge_spec.pipeline.pipeline import Pipeline
from edge_spec.training.fits.logit import Choice, Choices
from edge_spec.training.splits import for_fits
from edge_spec.training.texts import plain_lines
from edge_spec.training.voices import VOICES_OF, Voices

_STRANGE_SHARE = 0.15  # of each other domain's clips


class _Heard(NamedTuple):
    letters: Letters
    tokens: list[int]  # the decoder's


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
    plain = Pipeline(Options("base", threads=1, language="en"))
    heard = {corpus: list(_heard(plain, own)) for corpus, own in {**speech, None: read}.items()}
    _write(_of_words([each for own in heard.values() for each in own]))
    choices = list[Choice]()
    for corpus in speech:
        others = [each for name, own in heard.items() if name != corpus for each in own]
        strange = random.sample(others, int(_STRANGE_SHARE * len(others)))
        choices += _choices(corpus, heard[corpus] + strange)
    _write(Choices(choices, Support._fields).fit(Support._fields, (), Support._fields))
    print(f"Wrote {FILE}, from {len(choices)} tokens.")


def _heard(pipeline: Pipeline, clips: list[np.ndarray]) -> Iterator[_Heard]:
    for found in (pipeline.recognize(samples, pipeline.request) for samples in clips):
        if found.encoded and pipeline.letters:
            letters = Letters(pipeline.letters, found.encoded.audio_rows, None, "en")
            yield _Heard(letters, found.transcript.tokens)


def _of_words(heard: list[_Heard]) -> dict[str, float]:
    """Whether the decoder has each of the head's words, and a comma before it."""
    words, commas = list[Choice](), list[Choice]()
    for letters, tokens in heard:
        speller, tokenizer = letters.model.speller, letters.model.tokenizer
        found, written = list(speller.signs(letters.log_probs)), tokenizer.decode(tokens).split()
        guessed = [tokenizer.decode(own).strip() for own in speller.tokens([w for w, _ in found])]
        blocks = Levenshtein.opcodes(guessed, [each.rstrip(",.?!") for each in written])
        places = {a + n: b + n for a, b, size in blocks.as_matching_blocks() for n in range(size)}
        for index, (_, signs) in enumerate(found):
            words.append(Choice([signs], [index in places]))
            if at := places.get(index):
                commas.append(Choice([signs], [written[at - 1].endswith(",")]))
    fitted = {"misheard": float(np.mean([not each.right[0] for each in words]))}
    for kind, own in zip(KINDS, (words, commas), strict=True):
        weights = Choices(own, Signs._fields).fit(Signs._fields, (), Signs._fields)
        fitted |= {f"{kind} {name}": weight for name, weight in weights.items()}
    return fitted


def _choices(corpus: Path, heard: list[_Heard]) -> Iterator[Choice]:
    pipeline = Pipeline(Options("base", threads=1, language="en", token_map=corpus))
    token_map = pipeline.maps.current()
    for letters, tokens in heard:
        blend = Letters(letters.model, letters.rows, token_map, "en").drafter
        assert isinstance(blend, Blend)
        text = [*tokens, pipeline.tokenizer.end]
        for at, token in enumerate(text):
            if (match := token_map.follow(text[:at])).context:
                found = blend.supports(text[at - 1] if at else EDGE, blend.places(text[:at]), match)
                yield Choice([own for own, _ in found.values()], [each == token for each in found])


def _write(fitted: Mapping[str, float]) -> None:
    every = {name: round(value, 3) for name, value in {**odds(), **fitted}.items()}
    FILE.write_text(json.dumps(every, indent=2) + "\n", "utf-8")
    odds.cache_clear()
