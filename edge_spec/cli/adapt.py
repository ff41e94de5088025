"""`edge-spec adapt`."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from edge_spec.errors import EdgeSpecError
from edge_spec.outputs import Outputs, add_overwrite_flag, clip_files

if TYPE_CHECKING:
    import numpy as np

    from edge_spec.benchmark.clips import Clip
    from edge_spec.commands.voice import Voice
    from edge_spec.pipeline.pipeline import Pipeline
    from edge_spec.results import Intent

_FEWEST, _MOST, _FOLDS = 10, 500, 10


class _Example(NamedTuple):
    text: str
    intent: "Intent | None"  # None if it is no command
    samples: "np.ndarray"
    print: "np.ndarray"
    heard: str  # its free text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("clips", type=Path, metavar="CLIPS", help="a manifest or a folder, with each clip's text")
    add("--grammar", action="append", required=True, help="the commands; may be repeated")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="such as site.voice")
    add("--model", default="base")
    add("--language", help="if the grammar's sources are in several")
    add("--threads", type=int)
    add_overwrite_flag(parser)


def run(args: argparse.Namespace) -> int:
    from edge_spec.benchmark.clips import find_clips
    from edge_spec.commands.voice import SIGNATURE, write_voice
    from edge_spec.drafting.ctc_file import encoder_signature
    from edge_spec.options import Options
    from edge_spec.pipeline.pipeline import Pipeline

    clips = find_clips(args.clips)
    inputs = [*clip_files([args.clips], (clip.path for clip in clips)), *args.grammar]
    target = Outputs(inputs, args.overwrite, SIGNATURE).check(args.output)
    if not _FEWEST <= len(clips := [clip for clip in clips if clip.text]) <= _MOST:
        raise EdgeSpecError(f"{len(clips)} clips have a text. Give {_FEWEST} to {_MOST}.")
    settings = {name: getattr(args, name) for name in ("grammar", "language", "threads")}
    pipeline = Pipeline(Options(args.model, **settings))
    usable = filter(None, (_example(pipeline, clip) for clip in clips))
    if len(examples := sorted(usable, key=lambda each: each.text)) < _FEWEST:
        raise EdgeSpecError(f"Only {len(examples)} clips have speech. Give at least {_FEWEST}.")

    before, after = _outcomes(pipeline, examples, examples, None), Counter[str]()
    for fold in range(_FOLDS):
        voice = _voice([each for n, each in enumerate(examples) if n % _FOLDS != fold])
        after += _outcomes(pipeline, examples[fold::_FOLDS], examples, voice)
    print(f"Each of the {len(examples)} clips was held out in turn, and heard as a near miss too.")
    for label, counts in ("Before", before), ("After", after):
        print(
            f"{label}: {counts['right']} accepted rightly, and {counts['wrong']} wrongly.", end=" "
        )
        print(f"Near misses accepted: {counts['near']}.")
    gains = [after["right"] - before["right"], *(before[n] - after[n] for n in ("wrong", "near"))]
    if min(gains) < 0 or not any(gains):
        print("That is no better, so nothing was written. Record each command more often.")
        return 1
    write_voice(_voice(examples), encoder_signature(pipeline.folder), target)
    print(f"Wrote {args.output}. Use it with --voice.")
    return 0


def _example(pipeline: "Pipeline", clip: "Clip") -> _Example | None:
    from edge_spec.audio.reading import read_samples
    from edge_spec.audio.splitting import WINDOW
    from edge_spec.commands.voice import print_of

    assert clip.text and pipeline.request.grammar
    samples = read_samples(clip.path)
    heard = pipeline.recognize(samples, pipeline.request) if len(samples) <= WINDOW else None
    if not (heard and heard.encoded):
        print(f"{clip.name} is left out: it has no speech, or is over 30 s long.", file=sys.stderr)
        return None
    own = print_of(heard.encoded.audio_rows, pipeline.analysis(samples).trimmed)
    intent = pipeline.request.grammar.match(clip.text)
    return _Example(clip.text, intent, samples, own, heard.transcript.free_text)


def _voice(examples: list[_Example]) -> "Voice":
    import numpy as np

    from edge_spec.commands.voice import Voice

    texts, meanings = [e.text for e in examples], [e.intent or e.text for e in examples]
    voice = Voice.of(texts, meanings, np.stack([each.print for each in examples]))
    return voice._replace(heard=[each.heard for each in examples])


def _outcomes(
    pipeline: "Pipeline", tried: list[_Example], every: list[_Example], voice: "Voice | None"
) -> Counter[str]:
    """A clip is a near miss where the grammar and the voice have only the other commands."""
    from edge_spec.grammar.grammar import Grammar

    assert pipeline.request.grammar
    counts, language = Counter[str](), pipeline.request.grammar.language
    intents = {"Said": {"data": [{"sentences": ["{said}"]}]}}
    any_of = Grammar({"intents": intents, "lists": {"said": {"values": []}}}, language=language)
    for each in tried:
        pipeline.voice = voice
        if intent := pipeline.recognize(each.samples, pipeline.request).transcript.intent:
            counts["right" if intent == each.intent else "wrong"] += 1
        others = {e.text for e in every if e.intent and e.intent != each.intent}
        if each.intent and others:
            pipeline.voice = voice and voice.without({e.text for e in every} - others)
            request = replace(pipeline.request, grammar=any_of.with_lists(said=sorted(others)))
            counts["near"] += bool(pipeline.recognize(each.samples, request).transcript.intent)
    return counts
